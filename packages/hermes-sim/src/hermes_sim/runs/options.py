"""How to run a scenario: the user's choices, loaded and checked once."""

from __future__ import annotations

import math
import os
from typing import TypedDict, TypeVar

from attrs import frozen

from hermes_evidence import UsageError
from hermes_evidence._kit import documents
from hermes_evidence._kit.errors import suggest
from hermes_sim.faults.config import Faults
from hermes_sim.policies.loading import ConfigLike, PolicyLike, PolicySpec, load_policy
from hermes_sim.runs.context import DEFAULT_MAX_TIME_S, Behaviour
from hermes_sim.shield import ShieldConfig
from hermes_sim.simulators import simulator_class
from hermes_sim.vehicle import Vehicle

T = TypeVar("T")
StrPath = str | os.PathLike[str]

_SHIELDS = ("none", "deterministic")


@frozen(kw_only=True)
class RunOptions:
    """It can be pickled, and names no file that a worker would have to read.

    `labelled_as` is for running stored inputs again: their root covers their behaviour versions.
    """

    policy: PolicySpec
    simulator: str = "kinematic"
    vehicle: Vehicle | None = None
    shield: ShieldConfig | None = None
    faults: Faults | None = None
    seed: int = 0
    max_time_s: float = DEFAULT_MAX_TIME_S
    labelled_as: Behaviour | None = None


class RunChoices(TypedDict, total=False):
    """The keywords of `run_options`, which `run` and `run_suite` pass on."""

    policy: PolicyLike
    policy_config: ConfigLike
    simulator: str
    vehicle: StrPath | Vehicle | None
    shield: str | None
    shield_config: StrPath | ShieldConfig | None
    faults: StrPath | Faults | None
    seed: int
    max_time_s: float


def _loaded(source: StrPath | T | None, cls: type[T]) -> T | None:
    return documents.load(source, cls) if isinstance(source, str | os.PathLike) else source


def run_options(
    *,
    policy: PolicyLike = "baseline",
    policy_config: ConfigLike = None,
    simulator: str = "kinematic",
    vehicle: StrPath | Vehicle | None = None,
    shield: str | None = None,
    shield_config: StrPath | ShieldConfig | None = None,
    faults: StrPath | Faults | None = None,
    seed: int = 0,
    max_time_s: float = DEFAULT_MAX_TIME_S,
) -> RunOptions:
    """Load the files that the options name. A shield configuration implies the shield."""
    shield = (shield or _SHIELDS[shield_config is not None]).lower()
    if shield not in _SHIELDS:
        raise UsageError(
            f"cannot use the shield {shield}", "it is unknown", fix=suggest(shield, _SHIELDS)
        )
    if shield == "none" and shield_config is not None:
        raise UsageError(
            "cannot configure the shield", "it is off", fix="use --shield deterministic"
        )
    if not 0 < max_time_s < math.inf or not 0 <= seed < 2**63:
        raise UsageError(
            "cannot run", "the time limit must be above 0, and the seed from 0 to 2^63 - 1"
        )
    return RunOptions(
        policy=load_policy(policy, policy_config),
        simulator=simulator_class(simulator).name,
        vehicle=_loaded(vehicle, Vehicle),
        shield=None if shield == "none" else _loaded(shield_config, ShieldConfig) or ShieldConfig(),
        faults=_loaded(faults, Faults),
        seed=seed,
        max_time_s=float(max_time_s),
    )
