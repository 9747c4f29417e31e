"""`hermes suite`."""

import contextlib
import enum
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hermes_evidence
from hermes_evidence._kit.cli import Command, Format, emit, new_app, prints_to_stderr, progress_bar
from hermes_evidence._kit.cli import options as shared
from hermes_evidence._kit.parallel import open_executor
from hermes_sim import suites
from hermes_sim.cli import options
from hermes_sim.suites.execute.jobs import DEFAULT_CASE_TIMEOUT_S
from hermes_sim.suites.plan.planning import ReadChoices
from hermes_sim.trace.setup import DEFAULT_MAX_TIME_S

app = new_app("Run many driving cases in parallel, to one sealed bundle.")
main = Command("suite", app)


class Keep(enum.StrEnum):
    ALL = "all"
    FAILURES = "failures"
    NONE = "none"


@app.command()
def run(
    paths: Annotated[list[Path], Argument(help="Scenarios, variation files, suites or folders.")],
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
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    case_timeout: Annotated[
        float,
        Option(
            min=0, metavar="SECONDS", help="Wall time after which a case is an error; 0 for none."
        ),
    ] = DEFAULT_CASE_TIMEOUT_S,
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
    reading = ReadChoices(
        parameters=options.parse_assignments(assignments),
        sample=sample,
        ego=ego,
        catalog_paths=catalog_paths or (),
        ignore=ignore or (),
        synchronize=synchronize.value if synchronize else None,
    )
    if dry_run:
        emit(suites.count_cases(paths, seed=seed, **reading), output)
        return 0
    exports = {to: path for to, path in (("csv", csv), ("junit", junit)) if path}
    for path in exports.values():
        if path.exists() and not force:
            raise hermes_evidence.UsageError(
                f"cannot write {path}", "it exists", fix="add --force to replace it"
            )
    cluster = open_executor(jobs, scheduler) if scheduler else contextlib.nullcontext()
    try:
        with cluster as executor, progress_bar("Cases") as progress, prints_to_stderr():
            result = suites.run_suite(
                paths,
                policy=policy,
                policy_config=policy_config,
                simulator=simulator,
                vehicle=vehicle,
                shield=shield,
                shield_config=shield_config,
                faults=faults,
                seed=seed,
                max_time_s=max_time,
                gate=gate_config,
                keep=keep.value,
                keep_limit=keep_limit,
                jobs=jobs,
                executor=executor,
                case_timeout_s=case_timeout or None,
                resume=resume,
                run_id=run_id,
                artifact_root=artifact_root,
                progress=progress,
                **reading,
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
        str | None, Option(metavar="POLICY", help="Your own policy, named again.")
    ] = None,
    run_id: shared.RunId = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Rebuild one case's whole bundle, bit for bit, from the suite's bundle alone."""
    opened = suites.open_suite(shared.locate(suite, artifact_root))
    with prints_to_stderr():
        result = opened.rebuild(case, policy=policy, run_id=run_id, artifact_root=artifact_root)
    emit(result, output)
    return result.exit_code
