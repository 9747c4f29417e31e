"""Hourly speed factors from observed trip times, and their error on days that were held out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np

from hermes_evidence import UsageError
from hermes_evidence._kit.documents import FieldError, to_plain
from hermes_evidence._kit.encoding import encode_document
from hermes_fleet.arrays import Floats, Ints, Mask
from hermes_fleet.cities import files
from hermes_fleet.cities.reports import Report
from hermes_fleet.roads.road_map import RoadMap
from hermes_fleet.scenario.calendar import DayFilter
from hermes_fleet.scenario.calibration import Calibration, HeldOutError
from hermes_fleet.scenario.geography import TripZones
from hermes_fleet.world.demand.trips import Trips
from hermes_fleet.world.zone_times import fit_zone_times, hourly_factors

_QUARTILES_APART = 1.349  # In standard deviations of a normal distribution.


def calibrate(
    demand: files.Location,
    out: files.Location,
    *,
    network: files.Location | None = None,
    hold_out: Sequence[str] = (),
    force: bool = False,
) -> Report:
    """Fit hourly speeds on some days of imported trips, and measure the error on the others.

    Args:
        demand: An imported trips file.
        out: The calibration file to write.
        network: Their map, if it is not in their folder.
        hold_out: The dates to test on; by default, the last quarter.
        force: Replace what is there.

    Returns:
        The speed factors and the held-out error.

    Raises:
        hermes_evidence.ConfigurationError: A file cannot be read.
        hermes_evidence.UsageError: The trips have no durations or too few days, or `out` exists.
    """
    demand, out = Path(demand), Path(out)
    trips = files.open_trips(demand)
    map_path = files.map_of(trips, demand, network)
    files.check_output(out, force, demand, map_path)
    timed = (trips.duration_s > 0) & ((trips.origin != trips.destination) | (map_path is None))
    fit_dates, held_dates = _split(trips, timed, hold_out)
    fit, held = timed & trips.on(fit_dates), timed & trips.on(held_dates)
    if map_path:
        base_s = np.maximum(_free_flow_s(trips, files.open_map(map_path)), 1)
        slowdown = hourly_factors(trips.hour[fit], (trips.duration_s / base_s)[fit])
    else:
        times = fit_zone_times(trips, trips.on(fit_dates), TripZones(file="").speed_mps)
        base_s, slowdown = times.time_s[trips.origin, trips.destination], np.array(times.hourly)
    speed_factors = (1 / slowdown).round(4)
    modelled_s = base_s / speed_factors[trips.hour]
    low, high = np.quantile((trips.duration_s / modelled_s)[fit], [0.25, 0.75])
    calibration = Calibration(
        network_sha256=files.file_digest(map_path or demand),
        trips_sha256=files.file_digest(demand),
        fit_dates=fit_dates,
        held_out_dates=held_dates,
        speed_factors=tuple(speed_factors.tolist()),
        sigma=min(round(math.log(high / low) / _QUARTILES_APART, 2), 1.5),
        held_out_error=_error(
            trips.duration_s[held], modelled_s[held], base_s[held], len(held_dates)
        ),
    )
    written = files.write(out, encode_document(plain := to_plain(calibration)), force)
    counts = np.bincount(trips.hour[fit], minlength=24).tolist()
    return Report(
        kind="hermes.fleet-calibration-report",
        headline=f"Wrote {out}",
        facts=written | {k: v for k, v in plain.items() if k not in ("kind", "schema_version")},
        lines={
            "Fitted on": f"{sum(counts):,} trips on {len(fit_dates)} days",
            "Held-out error": str(calibration.held_out_error),
        },
        rows=[
            {"hour": hour, "speed_factor": factor, "trips": count}
            for hour, (factor, count) in enumerate(zip(plain["speed_factors"], counts, strict=True))
        ],
        notes=["Only travel times are calibrated: not demand, patience, dispatch or depots."],
    )


def _split(
    trips: Trips, timed: Mask, hold_out: Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    what, dates = "cannot calibrate", [trips.header.dates[d] for d in np.unique(trips.day[timed])]
    if not dates:
        fix = "import them with a dropoff_time or duration_s column"
        raise UsageError(what, "the trips have no durations", fix=fix)
    try:
        wanted = DayFilter(hold_out or dates[-max(len(dates) // 4, 1) :])
    except FieldError as error:
        raise UsageError(what, error.why, fix=error.fix) from None
    held = tuple(day for day in dates if wanted.holds(date.fromisoformat(day)))
    if not 0 < len(held) < len(dates):
        why = f"{len(held)} of the {len(dates)} days, {dates[0]} to {dates[-1]}, would be held out"
        raise UsageError(what, why, fix="it needs at least one day to fit and one to test")
    return tuple(day for day in dates if day not in held), held


def _free_flow_s(trips: Trips, road_map: RoadMap) -> Ints:
    index = {name: number for number, name in enumerate(road_map.places)}
    place = np.array([index[name] for name in trips.places])
    origin, destination = place[trips.origin], place[trips.destination]
    order, time_s = np.argsort(destination), np.zeros_like(origin)
    for rows in np.split(order, np.flatnonzero(np.diff(destination[order])) + 1):
        time_s[rows] = road_map.routes_to(int(destination[rows[0]]))[0][origin[rows]]
    return time_s


def _error(observed_s: Ints, modelled_s: Floats, base_s: Ints, days: int) -> HeldOutError:
    error_s = modelled_s - observed_s
    return HeldOutError(
        days=days,
        trips=len(error_s),
        mean_absolute_s=round(float(abs(error_s).mean()), 1),
        median_absolute_fraction=round(float(np.median(abs(error_s) / observed_s)), 4),
        bias_s=round(float(error_s.mean()), 1),
        uncalibrated_mean_absolute_s=round(float(abs(base_s - observed_s).mean()), 1),
    )
