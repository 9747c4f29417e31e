"""Where vehicles drive, and how the hour slows them."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_evidence.documents import FieldError, limits
from hermes_fleet.scenario.names import check_names, require_known
from hermes_fleet.scenario.periods import DAY_S, check_hourly

MAX_ZONES = 500
MAX_GRID_SIDE = 316  # About 100,000 nodes.
_MAX_LINK_M = 1_000_000
_TOWN_SPEED_MPS = 30 / 3.6


@frozen(kw_only=True)
class Zone:
    """`inside_s` is a drive that starts and ends here; a zone with none is a node."""

    area: str | None = None
    inside_s: int = field(default=0, validator=limits(ge=0, le=DAY_S))
    inside_m: float | None = field(default=None, validator=limits(ge=0, le=_MAX_LINK_M))
    x_m: float | None = None
    y_m: float | None = None


@frozen(kw_only=True)
class Link:
    between: tuple[str, str]
    time_s: int = field(validator=limits(gt=0, le=DAY_S))
    distance_m: float | None = field(default=None, validator=limits(gt=0, le=_MAX_LINK_M))
    one_way: bool = False


@frozen(kw_only=True)
class Zones:
    """`speed_mps` gives the distances that are not written."""

    type: Literal["zones"] = "zones"
    zones: dict[str, Zone]
    links: tuple[Link, ...] = ()
    speed_mps: float = field(default=_TOWN_SPEED_MPS, validator=limits(ge=0.5, le=40))

    def __attrs_post_init__(self) -> None:
        if not 1 <= len(self.zones) <= MAX_ZONES:
            why = f"there are {len(self.zones)} zones"
            raise FieldError(why, "zones", fix=f"write from 1 to {MAX_ZONES}")
        check_names(self.zones, "zones")
        for name, zone in self.zones.items():
            check_names([zone.area] if zone.area is not None else [], "zones", name, "area")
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
class Travel:
    """`congestion` multiplies the time of a drive by the hour in which it starts.

    Each request also draws one lognormal factor, of median 1, for both of its legs.
    """

    congestion: tuple[float, ...] | None = None
    sigma: float = field(default=0.0, validator=limits(ge=0, le=1.5))

    def __attrs_post_init__(self) -> None:
        check_hourly(self.congestion, "congestion", least=0.1)
