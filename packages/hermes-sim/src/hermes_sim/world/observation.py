"""What a policy sees.

It is a plain named tuple, and is not compiled, so a unit test may fill it with any stand-ins.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from hermes_sim.world.readings import (
    DetectedObject,
    DriverInputs,
    EgoMotion,
    Ground,
    LaneState,
    TrafficSignal,
)


class SensorReport(NamedTuple):
    """The tracks of one sensor's latest frame, which is `age_s` old."""

    name: str
    type: str
    age_s: float
    objects: Sequence[DetectedObject]


class Observation(NamedTuple):
    """`age_s` is how old the objects and lane are. `lane` is None in a junction or off the map.

    `traffic_signals` are nearest first. `ground` is None where the road is level, and has the
    friction that the policy's context gave. If the vehicle lists `sensors`, each has a report here,
    and `objects` is their fused list.
    """

    time_s: float
    age_s: float
    ego: EgoMotion
    driver: DriverInputs
    lane: LaneState | None
    objects: Sequence[DetectedObject]
    traffic_signals: Sequence[TrafficSignal] = ()
    ground: Ground | None = None
    sensors: Sequence[SensorReport] = ()

    @property
    def lead(self) -> DetectedObject | None:
        """The nearest object in the ego's path."""
        nearest = None
        for seen in self.objects:
            if seen.in_path and (nearest is None or seen.gap_m < nearest.gap_m):
                nearest = seen
        return nearest
