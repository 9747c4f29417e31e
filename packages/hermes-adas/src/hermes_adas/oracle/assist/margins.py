"""How near the ego came to the edges of its lane."""

from __future__ import annotations

from typing import Final, final

from hermes_adas.oracle.assist.road import true_road
from hermes_sim import Step, Trace


@final
class Margin:
    """From the outer wheel to the nearer edge of the lane."""

    def __init__(self, distance_m: float, step: Step) -> None:
        self.distance_m: Final = distance_m
        self.step: Final = step


def lane_margins(trace: Trace) -> list[Margin]:
    """The steps for which lane support answers.

    It does so while it has the steering, the driver does not override, and the lane has a marking
    or it steers without one. After any break, it answers again once the car is within a lane.
    """
    road, margins, inside = true_road(trace), [], False
    for step in trace.steps:
        lane, driver = step.place.lane if step.place else None, step.raw.driver
        edges = road.edge_distances(step)
        if lane is None or edges is None or driver.steering_override or not driver.lateral_engaged:
            inside = False
            continue
        unmarked = lane.left_marking == lane.right_marking == "none"
        if unmarked and step.executed.steer_rad is None:
            inside = False
        elif inside := inside or min(edges[0], edges[1]) >= 0:
            margins.append(Margin(min(edges[0], edges[1]), step))
    return margins
