"""Run a suite's cases in parallel, and seal the result."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal, Unpack

import attrs

from hermes_evidence import UsageError
from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import digest_of, encode_document, sha256
from hermes_evidence._kit.errors import suggest
from hermes_evidence._kit.layout import ATTACHMENTS
from hermes_evidence._kit.parallel import JobFailure, as_finished, open_executor
from hermes_evidence.bundle import BundleWriter, new_name, open_bundle
from hermes_evidence.judging import Gate
from hermes_sim.runs.context import CONTEXT_FILE, SimulatorIdentity
from hermes_sim.runs.options import RunChoices, RunOptions, run_options
from hermes_sim.runs.playing import setup_fields
from hermes_sim.simulators import simulator_class
from hermes_sim.suites.jobs import DEFAULT_CASE_TIMEOUT_S, CaseOutcome, jobs_for, run_case
from hermes_sim.suites.journal import KEEP_MODES, Journal, find_unfinished, open_journal
from hermes_sim.suites.planning import Planned, ReadChoices, Sources, StrPath, make_plan
from hermes_sim.suites.redaction import redacted
from hermes_sim.suites.results import SuiteResult, fresh_result
from hermes_sim.suites.rows import PLAN_FILE, ROWS_FILE, SUITE_KIND, CaseRows
from hermes_sim.suites.stored import SuiteContext, gate_path
from hermes_sim.suites.verifiers import judge_suite

KEEP_LIMITS = {"none": 0, "failures": 100, "all": 2000}
MAX_KEPT = 10_000
_MAX_TRACEBACKS = 20


class SuiteChoices(RunChoices, ReadChoices, total=False):
    pass


def run_suite(
    sources: Sources,
    *,
    gate: StrPath | Gate | None = None,
    keep: Literal["all", "failures", "none"] = "failures",
    keep_limit: int | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    case_timeout_s: float | None = DEFAULT_CASE_TIMEOUT_S,
    resume: bool = False,
    run_id: str | None = None,
    artifact_root: StrPath = "artifacts",
    progress: Callable[[int, int], None] | None = None,
    **choices: Unpack[SuiteChoices],
) -> SuiteResult:
    """Run scenario files, variation files, folders and suites to one sealed bundle.

    `choices` are those of `run` and `load_scenario`, and `sample`. Cases run on `executor`, or
    in `jobs` processes; a policy class that only this process knows is run here, one at a time.
    """
    limit = _keep_limit(keep, keep_limit)
    given: dict[str, Any] = dict(choices)
    options = run_options(**{k: given.pop(k) for k in RunChoices.__annotations__ if k in given})
    planned = make_plan(sources, seed=options.seed, gate=gate, **given)
    files = _input_files(planned, options)
    inputs = digest_of(
        [
            {name: sha256(data) for name, data in files.items()},
            planned.suite_gate.sha256,
            keep,
            limit,
            *options.policy.private_words,
        ]
    )
    root = Path(artifact_root)
    name = run_id if run_id is not None else find_unfinished(root, inputs) if resume else None
    name = new_name(planned.plan.record.suite.name or "suite") if name is None else name
    writer = BundleWriter(root, name, kind=SUITE_KIND)
    writer.require_new()
    with open_journal(root, name, inputs, resume=resume, keep=keep, keep_limit=limit) as journal:
        with executor_for(options, jobs, executor) as (pool, sent):
            _run_cases(planned, sent, journal, pool, case_timeout_s, progress)
        rows = CaseRows(journal.rows)
        assessment = judge_suite(rows, planned.suite_gate, planned.plan)
        with writer:
            writer.write(files | assessment.files())
            with writer.open(ROWS_FILE) as stream:
                stream.writelines(journal.lines())
            for case in journal.kept:
                shutil.copytree(case, writer.staging / "cases" / case.name, copy_function=_link)
            writer.publish()
        result = fresh_result(open_bundle(writer.path), planned, assessment, rows)
        if journal.attachments.exists():
            shutil.copytree(
                journal.attachments, root / f"{name}{ATTACHMENTS}" / "logs", dirs_exist_ok=True
            )
        shutil.rmtree(journal.folder)
    return result


def _keep_limit(keep: str, limit: int | None) -> int:
    if keep not in KEEP_MODES:
        raise UsageError(f"cannot keep {keep}", "it is not a choice", fix=suggest(keep, KEEP_MODES))
    if limit is not None and not 0 <= limit <= MAX_KEPT:
        raise UsageError(f"cannot keep {limit} cases", f"the limit runs from 0 to {MAX_KEPT:,}")
    return KEEP_LIMITS[keep] if limit is None else limit


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


@contextlib.contextmanager
def executor_for(
    options: RunOptions, jobs: int | None, executor: Executor | None
) -> Iterator[tuple[Executor | None, RunOptions]]:
    """With the options to send to it. A class that only this process knows gets no executor."""
    policy = options.policy.for_workers()
    if policy is None and executor is not None:
        why = "its class was defined or changed where workers cannot import it"
        raise UsageError(
            "cannot send the policy to workers", why, fix="put it in a file, and pass file.py:Class"
        )
    if policy is None:
        yield None, options
        return
    with contextlib.nullcontext(executor) if executor else open_executor(jobs) as pool:
        yield pool, attrs.evolve(options, policy=policy)


def _input_files(planned: Planned, options: RunOptions) -> dict[str, bytes]:
    record, simulator = planned.plan.record, simulator_class(options.simulator)
    identity = SimulatorIdentity(name=simulator.name, version=simulator.version)
    context = SuiteContext(**setup_fields(options, identity))
    return {
        # Not sorted: the order of a suite's grid is the order of its cases.
        PLAN_FILE: encode_document(to_plain(record), sort_keys=False),
        CONTEXT_FILE: encode_document(to_plain(context)),
        **{path: planned.plan.files.read(name) for name, path in record.sources.items()},
        **{gate_path(digest): gate.resolved for digest, gate in planned.gates.items()},
    }


def _run_cases(
    planned: Planned,
    options: RunOptions,
    journal: Journal,
    executor: Executor | None,
    timeout_s: float | None,
    progress: Callable[[int, int], None] | None,
) -> None:
    plan, tracebacks = planned.plan, 0
    gates = {digest: gate.resolved for digest, gate in planned.gates.items()}
    remaining = (case for case in plan.cases() if case.number not in journal)
    jobs = (
        attrs.evolve(job, keep=journal.wanted(job.row.case))
        for job in jobs_for(plan, remaining, options, gates)
    )
    for job, outcome in as_finished(run_case, jobs, executor, timeout_s=timeout_s):
        if isinstance(outcome, JobFailure):
            error = outcome.error
            message = redacted(str(error), options.policy.private_words)
            details = error.details or (str(error) if message != str(error) else None)
            if details and (tracebacks := tracebacks + 1) <= _MAX_TRACEBACKS:
                journal.attach(f"{job.row.case}.error.txt", details.encode(errors="replace"))
            outcome = CaseOutcome(attrs.evolve(job.row, error=message))
        journal.add(outcome)
        if progress:
            progress(len(journal), plan.record.case_count)
