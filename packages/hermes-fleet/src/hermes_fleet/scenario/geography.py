"""Where vehicles drive, and how the hour slows them."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits
from hermes_fleet.scenario.names import check_names, require_known
from hermes_fleet.scenario.periods import DAY_S, check_hourly
from hermes_fleet.scenario.queues import Queues

MAX_ZONES = 500
MAX_GRID_SIDE = 316  # About 100,000 nodes.
_MAX_LINK_M = 1_000_000
_TOWN_SPEED_MPS = 30 / 3.6


LATITUDE, LONGITUDE = limits(ge=-90, le=90), limits(ge=-180, le=180)


def check_point(lat: float | None, lon: float | None) -> None:
    if (lat is None) != (lon is None):
        raise FieldError("it has only one of lat and lon", fix="write both")


@frozen(kw_only=True)
class Zone:
    """`inside_s` is a drive that starts and ends here; a zone with none is a node."""

    area: str | None = None
    inside_s: int = field(default=0, validator=limits(ge=0, le=DAY_S))
    inside_m: float | None = field(default=None, validator=limits(ge=0, le=_MAX_LINK_M))
    x_m: float | None = None
    y_m: float | None = None
    lat: float | None = field(default=None, validator=LATITUDE)
    lon: float | None = field(default=None, validator=LONGITUDE)

    def __attrs_post_init__(self) -> None:
        check_point(self.lat, self.lon)


@frozen(kw_only=True)
class Link:
    between: tuple[str, str]
    time_s: int = field(validator=limits(gt=0, le=DAY_S))
    distance_m: float | None = field(default=None, validator=limits(gt=0, le=_MAX_LINK_M))
    one_way: bool = False
    name: str | None = None
    highway: bool = False


@frozen(kw_only=True)
class Zones:
    """`speed_mps` gives the distances that are not written. `closed` names links to leave out."""

    type: Literal["zones"] = "zones"
    zones: dict[str, Zone]
    links: tuple[Link, ...] = ()
    closed: tuple[str, ...] = ()
    speed_mps: float = field(default=_TOWN_SPEED_MPS, validator=limits(ge=0.5, le=40))

    def __attrs_post_init__(self) -> None:
        if not 1 <= len(self.zones) <= MAX_ZONES:
            why = f"there are {len(self.zones)} zones"
            raise FieldError(why, "zones", fix=f"write from 1 to {MAX_ZONES}")
        check_names(self.zones, "zones")
        for name, zone in self.zones.items():
            check_names([zone.area] if zone.area is not None else [], "zones", name, "area")
        for name in self.closed:
            require_known(name, {link.name for link in self.links if link.name}, "link", "closed")
        for index, link in enumerate(self.links):
            for end in link.between:
                require_known(end, self.zones, "zone", "links", index, "between")
            if link.between[0] == link.between[1]:
                fix = "give the zone an inside_s"
                raise FieldError("both ends are one zone", "links", index, "between", fix=fix)


@frozen(kw_only=True)
class Block:
    """The first and last column and row of an area, counted from 0."""

    columns: tuple[int, int]
    rows: tuple[int, int]


@frozen(kw_only=True)
class Grid:
    """Nodes named `COLUMN-ROW` on two-way streets. Those in no block form the area `city`."""

    type: Literal["grid"] = "grid"
    columns: int = field(validator=limits(ge=1, le=MAX_GRID_SIDE))
    rows: int = field(validator=limits(ge=1, le=MAX_GRID_SIDE))
    spacing_m: float = field(default=200.0, validator=limits(ge=1, le=10_000))
    speed_mps: float = field(default=_TOWN_SPEED_MPS, validator=limits(ge=0.5, le=40))
    areas: dict[str, Block] = field(factory=dict)

    def __attrs_post_init__(self) -> None:
        check_names(self.areas, "areas")
        for name, block in self.areas.items():
            for side, size in (("columns", self.columns), ("rows", self.rows)):
                first, last = getattr(block, side)
                if not 0 <= first <= last < size:
                    fix = f"write [first, last], from 0 to {size - 1}"
                    raise FieldError("it is not inside the grid", "areas", name, side, fix=fix)


@frozen(kw_only=True)
class Crossing:
    lat: float = field(validator=LATITUDE)
    lon: float = field(validator=LONGITUDE)
    area: str = "city"
    signal: bool = False


@frozen(kw_only=True)
class Street:
    """It runs straight from each crossing to the next. `lanes` are in each direction."""

    through: tuple[str, ...]
    lanes: int = field(default=1, validator=limits(ge=1, le=20))
    speed_mps: float = field(default=_TOWN_SPEED_MPS, validator=limits(ge=0.5, le=40))
    one_way: bool = False
    highway: bool = False


@frozen(kw_only=True)
class Streets:
    """A small map, written out."""

    type: Literal["streets"] = "streets"
    crossings: dict[str, Crossing]
    streets: dict[str, Street]

    def __attrs_post_init__(self) -> None:
        check_names(self.crossings, "crossings")
        check_names(self.streets, "streets")
        for name, crossing in self.crossings.items():
            check_names([crossing.area], "crossings", name, "area")
        if not self.streets:
            raise FieldError("there are none", "streets", fix="add one")
        for name, street in self.streets.items():
            if len(street.through) < 2:
                raise FieldError("it needs two crossings or more", "streets", name, "through")
            for stop in street.through:
                require_known(stop, self.crossings, "crossing", "streets", name, "through")


@frozen(kw_only=True)
class Box:
    south: float = field(validator=LATITUDE)
    west: float = field(validator=LONGITUDE)
    north: float = field(validator=LATITUDE)
    east: float = field(validator=LONGITUDE)


@frozen(kw_only=True)
class Map:
    """An imported map. What is in none of `areas` is in squares of `area_m`, or else in `city`."""

    type: Literal["map"] = "map"
    file: str
    area_m: float | None = field(default=None, validator=limits(ge=100))
    areas: dict[str, Box] = field(factory=dict)

    def __attrs_post_init__(self) -> None:
        check_names(self.areas, "areas")


@frozen(kw_only=True)
class TripZones:
    """The zones of imported trips, with the times that those trips took."""

    type: Literal["trips"] = "trips"
    file: str
    speed_mps: float = field(default=_TOWN_SPEED_MPS, validator=limits(ge=0.5, le=40))


Geography = Zones | Grid | Streets | Map | TripZones


@frozen(kw_only=True)
class Travel:
    """`congestion` multiplies the time of a drive by the hour in which it starts.

    Each request also draws one lognormal factor, of median 1, for both of its legs.
    """

    congestion: tuple[float, ...] | None = None
    calibration: str | None = None
    factor: float = field(default=1.0, validator=limits(ge=0.1, le=100))
    sigma: float = field(default=0.0, validator=limits(ge=0, le=1.5))
    queues: Queues | None = None

    def __attrs_post_init__(self) -> None:
        check_hourly(self.congestion, "congestion", least=0.1)
