"""One case as a job that carries all it needs to a worker."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from attrs import field, frozen

from hermes_evidence._kit.encoding import sha256
from hermes_sim.evaluation.runner import Runner
from hermes_sim.suites.plan.expansion import Case
from hermes_sim.suites.plan.inputs import CaseInputs, gate_from, inputs_from
from hermes_sim.suites.plan.planning import Plan
from hermes_sim.suites.rows import CaseRow
from hermes_sim.trace.files import FORMAT_VERSION, root_in
from hermes_sim.trace.recording import Recording

DEFAULT_CASE_TIMEOUT_S = 300.0


@frozen(kw_only=True)
class CaseJob:
    """`keep` are the verdicts whose files are wanted. `root_version` is for a stored row's sake."""

    inputs: CaseInputs
    runner: Runner
    keep: frozenset[str] = frozenset()
    root_version: int = FORMAT_VERSION

    @property
    def row(self) -> CaseRow:
        return self.inputs.row


@frozen
class CaseOutcome:
    """`files` are a whole run bundle's, and `log` is what an outside controller printed."""

    row: CaseRow
    recording: bytes = b""
    files: dict[str, bytes] | None = None
    log: bytes = b""
    files_read: dict[str, str] = field(factory=dict)


def run_case(job: CaseJob) -> CaseOutcome:
    result = job.runner.evaluate(job.inputs.scenario(), gate_from(job.inputs.gate))
    trace, played = result.trace, result.played
    root = root_in(job.root_version, trace)
    row = job.row.judged(result.assessment, sha256(trace.stage.resolved), root)
    recording = Recording.of(trace).pack()
    if row.verdict not in job.keep:
        return CaseOutcome(row, recording, files_read=played.files_read)
    return CaseOutcome(row, recording, result.files(), played.log, played.files_read)


def jobs_for(
    plan: Plan, cases: Iterable[Case], runner: Runner, gates: Mapping[str, bytes]
) -> Iterator[CaseJob]:
    for inputs in map(inputs_from(plan, gates), cases):
        seed = inputs.seed(runner.setup.seed)
        yield CaseJob(
            inputs=inputs, runner=runner.changed(seed=seed) if inputs.seed_offset else runner
        )
