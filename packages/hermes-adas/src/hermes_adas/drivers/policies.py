"""The reference drivers as policies. They only brake; the scripted driver does the rest."""

from __future__ import annotations

from hermes_adas.controller.traffic import in_lane_axes, own_arc
from hermes_adas.drivers.careful import CarefulConfig, CarefulModel
from hermes_adas.drivers.safety_models import FuzzySafety, Rss
from hermes_adas.neighbours import Neighbour
from hermes_sim import Action, Observation, PolicyContext, Vehicle
from hermes_sim.world import LaneState


def _surroundings(observation: Observation, vehicle: Vehicle) -> tuple[LaneState, list[Neighbour]]:
    assert vehicle.box is not None
    speed = observation.ego.speed_mps
    lane = observation.lane or own_arc(observation.ego.yaw_rate_radps / max(speed, 1.0))
    on_road = (seen for seen in observation.objects if seen.in_path or seen.kind != "roadside")
    solid = [seen for seen in on_road if seen.height_m >= vehicle.ground_clearance_m]
    return lane, in_lane_axes(solid, lane, speed, vehicle.box.outline)


class CarefulDriver:
    """`--policy careful-driver`."""

    version = 1
    Config = CarefulConfig

    def reset(self, context: PolicyContext) -> None:
        self._vehicle = context.vehicle
        self._model = CarefulModel(context.config, context.vehicle, context.step_s)

    def act(self, observation: Observation) -> Action:
        lane, others = _surroundings(observation, self._vehicle)
        speed = observation.ego.speed_mps
        decel = self._model.decel(observation.time_s, speed, lane.width_m, others)
        return Action() if decel is None else Action(accel_mps2=-decel)


class _SafetyModelDriver:
    """Holds its speed for the reaction time, and then brakes as the model asks.

    That time includes the brakes' delay. It starts again only after as long without danger.
    """

    version = 1

    def reset(self, context: PolicyContext) -> None:
        self._model: FuzzySafety | Rss = context.config
        self._vehicle, self._step_s = context.vehicle, context.step_s
        self._danger_s: tuple[float, float] | None = None  # first and last
        self._decel = 0.0

    def act(self, observation: Observation) -> Action:
        model, ego, now, box = self._model, observation.ego, observation.time_s, self._vehicle.box
        assert box is not None
        ahead = (o for o in _surroundings(observation, self._vehicle)[1] if o.gap_m > 0)
        wanted = max((model.decel(o, ego.speed_mps, ego.accel_mps2, box) for o in ahead), default=0)
        if not wanted:
            if self._danger_s and now - self._danger_s[1] > model.reaction_s:
                self._danger_s = None
            self._decel = 0.0
            return Action()
        self._danger_s = (self._danger_s[0] if self._danger_s else now), now
        if now - self._danger_s[0] + self._vehicle.brakes.delay_s >= model.reaction_s - 1e-9:
            self._decel = min(wanted, self._decel + model.jerk_mps3 * self._step_s)
        return Action(accel_mps2=-self._decel)


class FuzzyDriver(_SafetyModelDriver):
    """`--policy fuzzy-safety`."""

    Config = FuzzySafety


class RssDriver(_SafetyModelDriver):
    """`--policy rss`."""

    Config = Rss
