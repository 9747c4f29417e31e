"""From the delivered observation to confirmed objects and the ego's expected path."""

from __future__ import annotations

from typing import Final, final

from hermes_adas.controller.config import Perception
from hermes_evidence.portable import tan
from hermes_sim import DetectedObject, Observation, Vehicle

_STEERING_FILTER_S: Final = 0.1
_FORGET_S: Final = 0.5
# Faster than this, steering follows a bend and is not the start of a turn.
_TURNING_MPS: Final = 9.0
# Below these speeds, a noisy track's motion cannot be told from standing.
_STANDING_MPS: Final = 0.8
_STANDING_PERSON_MPS: Final = 0.4


@final
class Scene:
    """`objects` have been moved on by the age of the observation."""

    def __init__(
        self, speed_mps: float, curvature_per_m: float, objects: list[DetectedObject]
    ) -> None:
        self.speed_mps: Final = speed_mps
        self.curvature_per_m: Final = curvature_per_m
        self.objects: Final = objects


@final
class _Sighting:
    def __init__(self, time_s: float) -> None:
        self.first_s = self.last_s = time_s


@final
class Tracker:
    def __init__(self, config: Perception, vehicle: Vehicle, step_s: float) -> None:
        self._config, self._vehicle, self._step_s = config, vehicle, step_s
        self._seen: dict[int, _Sighting] = {}
        self._steer_rad: float | None = None

    def update(self, observation: Observation) -> Scene | None:
        """None while the input is stale."""
        config, now, age = self._config, observation.time_s, observation.age_s
        if age > config.stale_s:
            return None
        objects = []
        for seen in observation.objects:
            if seen.kind == "roadside" and not seen.in_path:
                continue
            sighting = self._seen.get(seen.id)
            if sighting is None or now - sighting.last_s > _FORGET_S:
                self._seen[seen.id] = sighting = _Sighting(now)
            sighting.last_s = now
            solid = seen.height_m >= self._vehicle.ground_clearance_m
            if solid and now - sighting.first_s >= config.confirm_s - 1e-9:
                if observation.sensors:
                    seen = _standing_if_slow(seen, observation.ego.speed_mps)
                objects.append(_aged(seen, age) if age else seen)
        return Scene(observation.ego.speed_mps, self._curvature(observation), objects)

    def _curvature(self, observation: Observation) -> float:
        """A wheel that is being turned further in is expected to go on turning for a moment."""
        steer = observation.ego.steer_rad
        lagged = steer if self._steer_rad is None else self._steer_rad
        self._steer_rad = lagged + (steer - lagged) * min(self._step_s / _STEERING_FILTER_S, 1.0)
        rate = (steer - lagged) / max(_STEERING_FILTER_S, self._step_s)
        if rate * steer > 0 and observation.ego.speed_mps < _TURNING_MPS:
            limit = self._vehicle.steering.max_angle_rad
            more = min(abs(rate) * self._config.steering_preview_s, abs(steer))
            more = min(more, limit - abs(steer))
            steer += more if steer > 0 else -more
        return tan(steer) / (self._vehicle.wheelbase_m or 1.0) if steer else 0.0


def _standing_if_slow(seen: DetectedObject, ego_speed_mps: float) -> DetectedObject:
    least_mps = _STANDING_PERSON_MPS if seen.kind == "pedestrian" else _STANDING_MPS
    if abs(seen.speed_mps) >= least_mps:
        return seen
    return seen._replace(vx_mps=-ego_speed_mps, vy_mps=0.0, speed_mps=0.0, accel_mps2=0.0)


def _aged(seen: DetectedObject, age_s: float) -> DetectedObject:
    return seen._replace(x_m=seen.x_m + seen.vx_mps * age_s, y_m=seen.y_m + seen.vy_mps * age_s)
