"""The verifier `adas.acc`. Its default limits are illustrative."""

from __future__ import annotations

import itertools
import math
from typing import ClassVar

from attrs import field, frozen

from hermes_adas.oracle.assist.dips import DIP_MPS, dips
from hermes_adas.oracle.assist.findings import (
    Rule,
    Worst,
    claimed_mode,
    highest,
    metric,
    rounded,
    stretches,
    turning_points,
)
from hermes_adas.oracle.assist.following import Following, following, sampled
from hermes_adas.oracle.assist.road import true_road
from hermes_adas.signals import TAKEOVER_WARNING, Mode
from hermes_evidence import Finding, Severity
from hermes_evidence._kit.documents import limits
from hermes_evidence.portable import sqrt, total
from hermes_evidence.verifiers import Judgement, Unavailable
from hermes_sim import Step, Trace
from hermes_sim.judging import Reads
from hermes_sim.review import RUN_KIND
from hermes_sim.world import time_to_contact

HEADWAY = Rule("adas.acc.headway", Severity.HARD, "s")
SPEED_ERROR = Rule("adas.acc.speed_error", Severity.HARD, "m/s")
STRING_STABILITY = Rule("adas.acc.string_stability", Severity.HARD)
HEADWAY_ERROR = Rule("adas.acc.headway_error", Severity.SOFT, "s")
CUT_IN_RECOVERY = Rule("adas.acc.cut_in_recovery", Severity.SOFT, "s")
ACCELERATION = Rule("adas.acc.acceleration", Severity.SOFT, "m/s2")
DECELERATION = Rule("adas.acc.deceleration", Severity.SOFT, "m/s2")
JERK = Rule("adas.acc.jerk", Severity.SOFT, "m/s3")

# In the order of the findings.
_METRICS = {
    HEADWAY: "min_time_gap_s",
    SPEED_ERROR: "speed_error_mps",
    STRING_STABILITY: "string_gain",
    HEADWAY_ERROR: "headway_error_s",
    CUT_IN_RECOVERY: "cut_in_recovery_s",
    ACCELERATION: "accel_mps2",
    DECELERATION: "decel_mps2",
    JERK: "jerk_mps3",
}

_FOLLOWS, _MOVES = ("objects", "engaged"), ("motion", "engaged")
_READS = {
    "": _MOVES,
    "adas.acc.speed_error": ("set_speed", "road", *_MOVES, "objects"),
    **{f"adas.acc.{start}": _FOLLOWS for start in ("headway", "min_time_gap", "cut_in")},
    "adas.acc.string": (*_FOLLOWS, "motion"),
}
# A lead within this distance, plus the time gap and the room to slow gently, holds the ego back.
_NEAR_M = 10.0
# The least that is asked of a change of speed, after the time allowed to begin it.
_GENTLE_MPS2, _GRACE_S = 0.4, 3.0
_BEND_MPS2 = 2.0
_FRESH_S = 0.2
_LEAD_SWING_MPS = 0.5
_STEADY_MPS, _STEADY_MPS2, _STEADY_ABOVE_MPS = 0.1, 0.05, 10.0
_EMERGENCY_TTC_S, _EMERGENCY_MPS2, _AFTER_EMERGENCY_S = 2.5, 3.0, 3.0


def _in_charge(trace: Trace) -> list[bool]:
    """From its first demand until the driver takes the pedals, or it says that it stands by."""
    flags, in_charge = [], False
    for step in trace.steps:
        driver, action = step.raw.driver, step.executed
        if driver.pedal_override or not driver.longitudinal_engaged:
            in_charge = False
        elif action.accel_mps2 is not None or trace.recorded:
            in_charge = True
        elif claimed_mode(action) in (Mode.OFF, Mode.STANDBY):
            in_charge = False
        flags.append(in_charge)
    return flags


def _by_speed(speed_mps: float, fast: float) -> float:
    """ISO 15622's shape: `fast` from 20 m/s, rising to twice that at 5 m/s."""
    return fast * (1.0 + min(max((20.0 - speed_mps) / 15.0, 0.0), 1.0))


@frozen(kw_only=True)
class CruiseControlOracle:
    """It judges the steps at which the controller is in charge of the pedals.

    `time_gap_s` is the gap, over the speed, that the driver chose. Without it none is asked for.
    """

    id: ClassVar[str] = "adas.acc"
    version: ClassVar[int] = 2
    evidence_kind: ClassVar[str] = RUN_KIND
    finding_ids: ClassVar[tuple[str, ...]] = tuple(rule.id for rule in _METRICS)
    reads: ClassVar[Reads] = _READS

    min_time_gap_s: float = field(default=0.8, validator=limits(ge=0, le=10))
    max_time_gap_s: float = field(default=3.0, validator=limits(ge=0, le=60))
    time_gap_s: float | None = field(default=None, validator=limits(ge=0, le=10))
    max_headway_error_s: float = field(default=0.3, validator=limits(ge=0))
    max_speed_error_mps: float = field(default=1.0, validator=limits(ge=0))
    max_recovery_s: float = field(default=8.0, validator=limits(ge=0, le=600))
    max_string_gain: float = field(default=1.0, validator=limits(ge=0))
    max_accel_mps2: float = field(default=2.0, validator=limits(gt=0))
    max_decel_mps2: float = field(default=3.5, validator=limits(gt=0))
    max_jerk_mps3: float = field(default=2.5, validator=limits(gt=0))

    def judge(self, trace: Trace) -> Judgement:
        depths: list[float] = []
        if any(in_charge := _in_charge(trace)):
            behind = following(trace, lambda speed: self.min_time_gap_s * speed, in_charge)
            leads = itertools.groupby(behind, lambda f: f.lead.id)
            depths = [dip.depth for _, samples in leads for dip in dips(list(samples))]
            findings = [
                self._headway(behind),
                self._speed_error(trace, in_charge),
                self._string_stability(behind),
                self._headway_error(behind),
                self._cut_in_recovery(behind, sampled(trace)[-1]),
                *self._bounds(trace, in_charge),
            ]
        else:
            findings = [rule.says(None, "the controller never had the pedals") for rule in _METRICS]
        pairs = zip(_METRICS.values(), findings, strict=True)
        metrics = {f"adas.acc.{name}": metric(found) for name, found in pairs}
        deepest = (
            rounded(max(depths)) if depths else Unavailable("it followed no lead through a dip")
        )
        return Judgement(findings, metrics | {"adas.acc.string_depth": deepest})

    def _headway(self, behind: list[Following]) -> Finding:
        gaps = [
            Worst(f.lead.gap_m / f.step.ego.speed_mps, f.step.number)
            for f in behind
            if f.calm_s > self.max_recovery_s
        ]
        if not gaps:
            return HEADWAY.says(True, "it never followed a lead undisturbed")
        return HEADWAY.at_least(min(gaps), self.min_time_gap_s, "the shortest time gap was")

    def _headway_error(self, behind: list[Following]) -> Finding:
        if (wanted := self.time_gap_s) is None:
            return HEADWAY_ERROR.says(True, "the gate names no time gap")
        worst = highest(
            Worst(abs(f.lead.gap_m / ego.speed_mps - wanted), f.step.number)
            for f in behind
            if (ego := f.step.ego).speed_mps > _STEADY_ABOVE_MPS
            and ego.speed_mps < f.step.raw.driver.set_speed_mps - self.max_speed_error_mps
            and abs(ego.speed_mps - f.lead.pace_mps) < _STEADY_MPS
            and max(abs(ego.accel_mps2), abs(f.lead.accel_mps2)) < _STEADY_MPS2
        )
        if worst is None:
            return HEADWAY_ERROR.says(True, "it never followed steadily, below its set speed")
        what = f"the steady time gap missed {wanted:g} s by"
        return HEADWAY_ERROR.at_most(worst, self.max_headway_error_s, what)

    def _cut_in_recovery(self, behind: list[Following], end: Step) -> Finding:
        times, unfinished = [], False
        for since, group in itertools.groupby(behind, lambda f: f.cut_in_s):
            if since is None:
                continue
            samples = list(group)
            short = stretches(f.spare_m < 0 for f in samples)
            last = samples[short[0][-1]] if short else samples[0]
            times.append(Worst(last.step.time_s - since, samples[0].step.number))
            unfinished = bool(short) and last.step is end
        if (worst := highest(times)) is None:
            return CUT_IN_RECOVERY.says(True, "nothing cut in")
        if unfinished and worst.value <= self.max_recovery_s:
            why = "the run ended before the gap was restored"
            return CUT_IN_RECOVERY.says(None, why, end.number)
        return CUT_IN_RECOVERY.at_most(worst, self.max_recovery_s, "the gap stayed short for")

    def _string_stability(self, behind: list[Following]) -> Finding:
        gains = []
        for _, group in itertools.groupby(behind, lambda f: f.lead.id):
            samples = list(group)
            paces, single = [f.lead.pace_mps for f in samples], list(dips(samples))
            # Whole swings only, and not the first, in which the follower is still settling.
            turns = turning_points(paces, DIP_MPS if single else _LEAD_SWING_MPS)[2::2]
            if len(turns) > 1:
                turns = turning_points(paces, _LEAD_SWING_MPS)[2::2]
                window = samples[turns[0] : turns[-1]]
                own = _spread([f.step.ego.speed_mps for f in window])
                gain = own / _spread([f.lead.pace_mps for f in window])
                gains.append(Worst(gain, window[0].step.number))
            else:
                gains += [dip.gain for dip in single]
        if (worst := highest(gains)) is None:
            return STRING_STABILITY.says(True, "no lead swung its speed often enough to tell")
        what = "it passed on the lead's swings of speed with a gain of"
        return STRING_STABILITY.at_most(worst, self.max_string_gain, what)

    def _speed_error(self, trace: Trace, in_charge: list[bool]) -> Finding:
        """The speed must stay in a band that closes gently on the set speed."""
        steps, errors = sampled(trace), []
        held = [self._held_back(trace, step) for step in steps]
        tick_s = steps[1].time_s if len(steps) > 1 else 1.0
        gentle, slack, ahead = _GENTLE_MPS2 * tick_s, _GENTLE_MPS2 * _GRACE_S, _GRACE_S / tick_s
        low, high = math.inf, -math.inf
        for index, step in enumerate(steps):
            speed, wanted = step.ego.speed_mps, step.raw.driver.set_speed_mps
            lane = step.place and step.place.lane
            bend = abs(lane.curvature_per_m) if lane else 0.0
            least = min(wanted, sqrt(_BEND_MPS2 / bend)) if bend else wanted
            if not index or not in_charge[step.number]:
                low, high = speed - slack, speed + slack
            elif any(held[index : index + round(ahead)]):  # It may see the reason coming.
                low = min(low, speed - slack)
            low, high = min(low + gentle, least), max(high - gentle, wanted)
            if in_charge[step.number]:
                errors.append(Worst(max(low - speed, speed - high, 0.0), step.number))
        if (worst := highest(errors)) is None:
            return SPEED_ERROR.says(None, "the controller had the pedals too briefly")
        what = "without cause, the speed strayed from the set speed by"
        return SPEED_ERROR.at_most(worst, self.max_speed_error_mps, what)

    def _held_back(self, trace: Trace, step: Step) -> bool:
        lane, speed = step.place and step.place.lane, step.ego.speed_mps
        unmarked = lane is None or lane.left_marking == lane.right_marking == "none"
        stale = step.observation.age_s > _FRESH_S
        if lane is None or unmarked or stale or step.executed.warning == TAKEOVER_WARNING:
            return True
        for other in true_road(trace).neighbours(step.number):
            closing = max(speed - other.pace_mps, 0.0)
            reach = _NEAR_M + self.max_time_gap_s * speed + closing * closing / (2 * _GENTLE_MPS2)
            if -other.length_m < other.gap_m < reach and other.beside_m(lane.width_m) < 0:
                return True
        return False

    def _bounds(self, trace: Trace, in_charge: list[bool]) -> list[Finding]:
        """Deceleration is averaged over 2 s and jerk over 1 s. Emergencies are left out."""
        step_s, steps = trace.stage.scenario.step_s, trace.steps
        second, excused_until = max(round(1 / step_s), 1), -math.inf
        accels, decels, jerks, start = [], [], [], None
        for step in steps:
            if -step.ego.accel_mps2 > 0.5 * self.max_decel_mps2 and _in_emergency(trace, step):
                excused_until = step.time_s + _AFTER_EMERGENCY_S
            if not in_charge[step.number] or step.time_s <= excused_until:
                start = None
                continue
            start = step.number if start is None else start
            ego, n = step.ego, step.number
            earlier, before = (
                steps[max(n - 2 * second, start)].ego,
                steps[max(n - second, start)].ego,
            )
            accel_limit = _by_speed(ego.speed_mps, self.max_accel_mps2)
            accels.append((max(ego.accel_mps2, 0.0), accel_limit, n))
            decel = (earlier.speed_mps - ego.speed_mps) / (2 * second * step_s)
            decels.append((max(decel, 0.0), self.max_decel_mps2, n))
            jerk = (before.accel_mps2 - ego.accel_mps2) / (second * step_s)
            jerks.append((max(jerk, 0.0), _by_speed(ego.speed_mps, self.max_jerk_mps3), n))
        return [
            _nearest_limit(ACCELERATION, accels, "acceleration reached"),
            _nearest_limit(DECELERATION, decels, "deceleration over 2 s reached"),
            _nearest_limit(JERK, jerks, "braking jerk over 1 s reached"),
        ]


def _nearest_limit(rule: Rule, samples: list[tuple[float, float, int]], what: str) -> Finding:
    if not samples:
        return rule.says(True, "it had the pedals only in an emergency")
    value, limit, step = max(samples, key=lambda sample: sample[0] / sample[1])
    return rule.at_most(Worst(value, step), limit, what)


def _in_emergency(trace: Trace, step: Step) -> bool:
    """A contact is near, or keeping clear of the lead needs more than ACC can be asked for."""
    own, speed = trace.outline_of(0), step.ego.speed_mps
    for seen in step.objects:
        body = trace.body_of(seen.id, step)
        assert body is not None
        meets_s = time_to_contact(step.ego, own, body, trace.outline_of(seen.id))
        if meets_s is not None and meets_s < _EMERGENCY_TTC_S:
            return True
    if (lead := true_road(trace).lead(step.number)) is None:
        return False
    closing = max(speed - lead.pace_mps, 0.0)
    return closing * closing / (2 * lead.gap_m) - min(lead.accel_mps2, 0.0) > _EMERGENCY_MPS2


def _spread(values: list[float]) -> float:
    mean = total(values) / len(values)
    return sqrt(total((value - mean) * (value - mean) for value in values) / len(values))
