"""The oracle's findings. Their default limits are illustrative."""

from __future__ import annotations

from typing import ClassVar

from attrs import evolve, field, frozen

from hermes_adas.oracle.threats import REACTION_S, Analysis, Threat, analyse
from hermes_evidence import Finding, Severity
from hermes_evidence._kit.documents import limits
from hermes_evidence.findings import status_of
from hermes_evidence.verifiers import Judgement, Unavailable
from hermes_sim import Trace
from hermes_sim.judging import Reads
from hermes_sim.review import RUN_KIND

THREAT_RESPONSE = "adas.aeb.threat_response"
NO_FALSE_INTERVENTION = "adas.aeb.no_false_intervention"
BRAKE_ONSET_MARGIN = "adas.aeb.brake_onset_margin"
WARNING_TIMING = "adas.fcw.warning_timing"

_HARD = (THREAT_RESPONSE, NO_FALSE_INTERVENTION)
# A warning that ended this long before it was due was not about this threat.
_FORGOTTEN_S = 2.0


def _finding(
    name: str,
    passed: bool,
    message: str,
    step: int | None = None,
    *,
    value: float | None = None,
    limit: float | None = None,
    unit: str = "s",
) -> Finding:
    return Finding(
        id=name,
        severity=Severity.HARD if name in _HARD else Severity.SOFT,
        status=status_of(passed),
        message=message,
        value=value,
        limit=limit,
        unit=None if limit is None else unit,
        step=step,
    )


def _seconds(value: float) -> float:
    return round(value, 6) + 0.0


def _relative(margin_s: float) -> str:
    return f"{abs(margin_s):.2f} s {'before' if margin_s >= 0 else 'after'}"


def _or_unavailable(value: float | None, reason: str) -> float | Unavailable:
    return Unavailable(reason) if value is None else value


@frozen
class EmergencyBraking:
    """Braking should begin `min_onset_margin_s` before the last chance, if the threat allows."""

    id: ClassVar[str] = "adas.aeb"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = RUN_KIND
    finding_ids: ClassVar[tuple[str, ...]] = (*_HARD, BRAKE_ONSET_MARGIN)
    reads: ClassVar[Reads] = {"": ("objects", "braking")}

    min_onset_margin_s: float = field(default=0.2, validator=limits(ge=0, le=10))

    def judge(self, trace: Trace) -> Judgement:
        analysis = analyse(trace)
        threats, margin = analysis.threats, self._onset_margin(analysis)
        hit = next((threat for threat in threats if threat.contact), None)
        decisive = hit or next(iter(threats), None)
        metrics = {
            "adas.threat.count": len(threats),
            "adas.threat.last_chance_s": _or_unavailable(
                decisive.last_chance_s if decisive else None, "there was no avoidable threat"
            ),
            "adas.contact.avoidable": _or_unavailable(
                int(hit.avoidable) if hit else None, "there was no contact"
            ),
            "adas.aeb.interventions": len(analysis.interventions),
            "adas.aeb.false_interventions": len(analysis.false_interventions),
            "adas.aeb.onset_margin_s": _or_unavailable(margin.value, margin.message),
        }
        needless = _no_false_intervention(analysis)
        if analysis.false_interventions and (why := trace.lacks.get("author")):
            # Drivers brake for much that is no threat.
            message = f"{needless.message}, but {why}"
            needless = evolve(needless, status=status_of(None), message=message, value=None)
            metrics["adas.aeb.false_interventions"] = Unavailable(why)
        return Judgement([_threat_response(analysis, decisive), needless, margin], metrics)

    def _onset_margin(self, analysis: Analysis) -> Finding:
        judged = []
        for threat in analysis.threats:
            if (last := threat.last_chance_s) is None:
                continue
            limit = _seconds(
                max(min(self.min_onset_margin_s, last - threat.arose_s - REACTION_S), 0.0)
            )
            chance = f"the last chance to avoid {threat.actor}"
            if threat.braked_s is None:
                message = f"it had not braked by {chance}, at {last:g} s"
                return _finding(
                    BRAKE_ONSET_MARGIN, False, message, analysis.step_at(last), limit=limit
                )
            margin = _seconds(last - threat.braked_s)
            message = f"braking began {_relative(margin)} {chance}, limit {limit:g}"
            step = analysis.step_at(threat.braked_s)
            judged.append(
                _finding(
                    BRAKE_ONSET_MARGIN, margin >= limit, message, step, value=margin, limit=limit
                )
            )
        return _worst(judged) or _finding(BRAKE_ONSET_MARGIN, True, "there was no avoidable threat")


def _worst(findings: list[Finding]) -> Finding | None:
    return min(findings, key=lambda f: (f.value or 0.0) - (f.limit or 0.0), default=None)


def _threat_response(analysis: Analysis, threat: Threat | None) -> Finding:
    if threat is None:
        return _finding(THREAT_RESPONSE, True, "there was no threat")
    name, braked = threat.actor, threat.braked_s
    reaction = "it never braked" if braked is None else f"it braked at {braked:g} s"
    if not threat.contact:
        passed, message = True, f"{reaction} and avoided {name}"
    elif threat.avoidable:
        chance = f"braking by {threat.last_chance_s:g} s would have avoided"
        passed, message = False, f"it hit {name}, which {chance}; {reaction}"
    else:
        passed = braked is not None or not threat.brakes_help
        message = f"unavoidable contact: no braking after the threat arose at {threat.arose_s:g} s "
        message += f"could avoid {name}; {reaction}"
        message += "" if passed else ", though that would have softened the impact"
    moment = threat.last_chance_s if threat.contact else braked
    step = analysis.step_at(threat.arose_s if moment is None else moment)
    return _finding(THREAT_RESPONSE, passed, message, step)


def _no_false_intervention(analysis: Analysis) -> Finding:
    false = analysis.false_interventions
    step = false[0].first if false else None
    if step is not None:
        message = f"it braked at {analysis.time_s(step):g} s with no threat"
    else:
        message = "it braked only for a threat" if analysis.interventions else "it never braked"
    return _finding(
        NO_FALSE_INTERVENTION,
        not false,
        message,
        step,
        value=len(false),
        limit=0,
        unit="interventions",
    )


@frozen
class CollisionWarning:
    """A warning is due `min_lead_s` before the last chance to brake, and none without cause."""

    id: ClassVar[str] = "adas.fcw"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = RUN_KIND
    finding_ids: ClassVar[tuple[str, ...]] = (WARNING_TIMING,)
    reads: ClassVar[Reads] = {"": ("objects", "warning", "braking")}

    min_lead_s: float = field(default=1.0, validator=limits(ge=0, le=10))

    def judge(self, trace: Trace) -> Judgement:
        analysis = analyse(trace)
        judged = [self._timing(analysis, t) for t in analysis.threats if t.brakes_help]
        silent = next((finding for finding in judged if finding.value is None), None)
        timing = silent or _worst(judged) or _finding(WARNING_TIMING, True, "no warning was due")
        metrics = {
            "adas.fcw.lead_s": _or_unavailable(timing.value, timing.message),
            "adas.fcw.false_warnings": len(analysis.false_warnings),
        }
        if analysis.false_warnings and timing.status is status_of(True):
            step = analysis.false_warnings[0].first
            message = f"it warned at {analysis.time_s(step):g} s with no threat"
            timing = _finding(WARNING_TIMING, False, message, step)
        return Judgement([timing], metrics)

    def _timing(self, analysis: Analysis, threat: Threat) -> Finding:
        if threat.last_chance_s is None:
            deadline, what = threat.impact_s, f"the impact with {threat.actor}"
        else:
            deadline, what = threat.last_chance_s, f"the last chance to avoid {threat.actor}"
        limit = _seconds(min(self.min_lead_s, deadline - threat.arose_s - REACTION_S))
        due = deadline - limit
        for first, last in analysis.warnings:
            warned_s = analysis.time_s(first)
            if analysis.time_s(last) >= due - _FORGOTTEN_S and warned_s <= threat.impact_s:
                lead = _seconds(deadline - warned_s)
                message = f"the warning came {_relative(lead)} {what}, limit {limit:g}"
                return _finding(
                    WARNING_TIMING, lead >= limit, message, first, value=lead, limit=limit
                )
        message = f"no warning of {threat.actor} was given; one was due by {due:.2f} s"
        return _finding(WARNING_TIMING, False, message, analysis.step_at(due), limit=limit)
