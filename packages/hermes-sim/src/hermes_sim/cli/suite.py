"""`hermes suite`."""

import enum
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hermes_evidence
from hermes_evidence._kit.cli import Command, Format, emit, new_app, prints_to_stderr
from hermes_evidence._kit.cli import options as shared
from hermes_sim import suites
from hermes_sim.cli import options
from hermes_sim.suites.evidence.opening import rebuild_case, stored_suite
from hermes_sim.suites.plan.planning import ReadChoices

app = new_app("Run many driving cases in parallel, to one sealed bundle.")
main = Command("suite", app)


class Keep(enum.StrEnum):
    ALL = "all"
    FAILURES = "failures"
    NONE = "none"


@app.command()
@options.with_groups()
def run(
    *,
    paths: Annotated[list[Path], Argument(help="Scenarios, variation files, suites or folders.")],
    assignments: options.Assignments = None,
    driving: options.Driving,
    reading: options.Reading,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Run N cases, drawn by --seed.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count the cases.")] = False,
    keep: Annotated[
        Keep, Option(case_sensitive=False, help="Which cases keep a whole bundle.")
    ] = Keep.FAILURES,
    keep_limit: Annotated[
        int | None,
        Option(metavar="N", help="At most this many: by default 100 failures, or 2,000 of all."),
    ] = None,
    working: options.Working,
    resume: Annotated[bool, Option("--resume", help="Go on with unfinished work.")] = False,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write the rows as CSV.")] = None,
    junit: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the rows as JUnit XML.")
    ] = None,
    force: shared.Force = False,
    run_id: shared.RunId = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Run every case, judge each, and seal the rows. Exits 0, 10 or 20 by the suite's verdict."""
    parameters = options.parse_assignments(assignments)
    cases = ReadChoices(parameters=parameters, sample=sample, **reading.keywords())
    if dry_run:
        emit(suites.count_cases(paths, seed=driving.seed, **cases), output)
        return 0
    exports = {to: path for to, path in (("csv", csv), ("junit", junit)) if path}
    for path in exports.values():
        if path.exists() and not force:
            raise hermes_evidence.UsageError(
                f"cannot write {path}", "it exists", fix="add --force to replace it"
            )
    try:
        with working.started("Cases") as workers:
            result = suites.run_suite(
                paths,
                gate=driving.gate_config,
                keep=keep.value,
                keep_limit=keep_limit,
                resume=resume,
                run_id=run_id,
                artifact_root=artifact_root,
                **cases,
                **driving.keywords(),
                **workers,
            )
    except KeyboardInterrupt:
        print(
            "Stopped. Finished cases are kept: repeat the command with --resume.", file=sys.stderr
        )
        raise
    for to, path in exports.items():
        result.export(to, path, replace=force)
    emit(result, output)
    return result.exit_code


@app.command()
def rebuild(
    suite: Annotated[Path, Argument(help="A suite's bundle.")],
    case: Annotated[str, Option(metavar="ID", help="The case, as in cases.jsonl.")],
    policy: Annotated[
        str | None, Option(metavar="POLICY", help="Run this policy again, in place of its actions.")
    ] = None,
    run_id: shared.RunId = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Write one case's whole bundle, bit for bit, from its stored actions."""
    opened = stored_suite(shared.locate(suite, artifact_root))
    with prints_to_stderr():
        result = rebuild_case(opened, case, policy, run_id, artifact_root)
    emit(result, output)
    return result.exit_code
