"""An estimate as a kind of evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import BinaryIO

import attrs

from hermes_adas.failure_rates.concluding import NOT_ON_THE_ROAD, JudgedDraws
from hermes_adas.failure_rates.drawing import Drawn
from hermes_adas.failure_rates.judging import judges_estimates, spelt
from hermes_adas.failure_rates.outcomes import UNKNOWN, Reading
from hermes_adas.failure_rates.records import DRAWS_FILE, RECORD_FILE, ROWS_FILE
from hermes_adas.failure_rates.statistics.intervals import rate_of
from hermes_adas.failure_rates.stored import StoredEstimate, flat_rows
from hermes_evidence import UsageError
from hermes_evidence._kit.errors import invalid
from hermes_evidence._kit.tables import write_csv
from hermes_evidence.bundle import Bundle
from hermes_evidence.draws import Draws
from hermes_evidence.judging import Gate, bundle_gate, stored_verdict
from hermes_evidence.kinds import Conclusion, Effort, EvidenceKind, Rerun, RerunOptions
from hermes_sim.review import RUN_KIND
from hermes_sim.suites.sampling import Measured

_MAX_LISTED = 20

Derived = Sequence[Measured[Reading]]


class FailureRate(EvidenceKind):
    limitations = (
        NOT_ON_THE_ROAD,
        "This is a simulation. It is no evidence of safety on a road, and no rating or approval.",
        "One interval in twenty may miss the rate. Trying seeds until one pleases voids it.",
        "Verification does not show which controller gave the actions; `hermes reproduce` does.",
    )

    def verify(self, bundle: Bundle, gate: Gate | None) -> Conclusion:
        stored, own_gate = StoredEstimate(bundle), bundle_gate(bundle)
        for_rate, for_runs = (gate, None) if gate and judges_estimates(gate) else (None, gate)
        derived = _derived(stored, self.effort, for_runs)
        claimed = JudgedDraws(stored.population, stored.record, stored.drawn, own_gate)
        notes = list(claimed.assessment.confirm(bundle))
        if set(stored.population.kept) != {stored.drawn.rows[n].case for n in claimed.likeliest}:
            raise invalid("these are not the likeliest failures", file="cases")
        today = stored.drawn.judged_again([(case.row, case.value) for case in derived])
        if gate or today.sampling != stored.drawn.sampling:
            notes.append(f"As it was stored, {claimed.tally.headline}: {stored_verdict(bundle)}.")
        count = sum(case.value is not None and not case.unproved for case in derived)
        notes.append(f"{count:,} of {len(derived):,} runs were derived again from their actions.")
        conclusion = _conclusion(stored, today, for_rate or own_gate, *notes)
        return attrs.evolve(conclusion, unproved=_unproved(stored, today, derived))

    def reproduce(self, bundle: Bundle, options: RerunOptions) -> Rerun:
        stored = StoredEstimate(bundle)
        drawn, total = stored.drawn, stored.record.runs
        numbers = {stored.choice(case).number for case in options.cases}
        numbers.update(Draws(options.seed, "reproduce").sample(total, options.sample or 0))
        # A run that was an error claims no result, so there is nothing in it to prove.
        chosen = [
            drawn.choices[n] for n in sorted(numbers or range(total)) if not drawn.rows[n].error
        ]
        if not chosen:
            raise UsageError("cannot reproduce the estimate", "no chosen run has a result")
        again = stored.population.run_again(chosen, stored.failure, options)
        differing = [
            drawn.rows[n]
            for n in sorted(again)
            if again[n].row.trace_sha256 != drawn.rows[n].trace_sha256
        ]
        proves = None
        if not numbers:
            results = (again.get(n, Measured(row)) for n, row in enumerate(drawn.rows))
            today = drawn.judged_again([(case.row, case.value) for case in results])
            proves = _conclusion(stored, today, bundle_gate(bundle))
        same = f"{len(again) - len(differing):,} of {len(again):,} runs gave their stored trace"
        listed = (f"case {row.title} gives another trace root" for row in differing[:_MAX_LISTED])
        return Rerun(
            summary=f"{same} ({total:,} are in the estimate)",
            differences=tuple(listed),
            facts={"cases": len(again), "differing_cases": [row.case for row in differing]},
            proves=proves,
        )

    def export(self, bundle: Bundle, to: str, stream: BinaryIO) -> None:
        if to != "csv":
            why, fix = "its rows can be written only as csv", "name one run with --case ID"
            raise UsageError(f"cannot export an estimate to {to}", why, fix=fix)
        stored = StoredEstimate(bundle)
        drawn = stored.drawn
        if not stored.population.must_agree:
            derived = _derived(stored, self.effort, None)
            drawn = drawn.judged_again([(case.row, case.value) for case in derived])
        rows = flat_rows(drawn)
        write_csv(stream, list({name: None for row in rows for name in row}), rows)

    def export_case(self, bundle: Bundle, case: str, to: str, stream: BinaryIO) -> None:
        stored = StoredEstimate(bundle)
        stored.population.export(stored.choice(case), to, stream)


def _conclusion(stored: StoredEstimate, drawn: Drawn, gate: Gate, *notes: str) -> Conclusion:
    found = JudgedDraws(stored.population, stored.record, drawn, gate)
    return found.conclusion(stored.bundle.digest(ROWS_FILE), stored.population.kept, *notes)


def _derived(stored: StoredEstimate, effort: Effort, reviewer: Gate | None) -> Derived:
    population, drawn, finding = stored.population, stored.drawn, stored.record.finding
    if reviewer:
        reviewer.require_kind(RUN_KIND)
    derived = population.derive(drawn.choices, stored.failure, reviewer, effort)
    for line, (sample, case) in enumerate(zip(drawn.sampling.samples, derived, strict=True), 1):
        reading = case.value or UNKNOWN
        binding = case.row.error or (population.must_agree and not reviewer)
        if binding and (reading.outcome, reading.margin) != (sample.outcome, sample.margin):
            why = f"case {case.row.case} has another outcome or margin than its actions give"
            raise invalid(why, file=DRAWS_FILE, line=line)
    readings = [case.value for case in derived if case.value]
    if finding and readings and not any(finding in reading.findings for reading in readings):
        why = f"no run has the finding {finding}"
        if reviewer:
            raise UsageError(f"cannot judge the estimate by the gate {reviewer.name}", why)
        raise invalid(why, file=RECORD_FILE)
    return derived


def _unproved(stored: StoredEstimate, today: Drawn, derived: Derived) -> str | None:
    if reasons := [case.unproved for case in derived if case.unproved]:
        return f"{len(reasons):,} runs cannot be derived, since {reasons[0]}"
    if (simulator := stored.population.setup.simulator).is_built_in:
        return None
    # Naming another simulator must not buy a rate that the actions cannot earn on ours.
    there = today.judged_again([(case.row, case.built_in or UNKNOWN) for case in derived])
    ours, theirs = rate_of(there.sampling), rate_of(today.sampling)
    if ours.probability <= theirs.ci_high and ours.ci_high <= 2 * theirs.ci_high:
        return None
    return (
        f"the physics of {simulator.name} was not derived, and on the built-in simulator "
        f"the same actions give a chance of up to {spelt(ours.ci_high)}"
    )
