"""One case as a job that carries all it needs to a worker."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Mapping

from attrs import field, frozen

from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.gates import parse_gate
from hermes_evidence._kit.layout import GATE_FILE
from hermes_sim.evaluation.runner import Runner
from hermes_sim.formats.files import StoredFiles
from hermes_sim.formats.reading import ReadOptions
from hermes_sim.suites.plan.expansion import Additions, Case, build_case
from hermes_sim.suites.plan.planning import Plan
from hermes_sim.suites.rows import CaseRow

DEFAULT_CASE_TIMEOUT_S = 300.0

_gate = functools.lru_cache(maxsize=64)(parse_gate)


@frozen(kw_only=True)
class CaseJob:
    """`row` is the case before it is judged. `keep` are the verdicts whose files are wanted."""

    row: CaseRow
    files: StoredFiles
    reading: ReadOptions
    additions: Additions
    runner: Runner
    gate: bytes
    keep: frozenset[str] = frozenset()


@frozen
class CaseOutcome:
    """`files` are a whole run bundle's, and `log` is what an outside controller printed."""

    row: CaseRow
    files: dict[str, bytes] | None = None
    log: bytes = b""
    files_read: dict[str, str] = field(factory=dict)


def run_case(job: CaseJob) -> CaseOutcome:
    scenario = build_case(
        job.files, job.row.scenario, job.reading, job.row.parameters, job.additions
    )
    result = job.runner.evaluate(scenario, _gate(job.gate, GATE_FILE), events=bool(job.keep))
    trace, played = result.trace, result.played
    row = job.row.judged(result.assessment, sha256(trace.stage.resolved), trace.sha256)
    if row.verdict not in job.keep:
        return CaseOutcome(row, files_read=played.files_read)
    return CaseOutcome(row, result.files(), played.log, played.files_read)


def blank_row(plan: Plan, case: Case) -> CaseRow:
    group = plan.expansion.groups[case.group]
    return CaseRow(
        case=case.id,
        source=group.source,
        scenario=group.scenario,
        parameters=case.values,
        labels=group.labels,
        gate_sha256=plan.record.gates[case.group],
    )


def jobs_for(
    plan: Plan, cases: Iterable[Case], runner: Runner, gates: Mapping[str, bytes]
) -> Iterator[CaseJob]:
    needed = functools.cache(plan.files.needed_by)
    for case in cases:
        row = blank_row(plan, case)
        yield CaseJob(
            row=row,
            files=needed(row.scenario),
            reading=plan.record.reading,
            additions=plan.expansion.groups[case.group].additions,
            runner=runner,
            gate=gates[row.gate_sha256],
        )
