"""Vehicles, depots, and the work that vehicles need."""

from __future__ import annotations

import itertools
from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits
from hermes_fleet.scenario.demand import MAX_PARTY
from hermes_fleet.scenario.geography import LATITUDE, LONGITUDE, check_point
from hermes_fleet.scenario.periods import DAY_S, DailyPeriod

MAX_VEHICLES = 50_000
MAX_DEPOTS = 500

Facility = Literal["cleaning_bays", "service_bays", "chargers"]
FACILITIES: tuple[Facility, ...] = ("cleaning_bays", "service_bays", "chargers")


@frozen(kw_only=True)
class TaperStep:
    above_fraction: float = field(validator=limits(gt=0, lt=1))
    power_kw: float = field(validator=limits(ge=0.1, le=2000))


@frozen(kw_only=True)
class Battery:
    """Vehicles start spread evenly over `initial_fraction`, if it is a range.

    An idle vehicle draws `standing_kw`, for its computers and its cabin.
    """

    capacity_kwh: float = field(validator=limits(ge=0.1, le=2000))
    kwh_per_km: float = field(validator=limits(ge=0.001, le=10))
    standing_kw: float | None = field(default=None, validator=limits(ge=0, le=100))
    max_power_kw: float = field(default=150.0, validator=limits(ge=0.1, le=2000))
    taper: tuple[TaperStep, ...] = ()
    reserve_fraction: float = field(default=0.05, validator=limits(ge=0, lt=1))
    min_dispatch_fraction: float = field(default=0.0, validator=limits(ge=0, lt=1))
    initial_fraction: float | tuple[float, float] = 0.8

    def __attrs_post_init__(self) -> None:
        low, high = self.initial_range
        if not 0 <= low <= high <= 1:
            fix = "write a fraction from 0 to 1, or [lowest, highest]"
            raise FieldError("it is out of range", "initial_fraction", fix=fix)
        if any(a.above_fraction >= b.above_fraction for a, b in itertools.pairwise(self.taper)):
            raise FieldError("its steps are not in order", "taper", fix="list the lowest first")

    @property
    def initial_range(self) -> tuple[float, float]:
        initial = self.initial_fraction
        return initial if isinstance(initial, tuple) else (initial, initial)


@frozen(kw_only=True)
class VehicleGroup:
    """Vehicles are dealt in turn to the areas or places in `start`; by default, to every area."""

    count: int = field(validator=limits(ge=0, le=MAX_VEHICLES))
    seats: int = field(default=4, validator=limits(ge=1, le=MAX_PARTY))
    start: tuple[str, ...] = ()
    shift: DailyPeriod | None = None
    battery: Battery | None = None
    starts_due: tuple[Literal["cleaning", "service"], ...] = ()


@frozen(kw_only=True)
class Depot:
    """`parking` is how many vehicles the site holds, in bays and on chargers too.

    With neither a `place` nor a point, it is a mobile crew: it works on vehicles where they stand.
    With `report_interval_s`, policies see its queues as they were at its last report.
    Power is as the meter counts it, and `charger_efficiency` of it reaches the battery.
    """

    place: str | None = None
    lat: float | None = field(default=None, validator=LATITUDE)
    lon: float | None = field(default=None, validator=LONGITUDE)
    parking: int | None = field(default=None, validator=limits(ge=1, le=MAX_VEHICLES))
    cleaning_bays: int = field(default=0, validator=limits(ge=0, le=MAX_VEHICLES))
    service_bays: int = field(default=0, validator=limits(ge=0, le=MAX_VEHICLES))
    chargers: int = field(default=0, validator=limits(ge=0, le=1000))
    charger_kw: float = field(default=50.0, validator=limits(ge=0.1, le=2000))
    charger_efficiency: float | None = field(default=None, validator=limits(ge=0.5, le=1))
    site_power_kw: float | None = field(default=None, validator=limits(ge=1, le=1_000_000))
    report_interval_s: int = field(default=0, validator=limits(ge=0, le=DAY_S))

    def __attrs_post_init__(self) -> None:
        check_point(self.lat, self.lon)
        if self.place is not None and self.lat is not None:
            raise FieldError("it has both a place and a point", "place", fix="keep one")


@frozen(kw_only=True)
class Upkeep:
    """Cleaning or service. `staggered` starts the vehicles at different points of the cycle."""

    every_trips: int = field(validator=limits(ge=1, le=1_000_000))
    duration_s: int = field(validator=limits(ge=1, le=7 * DAY_S))
    staggered: bool = False
