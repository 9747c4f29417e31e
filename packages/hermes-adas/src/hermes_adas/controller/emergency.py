"""Forward collision warning and automatic emergency braking, in stages."""

from __future__ import annotations

import enum
from typing import Final, final

from hermes_adas.controller.config import AdasConfig
from hermes_adas.controller.prediction import Conflict, predict
from hermes_adas.controller.tracking import Scene
from hermes_evidence.portable import hypot
from hermes_sim import Observation, Vehicle

_ONCOMING_MPS: Final = -5.0
# While braking the path counts as this much wider, so that a graze does not end the stop.
_RELEASE_MARGIN_M: Final = 0.5
_RELEASE_SHARE: Final = 0.2


class Stage(enum.IntEnum):
    CLEAR = 0
    ADVISORY = 1
    URGENT = 2
    PARTIAL = 3
    FULL = 4


# The stage, the warning, and the deceleration if it brakes.
Response = tuple[Stage, int, float | None]


@final
class _Held:
    """A stage that rises at once, and falls only after it has not been needed for `hold_s`."""

    def __init__(self, hold_s: float) -> None:
        self.stage = Stage.CLEAR
        self._hold_s, self._needed_s = hold_s, 0.0

    def update(self, wanted: Stage, time_s: float) -> Stage:
        if wanted >= self.stage or time_s - self._needed_s >= self._hold_s:
            self.stage, self._needed_s = wanted, time_s
        return self.stage


@final
class EmergencyAssist:
    def __init__(self, config: AdasConfig, vehicle: Vehicle, step_s: float) -> None:
        assert vehicle.box is not None
        self._config, self._box = config, vehicle.box.outline
        self._authority, self._full_mps2 = vehicle.max_decel_mps2, vehicle.full_braking_mps2
        brakes = vehicle.brakes
        self._lag_s = step_s + brakes.delay_s + 0.5 * self._authority / brakes.jerk_mps3
        self._warning, self._braking = _Held(config.fcw.hold_s), _Held(config.aeb.hold_s)
        # Let go below this speed, and the brakes' lag would leave the car creeping.
        self._commit_mps = config.aeb.min_speed_mps + self._authority * self._lag_s

    def respond(self, observation: Observation, scene: Scene | None) -> Response:
        """Without a scene nothing starts, and a stop that has begun goes on."""
        fcw, aeb = self._config.fcw, self._config.aeb
        driver_decel = max(-observation.driver.accel_mps2, 0.0)
        wanted = self._braking.stage if scene is None else self._wanted(scene, driver_decel)
        brake = wanted if aeb.enabled and wanted >= Stage.PARTIAL else Stage.CLEAR
        braking = self._braking.update(brake, observation.time_s)
        warning = self._warning.update(min(max(wanted, braking), Stage.URGENT), observation.time_s)
        demand = self._full_mps2 if braking is Stage.FULL else aeb.partial_braking * self._authority
        return (
            max(braking, warning),
            int(warning) if fcw.enabled else 0,
            max(demand, driver_decel) if braking else None,
        )

    def _wanted(self, scene: Scene, driver_decel: float) -> Stage:
        aeb, braking = self._config.aeb, self._braking.stage
        if scene.speed_mps <= (0.0 if braking else aeb.min_speed_mps):
            return Stage.CLEAR
        margin = self._config.perception.side_margin_m + (_RELEASE_MARGIN_M if braking else 0.0)
        wanted = braking if scene.speed_mps < self._commit_mps else Stage.CLEAR
        for seen in scene.objects:
            if aeb.keep_clear_m and seen.x_m > 0 and hypot(seen.x_m, seen.y_m) < aeb.keep_clear_m:
                wanted = max(wanted, Stage.PARTIAL)
            if conflict := predict(scene, seen, self._box, margin):
                wanted = max(wanted, self._stage_for(conflict, scene.speed_mps, driver_decel))
        return wanted

    def _stage_for(self, conflict: Conflict, speed: float, driver_decel: float) -> Stage:
        fcw, aeb, braking = self._config.fcw, self._config.aeb, self._braking.stage
        if braking and (speed > conflict.pace_mps or self._needs(conflict, speed, _RELEASE_SHARE)):
            return Stage.FULL if self._needs(conflict, speed, aeb.full_at) else braking
        if not self._needs(conflict, speed, aeb.partial_at, fcw.advisory_lead_s):
            return Stage.CLEAR
        if driver_decel and not self._needs(conflict, speed, driver_decel / self._authority):
            return Stage.CLEAR  # The driver is already braking hard enough.
        if self._needs(conflict, speed, aeb.full_at):
            return Stage.FULL
        if self._needs(conflict, speed, aeb.partial_at):
            return Stage.PARTIAL
        urgent = self._needs(conflict, speed, aeb.partial_at, fcw.urgent_lead_s)
        return Stage.URGENT if urgent else Stage.ADVISORY

    def _needs(self, conflict: Conflict, speed: float, share: float, after_s: float = 0.0) -> bool:
        """Whether braking that began `after_s` from now would need this share of the authority."""
        aeb = self._config.aeb
        if conflict.pace_mps < _ONCOMING_MPS:
            return conflict.ttc_s - after_s <= aeb.oncoming_ttc_s
        required = conflict.required_decel(speed, self._lag_s + after_s, aeb.standoff_m)
        return required >= share * self._authority
