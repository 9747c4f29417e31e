"""The gap to the lead, and whether a short one is the controller's doing."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Final, final

from hermes_adas.neighbours import Neighbour
from hermes_adas.oracle.assist.road import true_road
from hermes_sim import Step, Trace

SAMPLE_S: Final = 0.1
MOVING_MPS: Final = 0.1
# A lead that brakes harder than this, or appears so that the ego must, disturbs the gap.
_DISTURBING_MPS2: Final = 1.0


@final
class Following:
    """`cut_in_s` is when this lead appeared too close, or too slow, for the least gap to be kept.

    `calm_s` is the time since that, or since the lead last braked.
    """

    def __init__(
        self, step: Step, lead: Neighbour, least_m: float, cut_in_s: float | None, calm_s: float
    ) -> None:
        self.step: Final = step
        self.lead: Final = lead
        self.least_m: Final = least_m
        self.cut_in_s: Final = cut_in_s
        self.calm_s: Final = calm_s

    @property
    def spare_m(self) -> float:
        return self.lead.gap_m - self.least_m


def sampled(trace: Trace) -> tuple[Step, ...]:
    return trace.steps[:: max(round(SAMPLE_S / trace.stage.scenario.step_s), 1)]


def following(
    trace: Trace, least_gap_m: Callable[[float], float], in_charge: Sequence[bool]
) -> list[Following]:
    """Every tenth of a second at which the ego moves behind a lead, under the controller."""
    road, found = true_road(trace), []
    known: int | None = None
    cut_in_s: float | None = None
    disturbed_s = -math.inf
    for step in sampled(trace):
        lead = road.lead(step.number) if in_charge[step.number] else None
        if lead is None:
            known = None
            continue
        speed = step.ego.speed_mps
        least = least_gap_m(speed)
        if lead.id != known:
            closing = max(speed - lead.pace_mps, 0.0)
            sudden = closing * closing > 2 * _DISTURBING_MPS2 * (lead.gap_m - least)
            known, cut_in_s = lead.id, step.time_s if sudden else None
            disturbed_s = step.time_s if sudden else disturbed_s
        if lead.accel_mps2 < -_DISTURBING_MPS2:
            disturbed_s = step.time_s
        if speed > MOVING_MPS:
            found.append(Following(step, lead, least, cut_in_s, step.time_s - disturbed_s))
    return found
