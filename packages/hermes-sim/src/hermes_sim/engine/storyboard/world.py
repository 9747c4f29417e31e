"""The actors while a scenario runs."""

from __future__ import annotations

from typing import Final, final

from hermes_evidence._kit.documents import Scalar
from hermes_evidence._kit.errors import ConfigurationError
from hermes_evidence.portable import pi, wrap_angle
from hermes_sim.engine.storyboard.paths import CurvePath, LanePath, Pose
from hermes_sim.scenario.model import Actor, Scenario
from hermes_sim.world.bodies import Body, make_body
from hermes_sim.world.boxes import Box
from hermes_sim.world.outlines import Outline
from hermes_sim.world.roads import Curve, Network, Road
from hermes_sim.world.roads.network import Leg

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
    """`speed` is the scripted speed. Only the ego's body can differ from it."""

    def __init__(self, index: int, name: str, spec: Actor, box: Outline) -> None:
        self.index, self.name, self.spec, self.box = index, name, spec, box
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
        self._road_hint: Road | None = None
        self._s_hint = 0.0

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
        body, path = self.body, self.path
        if isinstance(path, LanePath):
            self._road_hint, self._s_hint = path.road, path.s
        if (road := self._road_hint) is not None:
            s, t, _, _ = road.curve.project(body.x_m, body.y_m, self._s_hint)
            if isinstance(path, LanePath) or not road.outside_by(s, t):
                self._s_hint = s
                return road, s, t
        found = network.locate(body.x_m, body.y_m, body.heading_rad)
        self._road_hint, self._s_hint = (None, 0.0) if found is None else (found[0], found[1])
        return found


@final
class World:
    def __init__(self, scenario: Scenario, network: Network, boxes: tuple[Box, ...]) -> None:
        self.scenario, self.network = scenario, network
        self.step_s = scenario.step_s
        self.step = 0
        self.time_s = 0.0
        self.warning = 0
        self.variables: dict[str, Scalar] = dict(scenario.variables)
        self.actors = {
            name: LiveActor(index, name, scenario.actors[name], boxes[index].outline)
            for index, name in enumerate(scenario.actor_names)
        }
        self.ego = self.actors[scenario.ego]
        self.longitudinal_engaged = self.lateral_engaged = scenario.engaged
        self.pedals: str = "scripted"
        self.steering: str = "scripted"
        # Actors whose pose or speed was set, rather than reached, in this step.
        self.placed: dict[str, None] = {}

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
        place = place or self.network.locate(body.x_m, body.y_m, body.heading_rad)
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
