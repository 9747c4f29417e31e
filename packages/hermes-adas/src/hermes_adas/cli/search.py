"""`hermes adas search`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import hermes_adas
from hermes_adas.failure_search.running import DEFAULT_BUDGET, MAX_BUDGET
from hermes_evidence import UsageError
from hermes_evidence._kit.cli import Format, emit
from hermes_evidence._kit.cli import options as shared
from hermes_evidence._kit.plugins import install_hint
from hermes_sim.cli import options
from hermes_sim.formats import open_scenario


def _ranges(texts: list[str]) -> dict[str, str]:
    ranges: dict[str, str] = {}
    for text in texts:
        name, equals, bounds = (part.strip() for part in text.partition("="))
        if not equals or name in ranges:
            why = f"{name} is varied twice" if equals else "it has no ="
            raise UsageError(f"cannot use --vary {text}", why, fix="write NAME=LOW..HIGH, once")
        ranges[name] = bounds
    return ranges


@options.with_groups(without=["headless", "synchronize"], policy="adas", gate_config="adas")
def search(
    *,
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
    driving: options.Driving,
    reading: options.Reading,
    working: options.Working,
    run_id: shared.RunId = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Search for an avoidable failure. Exits 20 if one is found, which 0 does not rule out."""
    source = open_scenario(scenario, check=False, **reading.keywords())
    with working.started("Points") as workers:
        result = hermes_adas.search(
            source,
            _ranges(vary),
            budget=budget,
            stop_early=stop_early,
            parameters=options.parse_assignments(assignments),
            gate=driving.gate_config,
            run_id=run_id,
            artifact_root=artifact_root,
            **driving.keywords(),
            **workers,
        )
    emit(result, output)
    if result.page is None:
        print(f"For a plot, {install_hint('hermes-adas', 'plot')}", file=sys.stderr)
    return result.exit_code
