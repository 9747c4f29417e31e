"""A suite as users write it."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, Scalar, limits
from hermes_evidence._kit.gates import GateFile
from hermes_sim.scenario.actions import at_most_one
from hermes_sim.scenario.diversion import Diversion
from hermes_sim.scenario.model import Requirement

MAX_COMBINATIONS = 10_000_000

Amount = float | str


@frozen(kw_only=True)
class Range:
    """From `min` to `max` inclusive. If one has a unit, all three need the same."""

    min: Amount
    max: Amount
    step: Amount


@frozen(kw_only=True)
class Draw:
    """`uniform` is (min, max) and `normal` is (mean, deviation), cut off outside `within`."""

    uniform: tuple[Amount, Amount] | None = None
    normal: tuple[Amount, Amount] | None = None
    within: tuple[Amount, Amount] | None = None
    choice: tuple[Scalar, ...] | None = None
    weights: tuple[float, ...] | None = None

    def __attrs_post_init__(self) -> None:
        at_most_one(self, "uniform", "normal", "choice", required=True)
        at_most_one(self, "choice", "within")
        if self.weights is not None and len(self.weights) != len(self.choice or ()):
            raise FieldError("there must be one for each choice", "weights")


@frozen(kw_only=True)
class RandomCases:
    count: int = field(validator=limits(ge=1, le=MAX_COMBINATIONS))
    draws: dict[str, Draw]


@frozen(kw_only=True)
class Entry:
    """A scenario, variation file, suite or folder, run for every combination of the rest.

    `labels` are copied to its rows. `gate` is a file, a shipped gate's name, or a gate itself.
    With a `diversion`, its cases are their scenario's harmless twins. They run under the suite's
    seed plus `seed_offset`.
    """

    path: str
    set: dict[str, Scalar] = field(factory=dict)
    grid: dict[str, tuple[Scalar, ...] | Range] = field(factory=dict)
    cases: tuple[dict[str, Scalar], ...] = ()
    random: RandomCases | None = None
    requirements: tuple[Requirement, ...] = ()
    labels: dict[str, Scalar] = field(factory=dict)
    gate: str | GateFile | None = None
    diversion: Diversion | None = None
    seed_offset: int | None = field(default=None, validator=limits(ge=0, lt=2**63))


@frozen(kw_only=True)
class Suite:
    """`gate` and `requirements` apply to each case; `suite_gate` judges the rows together."""

    kind: Literal["hermes.suite"] = "hermes.suite"
    schema_version: Literal[1] = 1
    name: str | None = None
    description: str | None = None
    gate: str | GateFile | None = None
    suite_gate: str | GateFile | None = None
    requirements: tuple[Requirement, ...] = ()
    scenarios: tuple[Entry, ...]
