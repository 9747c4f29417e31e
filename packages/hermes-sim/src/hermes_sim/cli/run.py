"""`hermes run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import hermes_sim
from hermes_evidence._kit.cli import Format, command, emit, prints_to_stderr
from hermes_evidence._kit.cli import options as shared
from hermes_sim.cli import options


@command("run")
@options.with_groups()
def main(
    *,
    scenario: Annotated[Path, Option(metavar="FILE", help="A YAML or OpenSCENARIO file.")],
    assignments: options.Assignments = None,
    driving: options.Driving,
    reading: options.Reading,
    run_id: shared.RunId = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Run a scenario, judge it, and seal the evidence. Exits 0, 10 or 20 by the verdict."""
    parameters = options.parse_assignments(assignments)
    loaded = hermes_sim.load_scenario(scenario, parameters, **reading.keywords())
    with prints_to_stderr():
        result = hermes_sim.run(
            loaded,
            gate=driving.gate_config,
            run_id=run_id,
            artifact_root=artifact_root,
            **driving.keywords(),
        )
    emit(result, output)
    return result.exit_code
