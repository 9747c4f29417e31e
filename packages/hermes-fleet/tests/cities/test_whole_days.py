"""Imports that would give a false day: partial, shifted, voided, counted or in several files."""

import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from city_cases import import_rows, stored_trips, write_table
from fleet_cases import line

import hermes_fleet as fleet
from hermes_evidence import ConfigurationError, UsageError
from hermes_fleet import cities
from hermes_fleet.cli import main

MONDAY = datetime(2024, 1, 8)
# Trips in each hour of a city that sleeps.
HOURLY = [6, 3, 1, 1, 1, 2, 6, 12, 15, 12, 10, 10, 11, 11, 12, 13, 15, 17, 19, 18, 15, 12, 10, 8]


def trips(from_h, to_h):
    draw = random.Random(1)
    return [
        {"time": MONDAY + timedelta(hours=hour, seconds=draw.randrange(3600))}
        | {"origin": "a", "destination": "b", "duration_s": draw.randrange(300, 900)}
        for hour in range(from_h, to_h)
        for _ in range(HOURLY[hour % 24])
    ]


@pytest.mark.parametrize(
    ("from_h", "to_h", "days", "note"),
    [
        (0, 96, [8, 9, 10, 11], None),
        (14, 96, [9, 10, 11], "only part of 2024-01-08."),
        (0, 72 + 20, [8, 9, 10], "only part of 2024-01-11."),
        (9, 72 + 1, [9, 10], "only part of 2024-01-08 and 2024-01-11"),
        (0, 24 + 12, [8], "only part of 2024-01-09"),
        (12, 24 + 12, [8], "joined into one day"),
        (12, 24 + 18, [8], "joined into one day"),
    ],
)
def test_only_whole_days_are_kept(from_h, to_h, days, note):
    report = import_rows(trips(from_h, to_h))
    assert report["dates"] == [f"2024-01-{day:02}" for day in days]
    assert report["hourly"] == pytest.approx(HOURLY, abs=1)
    assert report["rows"] == report["kept"] + report["dropped"].get("incomplete_day", 0)
    assert not note or note in report["notes"][0]


def test_a_quiet_first_day_is_whole_and_a_partial_one_is_kept_by_name():
    assert len(import_rows(trips(0, 24)[::8] + trips(24, 72))["dates"]) == 3
    assert len(import_rows(trips(14, 72), dates=["2024-01-08..2024-01-10"])["dates"]) == 2
    assert len(import_rows(trips(14, 72), dates=["2024-01-08", "2024-01-09"])["dates"]) == 2


def as_utc(rows, column, spell=lambda time: int(time.timestamp())):
    return [{column: spell(row.pop("time").replace(tzinfo=UTC))} | row for row in rows]


@pytest.mark.parametrize("spell", [lambda t: int(t.timestamp()), lambda t: f"{t:%F %T} UTC"])
def test_chicagos_times_are_its_own_clock(spell):
    rows = as_utc(trips(0, 48), "trip_start_timestamp", spell)
    assert import_rows(rows)["hourly"] == HOURLY
    assert import_rows(rows[:1], utc=True)["dates"] == ["2024-01-07"]


def test_utc_that_would_turn_night_into_day_must_be_vouched_for():
    rows = as_utc(trips(0, 48), "time")
    with pytest.raises(ConfigurationError, match="--utc or --local-clock"):
        import_rows(rows, timezone="America/Denver")
    assert import_rows(rows, local_clock=True)["hourly"] == HOURLY
    truly = [row | {"time": row["time"] + 7 * 3600} for row in rows]
    assert import_rows(truly, timezone="America/Denver")["hourly"] == HOURLY


def test_the_public_chicago_sample_peaks_at_seven_in_the_evening(public):
    facts = cities.import_demand(public / "chicago-sample.csv", "trips.json").facts
    hourly = facts["hourly"]
    assert (hourly.index(min(hourly)), hourly.index(max(hourly))) == (5, 19)
    assert facts["dates"][0] == "2013-01-01"


def inside_s(zone):
    cities.init_scenario(demand="trips.json", force=True)
    network = fleet.load_scenario("scenario.yaml").world.network
    place = network.place_index[zone]
    return network.routes_to(place).time_s[place]


def test_voided_records_are_dropped_and_set_no_pickup_time():
    rides = [("jfk", "town", 2400, 25, 70), ("town", "town", 420, 2, 9)] * 3
    voided = [("jfk", "jfk", 9, 0, 52), ("jfk", "jfk", 14, 1.5, 52), ("jfk", "town", 2400, 25, -70)]
    names = "origin", "destination", "duration_s", "distance_km", "fare_amount"
    rows = [{"time": "08:00:01"} | dict(zip(names, row, strict=True)) for row in rides + voided]
    assert (import_rows(rows)["dropped"], inside_s("jfk")) == ({"voided": 3}, 420)


def test_a_pickup_inside_jfk_takes_minutes(public):
    cities.import_demand(public / "yellow_green_2019-03.csv", "trips.json")
    assert 120 < inside_s("132") < 900


@pytest.mark.parametrize("column", ["trips", "Trip Count", "num_rides", "count"])
def test_a_column_of_counts_gives_that_many_trips_over_each_period(column):
    rows = [
        {"time": f"2024-01-08 {hour}:00", "origin": "a", "destination": "b", column: count}
        for hour, count in ((7, 120), (8, 0), (9, 40))
    ]
    report = import_rows(rows)
    assert (report["hourly"][7:10], report["dropped"]) == ([120, 0, 40], {"count_of_zero": 1})
    assert max(Counter(trip[0][:15] for trip in stored_trips()).values()) < 40
    import_rows(rows, spread_s=0, scale=0.5)
    assert Counter(trip[0][11:] for trip in stored_trips()) == {"07:00:00": 60, "09:00:00": 20}
    assert import_rows(rows, columns={"count": ""})["requests"] == 3


def test_a_trace_with_counts_is_refused():
    Path("trace.csv").write_text("time_s,origin,destination,trips\n5,a,b,30\n")
    with pytest.raises(ConfigurationError, match="each row would be one request"):
        line({"demand": {"type": "trace", "file": "trace.csv"}})


def test_rounded_times_across_a_city_are_no_bursts():
    rows = [
        row | {"time": row["time"].replace(minute=0, second=0), "origin": n % 20}
        for n, row in enumerate(trips(0, 24))
    ]
    assert import_rows(rows)["hourly"] == HOURLY
    assert len({trip[0] for trip in stored_trips()}) > 0.9 * len(rows)


def test_several_files_give_what_one_would(capsys):
    rows = trips(0, 72)
    import_rows(rows := sorted(rows, key=lambda row: row["time"]), "whole.json")
    write_table(rows[:400], "first.csv")
    renamed = [{"Pickup Time": row.pop("time")} | row for row in map(dict, rows[300:])]
    write_table([*renamed, renamed[0] | {"origin": ""}], "second.csv")
    command = ["demand", "import", "first.csv", "second.csv", "--out", "trips.json"]
    assert main([*command, "--format", "json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert stored_trips() == stored_trips("whole.json")
    assert report["dropped"] == {"in_an_earlier_file": 100, "missing_place": 1}
    assert report["dropped_lines"]["missing_place"] == [f"{len(renamed) + 2} of second.csv"]
    assert main([*command, "--force"]) == 0
    assert f"18:00  19              {'#' * 40}" in capsys.readouterr().out
    with pytest.raises(UsageError, match="given twice"):
        cities.import_demand(["first.csv", "first.csv"], "twice.json")
