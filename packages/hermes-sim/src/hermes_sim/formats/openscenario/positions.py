"""Positions, trajectories and routes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hermes_sim.formats.openscenario.catalogs import Catalogs
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.scenario import positions
from hermes_sim.scenario.positions import ClothoidSegment, Position, Trajectory, Vertex


class PositionReader:
    def __init__(self, catalogs: Catalogs) -> None:
        self._catalogs = catalogs
        self._readers: dict[str, Callable[[Element], Position]] = {
            "WorldPosition": self._world,
            "RelativeWorldPosition": self._relative,
            "RelativeObjectPosition": self._relative,
            "LanePosition": self._lane,
            "RoadPosition": self._road,
            "RelativeLanePosition": self._relative_lane,
            "RelativeRoadPosition": self._relative_road,
            "TrajectoryPosition": self._on_trajectory,
            "RoutePosition": self._on_route,
        }

    def position(self, holder: Element) -> Position:
        element, read = holder.choose(self._readers)
        return read(element)

    @staticmethod
    def _orientation(e: Element) -> dict[str, Any]:
        if (orientation := e.optional("Orientation")) is None:
            return {}
        absolute = orientation.option("type", {"absolute": True, "relative": None}, "relative")
        return {"heading_rad": orientation.number("h", 0.0), "absolute": absolute}

    def _world(self, e: Element) -> Position:
        return positions.WorldPosition(
            x_m=e.number("x"), y_m=e.number("y"), heading_rad=e.number("h", None)
        )

    def _relative(self, e: Element) -> Position:
        return positions.RelativePosition(
            actor=e.text("entityRef"),
            dx_m=e.number("dx"),
            dy_m=e.number("dy"),
            axes="world" if e.tag == "RelativeWorldPosition" else "actor",
            **self._orientation(e),
        )

    def _lane(self, e: Element) -> Position:
        return positions.LanePosition(
            road=e.text("roadId"),
            lane=e.integer("laneId"),
            s_m=e.number("s"),
            offset_m=e.number("offset", 0.0),
            **self._orientation(e),
        )

    def _road(self, e: Element) -> Position:
        return positions.RoadPosition(
            road=e.text("roadId"), s_m=e.number("s"), t_m=e.number("t"), **self._orientation(e)
        )

    def _relative_lane(self, e: Element) -> Position:
        along_lane = e.has("dsLane")
        return positions.RelativeLanePosition(
            actor=e.text("entityRef"),
            lanes=e.integer("dLane"),
            ds_m=e.number("dsLane" if along_lane else "ds"),
            along_lane=along_lane,
            offset_m=e.number("offset", 0.0),
            **self._orientation(e),
        )

    def _relative_road(self, e: Element) -> Position:
        return positions.RelativeRoadPosition(
            actor=e.text("entityRef"),
            ds_m=e.number("ds"),
            dt_m=e.number("dt"),
            **self._orientation(e),
        )

    def _on_trajectory(self, e: Element) -> Position:
        return positions.TrajectoryPosition(
            trajectory=self.trajectory(e),
            s_m=e.number("s"),
            t_m=e.number("t", 0.0),
            **self._orientation(e),
        )

    def _on_route(self, e: Element) -> Position:
        place, by_lane = e.child("InRoutePosition").choose(
            {"FromLaneCoordinates": True, "FromRoadCoordinates": False}
        )
        return positions.RoutePosition(
            waypoints=self.route(e.child("RouteRef")),
            s_m=place.number("pathS"),
            lane=place.integer("laneId") if by_lane else None,
            offset_m=place.number("laneOffset", 0.0) if by_lane else place.number("t"),
            **self._orientation(e),
        )

    def route(self, holder: Element) -> tuple[Position, ...]:
        with self._catalogs.resolved(holder.child("Route", "CatalogReference"), "Route") as route:
            _require_open(route)
            waypoints = route.all("Waypoint")
            for waypoint in waypoints:
                strategies = dict.fromkeys(["shortest", "fastest", "leastIntersections"], True) | {
                    "random": False
                }
                if not waypoint.option("routeStrategy", strategies, "shortest"):
                    raise waypoint.unsupported("random", "routeStrategy")
            return tuple(self.position(waypoint.child("Position")) for waypoint in waypoints)

    def trajectory(self, holder: Element) -> Trajectory:
        # Version 1.0 has no TrajectoryRef around it.
        reference = (holder.optional("TrajectoryRef") or holder).child(
            "Trajectory", "CatalogReference"
        )
        with self._catalogs.resolved(reference, "Trajectory") as trajectory:
            _require_open(trajectory)
            readers = {
                "Polyline": self._polyline,
                "Clothoid": self._clothoid,
                "ClothoidSpline": self._spline,
            }
            shape, read = trajectory.child("Shape").choose(readers)
            return read(shape)

    def _polyline(self, e: Element) -> Trajectory:
        vertices = (
            Vertex(
                position=self.position(vertex.child("Position")), time_s=vertex.number("time", None)
            )
            for vertex in e.all("Vertex")
        )
        return positions.Polyline(vertices=tuple(vertices))

    def _clothoid(self, e: Element) -> Trajectory:
        length, curvature = e.number("length"), e.number("curvature")
        change = e.number("curvaturePrime", None) or e.number("curvatureDot", 0.0)
        segment = ClothoidSegment(
            length_m=length,
            curvature_per_m=curvature,
            end_curvature_per_m=curvature + change * length,
            start=self.position(e.child("Position")),
            time_s=e.number("startTime", None),
        )
        return positions.ClothoidSpline(segments=(segment,), end_time_s=e.number("stopTime", None))

    def _spline(self, e: Element) -> Trajectory:
        segments = []
        for part in e.all("ClothoidSplineSegment"):
            start = part.optional("PositionStart")
            segments.append(
                ClothoidSegment(
                    length_m=part.number("length"),
                    curvature_per_m=part.number("curvatureStart"),
                    end_curvature_per_m=part.number("curvatureEnd"),
                    heading_offset_rad=part.number("hOffset", 0.0),
                    start=self.position(start) if start else None,
                    time_s=part.number("timeStart", None),
                )
            )
        return positions.ClothoidSpline(
            segments=tuple(segments), end_time_s=e.number("timeEnd", None)
        )


def _require_open(element: Element) -> None:
    if element.flag("closed", False):
        raise element.unsupported("true", "closed")
