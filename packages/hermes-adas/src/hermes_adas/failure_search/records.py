"""What a search stores."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_adas.failure_search.space import Axis
from hermes_adas.failure_search.trials import Trial
from hermes_evidence._kit.documents import Scalar
from hermes_evidence.judging import GateInfo
from hermes_sim.policies import PolicyIdentity


@frozen(kw_only=True)
class Failure:
    """`parameters` are the shrunk values, and `bundle` is their run, in the search's folder."""

    finding: str
    message: str
    first_found: dict[str, Scalar]
    parameters: dict[str, Scalar]
    bundle: str


@frozen(kw_only=True)
class SearchRecord:
    """It is a log, not sealed evidence. The failures' bundles are the evidence."""

    kind: Literal["hermes.search"] = "hermes.search"
    schema_version: Literal[1] = 1
    scenario: str
    parameters: dict[str, Scalar]
    axes: tuple[Axis, ...]
    policy: PolicyIdentity
    gate: GateInfo
    seed: int
    budget: int
    runs_to_first_failure: int | None = None
    failures: tuple[Failure, ...]
    trials: tuple[Trial, ...] = field(repr=False)
