"""Places and paths, as a scenario names them."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits
from hermes_sim.world.roads.description import MAX_LENGTH_M

__all__ = [
    "ClothoidSegment",
    "ClothoidSpline",
    "LanePosition",
    "Nurbs",
    "Polyline",
    "RelativeLanePosition",
    "RelativePosition",
    "RelativeRoadPosition",
    "RoadPosition",
    "RoutePosition",
    "TrajectoryPosition",
    "Vertex",
    "WorldPosition",
]


@frozen(kw_only=True)
class _Oriented:
    """`heading_rad` counts from the lane, path or actor that is named, unless `absolute`.

    With `along_s` it counts from the road's reference line, whichever way the lane runs.
    """

    heading_rad: float | None = None
    absolute: bool | None = None
    along_s: bool | None = None


@frozen(kw_only=True)
class WorldPosition(_Oriented):
    """`z_m` picks among roads above one another, and can hang an obstacle over a road."""

    type: Literal["world"] = "world"
    x_m: float
    y_m: float
    z_m: float | None = None


@frozen(kw_only=True)
class LanePosition(_Oriented):
    """Faces the lane's driving direction. `offset_m` is to the left of the reference line."""

    type: Literal["lane"] = "lane"
    road: str | None = None
    lane: int = -1
    s_m: float
    offset_m: float = 0.0


@frozen(kw_only=True)
class RoadPosition(_Oriented):
    type: Literal["road"] = "road"
    road: str | None = None
    s_m: float
    t_m: float = 0.0


@frozen(kw_only=True)
class RelativeLanePosition(_Oriented):
    """`ds_m` runs along the reference line, or with `along_lane` along the actor's lane."""

    type: Literal["relative_lane"] = "relative_lane"
    actor: str
    lanes: int = 0
    ds_m: float = 0.0
    along_lane: bool = False
    offset_m: float = 0.0


@frozen(kw_only=True)
class RelativeRoadPosition(_Oriented):
    type: Literal["relative_road"] = "relative_road"
    actor: str
    ds_m: float = 0.0
    dt_m: float = 0.0


@frozen(kw_only=True)
class RelativePosition(_Oriented):
    """From an actor's reference point, in its own axes or the world's."""

    type: Literal["relative"] = "relative"
    actor: str
    dx_m: float = 0.0
    dy_m: float = 0.0
    axes: Literal["actor", "world"] = "actor"
    dz_m: float | None = None


@frozen(kw_only=True)
class TrajectoryPosition(_Oriented):
    type: Literal["trajectory"] = "trajectory"
    trajectory: Polyline | ClothoidSpline | Nurbs
    s_m: float
    t_m: float = 0.0


@frozen(kw_only=True)
class RoutePosition(_Oriented):
    """Lanes and offsets are taken along the route's direction: lane -1 is on its right.

    With `road_axes` they are those of the road, whichever way the route runs along it.
    """

    type: Literal["route"] = "route"
    waypoints: tuple[Position, ...]
    s_m: float
    lane: int | None = None
    offset_m: float = 0.0
    road_axes: bool | None = None

    def __attrs_post_init__(self) -> None:
        if not self.waypoints:
            raise FieldError("a route needs a waypoint", "waypoints")


Position = (
    LanePosition
    | WorldPosition
    | RoadPosition
    | RelativeLanePosition
    | RelativeRoadPosition
    | RelativePosition
    | TrajectoryPosition
    | RoutePosition
)


@frozen(kw_only=True)
class Vertex:
    position: Position
    time_s: float | None = None


@frozen(kw_only=True)
class Polyline:
    """A `closed` trajectory of any kind goes straight back to its start, and round again."""

    type: Literal["polyline"] = "polyline"
    vertices: tuple[Vertex, ...]
    closed: bool | None = None

    def __attrs_post_init__(self) -> None:
        if not self.vertices:
            raise FieldError("a polyline needs a vertex", "vertices")


@frozen(kw_only=True)
class ClothoidSegment:
    """Without `start` it goes on from the last segment, or from the actor."""

    length_m: float = field(validator=limits(gt=0, le=MAX_LENGTH_M))
    curvature_per_m: float = field(default=0.0, validator=limits(ge=-100, le=100))
    end_curvature_per_m: float | None = field(default=None, validator=limits(ge=-100, le=100))
    heading_offset_rad: float = 0.0
    start: Position | None = None
    time_s: float | None = None


@frozen(kw_only=True)
class ClothoidSpline:
    type: Literal["clothoids"] = "clothoids"
    segments: tuple[ClothoidSegment, ...]
    end_time_s: float | None = None
    closed: bool | None = None

    def __attrs_post_init__(self) -> None:
        if not self.segments:
            raise FieldError("a spline needs a segment", "segments")


@frozen(kw_only=True)
class Nurbs:
    """`vertices` are its control points. `weights` are all 1 unless given."""

    type: Literal["nurbs"] = "nurbs"
    order: int = field(validator=limits(ge=2, le=20))
    vertices: tuple[Vertex, ...]
    knots: tuple[float, ...]
    weights: tuple[float, ...] | None = None
    closed: bool | None = None

    def __attrs_post_init__(self) -> None:
        count = len(self.vertices)
        if count < self.order:
            raise FieldError(f"order {self.order} needs as many control points", "vertices")
        if len(self.knots) != count + self.order or list(self.knots) != sorted(self.knots):
            raise FieldError(f"it needs {count + self.order} knots, in rising order", "knots")
        if self.knots[self.order - 1] >= self.knots[count]:
            raise FieldError("its knots span nothing", "knots")
        if self.weights is not None and (len(self.weights) != count or min(self.weights) <= 0):
            raise FieldError("each control point needs a weight above 0", "weights")


Trajectory = Polyline | ClothoidSpline | Nurbs


def times_of(trajectory: Trajectory) -> list[float | None]:
    """The time at each vertex, or at each segment's start and the end."""
    if not isinstance(trajectory, ClothoidSpline):
        return [vertex.time_s for vertex in trajectory.vertices]
    return [*(segment.time_s for segment in trajectory.segments), trajectory.end_time_s]
