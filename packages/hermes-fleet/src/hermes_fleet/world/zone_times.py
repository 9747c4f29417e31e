"""Travel times from observed trips: a time for each pair of zones, times a factor for the hour.

Everything is a median, so that a meter left running moves nothing.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hermes_evidence._kit.documents import FieldError
from hermes_fleet.arrays import Floats, Ints, Mask
from hermes_fleet.roads.coordinates import Plane, lengths
from hermes_fleet.world.demand.trips import SHORTEST_RIDE_S, Trips

_FEWEST_FOR_PAIR = 3
_FEWEST_FOR_HOUR = _FEWEST_INSIDE = 10
_DETOUR = 1.3  # Road distance over the straight line, where no trip gives it.
_LONE_ZONE_M = 1000.0
_NEARLY_ALWAYS = 0.8


class ZoneTimes(NamedTuple):
    """Rows are origins. `hourly` multiplies the times."""

    time_s: Ints
    distance_m: Ints
    hourly: tuple[float, ...]


def medians(groups: Ints, values: Floats, size: int) -> tuple[Floats, Ints]:
    """The median of each group, NaN for an empty one, and how many values it has."""
    counts = np.bincount(groups, minlength=size)
    ordered, first = np.append(values[np.lexsort((values, groups))], 0), np.cumsum(counts) - counts
    middle = (ordered[first + (counts - 1) // 2] + ordered[first + counts // 2]) / 2
    return np.where(counts > 0, middle, np.nan), counts


def hourly_factors(hours: Ints, ratios: Floats) -> Floats:
    """An hour with few trips takes the whole day's factor."""
    factors, counts = medians(hours, ratios, 24)
    overall = np.median(ratios) if len(ratios) else 1.0
    return np.clip(np.where(counts >= _FEWEST_FOR_HOUR, factors, overall), 0.1, 50).round(4)


def fit_zone_times(trips: Trips, rows: Mask, speed_mps: float) -> ZoneTimes:
    """From these rows alone. `speed_mps` gives whichever of time and distance no trip has."""
    count, straight_m = len(trips.places), _straight_m(trips.coordinates)
    pairs = trips.origin * count + trips.destination
    rows = rows & ~_is_no_ride(trips)
    timed, measured = rows & (trips.duration_s > 0), rows & (trips.distance_m > 0)
    hourly, time_s, distance_m = np.ones(24), None, None
    if timed.any():
        pair, hour, duration_s = pairs[timed], trips.hour[timed], trips.duration_s[timed]
        for _ in range(3):  # Some pairs are driven mostly at the peak, so the two are alternated.
            typical_s, counts = medians(pair, duration_s / hourly[hour], count * count)
            busy = counts[pair] >= _FEWEST_FOR_PAIR
            hourly = hourly_factors(hour[busy], (duration_s / typical_s[pair])[busy])
        time_s = _table(pair, duration_s / hourly[hour], count, straight_m)
        _temper_insides(time_s, counts)
        np.fill_diagonal(time_s, time_s.diagonal().clip(min=SHORTEST_RIDE_S))
    if measured.any():
        distance_m = _table(pairs[measured], trips.distance_m[measured] / 1.0, count, straight_m)
        _temper_insides(distance_m, np.bincount(pairs[measured], minlength=count * count))
    elif straight_m is not None:
        distance_m = _DETOUR * straight_m
    elif time_s is not None:
        distance_m = time_s * speed_mps
    else:
        why = "its trips have no durations, distances or coordinates to give travel times"
        raise FieldError(why, "network", "file", fix="import them with --zones or --network")
    time_s = distance_m / speed_mps if time_s is None else time_s
    whole_s, whole_m = (np.ceil(table.round(3)).astype(np.int64) for table in (time_s, distance_m))
    return ZoneTimes(whole_s, whole_m, tuple(hourly.tolist()))


def _is_no_ride(trips: Trips) -> Mask:
    """Inside a zone: over in seconds, or with no distance in a file that nearly always has one."""
    measured = trips.distance_m > 0
    is_brief = (trips.duration_s > 0) & (trips.duration_s < SHORTEST_RIDE_S)
    stood = ~measured & (measured.mean() > _NEARLY_ALWAYS)
    return np.asarray((trips.origin == trips.destination) & (is_brief | stood))


def _temper_insides(table: Floats, counts: Ints) -> None:
    """A few trips that end where they began may be round trips, or hops across a forecourt."""
    insides, trips = table.diagonal(), counts.reshape(table.shape).diagonal()
    if (known := trips >= _FEWEST_INSIDE).any():
        usual = np.median(insides[known])
        np.fill_diagonal(table, np.where(known, insides, insides.clip(usual / 2, 2 * usual)))


def _straight_m(coordinates: Floats | None) -> Floats | None:
    """Between centres. Inside a zone it is half the way to the nearest other."""
    if coordinates is None:
        return None
    points = Plane.around(coordinates).project(coordinates)
    return _with_insides(np.array([lengths(points - point) for point in points]), _LONE_ZONE_M)


def _with_insides(table: Floats, alone: float) -> Floats:
    np.fill_diagonal(table, np.inf)
    np.fill_diagonal(table, np.where(np.isfinite(nearest := table.min(axis=1)), nearest / 2, alone))
    return np.maximum(table, 1)


def _table(pairs: Ints, values: Floats, count: int, straight_m: Floats | None) -> Floats:
    """A pair's own median or, for a pair with few trips, what the others suggest."""
    seen, counts = medians(pairs, values, count * count)
    seen, counts = seen.reshape(count, count), counts.reshape(count, count)
    if straight_m is None:
        return np.where(counts > 0, seen, _chains(seen))
    trusted = counts >= (_FEWEST_FOR_PAIR if counts.max() >= _FEWEST_FOR_PAIR else 1)
    return np.where(trusted, seen, _line(straight_m[counts > 0], seen[counts > 0], straight_m))


def _line(x: Floats, y: Floats, wanted: Floats) -> Floats:
    """Through the medians of the nearer and the further half, or else through zero."""
    if (far := x > np.median(x)).any():
        near_x, near_y, far_x, far_y = map(np.median, (x[~far], y[~far], x[far], y[far]))
        slope = (far_y - near_y) / (far_x - near_x)
        if slope > 0 and near_y >= slope * near_x:
            return np.asarray(near_y + slope * (wanted - near_x))
    return np.asarray(wanted * np.median(y / x))


def _chains(seen: Floats) -> Floats:
    """The shortest chain of known pairs, either way round. With none, the longest chain."""
    from scipy.sparse.csgraph import shortest_path

    table = shortest_path(np.nan_to_num(seen), method="D", directed=False)
    longest = max(table[np.isfinite(table)].max(), np.nanmax(seen))
    table = _with_insides(np.minimum(table, longest), longest)
    if len(
        insides := seen.diagonal()[np.isfinite(seen.diagonal())]
    ):  # An airport has no neighbour.
        np.fill_diagonal(table, table.diagonal().clip(max=np.median(insides)))
    return table
