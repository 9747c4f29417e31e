"""The two policies that need no controller of your own."""

from __future__ import annotations

from attrs import field, frozen

from hermes_evidence._kit.documents import limits
from hermes_sim.policies.intelligent_driver import IntelligentDriver
from hermes_sim.policies.interface import PolicyContext
from hermes_sim.world.action import NO_ACTION, Action
from hermes_sim.world.observation import Observation


class Cruise:
    """Keeps the scripted speed and path, and never reacts."""

    version = 1

    @frozen
    class Config:
        pass

    def reset(self, context: PolicyContext) -> None:
        pass

    def act(self, observation: Observation) -> Action:
        return NO_ACTION


class Baseline:
    """The Intelligent Driver Model (Treiber, Hennecke and Helbing, 2000) with lane keeping."""

    version = 1

    @frozen(kw_only=True)
    class Config:
        """`set_speed_mps` defaults to the scripted speed."""

        set_speed_mps: float | None = field(default=None, validator=limits(ge=0, le=1000))
        time_gap_s: float = field(default=1.5, validator=limits(ge=0, le=60))
        standstill_gap_m: float = field(default=2.0, validator=limits(ge=0, le=100))
        accel_mps2: float = field(default=1.5, validator=limits(gt=0, le=20))
        comfortable_decel_mps2: float = field(default=2.0, validator=limits(gt=0, le=20))
        max_decel_mps2: float = field(default=9.0, validator=limits(gt=0, le=20))
        preview_s: float = field(default=0.8, validator=limits(gt=0, le=10))

    def reset(self, context: PolicyContext) -> None:
        self._model = IntelligentDriver(context.config, context.vehicle)

    def act(self, observation: Observation) -> Action:
        return self._model.act(observation)
