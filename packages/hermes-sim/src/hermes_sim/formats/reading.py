"""What both scenario formats share: how they are read, and what a reader provides."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, Protocol

from attrs import frozen

from hermes_evidence._kit.documents import Scalar
from hermes_sim.scenario.model import Scenario

Values = Mapping[str, Scalar]


@frozen(kw_only=True)
class ReadOptions:
    """`ignore` waives unsupported OpenSCENARIO elements by name."""

    ego: str | None = None
    ignore: tuple[str, ...] = ()
    synchronize: Literal["unbraked", "live"] | None = None


class ScenarioSource(Protocol):
    """A file that is parsed once, and gives a scenario for any values of its parameters."""

    def admit(self, values: Values) -> dict[str, Scalar] | None:
        """The values in their declared types, or None if they break a constraint.

        It also opens every file that they lead to.
        """

    def ties(self) -> list[set[str]]:
        """Sets of parameters that `admit` considers together. It takes all others one by one."""

    def build(self, values: Values) -> Scenario:
        """The scenario with these values. Raises ConfigurationError for one that does not fit."""
