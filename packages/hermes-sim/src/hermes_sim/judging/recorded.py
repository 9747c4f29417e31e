"""Judge a recorded drive: the gate's verifiers as for a run, as far as the log bears them out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import ClassVar

from attrs import frozen

from hermes_evidence import Finding, Severity
from hermes_evidence.findings import status_of
from hermes_evidence.judging import Assessment, Gate
from hermes_evidence.verifiers import Judgement, Unavailable
from hermes_sim.judging import extremes
from hermes_sim.judging.channels import as_logged, doubt
from hermes_sim.judging.measurements import Measurements, Metrics
from hermes_sim.judging.tested import TESTED
from hermes_sim.trace.files import RUN_KIND
from hermes_sim.trace.model import Trace

# Euro NCAP's rule: braking reaches the first of these, and began where it passed the second.
_BRAKING_MPS2, _ONSET_MPS2 = 1.0, 0.3
_LEAST_DISTANCE_M, _LEAST_TIME_S = 1.0, 0.5


def braking_spells(accels: Sequence[float]) -> Iterator[range]:
    """The steps of each braking."""
    first, reached = None, False
    for number, accel in enumerate([*accels, 0.0]):
        if accel <= -_ONSET_MPS2:
            first = number if first is None else first
            reached = reached or accel <= -_BRAKING_MPS2
        elif first is not None:
            if reached:
                yield range(first, number)
            first, reached = None, False


def braking_onset(trace: Trace) -> int | None:
    """The step at which the car first braked, whoever asked for it."""
    spell = next(braking_spells([step.ego.accel_mps2 for step in trace.steps]), None)
    return None if spell is None else spell[0]


class _OfLogs:
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = RUN_KIND
    finding_ids: ClassVar[tuple[str, ...]] = ()


@frozen
class LogCompleteness(_OfLogs):
    """No PASS for a log that stops short of the outcome, or in which nothing happens."""

    id: ClassVar[str] = "log.complete"

    gate: Gate

    def judge(self, trace: Trace) -> Judgement:
        last = trace.steps[-1]
        message = f"the log {'reaches a contact' if trace.contact else 'ends'} at {last.time_s:g} s"
        complete = Finding(
            id="episode.complete",
            severity=Severity.HARD,
            status=status_of(None if trace.unresolved else True),
            message=f"{message} while closing on {trace.unresolved}"
            if trace.unresolved
            else message,
            value=last.time_s,
            unit="s",
            step=last.number,
        )
        distance_m, idle = extremes.distance_m(trace), None
        if not self.gate.verifiers:
            idle = f"the gate {self.gate.name} names no verifier"
        elif distance_m < _LEAST_DISTANCE_M or last.time_s < _LEAST_TIME_S:
            idle = f"the ego drove only {distance_m:.2f} m, in {last.time_s:g} s"
        message = idle or f"the ego drove {distance_m:.1f} m"
        tested = Finding(
            id=TESTED, severity=Severity.SOFT, status=status_of(not idle), message=message
        )
        return Judgement([complete, tested])


class LogMeasurements(_OfLogs):
    """A run's metrics, but for those of a controller, with the onset of braking."""

    id: ClassVar[str] = "log.metrics"

    def judge(self, trace: Trace) -> Judgement:
        of_run = Measurements().judge(trace).metrics.items()
        metrics: Metrics = {n: v for n, v in of_run if not n.startswith(("latency.", "shield."))}
        onset = braking_onset(trace)
        metrics["braking.first_s"] = (
            Unavailable("the car never braked") if onset is None else trace.steps[onset].time_s
        )
        doubts = _doubts(trace, onset)
        for name in metrics:
            if why := doubts.get(name, doubts.get(name.partition(".")[0])):
                metrics[name] = Unavailable(why)
        return Judgement(metrics=metrics)


def _doubts(trace: Trace, onset: int | None) -> dict[str, str | None]:
    """By a metric's name, or else by its first word."""

    def of_least(extreme: extremes.Extreme | None) -> str | None:
        return doubt(trace, ["objects"], extreme.step if extreme else None, whole=True)

    def of_first(channel: str, step: int | None) -> str | None:
        earlier = (
            g for g in trace.gaps if g.channel == channel and (step is None or g.first < step)
        )
        return doubt(trace, [channel], next((gap.first for gap in earlier), step), whole=False)

    contact, (ttc, gap) = trace.contact, extremes.proximity(trace)
    unsure = doubt(trace, ["objects"], contact.step if contact else None, whole=not contact)
    moving = doubt(trace, ["motion"], None, whole=True)
    return {
        "collision": unsure,
        "collision.count": None if contact else unsure,
        "ttc": None if contact else of_least(ttc),
        "gap": None if contact else of_least(gap),
        "boundary": doubt(trace, ["road", "motion"], None, whole=True),
        "comfort": moving,
        "comfort.max_lateral_accel_mps2": doubt(trace, ["motion", "turning"], None, whole=True),
        "progress": moving,
        "warning": of_first("warning", next((s.number for s in trace.steps if s.warning), None)),
        "braking": of_first("motion", onset),
    }


def judge_recorded(trace: Trace, gate: Gate) -> Assessment:
    assessment = Assessment(gate)
    assessment.apply(LogCompleteness(gate), trace)
    assessment.apply(LogMeasurements(), trace)
    assessment.apply_gate(trace, as_logged)
    return assessment
