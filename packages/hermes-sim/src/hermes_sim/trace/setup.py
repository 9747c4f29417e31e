"""Everything besides the scenario that decides a trace. Its digest starts the hash chain."""

from __future__ import annotations

from typing import Any, Self

from attrs import field, fields, frozen

from hermes_evidence._kit.documents import limits
from hermes_evidence._kit.user_code.identity import CodeIdentity
from hermes_sim.scenario.faults import Faults
from hermes_sim.shield import ShieldConfig
from hermes_sim.world.vehicle import Vehicle

BUILT_IN_SIMULATOR = "kinematic"
DEFAULT_MAX_TIME_S = 600.0
MAX_STEPS = 600_000


@frozen(kw_only=True)
class SimulatorIdentity:
    name: str
    version: int
    settings: dict[str, Any] = field(factory=dict)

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

    @classmethod
    def of(cls, setup: Setup, **more: Any) -> Self:
        """The same setup as this class. A subclass adds the header of a stored file."""
        return cls(**{a.name: getattr(setup, a.name) for a in fields(Setup)}, **more)
