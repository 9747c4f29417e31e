"""A stored estimate, with every draw made again from its seed and its runs' outcomes."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from hermes_adas.failure_rates.drawing import Drawn, draw
from hermes_adas.failure_rates.outcomes import Failure, Reading
from hermes_adas.failure_rates.records import DRAWS_FILE, RECORD_FILE, DrawRow, EstimateRecord
from hermes_adas.failure_rates.statistics.intervals import counted_weights
from hermes_evidence import ConfigurationError, UsageError
from hermes_evidence._kit.documents import structure
from hermes_evidence._kit.encoding import decode
from hermes_evidence._kit.errors import invalid
from hermes_evidence.bundle import Bundle
from hermes_sim.suites import CaseRow
from hermes_sim.suites.sampling import Choice, StoredPopulation


class StoredEstimate:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.record = record = bundle.load(RECORD_FILE, EstimateRecord)
        self.failure = Failure(record.finding)
        own = RECORD_FILE, DRAWS_FILE
        self.population = StoredPopulation(bundle, record.runs, record.run_format, own)

    @functools.cached_property
    def drawn(self) -> Drawn:
        """No run can be left out, added or moved, since each stage follows from those before."""
        record, rows = self.record, self.population.rows
        lines = enumerate(self.bundle.lines(DRAWS_FILE), 1)
        claims = [_draw_row(line, number) for number, line in lines]

        def answer(choices: Sequence[Choice]) -> list[tuple[CaseRow, Reading]]:
            if choices[-1].number >= min(len(claims), len(rows)):
                raise invalid("it ends before the method does", file=DRAWS_FILE)
            found = ((rows[choice.number], claims[choice.number]) for choice in choices)
            return [(row, Reading(claim.outcome, claim.margin)) for row, claim in found]

        try:
            drawn = draw(
                self.population, answer, max_runs=record.max_runs, precision=record.precision
            )
        except (ConfigurationError, UsageError) as error:
            raise invalid(f"its runs cannot be drawn again: {error.problems[0]}") from None
        if drawn.draw_rows() != claims or len(claims) != record.runs:
            raise invalid("these are not the runs that its seed gives", file=DRAWS_FILE)
        return drawn

    def choice(self, case: str) -> Choice:
        """A case may be named without its leading zeros."""
        is_number = case.isascii() and case.isdigit() and len(case) < 20
        if not is_number or int(case) >= self.record.runs:
            why = f"the estimate's cases are 0 to {self.record.runs - 1}"
            raise UsageError(f"cannot find case {case}", why)
        return self.drawn.choices[int(case)]


def _draw_row(data: bytes, line: int) -> DrawRow:
    try:
        return structure(decode(data, file=DRAWS_FILE, line=line), DrawRow)
    except ConfigurationError as error:
        raise invalid(str(error.problems[0]), file=DRAWS_FILE, line=line) from None


def flat_rows(drawn: Drawn) -> list[dict[str, Any]]:
    """A row for each run. The weights of those that failed add up to the probability."""
    weights = counted_weights(drawn.sampling)
    return [
        {name: getattr(own, name) for name in ("case", "stage", "seed", "outcome", "margin")}
        | {"weight": weight}
        | row.to_flat()
        for own, weight, row in zip(drawn.draw_rows(), weights, drawn.rows, strict=True)
    ]
