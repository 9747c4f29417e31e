"""What goes wrong for a while."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits
from hermes_fleet.scenario.periods import Period
from hermes_fleet.scenario.supply import Facility


@frozen(kw_only=True)
class Outage(Period):
    """Takes `count`, or a `fraction`, out of use at one depot or at each."""

    depot: str | None = None
    count: int | None = field(default=None, validator=limits(ge=0))
    fraction: float | None = field(default=None, validator=limits(ge=0, le=1))

    def __attrs_post_init__(self) -> None:
        Period.__attrs_post_init__(self)
        if (self.count is None) == (self.fraction is None):
            raise FieldError("it needs either count or fraction", fix="write one of them")

    @property
    def facility(self) -> Facility:
        return "chargers"

    def lost(self, installed: int) -> int:
        return int(installed * (self.fraction or 0) + 0.5) if self.count is None else self.count


@frozen(kw_only=True)
class ChargersOut(Outage):
    """Vehicles on a charger that fails go back to the head of the queue."""

    type: Literal["chargers_out"] = "chargers_out"


@frozen(kw_only=True)
class BaysClosed(Outage):
    """Work that has begun is finished."""

    type: Literal["bays_closed"] = "bays_closed"
    bays: Literal["cleaning", "service"] = "service"

    @property
    def facility(self) -> Facility:
        return "cleaning_bays" if self.bays == "cleaning" else "service_bays"


@frozen(kw_only=True)
class RoadsSlowed(Period):
    """Multiplies the time of drives that start in the period, from or to `areas`."""

    type: Literal["roads_slowed"] = "roads_slowed"
    factor: float = field(validator=limits(ge=1, le=100))
    areas: tuple[str, ...] | None = None


@frozen(kw_only=True)
class DemandSurge(Period):
    """Multiplies the requests made in `areas`."""

    type: Literal["demand_surge"] = "demand_surge"
    factor: float = field(validator=limits(ge=0, le=100))
    areas: tuple[str, ...] | None = None


@frozen(kw_only=True)
class CapacityLoss(Period):
    """Takes a `fraction` of the flow of these `streets`, where they end in `areas`."""

    type: Literal["capacity_loss"] = "capacity_loss"
    fraction: float = field(validator=limits(ge=0, le=1))
    streets: tuple[str, ...] | None = None
    areas: tuple[str, ...] | None = None


Disruption = ChargersOut | BaysClosed | RoadsSlowed | DemandSurge | CapacityLoss
