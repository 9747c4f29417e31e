"""The critical moments of a long drive."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from attrs import frozen

from hermes_sim.trace.columns import Step
from hermes_sim.trace.model import Trace

MAX_MOMENTS = 20
_BEFORE_S, _AFTER_S = 10.0, 20.0
_TTC_S, _EGO_BRAKES_MPS2, _LEAD_BRAKES_MPS2 = 4.0, 2.5, 1.5
_WATCHED_M, _MOVING_MPS = 100.0, 0.5


@frozen(kw_only=True)
class CriticalMoment:
    """Times are in seconds from the log's start. `from_s` to `to_s` is a window around it."""

    number: int
    time_s: float
    from_s: float
    to_s: float
    speed_kph: float
    what: str


class _Sign(NamedTuple):
    """A lower `rank` is more critical. Of signs of one `sort`, a moment tells only the first."""

    rank: tuple[int, float]
    step: Step
    sort: str
    what: str


def _signs(trace: Trace) -> Iterator[_Sign]:
    if contact := trace.contact:
        what = f"contact with {contact.actor} at {contact.relative_speed_mps * 3.6:.1f} km/h"
        yield _Sign((0, 0.0), trace.steps[-1], "closing", what)
    warned = False
    for step in trace.steps:
        if (lead := step.lead) and lead.gap_m < _WATCHED_M:
            name = trace.name_of(lead.id)
            if lead.ttc_s < _TTC_S:
                yield _Sign(
                    (1, lead.ttc_s), step, "closing", f"{lead.ttc_s:.1f} s from hitting {name}"
                )
            if (accel := lead.accel_mps2) < -_LEAD_BRAKES_MPS2 and lead.speed_mps > _MOVING_MPS:
                yield _Sign((3, accel), step, "lead", f"{name} brakes at {-accel:.1f} m/s2")
        if step.warning and not warned:
            yield _Sign((2, 0.0), step, "warning", "a warning")
        if (accel := step.ego.accel_mps2) < -_EGO_BRAKES_MPS2:
            yield _Sign((3, accel), step, "ego", f"the ego brakes at {-accel:.1f} m/s2")
        warned = bool(step.warning)


def critical_moments(trace: Trace, start_s: float) -> tuple[CriticalMoment, ...]:
    """The most critical first. `start_s` is the time of the trace's first step in its log."""
    groups: list[dict[str, _Sign]] = []
    for sign in sorted(_signs(trace), key=lambda each: each.rank):
        near = (g for g in groups if abs(_first(g).step.time_s - sign.step.time_s) <= _BEFORE_S)
        if (group := next(near, None)) is not None:
            group.setdefault(sign.sort, sign)
        elif len(groups) < MAX_MOMENTS:
            groups.append({sign.sort: sign})
    moments = []
    for number, group in enumerate(groups, 1):
        step, earliest_s = _first(group).step, min(sign.step.time_s for sign in group.values())
        moments.append(
            CriticalMoment(
                number=number,
                time_s=round(start_s + step.time_s, 3),
                from_s=round(start_s + max(earliest_s - _BEFORE_S, 0.0), 3),
                to_s=round(start_s + min(step.time_s + _AFTER_S, trace.steps[-1].time_s), 3),
                speed_kph=round(step.ego.speed_mps * 3.6, 1),
                what="; ".join(sign.what for sign in group.values()),
            )
        )
    return tuple(moments)


def _first(group: dict[str, _Sign]) -> _Sign:
    return next(iter(group.values()))
