"""`hermes adas estimate`."""

from pathlib import Path
from typing import Annotated

import attrs
from typer import Argument, Option

import hermes_adas
from hermes_adas.failure_rates.records import DEFAULT_MAX_RUNS, DEFAULT_PRECISION, MOST_RUNS
from hermes_evidence._kit.cli import Format, emit
from hermes_evidence._kit.cli import options as shared
from hermes_evidence._kit.plugins import installed
from hermes_sim.cli import options


@options.with_groups(without=["headless"], policy="adas")
def estimate(
    *,
    suite: Annotated[Path, Argument(help="A suite or variation file with random draws.")],
    finding: Annotated[
        str | None, Option(metavar="ID", help="Count this finding's failures, not contacts.")
    ] = None,
    limit: Annotated[
        float | None,
        Option(metavar="CHANCE", help="Pass only if the whole interval is within this, as 1e-4."),
    ] = None,
    max_runs: Annotated[
        int, Option(min=1, max=MOST_RUNS, metavar="N", help="The most runs to make.")
    ] = DEFAULT_MAX_RUNS,
    precision: Annotated[
        float, Option(metavar="SHARE", help="Stop at about this share of the rate to either side.")
    ] = DEFAULT_PRECISION,
    assignments: options.Assignments = None,
    driving: options.Driving,
    reading: options.Reading,
    working: options.Working,
    no_report: Annotated[bool, Option("--no-report", help="Write no HTML report.")] = False,
    run_id: shared.RunId = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Estimate how often a run fails. Exits 10 if in doubt, and 20 if a limit is not met."""
    with working.started("Runs") as workers:
        result = hermes_adas.estimate(
            suite,
            finding=finding,
            limit=limit,
            max_runs=max_runs,
            precision=precision,
            parameters=options.parse_assignments(assignments),
            gate=driving.gate_config,
            run_id=run_id,
            artifact_root=artifact_root,
            **reading.keywords(),
            **driving.keywords(),
            **workers,
        )
    reporter = installed("reporters").get("html")
    try:
        if reporter and not no_report:
            result = attrs.evolve(result, report=reporter.load()(result))
    finally:  # The result is sealed, so it is shown even if its page cannot be written.
        emit(result, output)
    return result.exit_code
