"""Everything besides the scenario that decides a trace. Its digest starts the hash chain."""

from __future__ import annotations

from typing import Any, Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import limits
from hermes_evidence._kit.user_code.identity import CodeIdentity
from hermes_sim.faults.config import Faults
from hermes_sim.shield import ShieldConfig
from hermes_sim.vehicle import Vehicle

RUN_KIND = "hermes.driving-run"
CONTEXT_FILE = "execution-context.json"
SCENARIO_FILE = "scenario.resolved.yaml"
EVENTS_FILE = "events.jsonl"
TRACE_FILE = "trace.sha256"

DEFAULT_MAX_TIME_S = 600.0
MAX_STEPS = 600_000


@frozen(kw_only=True)
class SimulatorIdentity:
    name: str
    version: int
    settings: dict[str, Any] = field(factory=dict)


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


@frozen(kw_only=True)
class ExecutionContext(Setup):
    kind: Literal["hermes.execution-context"] = "hermes.execution-context"
    schema_version: Literal[1] = 1
    scenario_sha256: str
