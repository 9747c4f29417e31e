"""Roads as a scenario stores them. Lanes are numbered as in OpenDRIVE: -1, -2 to the right."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits
from hermes_sim.world.roads.furniture import RoadObject, Signal

MAX_LENGTH_M = 1_000_000

End = Literal["start", "end"]
Coefficients = tuple[float, float, float, float]


@frozen
class Cubic:
    """a + b u + c u^2 + d u^3, where u is the distance past `s_m`."""

    s_m: float
    coefficients: Coefficients


@frozen
class Marking:
    s_m: float
    style: str


@frozen
class Patch:
    """From `s_m` on, the surface multiplies the tyres' friction by `friction`."""

    s_m: float
    friction: float = field(validator=limits(ge=0, le=100))


@frozen(kw_only=True)
class Geometry:
    """A line, arc or spiral; or, with `u` and `v`, a cubic whose parameter runs from 0 to 1."""

    s_m: float
    x_m: float
    y_m: float
    heading_rad: float
    length_m: float = field(validator=limits(ge=0, le=MAX_LENGTH_M))
    curvature_per_m: float = field(default=0.0, validator=limits(ge=-100, le=100))
    end_curvature_per_m: float | None = field(default=None, validator=limits(ge=-100, le=100))
    u: Coefficients | None = None
    v: Coefficients | None = None


@frozen(kw_only=True)
class Lane:
    """`markings` are on its outer edge. Distances count from the start of its section.

    `borders` give that edge's offset from the reference line, in place of `widths`.
    """

    id: int
    use: str = "driving"
    widths: tuple[Cubic, ...]
    markings: tuple[Marking, ...] = ()
    predecessor: int | None = None
    successor: int | None = None
    borders: tuple[Cubic, ...] | None = None
    surface: tuple[Patch, ...] | None = None
    direction: Literal["reversed", "both"] | None = None


@frozen(kw_only=True)
class LaneSection:
    s_m: float = 0.0
    lanes: tuple[Lane, ...]
    centre_markings: tuple[Marking, ...] = ()

    def __attrs_post_init__(self) -> None:
        if not any(lane.id for lane in self.lanes):
            fix = "number lanes -1, -2 to the right and 1, 2 to the left"
            raise FieldError("it has no lane beside the centre line", "lanes", fix=fix)


@frozen(kw_only=True)
class Link:
    """To one `end` of another road, or into a junction."""

    road: str | None = None
    end: End | None = None
    junction: str | None = None


@frozen(kw_only=True)
class RoadDescription:
    """`banking` is in radians, and lifts the left side. `unmodelled` names what the source has
    on this road that is not simulated, and could change how a drive on it goes.
    """

    id: str
    length_m: float = field(validator=limits(gt=0, le=MAX_LENGTH_M))
    junction: str | None = None
    traffic: Literal["right", "left"] = "right"
    predecessor: Link | None = None
    successor: Link | None = None
    geometry: tuple[Geometry, ...]
    lane_offsets: tuple[Cubic, ...] = ()
    sections: tuple[LaneSection, ...]
    elevation: tuple[Cubic, ...] | None = None
    banking: tuple[Cubic, ...] | None = None
    objects: tuple[RoadObject, ...] | None = None
    signals: tuple[Signal, ...] | None = None
    unmodelled: tuple[str, ...] | None = None

    def __attrs_post_init__(self) -> None:
        for name in ("geometry", "sections"):
            starts = [part.s_m for part in getattr(self, name)]
            if not starts or starts != sorted(starts):
                raise FieldError("it must list at least one part, in order of s", name)


@frozen(kw_only=True)
class Connection:
    """Inside `junction`, `incoming` leads to one `end` of `connecting`; `lanes` are (from, to)."""

    junction: str
    incoming: str
    connecting: str
    end: End
    lanes: tuple[tuple[int, int], ...] = ()


@frozen(kw_only=True, cache_hash=True)
class RoadMap:
    roads: tuple[RoadDescription, ...] = ()
    connections: tuple[Connection, ...] = ()


@frozen(kw_only=True)
class Segment:
    """Straight, or with a radius (positive turns left). A spiral eases in from the last one.

    `gradient` is the rise for each metre, and `friction` multiplies that of the tyres.
    """

    length_m: float = field(validator=limits(gt=0, le=MAX_LENGTH_M))
    radius_m: float | None = None
    spiral: bool = False
    marking: bool = True
    gradient: float | None = field(default=None, validator=limits(ge=-1, le=1))
    friction: float | None = field(default=None, validator=limits(ge=0.01, le=2))

    def __attrs_post_init__(self) -> None:
        if self.radius_m is not None and abs(self.radius_m) < 2:
            fix = "use at least 2 m, or leave it out for a straight"
            raise FieldError("the radius is too small", "radius_m", fix=fix)


@frozen(kw_only=True)
class SimpleRoad:
    """One road from the origin along x: straight for `length_m`, or made of `segments`."""

    length_m: float | None = field(default=None, validator=limits(gt=0, le=MAX_LENGTH_M))
    segments: tuple[Segment, ...] = ()
    lanes: int = field(default=2, validator=limits(ge=1, le=20))
    oncoming_lanes: int = field(default=0, validator=limits(ge=0, le=20))
    lane_width_m: float = field(default=3.5, validator=limits(ge=1, le=100))
    shoulder_m: float = field(default=0.0, validator=limits(ge=0, le=100))
    objects: tuple[RoadObject, ...] | None = None
    signals: tuple[Signal, ...] | None = None

    def __attrs_post_init__(self) -> None:
        if self.segments and self.length_m is not None:
            raise FieldError("segments set the length", "length_m", fix="remove it")
