"""A log beside its simulated twin, or beside another log."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hermes_evidence._kit.errors import IncompatibleEvidenceError
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Gate
from hermes_evidence.kinds import Change, Discrepancy, Outcome
from hermes_sim.drives import verifying
from hermes_sim.drives.scenarios import FROM_PARAMETER, LOG_PARAMETER, twin_label
from hermes_sim.drives.traces import RecordedTrace
from hermes_sim.formats.logs.samples import Floats
from hermes_sim.judging import judge
from hermes_sim.judging.recorded import braking_spells
from hermes_sim.runs import verifying as runs
from hermes_sim.runs.comparing import changes_between
from hermes_sim.trace.columns import Step
from hermes_sim.trace.drive import RECORDED_KIND
from hermes_sim.trace.model import Trace

_SAME_GAP_M = 0.2
_ALIKE_MPS, _ALIKE_SHARE = 1.0, 0.15
_PAST_CONTACT_S = 5.0


class Twins(NamedTuple):
    """The step `lead_in` of the run is the first of the log."""

    log: RecordedTrace
    run: Trace
    lead_in: int
    gate: Gate


def _gap_m(step: Step) -> float | None:
    return lead.gap_m if (lead := step.lead) else None


def _by_gap(log: Trace, run: Trace) -> tuple[int, int]:
    """Where each first has the smaller of their two first gaps; or else where they begin."""
    gaps = [[_gap_m(step) for step in trace.steps] for trace in (log, run)]
    if gaps[0][0] is None or gaps[1][0] is None:
        return 0, 0
    common = min(gaps[0][0], gaps[1][0])
    if max(gaps[0][0], gaps[1][0]) - common <= _SAME_GAP_M:
        return 0, 0
    first, second = (
        next((n for n, gap in enumerate(own) if gap is not None and gap <= common), 0)
        for own in gaps
    )
    return first, second


def twins_of(log_bundle: Bundle, run_bundle: Bundle) -> Twins:
    """The part of the log that the run covers."""
    judged, run = verifying.confirmed(log_bundle), runs.confirmed(run_bundle).trace
    whole, given = judged.trace, run.stage.scenario.parameters
    from_s, lead_in = given.get(FROM_PARAMETER), 0
    if isinstance(from_s, int | float):
        if given.get(LOG_PARAMETER) != twin_label(judged.imported.source.sha256, whole):
            why = "the run's scenario was made from another log, or for another ego"
            raise IncompatibleEvidenceError("cannot compare", why, fix="use hermes drive scenario")
        first = whole.log.steps_in(from_s - whole.log.start_s)
        if not 0 <= first < len(whole.steps) - 1:
            why = f"the run begins at {from_s:g} s of the log, outside the part that was judged"
            raise IncompatibleEvidenceError("cannot compare", why, fix="judge the whole log")
        span_s = run.stage.scenario.duration_s or run.steps[-1].time_s
    else:
        first, lead_in = _by_gap(whole, run)
        logged, own = whole.steps[first].ego.speed_mps, run.steps[lead_in].ego.speed_mps
        if abs(logged - own) > max(_ALIKE_MPS, _ALIKE_SHARE * abs(logged)):
            why = f"they are no twins: the log begins at {logged * 3.6:.0f} km/h, "
            why += f"and the run at {own * 3.6:.0f} km/h"
            raise IncompatibleEvidenceError("cannot compare", why, fix="use hermes drive scenario")
        span_s = run.steps[-1].time_s - run.steps[lead_in].time_s + _PAST_CONTACT_S
    log = whole.excerpt(first, first + whole.log.steps_in(span_s) + 1)
    return Twins(log, run, lead_in, judged.assessment.gate)


def _series(trace: Trace, value: Callable[[Step], float | None]) -> Floats:
    values = np.array([value(step) for step in trace.steps], float)
    for gap in trace.gaps:
        if gap.channel == "motion":
            values[gap.first : gap.last + 1] = np.nan
    return values


def _figures(
    trace: Trace, first: int, stop: int | None = None
) -> dict[tuple[str, str], float | None]:
    steps = trace.steps[first:stop]
    contact = trace.contact if steps[-1] is trace.steps[-1] else None
    braking = next(braking_spells([step.ego.accel_mps2 for step in steps]), None)
    warned = next((n for n, step in enumerate(steps) if step.warning), None)
    gaps = [max(gap, 0.0) for step in steps if (gap := _gap_m(step)) is not None]
    return {
        ("least speed", "m/s"): min(step.ego.speed_mps for step in steps),
        ("least gap", "m"): 0.0 if contact else min(gaps, default=None),
        ("warning onset", "s"): None if warned is None else warned * trace.step_s,
        ("braking onset", "s"): None if braking is None else braking[0] * trace.step_s,
        ("impact speed", "m/s"): contact.relative_speed_mps if contact else 0.0,
    }


# figure: the log's metric, without which it is not known
_SHOWN_BY = {
    "least gap": "gap.min_m",
    "warning onset": "warning.first_s",
    "braking onset": "braking.first_s",
    "impact speed": "collision.relative_speed_mps",
}


def _errors(
    twins: Twins, metrics: dict[str, float | None], log_first: bool
) -> Iterator[Discrepancy]:
    def row(name: str, unit: str, *values: float | None) -> Discrepancy:
        logged, own, error = (None if v is None else round(float(v), 4) + 0.0 for v in values)
        sides = (logged, own) if log_first else (own, logged)
        return Discrepancy(name, *sides, Outcome.CHANGED, error, unit)

    log, run, lead_in, _ = twins
    times = np.array(log.columns.time_s) + run.steps[lead_in].time_s
    for name, unit, value in ("speed", "m/s", lambda s: s.ego.speed_mps), ("gap", "m", _gap_m):
        own = np.interp(times, run.columns.time_s, _series(run, value), right=np.nan)
        errors = own - _series(log, value)
        errors = errors[~np.isnan(errors)]
        spread = np.sqrt(np.mean(errors * errors)) if len(errors) else None
        yield row(f"{name}, root mean square", unit, None, None, spread)
        yield row(f"{name}, largest", unit, None, None, max(errors, key=abs, default=None))
    # A run goes on while it is closing in. Past the log's end, only a crash's outcome is of note.
    stop = lead_in + round(log.steps[-1].time_s / run.step_s) + 1
    simulated = _figures(run, lead_in, None if log.contact or run.contact else stop)
    for (name, unit), logged in _figures(log, 0).items():
        no_contact = name == "impact speed" and metrics["collision.count"] == 0
        if name in _SHOWN_BY and metrics[_SHOWN_BY[name]] is None and not no_contact:
            logged = None
        value_there = simulated[name, unit]
        error = None if logged is None or value_there is None else value_there - logged
        yield row(name, unit, logged, value_there, error)


def compare_with_log(baseline: Bundle, candidate: Bundle) -> list[Change]:
    """Both are judged by the log's gate, and only in what both can show."""
    log_first = baseline.manifest.evidence_kind == RECORDED_KIND
    if baseline.manifest.evidence_kind == candidate.manifest.evidence_kind:
        old, new = (verifying.confirmed(side).assessment for side in (baseline, candidate))
        if old.gate.sha256 != new.gate.sha256:
            why = f"their gates differ: {old.gate.name} against {new.gate.name}"
            raise IncompatibleEvidenceError("cannot compare", why, fix="judge both with the same")
        return list(changes_between(old, new))
    twins = twins_of(baseline, candidate) if log_first else twins_of(candidate, baseline)
    logged, simulated = judge(twins.log, twins.gate), judge(twins.run, twins.gate)
    shown = {f"finding {f.id}" for f in logged.findings if f.status != "unavailable"}
    shown |= {name for name, value in logged.metrics.items() if value is not None}
    shown |= {"collision.relative_speed_mps"} if logged.metrics["collision.count"] == 0 else set()
    if twins.log.log.straight:  # Its twin has no bends.
        shown = {name for name in shown if "lateral_accel" not in name}
    changes = changes_between(*((logged, simulated) if log_first else (simulated, logged)))
    kept = [c for c in changes if c.subject in shown and c.subject != "braking.first_s"]
    return [*_errors(twins, logged.metrics, log_first), *kept]


def on_one_clock(baseline: Bundle, candidate: Bundle) -> tuple[Trace, Trace] | None:
    kinds = baseline.manifest.evidence_kind, candidate.manifest.evidence_kind
    if kinds[0] == kinds[1]:
        return verifying.confirmed(baseline).trace, verifying.confirmed(candidate).trace
    log_first = kinds[0] == RECORDED_KIND
    log, run, lead_in, _ = (
        twins_of(baseline, candidate) if log_first else twins_of(candidate, baseline)
    )
    if lead_in:
        return None
    log = log.moved_onto(run.steps[0].ego)
    return (log, run) if log_first else (run, log)
