"""The parts of a protocol file that say when a run counts, and what counts as braking."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits
from hermes_sim.world import GRAVITY_MPS2

Deviation = Literal[
    "speed_error_kph",
    "overspeed_kph",
    "slowing_percent",
    "path_error_m",
    "yaw_rate_degps",
    "steering_error_deg",
    "off_road_m",
    "needless_decel_mps2",
]
Ending = Literal["run", "stop", "slower"]


@frozen(kw_only=True)
class Onset:
    """Braking begins when the controller demands, or the car achieves, `decel_mps2`.

    With `back_to_mps2`, the onset is where that same braking first passed this lower figure.
    """

    clause: str | None = None
    of: Literal["demand", "achieved"] = "demand"
    decel_mps2: float = field(default=0.15 * GRAVITY_MPS2, validator=limits(ge=0))
    back_to_mps2: float | None = field(default=None, validator=limits(gt=0))


@frozen(kw_only=True)
class Start:
    """The test begins at the earliest of the moments that are set.

    The target is the scenario's first actor after the ego, or with `any_actor` each one ahead.
    `at_hazard` is for ACC and lane keeping, which drive the car before the test begins too.
    """

    clause: str | None = None
    ttc_s: float | None = field(default=None, validator=limits(gt=0))
    before_target_brakes_s: float | None = field(default=None, validator=limits(ge=0))
    before_steering_s: float | None = field(default=None, validator=limits(ge=0))
    any_actor: bool = False
    at_hazard: bool = False

    def __attrs_post_init__(self) -> None:
        moments = self.ttc_s, self.before_target_brakes_s, self.before_steering_s
        if any(moment is not None for moment in moments) == self.at_hazard:
            fix = "set ttc_s, before_target_brakes_s or before_steering_s, or else only at_hazard"
            raise FieldError("it does not say when the test begins", fix=fix)


@frozen(kw_only=True)
class Tolerance:
    """It holds from the first step. `reaction` is the first warning or braking onset."""

    measure: Deviation
    at_most: float = field(validator=limits(ge=0))
    until: Literal["start", "reaction", "braking", "end"] = "end"
    clause: str | None = None


@frozen(kw_only=True)
class Validity:
    """What makes a run count. A figure with no clause is not the standard's but Hermes's own.

    The test `ends` with the run, when the car stops, or when it is no faster than the target.
    """

    begins: Start
    run_in_s: float = field(default=0.0, validator=limits(ge=0))
    run_in_clause: str | None = None
    tolerances: tuple[Tolerance, ...] = ()
    ends: Ending = "run"
    ends_clause: str | None = None
