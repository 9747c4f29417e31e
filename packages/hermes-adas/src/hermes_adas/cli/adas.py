"""`hermes adas`."""

import sys
from pathlib import Path
from typing import Annotated

import attrs
from typer import Argument, Option

import hermes_adas
from hermes_adas.cli.drives import LogOptions, assess_logs, refuse_beside_drives
from hermes_adas.cli.estimate import estimate
from hermes_adas.cli.search import search
from hermes_adas.demos.assist import assist_demo
from hermes_adas.demos.braking import PAIRS
from hermes_adas.protocols.assessing import DEFAULT_KEEP_LIMIT
from hermes_adas.protocols.loading import shipped_protocols
from hermes_evidence._kit.cli import Command, Format, emit, new_app, progress_bar
from hermes_evidence._kit.cli import options as shared
from hermes_evidence._kit.plugins import installed
from hermes_sim.cli import options

app = new_app("Test collision warning, emergency braking, ACC and lane keeping.")
main = Command("adas", app)


@app.command()
@options.with_groups(
    without=["headless", "shield", "shield_config", "gate_config", "max_time"], policy="adas"
)
def assess(
    *,
    protocol: Annotated[
        str, Option(metavar="NAME", help=f"{', '.join(shipped_protocols())}, or your own file.")
    ],
    variant: Annotated[
        str | None,
        Option(metavar="NAME", help="Other tables. un-r152 has max-mass, n1 and n1-max-mass."),
    ] = None,
    driving: options.Driving,
    scenarios: Annotated[
        Path | None, Option(metavar="DIR", help="Run the public scenario files in this folder.")
    ] = None,
    drives: Annotated[
        Path | None, Option(metavar="DIR", help="Run nothing, and score the logs in this folder.")
    ] = None,
    reading: LogOptions,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Run N of the public ALKS cases, by --seed.")
    ] = None,
    against: Annotated[
        str | None,
        Option(
            metavar="POLICY", help="List where you crash and this one does not: careful-driver."
        ),
    ] = None,
    tests: Annotated[
        list[str] | None, Option("--test", metavar="ID", help="Run only this test; repeatable.")
    ] = None,
    repeat: Annotated[
        int, Option(min=1, metavar="N", help="Run each cell under N seeds, from --seed upwards.")
    ] = 1,
    keep_limit: Annotated[
        int, Option(metavar="N", help="Keep this many whole cases, failures first.")
    ] = DEFAULT_KEEP_LIMIT,
    working: options.Working,
    resume: Annotated[bool, Option("--resume", help="Go on with unfinished work.")] = False,
    no_report: Annotated[bool, Option("--no-report", help="Write no HTML report.")] = False,
    run_id: shared.RunId = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Run a protocol's tests, and give clause, value and limit. Exits 0, 10 or 20 by verdict."""
    if drives is not None:
        running = {"scenarios": scenarios, "sample": sample, "against": against, "resume": resume}
        refuse_beside_drives(driving, working, running)
        return assess_logs(
            protocol,
            drives,
            reading,
            output,
            report=not no_report,
            variant=variant,
            tests=tests or (),
            vehicle=driving.vehicle,
            run_id=run_id,
            artifact_root=artifact_root,
        )
    reading.require_none()
    with working.started("Cases") as workers:
        result = hermes_adas.assess(
            protocol,
            variant=variant,
            scenarios=scenarios,
            sample=sample,
            tests=tests or (),
            repeat=repeat,
            against=against,
            keep_limit=keep_limit,
            resume=resume,
            run_id=run_id,
            artifact_root=artifact_root,
            **driving.keywords(),
            **workers,
        )
    reporter = installed("reporters").get("html")
    try:
        if reporter and not no_report:
            result = attrs.evolve(result, report=reporter.load()(result.suite))
    finally:  # The result is sealed, so it is shown even if its page cannot be written.
        emit(result, output)
    if not reporter and not no_report:
        hint = "For an HTML report, in the Hermes checkout run: pip install ./apps/workbench"
        print(hint, file=sys.stderr)
    return result.exit_code


app.command()(search)
app.command()(estimate)


@app.command()
def demo(
    name: Annotated[
        str | None,
        Argument(
            help=f"One of {', '.join(PAIRS)}, by default all; assist, for ACC and lane keeping; "
            "or flywheel, the regression loop."
        ),
    ] = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Run controllers broken on purpose on threat and nominal twins. Exits 0 if each is caught."""
    if name and name.lower() == "flywheel":
        from hermes_adas.demos.flywheel import flywheel

        emit(loop := flywheel(artifact_root), output)
        return loop.exit_code
    with progress_bar("Runs") as progress:
        result = (
            assist_demo(artifact_root=artifact_root, progress=progress)
            if name and name.lower() == "assist"
            else hermes_adas.demo(name, artifact_root=artifact_root, progress=progress)
        )
    emit(result, output)
    return result.exit_code
