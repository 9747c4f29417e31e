"""The `metadrive-idm` policy."""

from __future__ import annotations

from attrs import field, frozen

from hermes_evidence._kit.documents import limits
from hermes_evidence._kit.errors import ConfigurationError
from hermes_sim.policies.interface import PolicyContext
from hermes_sim.simulators.metadrive.adapter import MetaDrive
from hermes_sim.simulators.metadrive.calibration import Calibration
from hermes_sim.world.action import NO_ACTION, Action
from hermes_sim.world.observation import Observation

_CRAWL_MPS = 0.1


class MetaDriveIdm:
    """MetaDrive's installed IDM, without lane changes. It reads the simulator, not the sensor."""

    version = 1
    native_simulator = MetaDrive.name

    @frozen(kw_only=True)
    class Config:
        """`set_speed_mps` defaults to the scripted speed."""

        set_speed_mps: float | None = field(default=None, validator=limits(ge=0, le=1000))

    def reset(self, context: PolicyContext) -> None:
        from hermes_sim.simulators.metadrive.idm import Idm

        simulator: MetaDrive = context.simulator
        network = simulator.stage.network
        if not network.roads or any(road.junction for road in network.roads.values()):
            why = "the map has a junction" if network.roads else "the scenario has no road"
            raise ConfigurationError(
                "metadrive-idm can only follow a lane", why, fix="use another policy"
            )
        self._config: MetaDriveIdm.Config = context.config
        self._idm = Idm(network, simulator.car, simulator.actors)
        # Its numbers mean what they do on MetaDrive's car as it comes.
        self._stock = Calibration(simulator.stage.wheelbase_m)
        self._max_decel_mps2 = context.vehicle.max_decel_mps2

    def act(self, observation: Observation) -> Action:
        scripted_mps = observation.driver.set_speed_mps
        if scripted_mps < 0:
            return NO_ACTION  # It only drives forwards.
        wanted = scripted_mps if self._config.set_speed_mps is None else self._config.set_speed_mps
        steering, pedal = self._idm.decide(max(wanted, _CRAWL_MPS))  # It divides by this speed.
        accel = max(self._stock.accel_mps2(pedal), -self._max_decel_mps2)
        return Action(
            accel_mps2=accel if wanted > _CRAWL_MPS else min(accel, -1.0),
            steer_rad=self._stock.steer_rad(steering),
            signals={"steering": steering, "pedal": pedal},
        )
