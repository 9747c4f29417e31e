"""Commands that write, run and read experiments."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hermes_evidence as evidence
import hermes_fleet as fleet
from hermes_evidence._kit.cli import ExitCode, Format, emit, new_app, options, print_json
from hermes_evidence._kit.cli.options import DEFAULT_ARTIFACT_ROOT
from hermes_evidence._kit.system import write_new_file
from hermes_evidence._kit.tables import printable, text_table
from hermes_fleet import shipped
from hermes_fleet.cli import arguments

app = new_app("Write, run and read preregistered experiments.")

Spec = Annotated[str, Argument(help="An experiment file, or the name of a shipped one.")]
RecordPath = Annotated[Path, Argument(help="A record's folder, or its id in the artifact root.")]
FailOnHold = Annotated[
    bool,
    Option(
        "--fail-on-hold/--no-fail-on-hold",
        help="Exit 20 for HOLD and 10 if in doubt, rather than 0 for any valid record.",
    ),
]


def _report(record: "fleet.Record", output: Format, fail_on_hold: bool, details: str = "") -> int:
    """A record never appears without the other attempts at its question."""
    attempts = fleet.list_attempts(record.path.parent, like=record)
    if output is Format.JSON:
        registry = {"attempts": attempts.to_rows(), "registry_problems": attempts.problems}
        print_json(record.to_dict() | registry | {"metrics": record.metric_rows()})
    else:
        digests = [row["record_digest"] for row in attempts.to_rows()]
        if set(digests) - {record.record_digest} or attempts.problems:
            print(f"Every attempt at this question\n{attempts.to_text()}\n")
        elif len(digests) > 1:
            print(f"All {len(digests)} attempts at this question gave this same record.\n")
        print(details + record.to_text())
    return record.exit_code if fail_on_hold or record.decision.failure else 0


def demo(
    flagship: Annotated[
        bool, Option("--flagship", help="Run the 250-vehicle electric fleet instead.")
    ] = False,
    fail_on_hold: FailOnHold = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    run_id: options.RunId = None,
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Test whether a slower depot makes riders wait."""
    spec = shipped.EXPERIMENTS / ("flagship.yaml" if flagship else "fleet-005-turnaround.yaml")
    if not (flagship or jobs or scheduler):
        jobs = 1  # It is over before workers would have started.
    return run(str(spec), fail_on_hold, jobs, scheduler, run_id, artifact_root, output)


@app.command()
def template(
    out: Annotated[Path | None, Option(metavar="FILE", help="By default it is printed.")] = None,
) -> int:
    """Write a commented experiment to start from."""
    data = (shipped.EXPERIMENTS / "examples" / "template.yaml").read_bytes()
    if out is None:
        print(data.decode(), end="")
        return 0
    with write_new_file(out) as stream:
        stream.write(data)
    print(printable(f"Wrote {out}"))
    return 0


@app.command()
def validate(spec: Spec, output: options.OutputFormat = Format.TEXT) -> int:
    """Check an experiment without simulating.

    Both arms are built, and any policy that it names is loaded.
    """
    with arguments.policies_print_to_stderr():
        result = fleet.load_experiment(spec).validate()
    emit(result, output)
    return 0


@app.command()
def run(
    spec: Spec,
    fail_on_hold: FailOnHold = True,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    run_id: options.RunId = None,
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Freeze an experiment, run it and seal its decision record."""
    experiment = fleet.load_experiment(spec)
    with arguments.workers(jobs, scheduler) as workers:
        record = fleet.run_experiment(experiment, artifact_root, run_id=run_id, **workers)
    return _report(record, output, fail_on_hold)


@app.command()
def inspect(
    record: RecordPath,
    fail_on_hold: FailOnHold = True,
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Verify a record and show it, with the mean of every metric."""
    opened = fleet.open_record(options.locate(record, artifact_root))
    rows = opened.metric_rows()
    details = (
        f"Means over seeds; only declared metrics decide\n{text_table(rows)}\n\n" if rows else ""
    )
    return _report(opened, output, fail_on_hold, details)


@app.command()
def compare(
    first: RecordPath,
    second: RecordPath,
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Verify two records, and list how their specs and results differ."""
    result = evidence.compare(
        options.locate(first, artifact_root), options.locate(second, artifact_root)
    )
    emit(result, output)
    return result.exit_code


@app.command("list")
def list_attempts(
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """List every attempt, failed and unfinished ones too."""
    emit(attempts := fleet.list_attempts(artifact_root), output)
    statuses = {row["status"] for row in attempts.to_rows()}
    return ExitCode.INVALID_EVIDENCE if attempts.problems or "INVALID_EVIDENCE" in statuses else 0


@app.command()
def power(
    spec: Spec,
    pilot_seeds: Annotated[int, Option(metavar="N", help="Seeds to spend on the pilot.")] = 10,
    chance: Annotated[
        float, Option("--power", metavar="P", help="The wanted chance of a clear answer.")
    ] = 0.8,
    effect: Annotated[
        float | None,
        Option(metavar="DELTA", help="The true primary delta to plan for; by default the pilot's."),
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Estimate the seeds needed, from separate pilot seeds."""
    experiment = fleet.load_experiment(spec)
    with arguments.workers(jobs, scheduler) as workers:
        result = fleet.estimate_power(
            experiment, pilot_seeds=pilot_seeds, power=chance, effect=effect, **workers
        )
    emit(result, output)
    return 0
