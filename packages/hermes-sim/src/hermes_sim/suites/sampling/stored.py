"""Derive, export or run again the chosen cases that a bundle stores."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Sequence
from typing import BinaryIO, TypeVar

import attrs

from hermes_evidence._kit.errors import IncompatibleEvidenceError, UsageError, invalid
from hermes_evidence._kit.parallel import JobFailure, as_finished, open_executor, sharing_a_worker
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Gate
from hermes_evidence.kinds import Effort, RerunOptions
from hermes_sim.judging import judge
from hermes_sim.runs.cross_check import on_built_in_physics
from hermes_sim.runs.exporting import export_run
from hermes_sim.runs.rerunning import excuse_difference, repeating
from hermes_sim.suites.evidence.cases import StoredCase
from hermes_sim.suites.evidence.stored import StoredSuite
from hermes_sim.suites.execute.jobs import DEFAULT_CASE_TIMEOUT_S
from hermes_sim.suites.plan.inputs import gate_from
from hermes_sim.suites.recordings import read_recordings
from hermes_sim.suites.rows import ROWS_FILE
from hermes_sim.suites.sampling.population import Choice, Measure, Measured, Population
from hermes_sim.trace.setup import Setup

T = TypeVar("T")

# Fewer cases are derived sooner than worker processes start.
_WORTH_WORKERS = 200


def _derive(job: tuple[StoredCase, bytes | None, Measure[T]]) -> Measured[T]:
    case, reviewer, measure = job
    if (judged := case.open()) is None:
        return Measured(case.row, unproved=case.why_unproved)
    judged = judged.under(gate_from(reviewer)) if reviewer else judged
    other = None if case.setup.simulator.is_built_in else on_built_in_physics(judged.trace)
    return Measured(
        case.row_for(judged),
        measure(judged.trace, judged.assessment.findings),
        unproved=judged.unproved and case.why_unproved,
        built_in=measure(other, judge(other, judged.assessment.gate).findings) if other else None,
    )


class StoredPopulation(Population):
    """What `Population.write` stored. A claim that does not follow raises InvalidEvidenceError.

    Args:
        bundle: A bundle whose digests have been checked.
        count: The number of its cases.
        run_format: The `run_format` of the population that wrote it.
        own_files: The caller's files in it, besides those of an assessment.

    Attributes:
        rows: Each case's row, as it is stored.
        kept: The ids of the cases that have a whole bundle.
        must_agree: Whether today's engine and verifiers are the ones that made it.
    """

    def __init__(
        self, bundle: Bundle, count: int, run_format: int, own_files: Collection[str]
    ) -> None:
        self._suite = suite = StoredSuite(bundle, version=run_format, count=count, more=own_files)
        self.must_agree = suite.same_verifiers and not suite.origin
        super().__init__(suite.plan, suite.gates, Setup.of(suite.context))
        self.rows, self.kept = list(suite.rows), tuple(suite.kept)
        if len(self.rows) != count:
            raise invalid(f"it does not have {count:,} rows", file=ROWS_FILE)

    def _cases(self, choices: Sequence[Choice]) -> Iterator[StoredCase | None]:
        """`choices` follow each other. A case that was an error gives None."""
        packed = read_recordings(self._suite.bundle, len(self.rows), choices[0].number)
        for choice, recording in zip(choices, packed, strict=False):
            row, inputs = self.rows[choice.number], self._inputs(choice)
            case = self._suite.checked_case(choice.number, row, inputs, recording)
            yield case and attrs.evolve(case, setup=attrs.evolve(case.setup, seed=choice.seed))

    def derive(
        self, choices: Sequence[Choice], measure: Measure[T], gate: Gate | None, effort: Effort
    ) -> list[Measured[T]]:
        """Check each row against its choice, play its actions, and judge it, by `gate` if given."""
        results, total = [Measured[T](row) for row in self.rows], len(choices)
        reviewer = gate.resolved if gate else None
        jobs = ((case, reviewer, measure) for case in self._cases(choices) if case)
        few = total < _WORTH_WORKERS
        with contextlib.nullcontext() if few else open_executor(effort.jobs) as pool:
            for done, ((case, *_), result) in enumerate(as_finished(_derive, jobs, pool), 1):
                if isinstance(result, JobFailure):
                    raise result.error
                results[case.index] = result
                if effort.progress:
                    effort.progress(done, total)
        return results

    def export(self, choice: Choice, to: str, stream: BinaryIO) -> None:
        """Derive one case, and write its steps as `csv`, `mcap` or `osi`."""
        what = f"cannot open case {self.rows[choice.number].case}"
        if (case := next(self._cases([choice]))) is None:
            raise UsageError(what, "it was an error, so it has no trace")
        if (judged := case.open()) is None:
            raise IncompatibleEvidenceError(what, case.why_unproved)
        export_run(judged.trace, to, stream)

    def run_again(
        self, choices: Sequence[Choice], measure: Measure[T], options: RerunOptions
    ) -> dict[int, Measured[T]]:
        """Run the controller again, and give each case by its number.

        Raises:
            IncompatibleEvidenceError: A trace differs, and another version may be the cause.
        """
        runner, results = repeating(self.setup, options.policies, options.simulator), {}
        with sharing_a_worker():
            played = self.play(choices, runner, measure, options.executor, DEFAULT_CASE_TIMEOUT_S)
            for place, result in played:
                if result.error:
                    raise result.error
                results[number := choices[place].number] = result
                if result.row.trace_sha256 != self.rows[number].trace_sha256:
                    excuse_difference(self.setup, f"case {result.row.case} gives another trace")
        return results
