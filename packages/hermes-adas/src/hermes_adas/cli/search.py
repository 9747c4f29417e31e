"""`hermes adas search`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import hermes_adas
from hermes_adas.cli.options import CaseTimeout
from hermes_adas.failure_search.running import DEFAULT_BUDGET, MAX_BUDGET
from hermes_evidence import UsageError
from hermes_evidence._kit.cli import Format, emit, prints_to_stderr, progress_bar
from hermes_evidence._kit.cli import options as shared
from hermes_evidence._kit.parallel import open_executor
from hermes_evidence._kit.plugins import install_hint
from hermes_sim import DEFAULT_MAX_TIME_S
from hermes_sim.cli import options
from hermes_sim.formats import open_scenario
from hermes_sim.suites import DEFAULT_CASE_TIMEOUT_S


def _ranges(texts: list[str]) -> dict[str, str]:
    ranges: dict[str, str] = {}
    for text in texts:
        name, equals, bounds = (part.strip() for part in text.partition("="))
        if not equals or name in ranges:
            why = f"{name} is varied twice" if equals else "it has no ="
            raise UsageError(f"cannot use --vary {text}", why, fix="write NAME=LOW..HIGH, once")
        ranges[name] = bounds
    return ranges


def search(
    scenario: Annotated[Path, Option(metavar="FILE", help="A YAML or OpenSCENARIO file.")],
    vary: Annotated[
        list[str],
        Option(metavar="NAME=LOW..HIGH", help="A range, such as speed=30..80km/h; repeatable."),
    ],
    budget: Annotated[
        int, Option(min=1, max=MAX_BUDGET, metavar="N", help="The most points to try, in all.")
    ] = DEFAULT_BUDGET,
    stop_early: Annotated[
        bool, Option("--stop-early", help="End once a failure is shrunk; map no boundary.")
    ] = False,
    assignments: options.Assignments = None,
    policy: options.Policy = "adas",
    policy_config: options.PolicyConfig = None,
    simulator: options.Simulator = "kinematic",
    vehicle: options.Vehicle = None,
    shield: options.Shield = None,
    shield_config: options.ShieldConfig = None,
    faults: options.Faults = None,
    gate_config: shared.GateConfig = "adas",
    seed: shared.Seed = 0,
    max_time: options.MaxTime = DEFAULT_MAX_TIME_S,
    ego: options.Ego = None,
    catalog_paths: options.CatalogPaths = None,
    ignore: options.Ignore = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    case_timeout: CaseTimeout = DEFAULT_CASE_TIMEOUT_S,
    run_id: shared.RunId = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Search for an avoidable failure. Exits 20 if one is found, which 0 does not rule out."""
    source = open_scenario(
        scenario, ego=ego, catalog_paths=catalog_paths or (), ignore=ignore or (), check=False
    )
    cluster = open_executor(jobs, scheduler) if scheduler else contextlib.nullcontext()
    with cluster as executor, progress_bar("Points") as progress, prints_to_stderr():
        result = hermes_adas.search(
            source,
            _ranges(vary),
            budget=budget,
            stop_early=stop_early,
            parameters=options.parse_assignments(assignments),
            policy=policy,
            policy_config=policy_config,
            simulator=simulator,
            vehicle=vehicle,
            shield=shield,
            shield_config=shield_config,
            faults=faults,
            gate=gate_config,
            seed=seed,
            max_time_s=max_time,
            jobs=jobs,
            executor=executor,
            case_timeout_s=case_timeout or None,
            run_id=run_id,
            artifact_root=artifact_root,
            progress=progress,
        )
    emit(result, output)
    if result.page is None:
        print(f"For a plot, {install_hint('hermes-adas', 'plot')}", file=sys.stderr)
    return result.exit_code
