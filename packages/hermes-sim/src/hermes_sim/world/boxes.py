"""The size of an actor, as a scenario or a vehicle file states it."""

from __future__ import annotations

import functools

from attrs import field, frozen

from hermes_evidence._kit.documents import limits
from hermes_sim.world.outlines import Outline


@frozen(kw_only=True)
class Box:
    """The centre is measured from the actor's reference point: a vehicle's rear axle.

    `bottom_m` is how far its underside is above the road, for a thing that hangs over it.
    """

    length_m: float = field(validator=limits(ge=0, le=1000))
    width_m: float = field(validator=limits(ge=0, le=1000))
    height_m: float = field(validator=limits(ge=0, le=1000))
    center_x_m: float = field(default=0.0, validator=limits(ge=-1000, le=1000))
    center_y_m: float = field(default=0.0, validator=limits(ge=-1000, le=1000))
    bottom_m: float | None = field(default=None, validator=limits(ge=0, le=1000))

    @functools.cached_property
    def outline(self) -> Outline:
        return Outline(self.length_m, self.width_m, self.height_m, self.center_x_m, self.center_y_m)

    @property
    def front_m(self) -> float:
        return self.outline.front_m

    @property
    def rear_m(self) -> float:
        return self.outline.rear_m

    @property
    def reach_m(self) -> float:
        """The distance from the reference point to the farthest corner."""
        return self.outline.reach_m
