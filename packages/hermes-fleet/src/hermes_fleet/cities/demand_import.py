"""From a table of trips to a file that a scenario can replay or resample. No row goes unsaid."""

from __future__ import annotations

import zoneinfo
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hermes_evidence import UsageError
from hermes_evidence._kit.documents import FieldError
from hermes_evidence._kit.errors import suggest
from hermes_fleet.arrays import Floats, Ints, Mask
from hermes_fleet.cities import files, layouts
from hermes_fleet.cities.layouts import Layout
from hermes_fleet.cities.placing import Faults, Placer
from hermes_fleet.cities.reports import Report
from hermes_fleet.cities.tables import CsvTable, ParquetTable, open_table
from hermes_fleet.cities.timestamps import EPOCH, clock_changes, order_shown_by
from hermes_fleet.cities.trip_rows import RowReader
from hermes_fleet.cities.zones import read_zones
from hermes_fleet.scenario.calendar import DayFilter
from hermes_fleet.scenario.demand import MAX_REQUESTS
from hermes_fleet.scenario.periods import DAY_S
from hermes_fleet.world.demand.trips import BY_TRIP, Trips, TripsHeader

DATE_ORDERS = ("mdy", "dmy", "ymd")
_EXAMPLES = 3
_MOST_UNREADABLE = 0.2  # More than this is a spelling that was not understood, not dirt.
_STRAY_SHARE = 0.01


class _Rows(NamedTuple):
    line: Ints
    local_s: Ints
    ends: Ints
    points: Floats
    amounts: Floats
    copies: Ints

    def where(self, keep: Mask | Ints) -> _Rows:
        return _Rows(*(column[keep] for column in self))  # type: ignore[arg-type]


class _Ledger:
    """Every row is kept, or dropped for the first reason that applies."""

    def __init__(self) -> None:
        self.rows, self.dropped = 0, Counter[str]()
        self.examples: dict[str, list[int]] = defaultdict(list)

    def keep(self, lines: Ints, faults: Faults) -> Mask:
        kept = np.ones(len(lines), bool)
        for reason, rows in faults.items():
            if len(dropped := lines[rows & kept]):
                self.dropped[reason] += len(dropped)
                self.examples[reason] += dropped[: _EXAMPLES - len(self.examples[reason])].tolist()
            kept &= ~rows
        return kept

    def check(self) -> None:
        unreadable = [r for r in self.dropped if r.startswith(("unreadable", "malformed"))]
        count = sum(self.dropped[reason] for reason in unreadable)
        if count > max(_MOST_UNREADABLE * self.rows, 1):
            why = f"{count:,} of its {self.rows:,} rows cannot be read: {self._listed(unreadable)}"
            fix = "write times as 2024-01-17 08:30:00, and numbers and degrees as plain decimals"
            raise FieldError(why, fix=fix)
        if self.dropped.total() == self.rows:
            why = f"none of its {self.rows:,} rows is kept: {self._listed(list(self.dropped))}"
            fix = "check the filters, the map, and that latitude and longitude are not swapped"
            raise FieldError(why if self.rows else "it has no rows", fix=fix if self.rows else None)

    def _listed(self, reasons: list[str]) -> str:
        return ", ".join(
            f"{self.dropped[r]:,} {r} (first on line {self.examples[r][0]})" for r in reasons
        )


def import_demand(
    source: files.Location,
    out: files.Location,
    *,
    network: files.Location | None = None,
    zones: files.Location | None = None,
    zone_id: str | None = None,
    columns: Mapping[str, str] | None = None,
    timezone: str | None = None,
    utc: bool = False,
    date_order: str | None = None,
    dates: Sequence[str] = (),
    weekdays: Sequence[str] = (),
    scale: float = 1.0,
    snap_m: float = 500.0,
    force: bool = False,
) -> Report:
    """Import trips, by coordinates or zone ids.

    Args:
        source: A CSV or Parquet file.
        out: The trips file to write.
        network: An imported map to place them on.
        zones: A shapefile, GeoJSON or a CSV list of zones.
        zone_id: The field of `zones` that holds their ids.
        columns: The column of each role that is not recognised. An empty name ignores a role.
        timezone: The city's, such as `America/New_York`.
        utc: Times with no offset are in UTC.
        date_order: `mdy`, `dmy` or `ymd`, where no row proves it.
        dates: Days to keep, such as `2024-01-17` or `2024-01-22..2024-01-26`.
        weekdays: Likewise, such as `mon` or `weekend`.
        scale: Drops or repeats rows evenly.
        snap_m: How far from a junction a trip may start or end.
        force: Replace what is there.

    Returns:
        Which column was taken for what, and why each dropped row was dropped.

    Raises:
        hermes_evidence.ConfigurationError: A file is ambiguous or cannot be read, or no row is
            kept.
        hermes_evidence.UsageError: An argument is out of range, or `out` exists.
        hermes_evidence.OperationalError: The extra that reads this kind of file is not installed.
    """
    source, out, mapping = Path(source), Path(out), dict(columns or {})
    days = _checked_options(mapping, date_order, dates, weekdays, scale, snap_m)
    files.check_output(out, force, source, network, zones)
    road_map = files.open_map(network) if network else None
    known_zones = read_zones(Path(zones), zone_id) if zones else {}
    with files.reading(source):
        table = open_table(source, lambda row: layouts.known_columns(row, mapping))
        layout = layouts.find_layout(table.header, mapping)
        zone = _time_zone(timezone or layout.publisher.timezone)
        names = {role: table.header[index] for role, index in layout.columns.items()}
        reader = RowReader(
            layout,
            lambda text: date_order or _date_order(table, layout, text),
            zone,
            written_in_utc=utc,
            in_seconds=names.get("request_time", names.get("pickup_time", "")).endswith("_s"),
        )
        placer, ledger = Placer(layout, road_map, known_zones, snap_m), _Ledger()
        rows = _read(table, layout, reader, placer, ledger, days, scale)
        places, ends = placer.places(rows.ends, rows.points)
    numbers, by_trip = _columns(rows._replace(ends=ends), layout.publisher.rounded_to_s)
    header = TripsHeader(
        source_sha256=files.file_digest(source),
        map_sha256=road_map.digest if road_map else None,
        timezone=zone.key if zone else None,
        dates=tuple(str(EPOCH + timedelta(number)) for number in numbers.tolist()),
    )
    trips = Trips(
        header=header,
        places=places.names,
        areas=places.areas,
        coordinates=places.coordinates,
        **dict(zip(BY_TRIP, by_trip, strict=True)),
    )
    notes = placer.notes + _notes(trips, rows, layout, zone)
    return _report(trips, ledger, layout, names, files.write(out, trips.to_bytes(), force), notes)


def _checked_options(
    mapping: Mapping[str, str],
    date_order: str | None,
    dates: Sequence[str],
    weekdays: Sequence[str],
    scale: float,
    snap_m: float,
) -> DayFilter:
    what = "cannot import"
    for role in mapping.keys() - set(layouts.ROLES):
        raise UsageError(what, f"there is no role {role!r}", fix=suggest(role, layouts.ROLES))
    if date_order not in (None, *DATE_ORDERS):
        raise UsageError(what, f"{date_order!r} is no date order", fix=suggest("", DATE_ORDERS))
    if not (0 < scale <= 1000 and snap_m > 0):
        fix = "use a scale above 0 and up to 1000, and a snap distance above 0"
        raise UsageError(what, "an argument is out of range", fix=fix)
    try:
        return DayFilter(dates, weekdays)
    except FieldError as error:
        raise UsageError(what, error.why, fix=error.fix) from None


def _time_zone(name: str | None) -> zoneinfo.ZoneInfo | None:
    try:
        return zoneinfo.ZoneInfo(name) if name else None
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        fix = suggest(name, zoneinfo.available_timezones())
        raise UsageError("cannot import", f"there is no time zone {name!r}", fix=fix) from None


def _date_order(table: CsvTable | ParquetTable, layout: Layout, example: str) -> str:
    columns = [layout.columns[role] for role in (*layouts.TIMES, "date") if layout.has(role)]
    as_published = True  # Chicago writes AM and PM, which a spreadsheet elsewhere would not keep.
    for batch in table.batches(columns):
        for texts in map(batch.texts, columns):
            if order := order_shown_by(texts):
                return order
            as_published &= texts[0].endswith(("AM", "PM"))
    if as_published and layout.publisher.date_order:
        return layout.publisher.date_order
    why = f"the date {example!r} can be read in more than one way, and no other settles it"
    raise FieldError(why, fix=f"add --date-order {', '.join(DATE_ORDERS[:2])} or {DATE_ORDERS[2]}")


def _read(
    table: CsvTable | ParquetTable,
    layout: Layout,
    reader: RowReader,
    placer: Placer,
    ledger: _Ledger,
    days: DayFilter,
    scale: float,
) -> _Rows:
    parts, usable = [], 0
    for batch in table.batches(sorted(set(layout.columns.values()))):
        local_s, of_time = reader.times(batch, days)
        ends, points, of_place = placer.place(batch)
        amounts, of_amount = reader.amounts(batch)
        faults = {"malformed_row": batch.malformed} | of_time | of_place | of_amount
        kept = ledger.keep(batch.lines, faults)
        totals = np.floor((usable + np.append(0, np.cumsum(kept))) * scale + 0.5).astype(np.int64)
        ledger.rows, usable = ledger.rows + len(kept), usable + int(kept.sum())
        if totals[-1] > MAX_REQUESTS:
            fix = "choose fewer with --date, --weekday or --scale"
            raise FieldError(f"it gives more than {MAX_REQUESTS:,} trips", fix=fix)
        copies = np.diff(totals)
        kept &= ledger.keep(batch.lines, {"scaled_out": kept & (copies == 0)})
        parts.append(_Rows(batch.lines, local_s, ends, points, amounts, copies).where(kept))
    ledger.check()
    rows = _Rows(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    faults = {} if days.ranges else {"stray_date": _on_stray_dates(rows.local_s // DAY_S)}
    if placer.derives_squares:
        faults["far_from_the_rest"] = placer.far_from_the_rest(rows.points)
    rows = rows.where(ledger.keep(rows.line, faults))
    ledger.check()
    return rows


def _on_stray_dates(days: Ints) -> Mask:
    """A meter with a wrong clock makes a day of two trips, which resampling would take as real."""
    _, day, counts = np.unique(days, return_inverse=True, return_counts=True)
    return np.asarray(counts[day] < _STRAY_SHARE * np.median(counts[day]))


def _columns(rows: _Rows, rounded_to_s: int) -> tuple[Ints, Ints]:
    """The days since 1970, and the columns of BY_TRIP in an order that the file's does not set."""
    numbers, day = np.unique(rows.local_s // DAY_S, return_inverse=True)
    party, duration_s, distance_m = np.rint(rows.amounts).astype(np.int64).T
    columns = day, rows.local_s % DAY_S, *rows.ends.T, np.maximum(party, 1), duration_s, distance_m
    table = np.repeat(np.array(columns), rows.copies, axis=1)
    table = table[:, np.lexsort(table[::-1])]
    if rounded_to_s and not (table[1] % rounded_to_s).any():
        share = (np.arange(table.shape[1]) * 0.6180339887 + 0.5) % 1 - 0.5
        table[1] = (table[1] + np.floor(share * rounded_to_s).astype(np.int64)) % DAY_S
    return numbers, table[:, np.lexsort(table[::-1])]


def _notes(trips: Trips, rows: _Rows, layout: Layout, zone: zoneinfo.ZoneInfo | None) -> list[str]:
    dates, step_s = trips.header.dates, layout.publisher.rounded_to_s
    changes = [day for day in dates if zone and clock_changes(date.fromisoformat(day), zone)]
    unsized = int((rows.amounts[:, 0] == 0).sum()) if layout.has("party_size") else 0
    conditions = {
        "Requests are made at the pickup times of trips that were served, so demand that went "
        "unserved is missing.": not layout.has("request_time"),
        f"Times were rounded to {step_s // 60} minutes, and are spread evenly over those.": (
            step_s and not (rows.local_s % step_s).any()
        ),
        f"{unsized:,} trips give no party size, and count as one rider.": unsized,
        "No column gives a party size, so each trip is one rider.": not layout.has("party_size"),
        "No trip has a duration, so they cannot give or calibrate travel times.": (
            not trips.duration_s.any()
        ),
        f"Times with no date are put on {EPOCH}.": dates[0] == str(EPOCH),
        f"The clocks change on {', '.join(changes)}. A day is simulated as 24 hours of the local "
        "clock.": changes,
    }
    return [note for note, applies in conditions.items() if applies]


def _report(
    trips: Trips,
    ledger: _Ledger,
    layout: Layout,
    names: dict[str, str],
    written: dict[str, str],
    notes: list[str],
) -> Report:
    dates, kept = trips.header.dates, ledger.rows - ledger.dropped.total()
    dropped = dict(ledger.dropped.most_common())
    facts: dict[str, Any] = {"rows": ledger.rows, "kept": kept, "dropped": dropped}
    facts |= {"dropped_lines": {reason: ledger.examples[reason] for reason in dropped}}
    facts |= {"requests": len(trips.day), "places": len(trips.places), "dates": list(dates)}
    facts |= {"timezone": trips.header.timezone, "layout": layout.publisher.name, "columns": names}
    return Report(
        kind="hermes.fleet-demand-import",
        headline=f"Wrote {written['file']}: kept {kept:,} of {ledger.rows:,} rows",
        facts=written | facts,
        lines={
            "layout": layout.publisher.name,
            "columns": ", ".join(f"{role}={name}" for role, name in names.items()),
            "time zone": trips.header.timezone
            or "none given, so no daylight saving is allowed for",
            "days": f"{len(dates)}, from {dates[0]} to {dates[-1]}",
            "requests": f"{len(trips.day):,} among {len(trips.places):,} places",
        },
        rows=[
            {"dropped": reason, "rows": count, "first lines": str(ledger.examples[reason])[1:-1]}
            for reason, count in dropped.items()
        ],
        notes=notes,
    )
