"""Everything besides the scenario that decides a trace. Its digest starts the hash chain."""

from __future__ import annotations

from typing import Any, Self

from attrs import evolve, field, fields, frozen

from hermes_evidence._kit.documents import FieldError, limits
from hermes_evidence._kit.user_code.identity import CodeIdentity
from hermes_sim.scenario.faults import Faults
from hermes_sim.shield import ShieldConfig
from hermes_sim.world.vehicle import Brakes, Throttle, Vehicle

BUILT_IN_SIMULATOR = "kinematic"
DEFAULT_MAX_TIME_S = 600.0
MAX_STEPS = 600_000


@frozen(kw_only=True)
class MeasuredUnit:
    """A user's vehicle model, with what it did in test drives, so that judging need not run it.

    `stop_error_m` is the most by which a full stop by these figures missed the model's own.
    """

    sha256: str
    config: dict[str, Any]
    brakes: Brakes
    throttle: Throttle
    friction: float = field(validator=limits(gt=0, le=2))
    stop_error_m: float = field(validator=limits(ge=0))

    @property
    def summary(self) -> str:
        brakes = self.brakes
        return (
            f"it brakes at up to {brakes.max_decel_mps2:g} m/s2, after {brakes.delay_s:g} s and at "
            f"{brakes.jerk_mps3:g} m/s3, which gave its full stops within {self.stop_error_m:g} m"
        )

    def fitted_to(self, vehicle: Vehicle) -> Vehicle:
        most = self.throttle.table.top_mps2
        pedals = evolve(vehicle, brakes=self.brakes, throttle=self.throttle, max_accel_mps2=most)
        return evolve(pedals, friction=self.friction)


@frozen(kw_only=True)
class SimulatorIdentity:
    name: str
    version: int
    settings: dict[str, Any] = field(factory=dict)
    unit: MeasuredUnit | None = None

    def __attrs_post_init__(self) -> None:
        if self.unit and self.is_built_in:
            raise FieldError("the built-in simulator has no model of the user's", "unit")

    @property
    def is_built_in(self) -> bool:
        """Whether verification can play it, with no other package."""
        return self.name == BUILT_IN_SIMULATOR


@frozen(kw_only=True)
class PolicyIdentity(CodeIdentity):
    """An installed policy is known by its `version`, and the user's own by its code."""

    name: str
    version: int | None = None
    config: dict[str, Any] = field(factory=dict)


@frozen(kw_only=True)
class Behaviour:
    """The versions of the parts that every run shares."""

    storyboard: int
    sensor: int
    shield: int
    faults: int


@frozen(kw_only=True)
class Setup:
    """The choices of `hermes run`. `faults` are those added to the scenario's own."""

    seed: int = field(validator=limits(ge=0))
    max_time_s: float = field(validator=limits(gt=0))
    behaviour: Behaviour
    simulator: SimulatorIdentity
    policy: PolicyIdentity
    vehicle: Vehicle | None = None
    shield: ShieldConfig | None = None
    faults: Faults | None = None

    @property
    def car(self) -> Vehicle | None:
        """`vehicle`, with the pedals and tyres of the simulator's own model if it has one."""
        if (unit := self.simulator.unit) is None:
            return self.vehicle
        return unit.fitted_to(self.vehicle or Vehicle(name=self.simulator.name))

    @classmethod
    def of(cls, setup: Setup, **more: Any) -> Self:
        """The same setup as this class. A subclass adds the header of a stored file."""
        return cls(**{a.name: getattr(setup, a.name) for a in fields(Setup)}, **more)
