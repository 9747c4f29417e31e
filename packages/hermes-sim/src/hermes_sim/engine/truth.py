"""What follows from the true state of a step: contact, the ego's place, and what is around it."""

from __future__ import annotations

from typing import final

from hermes_evidence.portable import pi, sincos, tan, wrap_angle
from hermes_sim.engine.contacts import Bodies, ContactFinder, Objects, without
from hermes_sim.engine.scenery import Scenery
from hermes_sim.engine.sensing import relative_object, relative_objects
from hermes_sim.scenario.stage import MAX_FRICTION, MIN_FRICTION, Stage
from hermes_sim.trace.columns import Columns
from hermes_sim.trace.drive import Contact
from hermes_sim.world.bodies import Body
from hermes_sim.world.readings import Ground, TrafficSignal
from hermes_sim.world.roads.locator import Locator, RoadPlace
from hermes_sim.world.roads.network import Leg
from hermes_sim.world.roads.stops import OFF, stops_of
from hermes_sim.world.scene import Scene


@final
class Truth:
    """Attributes, for the step last added:

    contact: The ego's touch in it, if any.
    around: Every object that a perfect sensor would report.
    """

    def __init__(self, stage: Stage, columns: Columns) -> None:
        self.contacts = ContactFinder(stage)
        self.contact: Contact | None = None
        self.around: Objects = ()
        self.boxes = [box.outline for box in stage.boxes]
        self.locator = Locator(stage.network, self.boxes[0])
        scenery = Scenery(stage)
        self.scenery = scenery if scenery.fixtures.all else None
        self._columns, self._network = columns, stage.network
        self._ego_name, self._kinds = stage.names[0], stage.kinds
        self._stops = stops_of(stage.network)
        self._tyre_friction, self._usual_friction = stage.tyre_friction, stage.vehicle.friction
        self._friction_scale = stage.scenario.friction_scale

    def add(self, bodies: Bodies, scene: Scene, placed: tuple[str, ...]) -> None:
        """Append the step's true state to the columns."""
        columns, ego = self._columns, bodies[0]
        assert ego is not None
        number = len(columns.bodies)
        jumped = not number or self._ego_name in placed
        before = columns.bodies[-1] if number else bodies
        place = self.locator.update(ego, jumped=jumped, put_on=scene.ego_road if jumped else None)
        reachable = without(bodies, scene.apart) if scene.apart else bodies
        self.contact = self.contacts.find(number, before, reachable, placed)
        self.around = relative_objects(reachable, self.boxes, self._kinds)
        objects = self.contacts.solid(self.around)
        if self.scenery is not None:
            objects = self._with_scenery(self.scenery, ego, place, objects)
            if self.contact is None:
                self.contact = self.hits_scenery(number, None if jumped else before[0], ego)
        columns.bodies.append(bodies)
        columns.scene.append(scene)
        columns.placed.append(placed)
        columns.place.append(place)
        columns.objects.append(objects)
        even = self._network.is_even and scene.friction_scale is None
        columns.ground.append(None if even else self._ground(ego, place, scene))

    def hits_scenery(self, step: int, before: Body | None, ego: Body) -> Contact | None:
        if self.scenery is None:
            return None
        return self.contacts.find_fixed(step, before or ego, ego, self.scenery.close)

    def _with_scenery(
        self, scenery: Scenery, ego: Body, place: RoadPlace | None, objects: Objects
    ) -> Objects:
        """A bend puts its rail straight ahead, so the roadside is in no path until the ego is."""
        scenery.update(ego, place)
        box, strayed = self.boxes[0], self._has_strayed(place)
        in_lane = [
            relative_object(ego, box, f.id, "obstacle", f.body, f.box) for f in scenery.in_lane
        ]
        beside = [
            relative_object(ego, box, f.id, "roadside", f.body, f.box, may_be_in_path=strayed)
            for f in scenery.roadside(ego)
        ]
        self.around = (*self.around, *in_lane, *beside)
        return (*objects, *in_lane, *[each for each in beside if each.in_path])

    def _has_strayed(self, place: RoadPlace | None) -> bool:
        if place is None or (place.edge_margin_m or 0.0) < 0.0:
            return True
        span = self._network.roads[place.road].lanes(place.s_m).get(place.lane_id)
        return place.lane is not None and span is not None and not span.for_traffic

    def _ground(self, ego: Body, place: RoadPlace | None, scene: Scene) -> Ground | None:
        scale = self._friction_scale if scene.friction_scale is None else scene.friction_scale
        friction, gradient, bank = self._tyre_friction * scale, 0.0, 0.0
        if place is not None:
            road, s = self._network.roads[place.road], place.s_m
            friction *= max(road.friction(place.lane_id, s), MIN_FRICTION)
            along, across = road.gradient(s), tan(road.bank(s))
            if along or across:
                sin, cos = sincos(ego.heading_rad - road.curve.at(s)[2])
                ahead = along * cos + across * sin
                gradient, bank = -ahead if ego.speed_mps < 0 else ahead, across * cos - along * sin
        friction = min(friction, MAX_FRICTION)
        if friction == self._usual_friction and not gradient and not bank:
            return None
        return Ground(friction, gradient + 0.0, bank + 0.0)

    def signals_ahead(self, route: tuple[Leg, ...], far_m: float) -> tuple[TrafficSignal, ...]:
        """Those whose stop line the front bumper has yet to cross."""
        columns = self._columns
        if not self._stops.all or (place := columns.place[-1]) is None:
            return ()
        ego, road = columns.bodies[-1][0], self._network.roads[place.road]
        assert ego is not None
        skew = wrap_angle(ego.heading_rad - road.curve.at(place.s_m)[2])
        direction, front_m = 1 if abs(skew) <= pi / 2 else -1, self.boxes[0].front_m
        ahead = self._stops.ahead(road, direction, place.lane_id, place.s_m, route, far_m + front_m)
        lights, found = dict(columns.scene[-1].lights), []
        for distance, stop in ahead:
            if distance >= front_m:
                state = lights.get(stop.signal, OFF) if stop.kind == "light" else "stop"
                found.append(TrafficSignal(stop.signal, stop.kind, state, distance - front_m))
        return tuple(found)
