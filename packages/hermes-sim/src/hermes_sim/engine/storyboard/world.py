"""The actors while a scenario runs."""

from __future__ import annotations

from typing import Final, final

from hermes_evidence._kit.documents import Scalar
from hermes_evidence._kit.errors import ConfigurationError
from hermes_evidence.portable import hypot, pi, wrap_angle
from hermes_sim.engine.storyboard.lights import Lights
from hermes_sim.engine.storyboard.paths import CurvePath, LanePath, Pose
from hermes_sim.scenario.model import Actor, Scenario
from hermes_sim.world.bodies import Body, make_body
from hermes_sim.world.boxes import Box
from hermes_sim.world.outlines import Outline
from hermes_sim.world.roads import Curve, Network, Road
from hermes_sim.world.roads.fixtures import Fixture
from hermes_sim.world.roads.network import LEVEL_M, STEEPEST, Leg
from hermes_sim.world.scene import PLAIN, Scene
from hermes_sim.world.weather import FAIR

# Turned farther than this from its lane, an actor goes straight on instead of following it.
_FOLLOWS_LANE_RAD: Final = 0.35
_BESIDE_ROAD_M: Final = 10.0


def scenario_error(why: str, fix: str | None = None) -> ConfigurationError:
    return ConfigurationError("the scenario cannot be played", why, fix=fix)


class Motion:
    """A running action. It holds an actor's longitudinal or lateral axis until it is over."""

    done = False
    stopped = False
    # Whether it moves an actor that has no speed.
    slides = False

    def advance(self, step_s: float) -> tuple[float, float]:
        """Longitudinal: the speed after the step, and the distance covered in it."""
        raise NotImplementedError

    def shift(self, step_s: float, distance: float) -> None:
        """Lateral: move the actor's path."""

    def settle(self) -> None:
        """Called once every actor has moved."""


@final
class LiveActor:
    """`speed` is the scripted speed. That of the ego's body, or a reactive one's, can differ.

    `bottom_m` is how far its underside is above the road, and `height_m` that road's last known
    height.
    """

    def __init__(self, index: int, name: str, spec: Actor, box: Box) -> None:
        self.index, self.name, self.spec = index, name, spec
        self.box: Outline = box.outline
        self.bottom_m = self.own_bottom_m = box.bottom_m or 0.0
        self.body = make_body(0.0, 0.0, 0.0, 0.0)
        self.present = False
        self.speed = 0.0
        self.travelled = 0.0
        self.scripted_travel = 0.0
        self.scripted_step = 0.0
        # The speed after the coming step, and the distance covered in it.
        self.plan = 0.0, 0.0
        self.path: LanePath | CurvePath = CurvePath(Curve.ray(0.0, 0.0, 0.0))
        self.route: tuple[Leg, ...] = ()
        self.longitudinal: Motion | None = None
        self.lateral: Motion | None = None
        self.trailer: LiveActor | None = None
        self.tractor: LiveActor | None = None
        self.reactive, self.held_back = bool(spec.reactive), False
        self.obstacles: list[Fixture] = []
        self.seen_by_sensors = self.seen_by_traffic = True
        self.overrides: dict[str, float] = {}
        self._road_hint: Road | None = None
        self._s_hint = 0.0
        self.height_m: float | None = None

    def train(self) -> list[LiveActor]:
        """Its trailers, from front to back."""
        return [] if self.trailer is None else [self.trailer, *self.trailer.train()]

    def stand_on(self, road: Road | None, s: float, z: float | None = None) -> None:
        """Where to look for its road from now on."""
        self._road_hint, self._s_hint = road, s
        self.height_m = z if road is None else road.height(s)

    def stand_as(self, other: LiveActor) -> None:
        self.stand_on(other._road_hint, other._s_hint, other.height_m)

    def take_axes(
        self, motion: Motion | None, *, longitudinal: bool = False, lateral: bool = False
    ) -> None:
        """A new action stops whichever one held the axis."""
        held = [self.longitudinal if longitudinal else None, self.lateral if lateral else None]
        for previous in held:
            if previous is not None:
                previous.stopped = not previous.done
                self.release(previous)
        if longitudinal:
            self.longitudinal = motion
        if lateral:
            self.lateral = motion

    def settle(self, motion: Motion) -> None:
        motion.settle()
        if motion.done:
            self.release(motion)

    def release(self, motion: Motion) -> None:
        if self.longitudinal is motion:
            self.longitudinal = None
        if self.lateral is motion:
            self.lateral = None

    def move(self, pose: Pose, step_s: float, speed: float) -> None:
        x, y, heading, slip = pose
        before = self.body
        accel = (abs(speed) - abs(before.speed_mps)) / step_s
        yaw_rate = wrap_angle(heading - before.heading_rad) / step_s
        self.body = make_body(x, y, heading, speed, accel, yaw_rate, slip)

    def on_road(self, network: Network) -> tuple[Road, float, float] | None:
        """(road, s, t) of the body, on the road that it is on or nearest to."""
        place, path = self._nearest_road(network), self.path
        z = path.height() if network.has_heights and isinstance(path, CurvePath) else None
        if place is None or z is None or abs(place[0].height(place[1]) - z) <= LEVEL_M:
            return place
        # It may be under a bridge. A height that fits no road near by is the author's filler.
        x, y, least_m = self.body.x_m, self.body.y_m, _BESIDE_ROAD_M
        for road in network.roads_near(x, y, _BESIDE_ROAD_M):
            s, t, _, _ = road.curve.project(x, y)
            if abs(road.height(s) - z) <= LEVEL_M and road.outside_by(s, t) < least_m:
                place, least_m = (road, s, t), road.outside_by(s, t)
        self.stand_on(place[0], place[1])
        return place

    def _nearest_road(self, network: Network) -> tuple[Road, float, float] | None:
        body, path = self.body, self.path
        if isinstance(path, LanePath):
            self._road_hint, self._s_hint = path.road, path.s
        if (road := self._road_hint) is not None:
            s, t, _, _ = road.curve.project(body.x_m, body.y_m, self._s_hint)
            if isinstance(path, LanePath) or not road.outside_by(s, t):
                self._s_hint = s
                return road, s, t
            self.height_m = road.height(s)
        found = network.locate(body.x_m, body.y_m, body.heading_rad, self.height_m)
        if found is not None:
            self.stand_on(found[0], found[1])
        return found


@final
class World:
    def __init__(
        self, scenario: Scenario, network: Network, boxes: tuple[Box, ...], seed: int
    ) -> None:
        self.scenario, self.network, self.seed = scenario, network, seed
        self.step_s = scenario.step_s
        self.step = 0
        self.time_s = 0.0
        self.warning = 0
        self.variables: dict[str, Scalar] = dict(scenario.variables)
        self.actors = {
            name: LiveActor(index, name, scenario.actors[name], boxes[index])
            for index, name in enumerate(scenario.actor_names)
        }
        self.ego = self.actors[scenario.ego]
        self.longitudinal_engaged = self.lateral_engaged = scenario.engaged
        self.pedals: str = "scripted"
        self.steering: str = "scripted"
        # Actors whose pose or speed was set, rather than reached, in this step.
        self.placed: dict[str, None] = {}
        self.tractors: list[LiveActor] = []
        self.lights = Lights(scenario.signal_controllers or {})
        self.friction_scale = scenario.friction_scale
        self.weather = scenario.weather or FAIR
        self.scene_changed = True
        self._scene = PLAIN

    def scene(self) -> Scene:
        if self.scene_changed or self.lights.changed or self.network.has_heights:
            ego, old, scale = self.ego, self._scene, self.friction_scale
            others = [a for a in self.actors.values() if a is not ego]
            ego_road = old.ego_road
            if self.network.has_heights and ego.name in self.placed:
                place = ego.on_road(self.network)
                ego_road = (
                    place[0].id if place and not place[0].outside_by(place[1], place[2]) else None
                )
            new = Scene(
                tuple([a.index for a in others if self.are_apart(ego, a)]),
                tuple([a.index for a in others if not a.seen_by_sensors]),
                self.lights.lit() if self.lights.changed else old.lights,
                None if scale == self.scenario.friction_scale else scale,
                ego_road,
                None if self.weather == (self.scenario.weather or FAIR) else self.weather,
            )
            self._scene = old if new == old else PLAIN if new == PLAIN else new
            self.scene_changed = self.lights.changed = False
        return self._scene

    def are_apart(self, one: LiveActor, other: LiveActor) -> bool:
        """Whether they cannot touch: they are coupled, or one is wholly above the other."""
        if (one.trailer and other in one.train()) or (other.trailer and one in other.train()):
            return True
        higher_m = other.bottom_m - one.bottom_m
        if higher_m >= one.box.height_m > 0.0 or -higher_m >= other.box.height_m > 0.0:
            return True
        if not (self.network.has_heights and one.present and other.present):
            return False
        here, there = one.on_road(self.network), other.on_road(self.network)
        if here is None or there is None:
            return False
        higher_m += there[0].height(there[1]) - here[0].height(here[1])
        free_m = max(higher_m - one.box.height_m, -higher_m - other.box.height_m)
        if free_m <= 0.0:
            return False
        # On one slope, two actors also differ in height, but only as far as they are apart.
        away_m = hypot(other.body.x_m - one.body.x_m, other.body.y_m - one.body.y_m)
        return free_m > STEEPEST * away_m or self._passes_over(one, here[0], there[0])

    def _passes_over(self, actor: LiveActor, own: Road, other: Road) -> bool:
        roads, path = [own], actor.path
        if isinstance(path, LanePath) and path.road is own:
            ways = self.network.onward(Leg(own, path.direction), path.lane)
            roads += [leg.road for leg, _ in ways]
        return other not in roads and any(self.network.stacked(road, other) for road in roads)

    def present(self, name: str) -> LiveActor:
        actor = self.actors[name]
        if not actor.present:
            raise scenario_error(
                f"{name} is needed at {self.time_s:g} s, but has no position", "place it first"
            )
        return actor

    def put(self, actor: LiveActor, pose: Pose) -> None:
        x, y, heading, slip = pose
        speed = actor.body.speed_mps if actor.present else actor.speed
        actor.body = make_body(x, y, wrap_angle(heading), speed, slip_rad=slip)
        actor.present = True
        self.placed[actor.name] = None

    def set_speed(self, actor: LiveActor, speed: float) -> None:
        body: Body = actor.body
        actor.speed = speed
        if speed != body.speed_mps:
            actor.body = make_body(
                body.x_m, body.y_m, body.heading_rad, speed, 0.0, 0.0, body.slip_rad
            )
            if actor.present and actor is self.ego:
                self.placed[actor.name] = None

    def join_lane(self, actor: LiveActor, place: tuple[Road, float, float] | None = None) -> None:
        """Follow the lane that the actor is aligned with, or else go straight on."""
        body = actor.body
        if place is None:
            place = self.network.locate(body.x_m, body.y_m, body.heading_rad, actor.height_m)
        if place is not None:
            actor.stand_on(place[0], place[1])
        if place is not None and place[0].outside_by(place[1], place[2]) < _BESIDE_ROAD_M:
            path = self.lane_path(place, body.heading_rad)
            skew = (
                body.heading_rad
                - place[0].curve.at(place[1])[2]
                - (pi if path.direction < 0 else 0.0)
            )
            if abs(wrap_angle(skew)) <= _FOLLOWS_LANE_RAD:
                path.route = actor.route
                actor.path = path
                return
        actor.path = CurvePath(Curve.ray(body.x_m, body.y_m, body.heading_rad))

    def rebind(self, actor: LiveActor) -> None:
        """An ego that was steered onto another road takes its path from there on."""
        path, body = actor.path, actor.body
        if isinstance(path, LanePath):
            s, t, _, _ = path.road.curve.project(body.x_m, body.y_m, path.s)
            if path.road.outside_by(s, t):
                found = self.network.locate(
                    body.x_m, body.y_m, body.heading_rad, path.road.height(s)
                )
                if (
                    found
                    and found[0] is not path.road
                    and not found[0].outside_by(found[1], found[2])
                ):
                    actor.take_axes(None, lateral=True)
                    actor.path = path = self.lane_path(found, body.heading_rad)
                    path.route, path.offset = actor.route, 0.0

    def lane_path(self, place: tuple[Road, float, float], heading: float) -> LanePath:
        road, s, t = place
        lane = road.lane_at(s, t).id
        direction = 1 if abs(wrap_angle(heading - road.curve.at(s)[2])) <= pi / 2 else -1
        return LanePath(self.network, road, lane, s, t - road.centre(lane, s), direction)

    def lane_under(self, actor: LiveActor) -> LanePath:
        """A new path through where the actor really is."""
        place = actor.on_road(self.network)
        if place is None:
            raise scenario_error(f"{actor.name} needs a lane, but there is no road", "add a road")
        path = self.lane_path(place, actor.body.heading_rad)
        path.route = actor.path.route if isinstance(actor.path, LanePath) else actor.route
        return path
