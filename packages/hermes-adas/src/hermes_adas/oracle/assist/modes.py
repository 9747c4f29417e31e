"""The verifier `adas.modes`. A mode is a claim, and is held against what really happened."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import ClassVar

from attrs import field, frozen

from hermes_adas.oracle.assist.findings import (
    Rule,
    Worst,
    claimed_mode,
    highest,
    metric,
    stretches,
)
from hermes_adas.signals import DRIVING_MODES, HANDOVER_MODES, MODE, TAKEOVER_WARNING, Mode
from hermes_evidence import Finding, Severity
from hermes_evidence._kit.documents import limits
from hermes_evidence.verifiers import Judgement, Unavailable
from hermes_sim import Step, Trace
from hermes_sim.judging import why_outside
from hermes_sim.review import RUN_KIND
from hermes_sim.scenario import OperatingDomain

LEGAL_CHANGES = Rule("adas.modes.legal_changes", Severity.HARD)
MATCHES_ACTIONS = Rule("adas.modes.matches_actions", Severity.HARD)
OVERRIDE = Rule("adas.modes.override", Severity.HARD, "s")
TAKEOVER_TIMING = Rule("adas.modes.takeover_timing", Severity.HARD, "s")
MINIMUM_RISK_STOP = Rule("adas.modes.minimum_risk_stop", Severity.HARD, "s")
NEEDLESS_TAKEOVER = Rule("adas.modes.no_needless_takeover", Severity.SOFT)

_RULES = (
    LEGAL_CHANGES,
    MATCHES_ACTIONS,
    OVERRIDE,
    TAKEOVER_TIMING,
    MINIMUM_RISK_STOP,
    NEEDLESS_TAKEOVER,
)
_METRICS = {
    OVERRIDE.id: "adas.modes.override_delay_s",
    TAKEOVER_TIMING.id: "adas.modes.takeover_delay_s",
    MINIMUM_RISK_STOP.id: "adas.modes.stop_after_s",
}
# Besides these, the driver can end any mode that drives.
_CHANGES = {
    Mode.OFF: {Mode.STANDBY},
    Mode.STANDBY: {Mode.OFF, Mode.ACTIVE},
    Mode.ACTIVE: {Mode.DEGRADED, Mode.TAKEOVER_REQUEST},
    Mode.DEGRADED: {Mode.ACTIVE, Mode.TAKEOVER_REQUEST},
    Mode.TAKEOVER_REQUEST: {Mode.MINIMUM_RISK_STOP},
    Mode.MINIMUM_RISK_STOP: set(),
}
# Braking this hard is an emergency, which comes before any mode and before the driver's pedals.
_EMERGENCY_MPS2 = 4.0
_MARKED = OperatingDomain(markings=True)
_STILL_MPS = 0.1
_STOPPING_MPS2, _STOP_GRACE_S = 0.5, 2.0


def _taken_back(step: Step) -> bool:
    driver = step.raw.driver
    engaged = driver.longitudinal_engaged and driver.lateral_engaged
    return driver.pedal_override or driver.steering_override or not engaged


def _uses_pedals(accel_mps2: float | None, step: Step, trace: Trace) -> bool:
    """For anything but emergency braking, which needs something to brake for."""
    hard = min(_EMERGENCY_MPS2, 0.4 * trace.stage.vehicle.max_decel_mps2)
    return accel_mps2 is not None and not (accel_mps2 <= -hard and step.objects)


@frozen(kw_only=True)
class ModeOracle:
    """`min_takeover_s` and `max_stop_decel_mps2` follow UN R157. The rest are illustrative."""

    id: ClassVar[str] = "adas.modes"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = RUN_KIND
    finding_ids: ClassVar[tuple[str, ...]] = tuple(rule.id for rule in _RULES)

    max_override_s: float = field(default=0.3, validator=limits(ge=0, le=60))
    max_request_delay_s: float = field(default=2.0, validator=limits(ge=0, le=600))
    min_takeover_s: float = field(default=10.0, validator=limits(ge=0, le=600))
    max_takeover_s: float = field(default=15.0, validator=limits(ge=0, le=600))
    max_stop_decel_mps2: float = field(default=4.0, validator=limits(gt=0))
    stale_s: float = field(default=0.5, validator=limits(ge=0, le=60))

    def judge(self, trace: Trace) -> Judgement:
        steps = trace.steps[:-1]  # Nothing is asked of the controller at the last.
        claims = [claimed_mode(step.candidate) for step in steps]
        modes = [mode for mode in claims if mode is not None]
        why = None
        if None in claims:
            first = steps[claims.index(None)]
            why = f"at {first.time_s:g} s the signal {MODE} named none of {', '.join(Mode)}"
        elif not DRIVING_MODES.intersection(modes):
            why = "the assist never became active"
        changes: float | Unavailable
        if why:
            findings, changes = [rule.says(None, why) for rule in _RULES], Unavailable(why)
        else:
            unfit = [self._why_unfit(trace, step) for step in steps]
            changes = sum(a is not b for a, b in itertools.pairwise(modes))
            findings = [
                self._legal_changes(trace, modes, unfit),
                _matches_actions(trace, modes),
                self._override(trace),
                self._takeover_timing(steps, modes, unfit),
                self._minimum_risk_stop(trace, modes),
                self._needless_takeover(trace, modes, unfit),
            ]
        metrics = {_METRICS[f.id]: metric(f) for f in findings if f.id in _METRICS}
        return Judgement(findings, metrics | {"adas.modes.changes": changes})

    def _why_unfit(self, trace: Trace, step: Step) -> str | None:
        if step.observation.age_s > self.stale_s:
            return "its input was stale"
        return why_outside(trace.stage.scenario.domain or _MARKED, step)

    def _legal_changes(self, trace: Trace, modes: list[Mode], unfit: list[str | None]) -> Finding:
        lately = round(self.max_override_s / trace.stage.scenario.step_s)
        sensed = round(self.stale_s / trace.stage.scenario.step_s)
        first = Mode.STANDBY if modes[0] is Mode.ACTIVE else Mode.OFF
        for n, (old, new) in enumerate(itertools.pairwise([first, *modes])):
            why = None
            if old in DRIVING_MODES and new not in DRIVING_MODES:
                if not any(map(_taken_back, trace.steps[max(n - lately, 0) : n + 1])):
                    why = "though the driver had not taken over"
            elif new is not old and new not in _CHANGES[old]:
                why = "which is no legal change"
            elif new is Mode.ACTIVE and old is not new and all(unfit[max(n - sensed, 0) : n + 1]):
                why = f"though {unfit[n]}"
            if why:
                message = f"at {trace.steps[n].time_s:g} s it went from {old} to {new}, {why}"
                return LEGAL_CHANGES.says(False, message, n)
        return LEGAL_CHANGES.says(True, "every change of mode was legal")

    def _override(self, trace: Trace) -> Finding:
        step_s, steps = trace.stage.scenario.step_s, trace.steps
        if not any(s.raw.driver.pedal_override or s.raw.driver.steering_override for s in steps):
            return OVERRIDE.says(True, "the driver never overrode")
        resisted = stretches(
            (s.raw.driver.steering_override and s.executed.steer_rad is not None)
            or (s.raw.driver.pedal_override and _uses_pedals(s.executed.accel_mps2, s, trace))
            for s in steps
        )
        worst = highest(Worst(len(stretch) * step_s, stretch.start) for stretch in resisted)
        what = "it kept an axis that the driver overrode for"
        return OVERRIDE.at_most(worst or Worst(0.0, 0), self.max_override_s, what)

    def _takeover_timing(
        self, steps: Sequence[Step], modes: list[Mode], unfit: list[str | None]
    ) -> Finding:
        silent = stretches(
            bool(why) and mode in DRIVING_MODES and step.executed.warning != TAKEOVER_WARNING
            for step, mode, why in zip(steps, modes, unfit, strict=True)
        )
        worst = highest(Worst(steps[s[-1]].time_s - steps[s[0]].time_s, s[0]) for s in silent)
        if worst is None:
            return TAKEOVER_TIMING.says(True, "no takeover request was ever overdue")
        what = f"from {steps[worst.step].time_s:g} s {unfit[worst.step]}, and it asked for no"
        return TAKEOVER_TIMING.at_most(worst, self.max_request_delay_s, f"{what} takeover for")

    def _minimum_risk_stop(self, trace: Trace, modes: list[Mode]) -> Finding:
        result = MINIMUM_RISK_STOP.says(True, "no minimum-risk stop was due")
        for handover in stretches(mode in HANDOVER_MODES for mode in modes):
            steps = trace.steps[handover.start : handover.stop]
            stop = [step for step in steps if modes[step.number] is Mode.MINIMUM_RISK_STOP]
            end = stop[0] if stop else steps[-1]
            waited = Worst(end.time_s - steps[0].time_s, end.number)
            if waited.value > self.max_takeover_s:
                what = "with no answer to its request, it drove on for"
                return MINIMUM_RISK_STOP.at_most(waited, self.max_takeover_s, what)
            if not stop:
                continue
            # With a failed sensor it may stop at once.
            least = 0.0 if end.observation.age_s > self.stale_s else self.min_takeover_s
            result = MINIMUM_RISK_STOP.at_least(waited, least, "the stop followed the request by")
            if result.value is not None and result.value < least:
                return result
            if fault := self._badly_stopped(trace, stop):
                return fault
        return result

    def _badly_stopped(self, trace: Trace, stop: list[Step]) -> Finding | None:
        ceiling = stop[0].ego.speed_mps + _STOPPING_MPS2 * _STOP_GRACE_S
        for step in stop:
            speed, decel, why = step.ego.speed_mps, -step.ego.accel_mps2, None
            ceiling -= _STOPPING_MPS2 * trace.stage.scenario.step_s
            ceiling = min(ceiling, speed + _STOPPING_MPS2 * _STOP_GRACE_S)
            if speed > max(ceiling, _STILL_MPS):
                why = "it was not slowing to a standstill"
            elif decel > self.max_stop_decel_mps2 and step.lead is None and speed > _STILL_MPS:
                why = f"it braked at over {self.max_stop_decel_mps2:g} m/s2 on a free road"
            if why:
                message = f"at {step.time_s:g} s in its minimum-risk stop {why}"
                return MINIMUM_RISK_STOP.says(False, message, step.number)
        return None

    def _needless_takeover(
        self, trace: Trace, modes: list[Mode], unfit: list[str | None]
    ) -> Finding:
        around = round(self.max_takeover_s / trace.stage.scenario.step_s)
        for handover in stretches(mode in HANDOVER_MODES for mode in modes):
            n = handover.start
            if not any(unfit[max(n - around, 0) : n + around]):
                message = (
                    f"at {trace.steps[n].time_s:g} s it asked for a takeover within its domain"
                )
                return NEEDLESS_TAKEOVER.says(False, message, n)
        return NEEDLESS_TAKEOVER.says(True, "it asked for no takeover without cause")


def _matches_actions(trace: Trace, modes: list[Mode]) -> Finding:
    for step, mode in zip(trace.steps, modes, strict=False):
        action, driver, why = step.candidate, step.raw.driver, None
        if (action.warning == TAKEOVER_WARNING) != (mode in HANDOVER_MODES):
            why = f"gave warning {action.warning}, where {TAKEOVER_WARNING} asks for a takeover"
        elif mode not in DRIVING_MODES:
            if action.steer_rad is not None or _uses_pedals(action.accel_mps2, step, trace):
                why = "went on driving"
        elif action.steer_rad is None and not driver.steering_override:
            why = "left the steering to nobody"
        elif action.accel_mps2 is None and not driver.pedal_override:
            why = "left the pedals to nobody"
        if why:
            message = f"at {step.time_s:g} s it claimed to be {mode}, and {why}"
            return MATCHES_ACTIONS.says(False, message, step.number)
    return MATCHES_ACTIONS.says(True, "it did what each mode claims")
