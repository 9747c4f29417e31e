"""Run the cases that a journal still lacks."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor

import attrs

from hermes_evidence._kit.parallel import JobFailure, as_finished
from hermes_sim.evaluation.runner import Runner
from hermes_sim.suites.execute.jobs import CaseOutcome, jobs_for, run_case
from hermes_sim.suites.execute.journal import Journal
from hermes_sim.suites.execute.redaction import redacted
from hermes_sim.suites.plan.planning import Planned

_MAX_TRACEBACKS = 20


def run_cases(
    planned: Planned,
    runner: Runner,
    journal: Journal,
    executor: Executor | None,
    timeout_s: float | None,
    progress: Callable[[int, int], None] | None,
) -> None:
    plan, tracebacks = planned.plan, 0
    gates = {digest: gate.resolved for digest, gate in planned.gates.items()}
    remaining = plan.cases([number for number in plan.numbers if number not in journal])
    jobs = (
        attrs.evolve(job, keep=journal.wanted(job.row.case))
        for job in jobs_for(plan, remaining, runner, gates)
    )
    for job, outcome in as_finished(run_case, jobs, executor, timeout_s=timeout_s):
        if isinstance(outcome, JobFailure):
            error = outcome.error
            message = redacted(str(error), runner.private_words)
            details = error.details or (str(error) if message != str(error) else None)
            if details and (tracebacks := tracebacks + 1) <= _MAX_TRACEBACKS:
                journal.attach(f"{job.row.case}.error.txt", details.encode(errors="replace"))
            outcome = CaseOutcome(attrs.evolve(job.row, error=message))
        journal.add(outcome)
        if progress:
            progress(len(journal), plan.record.case_count)
