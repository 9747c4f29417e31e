"""Draw an estimate's runs. Running and verifying share this, and differ in who gives outcomes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import attrs
from attrs import frozen

from hermes_adas.failure_rates.outcomes import Reading
from hermes_adas.failure_rates.parameters import Parameters
from hermes_adas.failure_rates.records import DrawRow
from hermes_adas.failure_rates.statistics import Outcome
from hermes_adas.failure_rates.statistics.intervals import Sampling
from hermes_adas.failure_rates.statistics.mixtures import Point
from hermes_adas.failure_rates.statistics.sampler import sample
from hermes_evidence import ConfigurationError
from hermes_evidence._kit.documents import Scalar, to_plain
from hermes_evidence._kit.encoding import encode
from hermes_evidence.draws import Draws
from hermes_sim.suites import CaseRow
from hermes_sim.suites.sampling import Choice, Population

# Seeds stay whole in JSON readers and spreadsheets, which hold 15 digits.
_SEEDS = 10**15

Answer = Callable[[Sequence[Choice]], Sequence[tuple[CaseRow, Reading]]]
_Admitted = tuple[int, dict[str, Scalar]]


@frozen
class Drawn:
    """The samples, choices and rows are in the order of the runs."""

    sampling: Sampling
    choices: Sequence[Choice]
    rows: Sequence[CaseRow]

    def draw_rows(self) -> list[DrawRow]:
        return [
            DrawRow(case=row.case, stage=s.stage, seed=c.seed, outcome=s.outcome, margin=s.margin)
            for s, c, row in zip(self.sampling.samples, self.choices, self.rows, strict=True)
        ]

    def encoded(self) -> bytes:
        return b"".join(encode(to_plain(row)) + b"\n" for row in self.draw_rows())

    def judged_again(self, results: Sequence[tuple[CaseRow, Reading | None]]) -> Drawn:
        """The same draws with other outcomes. Weights depend on the draws alone, and still hold."""
        samples = [
            attrs.evolve(sample, outcome=reading.outcome) if reading else sample
            for sample, (_, reading) in zip(self.sampling.samples, results, strict=True)
        ]
        sampling = attrs.evolve(self.sampling, samples=samples)
        return Drawn(sampling, self.choices, [row for row, _ in results])


def draw(population: Population, answer: Answer, *, max_runs: int, precision: float) -> Drawn:
    trials = _Trials(population, answer)
    space, seed = trials.parameters.space, population.setup.seed
    sampling = sample(space, trials, seed=seed, max_runs=max_runs, precision=precision)
    return Drawn(sampling, trials.choices, trials.rows)


class _Trials:
    def __init__(self, population: Population, answer: Answer) -> None:
        self._population, self._answer = population, answer
        self._seeds = Draws(population.setup.seed, "estimate", "seeds")
        self.parameters = Parameters(population.parts)
        self.choices: list[Choice] = []
        self.rows: list[CaseRow] = []

    def admit(self, point: Point) -> _Admitted | None:
        values = self.parameters.values_at(point)
        try:
            admitted = self._population.admit(point.stratum, values)
        except ConfigurationError:
            admitted = values  # Its run then ends in this error, which counts by its chance.
        return None if admitted is None else (point.stratum, admitted)

    def run(self, cases: Sequence[_Admitted]) -> list[tuple[Outcome, float | None]]:
        choices = [
            Choice(number, part, values, self._seeds.integer(_SEEDS))
            for number, (part, values) in enumerate(cases, len(self.choices))
        ]
        answers = self._answer(choices)
        self.choices += choices
        self.rows += (row for row, _ in answers)
        return [(reading.outcome, reading.margin) for _, reading in answers]
