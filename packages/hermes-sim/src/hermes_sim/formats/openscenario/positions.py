"""Positions, trajectories and routes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs

from hermes_evidence.portable import pi
from hermes_sim.formats.openscenario.catalogs import Catalogs
from hermes_sim.formats.openscenario.dialects import LATEST, Dialect
from hermes_sim.formats.openscenario.elements import REQUIRED, Element
from hermes_sim.formats.openscenario.opendrive.projection import projected
from hermes_sim.scenario import positions
from hermes_sim.scenario.actions import AssignRoute
from hermes_sim.scenario.positions import ClothoidSegment, Position, Trajectory, Vertex

_STRATEGIES = {name: name for name in ("shortest", "fastest", "leastIntersections", "random")}


class PositionReader:
    def __init__(self, catalogs: Catalogs, dialect: Dialect, projection: str) -> None:
        self._catalogs, self._dialect, self._projection = catalogs, dialect, projection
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
            "GeoPosition": self._geographic,
        }

    def position(self, holder: Element) -> Position:
        element, read = holder.choose(self._readers)
        return read(element)

    def left(self, e: Element, name: str, default: Any = REQUIRED) -> Any:
        """A number that is positive to the left, or anticlockwise, whatever the file's axes."""
        value = e.number(name, default)
        return value and value * self._dialect.sign

    def _orientation(self, e: Element, *, on_lane: bool = False) -> dict[str, Any]:
        if (orientation := e.optional("Orientation")) is None:
            return {}
        early, tool = self._dialect.minor(e.node) < LATEST, self._dialect.tool
        default = "absolute" if early and tool != "ScenarioRunner" else "relative"
        absolute = orientation.option("type", {"absolute": True, "relative": None}, default)
        along_s = on_lane and early and not absolute and tool is None
        heading = self.left(orientation, "h", 0.0)
        return {"heading_rad": heading, "absolute": absolute, "along_s": along_s or None}

    def _world(self, e: Element) -> Position:
        return positions.WorldPosition(
            x_m=e.number("x", 0.0),
            y_m=self.left(e, "y", 0.0),
            z_m=e.number("z", None),
            heading_rad=self.left(e, "h", None),
        )

    def _geographic(self, e: Element) -> Position:
        e.skip("altitude", "height")
        if e.integer("verticalRoadSelection", 0):
            raise e.unsupported("other than 0", "verticalRoadSelection")
        latitude, longitude = (
            e.number(f"{name}Deg") * pi / 180 if e.has(f"{name}Deg") else e.number(name, 0.0)
            for name in ("latitude", "longitude")
        )
        e.skip("latitude", "longitude")
        x_m, y_m = projected(self._projection, latitude, longitude)
        turned: dict[str, Any] = {"heading_rad": 0.0, **self._orientation(e), "along_s": True}
        return positions.WorldPosition(x_m=x_m, y_m=y_m, **turned)

    def _relative(self, e: Element) -> Position:
        return positions.RelativePosition(
            actor=e.text("entityRef"),
            dx_m=e.number("dx"),
            dy_m=self.left(e, "dy"),
            dz_m=e.number("dz", 0.0) or None,
            axes="world" if e.tag == "RelativeWorldPosition" else "actor",
            **self._orientation(e),
        )

    def _lane(self, e: Element) -> Position:
        return positions.LanePosition(
            road=e.text("roadId"),
            lane=e.integer("laneId"),
            s_m=e.number("s"),
            offset_m=self.left(e, "offset", 0.0),
            **self._orientation(e, on_lane=True),
        )

    def _road(self, e: Element) -> Position:
        return positions.RoadPosition(
            road=e.text("roadId"), s_m=e.number("s"), t_m=self.left(e, "t"), **self._orientation(e)
        )

    def _relative_lane(self, e: Element) -> Position:
        along_lane = e.has("dsLane")
        return positions.RelativeLanePosition(
            actor=e.text("entityRef"),
            lanes=e.integer("dLane"),
            ds_m=e.number("dsLane" if along_lane else "ds"),
            along_lane=along_lane,
            offset_m=self.left(e, "offset", 0.0),
            **self._orientation(e, on_lane=True),
        )

    def _relative_road(self, e: Element) -> Position:
        return positions.RelativeRoadPosition(
            actor=e.text("entityRef"),
            ds_m=e.number("ds"),
            dt_m=self.left(e, "dt"),
            **self._orientation(e),
        )

    def _on_trajectory(self, e: Element) -> Position:
        return positions.TrajectoryPosition(
            trajectory=self.trajectory(e),
            s_m=e.number("s"),
            t_m=self.left(e, "t", 0.0),
            **self._orientation(e),
        )

    def _on_route(self, e: Element) -> Position:
        choices = {"FromLaneCoordinates": True, "FromRoadCoordinates": False}
        place, by_lane = e.child("InRoutePosition").choose(choices | {"FromCurrentEntity": False})
        waypoints = self.route(e.child("RouteRef")).waypoints
        if place.tag == "FromCurrentEntity":
            return positions.RelativePosition(actor=place.text("entityRef"), **self._orientation(e))
        # A lane's id and offset are the road's. From 1.1 on, a bare t is the route's.
        tool, early = self._dialect.tool, self._dialect.minor(e.node) == 0
        road_axes = tool != "DYNA4" and (by_lane or early or tool == "esmini")
        return positions.RoutePosition(
            waypoints=waypoints,
            s_m=place.number("pathS"),
            lane=place.integer("laneId") if by_lane else None,
            offset_m=self.left(place, "laneOffset", 0.0) if by_lane else self.left(place, "t"),
            road_axes=road_axes or None,
            **self._orientation(e, on_lane=True),
        )

    def route(self, holder: Element, actor: str = "") -> AssignRoute:
        with self._catalogs.resolved(holder.child("Route", "CatalogReference"), "Route") as route:
            waypoints = route.all("Waypoint")
            strategies = {w.option("routeStrategy", _STRATEGIES, "shortest") for w in waypoints}
            return AssignRoute(
                actor=actor,
                waypoints=tuple(self.position(each.child("Position")) for each in waypoints),
                closed=route.flag("closed", False) or None,
                random="random" in strategies or None,
            )

    def trajectory(self, holder: Element) -> Trajectory:
        # Version 1.0 has no TrajectoryRef around it.
        reference = (holder.optional("TrajectoryRef") or holder).child(
            "Trajectory", "CatalogReference"
        )
        with self._catalogs.resolved(reference, "Trajectory") as trajectory:
            readers = {
                "Polyline": self._polyline,
                "Clothoid": self._clothoid,
                "ClothoidSpline": self._spline,
                "Nurbs": self._nurbs,
            }
            shape, read = trajectory.child("Shape").choose(readers)
            found = read(shape)
            return attrs.evolve(found, closed=True) if trajectory.flag("closed", False) else found

    def _vertices(self, points: list[Element]) -> tuple[Vertex, ...]:
        return tuple(
            Vertex(position=self.position(each.child("Position")), time_s=each.number("time", None))
            for each in points
        )

    def _polyline(self, e: Element) -> Trajectory:
        return positions.Polyline(vertices=self._vertices(e.all("Vertex")))

    def _nurbs(self, e: Element) -> Trajectory:
        points = e.all("ControlPoint")
        return positions.Nurbs(
            order=e.integer("order"),
            vertices=self._vertices(points),
            weights=tuple(point.number("weight", 1.0) for point in points),
            knots=tuple(knot.number("value") for knot in e.all("Knot")),
        )

    def _clothoid(self, e: Element) -> Trajectory:
        length, curvature = e.number("length"), self.left(e, "curvature")
        dotted = self.left(e, "curvatureDot", 0.0)
        change = self.left(e, "curvaturePrime", None) or dotted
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
                    curvature_per_m=self.left(part, "curvatureStart"),
                    end_curvature_per_m=self.left(part, "curvatureEnd"),
                    heading_offset_rad=self.left(part, "hOffset", 0.0),
                    start=self.position(start) if start else None,
                    time_s=part.number("timeStart", None),
                )
            )
        return positions.ClothoidSpline(
            segments=tuple(segments), end_time_s=e.number("timeEnd", None)
        )
