"""MetaDrive's own IDMPolicy, told where the scenario's lanes are. Imports MetaDrive."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from metadrive.policy.idm_policy import IDMPolicy

from hermes_evidence.portable import pi, wrap_angle
from hermes_sim.simulators.metadrive.actors import Actors
from hermes_sim.simulators.metadrive.car import Car
from hermes_sim.world.outlines import Point
from hermes_sim.world.roads import Network

_ELSEWHERE = SimpleNamespace(is_previous_lane_of=lambda other: False)


class CurrentLane:
    """Whichever lane the car is in, with the methods that IDMPolicy calls on a lane.

    Positions are MetaDrive's. Distances run the way the car faces; offsets are to its right.
    """

    length = 0.0  # Read only for lanes that follow this one, and none does.

    def __init__(self, network: Network, car: Car) -> None:
        self._network, self._car = network, car

    def find(self) -> None:
        body = self._car.body
        found = self._network.locate(body.x_m, body.y_m, body.heading_rad)
        assert found is not None
        self._road, self._s, t = found
        self._id = self._road.lane_at(self._s, t).id
        skew = wrap_angle(body.heading_rad - self._road.curve.at(self._s)[2])
        self._direction = 1 if abs(skew) <= pi / 2 else -1

    def _id_at(self, s: float) -> int:
        return self._road.carry_lane(self._id, self._s, s)

    def _project(self, position: Point) -> tuple[float, float]:
        x, y = self._car.origin
        return self._road.curve.project(x + position[0], y + position[1], self._s)[:2]

    def holds(self, position: Point) -> bool:
        s, t = self._project(position)
        span = self._road.lanes(s)[self._id_at(s)]
        return span.right_m <= t <= span.left_m

    def local_coordinates(self, position: Point) -> tuple[float, float]:
        s, t = self._project(position)
        return self._direction * s, self._direction * (self._road.centre(self._id_at(s), s) - t)

    def heading_theta_at(self, distance: float) -> float:
        heading = self._road.curve.at(self._direction * distance)[2]
        return heading if self._direction > 0 else heading + pi

    def is_previous_lane_of(self, other: object) -> bool:
        return False


class Idm:
    def __init__(self, network: Network, car: Car, actors: Actors) -> None:
        self._actors = actors
        self._lane = lane = CurrentLane(network, car)
        car.vehicle.navigation = SimpleNamespace(
            current_lane=lane,
            current_ref_lanes=[lane],
            map=SimpleNamespace(road_network=None),
            detach_from_world=lambda: None,
            destroy=lambda: None,
        )
        self._policy: Any = IDMPolicy(car.vehicle, random_seed=0)
        self._policy.enable_lane_change = False

    def decide(self, target_speed_mps: float) -> tuple[float, float]:
        """Steering and pedal, clipped as MetaDrive clips them."""
        lane = self._lane
        lane.find()
        for actor in self._actors.present.values():
            actor.lane = lane if lane.holds(actor.position) else _ELSEWHERE
        self._policy.target_speed = 3.6 * target_speed_mps
        # Rounded, since NumPy's last digits differ between processors.
        steering, pedal = (round(min(max(float(c), -1.0), 1.0), 6) for c in self._policy.act())
        return steering, pedal
