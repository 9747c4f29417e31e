"""Expand the short form of a road into a full map."""

from __future__ import annotations

from hermes_sim.world.roads.curves import Curve
from hermes_sim.world.roads.description import (
    Cubic,
    Geometry,
    Lane,
    LaneSection,
    Marking,
    Patch,
    RoadDescription,
    RoadMap,
    Segment,
    SimpleRoad,
)

DEFAULT_LENGTH_M = 5000.0


def segments_of(road: SimpleRoad) -> tuple[Segment, ...]:
    return road.segments or (Segment(length_m=road.length_m or DEFAULT_LENGTH_M),)


def expand(road: SimpleRoad) -> RoadMap:
    curve, geometry = Curve(), []
    x = y = heading = curvature = 0.0
    for segment in segments_of(road):
        target = 1.0 / segment.radius_m if segment.radius_m else 0.0
        start = curvature if segment.spiral else target
        geometry.append(
            Geometry(
                s_m=curve.length,
                x_m=x,
                y_m=y,
                heading_rad=heading,
                length_m=segment.length_m,
                curvature_per_m=start,
                end_curvature_per_m=target,
            )
        )
        end = curve.add_clothoid(curve.length, x, y, heading, segment.length_m, start, target)
        (x, y, heading), curvature = end[:3], target

    def markings(style: str) -> tuple[Marking, ...]:
        parts = zip(geometry, segments_of(road), strict=True)
        return tuple(Marking(g.s_m, style if segment.marking else "none") for g, segment in parts)

    parts = [(g.s_m, segment) for g, segment in zip(geometry, segments_of(road), strict=True)]
    surface = None
    if any(segment.friction for _, segment in parts):
        surface = tuple(Patch(s, segment.friction or 1.0) for s, segment in parts)

    def lane(number: int, use: str, width: float, style: str) -> Lane:
        widths = (Cubic(0.0, (width, 0.0, 0.0, 0.0)),)
        return Lane(id=number, use=use, widths=widths, markings=markings(style), surface=surface)

    lanes = []
    for side, count in (-1, road.lanes), (1, road.oncoming_lanes):
        for n in range(1, count + 1):
            lanes.append(
                lane(side * n, "driving", road.lane_width_m, "solid" if n == count else "broken")
            )
        if road.shoulder_m:
            lanes.append(lane(side * (count + 1), "shoulder", road.shoulder_m, "none"))
    centre = markings("broken" if road.oncoming_lanes else "solid")
    section = LaneSection(lanes=tuple(lanes), centre_markings=centre)
    only = RoadDescription(
        id="0",
        length_m=curve.length,
        geometry=tuple(geometry),
        sections=(section,),
        elevation=_elevation(parts),
        objects=road.objects,
        signals=road.signals,
    )
    return RoadMap(roads=(only,))


def _elevation(parts: list[tuple[float, Segment]]) -> tuple[Cubic, ...] | None:
    cubics, height = [], 0.0
    for s, segment in parts:
        cubics.append(Cubic(s, (height, segment.gradient or 0.0, 0.0, 0.0)))
        height += segment.length_m * (segment.gradient or 0.0)
    return tuple(cubics) if any(segment.gradient for _, segment in parts) else None
