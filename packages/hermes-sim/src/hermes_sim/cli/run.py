"""`hermes run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import hermes_sim
from hermes_evidence._kit.cli import Format, command, emit, prints_to_stderr
from hermes_evidence._kit.cli import options as shared
from hermes_sim.cli import options
from hermes_sim.trace.setup import DEFAULT_MAX_TIME_S


@command("run")
def main(
    scenario: Annotated[Path, Option(metavar="FILE", help="A YAML or OpenSCENARIO file.")],
    assignments: options.Assignments = None,
    policy: options.Policy = "baseline",
    policy_config: options.PolicyConfig = None,
    simulator: options.Simulator = "kinematic",
    headless: options.Headless = False,
    vehicle: options.Vehicle = None,
    shield: options.Shield = None,
    shield_config: options.ShieldConfig = None,
    faults: options.Faults = None,
    gate_config: shared.GateConfig = None,
    seed: shared.Seed = 0,
    max_time: options.MaxTime = DEFAULT_MAX_TIME_S,
    ego: options.Ego = None,
    catalog_paths: options.CatalogPaths = None,
    ignore: options.Ignore = None,
    synchronize: options.Synchronize = None,
    run_id: shared.RunId = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Run a scenario, judge it, and seal the evidence. Exits 0, 10 or 20 by the verdict."""
    loaded = hermes_sim.load_scenario(
        scenario,
        options.parse_assignments(assignments),
        ego=ego,
        catalog_paths=catalog_paths or (),
        ignore=ignore or (),
        synchronize=synchronize.value if synchronize else None,
    )
    with prints_to_stderr():
        result = hermes_sim.run(
            loaded,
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
            run_id=run_id,
            artifact_root=artifact_root,
        )
    emit(result, output)
    return result.exit_code
