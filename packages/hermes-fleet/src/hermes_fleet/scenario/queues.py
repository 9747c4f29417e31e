"""The link-queue model's settings: what a street carries, and who else drives on it."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import limits
from hermes_fleet.scenario.names import check_names
from hermes_fleet.scenario.periods import DAY_S, check_hourly

MAX_BACKGROUND_TRIPS = 500_000


@frozen(kw_only=True)
class Flow:
    """Other people's cars. Each end is a place or an area; by default, anywhere."""

    per_hour: float = field(validator=limits(ge=0, le=100_000))
    origin: str | None = None
    destination: str | None = None
    hourly: tuple[float, ...] | None = None
    arrivals: Literal["poisson", "even"] = "poisson"

    def __attrs_post_init__(self) -> None:
        check_hourly(self.hourly, "hourly", least=0)


@frozen(kw_only=True)
class Queues:
    """`lane_per_hour` leave a lane while its light is green. Each car fills `spacing_m` of one."""

    routing: Literal["free_flow", "queue_aware"] = "free_flow"
    refresh_s: int = field(default=60, validator=limits(ge=1, le=DAY_S))
    lane_per_hour: float = field(default=1800.0, validator=limits(ge=1, le=100_000))
    spacing_m: float = field(default=7.5, validator=limits(ge=1, le=100))
    cycle_s: int = field(default=90, validator=limits(ge=10, le=600))
    green_fraction: float = field(default=0.5, validator=limits(ge=0.1, le=1))
    gridlock_s: int = field(default=30, validator=limits(ge=1, le=3600))
    background: dict[str, Flow] = field(factory=dict)

    def __attrs_post_init__(self) -> None:
        check_names(self.background, "background")
