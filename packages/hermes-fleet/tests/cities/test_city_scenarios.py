"""Imported trips as demand and as travel times, their calibration, and the record."""

import json
import shutil
import statistics
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest
from city_cases import SPEEDS, grid_graph, import_graph, import_rows, point, taxi_rows, write_table
from fleet_cases import axis, rewrite, spec

import hermes_evidence as evidence
import hermes_fleet as fleet
from hermes_evidence import ConfigurationError, InvalidEvidenceError, UsageError
from hermes_evidence._kit.encoding import sha256
from hermes_fleet import cities
from hermes_fleet.cli import main
from hermes_fleet.world.tape import draw_tape

STORED = Path(__file__).parents[1] / "stored"


def town(rows=None, **demand):
    import_graph(grid_graph())
    import_rows(rows or taxi_rows(), network="town.map.json")
    return fleet.load_scenario(
        {
            "name": "town",
            "clock": {"end_s": "24 h"},
            "network": {"type": "map", "file": "town.map.json"},
            "demand": {"type": "trips", "file": "trips.json", **demand},
            "vehicles": {"cars": {"count": 3}},
        }
    )


def requests(scenario, seed):
    drawn = draw_tape([scenario.world], seed).requests(scenario.world)
    return list(zip(*(column.tolist() for column in drawn[:3]), strict=True))


def test_a_replay_lays_the_chosen_days_end_to_end():
    rows = taxi_rows()
    scenario = town(rows, mode="replay", weekdays=["mon"]).with_values({"clock.end_s": "2 d"})
    mondays = sorted(row["pickup_time"] for row in rows if row["pickup_time"].weekday() == 0)
    expected = [(t.day == 15) * 86400 + t.hour * 3600 + t.minute * 60 + t.second for t in mondays]
    assert [time_s for time_s, *_ in requests(scenario, 1)] == expected
    assert requests(scenario, 1) == requests(scenario, 2)
    assert (scenario.has_fixed_trace, scenario.calibration) == (True, "TRACE_UNCALIBRATED")
    with pytest.raises(ConfigurationError, match="none of its days"):
        scenario.with_values({"demand.dates": ["2023-01-01"]})


def test_a_seed_takes_one_day_and_each_trip_keeps_its_minute_and_places():
    rows = taxi_rows(3)
    scenario, seen = town(rows), town(rows, mode="replay").with_values({"clock.end_s": "3 d"})
    observed = [Counter() for _ in range(3)]
    for time_s, *ends in requests(seen, 0):
        observed[time_s // 86400][time_s % 86400 // 60, *ends] += 1
    days = [Counter((t // 60, *ends) for t, *ends in requests(scenario, s)) for s in range(7, 13)]
    assert sorted(map(observed.index, days)) == [0, 0, 1, 1, 2, 2]
    assert requests(scenario, 7) != requests(scenario, 10)
    assert not scenario.has_fixed_trace


def test_a_long_clock_meets_days_that_followed_each_other():
    rows = taxi_rows(4, 1)
    scenario = town(rows).with_values({"clock.end_s": "2 d"})
    minutes = [
        (t.day - 8) * 1440 + t.hour * 60 + t.minute for t in (r["pickup_time"] for r in rows)
    ]
    found = {tuple(time_s // 60 for time_s, *_ in requests(scenario, seed)) for seed in range(4)}
    assert found == {tuple(minutes[:48]), tuple(minute - 2880 for minute in minutes[48:])}


def test_more_demand_keeps_a_burst_and_makes_none_of_a_lone_trip():
    times = [*(f"08:00:{second:02}" for second in range(0, 60, 2)), "15:00:00"]
    import_rows([{"time": t, "origin": "a", "destination": "a", "duration_s": 99} for t in times])
    scenario = fleet.load_scenario(
        {
            "name": "station",
            "clock": {"end_s": "24 h"},
            "network": {"type": "trips", "file": "trips.json"},
            "demand": {"type": "trips", "file": "trips.json", "scale": 10},
            "vehicles": {"cars": {"count": 1}},
        }
    )
    times_s = [time_s for time_s, *_ in requests(scenario, 1)]
    assert (len(times_s), times_s[299] - times_s[0] < 70) == (310, True)
    assert statistics.pstdev(times_s[300:]) > 200


def test_a_sweep_can_vary_the_squares_of_what_init_writes():
    town(taxi_rows(1, 2))
    cities.init_scenario("observed.yaml", demand="trips.json")
    cities.init_scenario("drawn.yaml", network="town.map.json", per_hour=4)
    for name in ("observed.yaml", "drawn.yaml"):
        scenario = fleet.load_scenario(name).with_values({"clock.opening": "as_written"})
        vary = {"network.area_m": [500, 5000]}
        small, large = fleet.sweep(scenario, vary, metrics=["requests.total"], seeds=2).cells
        assert [len(cell.scenario.world.network.areas) for cell in (small, large)] == [20, 1]
        assert requests(small.scenario, 1) == requests(large.scenario, 1) == requests(scenario, 1)


def test_more_resampled_demand_adds_requests_and_changes_none():
    scenario = town()
    busier = scenario.with_values({"demand.scale": 1.7})
    shared = draw_tape([scenario.world, busier.world], 5)
    assert shared.requests(scenario.world).time_s.tolist() == [r[0] for r in requests(scenario, 5)]
    assert set(requests(scenario, 5)) < set(requests(busier, 5))
    with pytest.raises(ConfigurationError, match="could not be thinned from one tape"):
        fleet.load_experiment(spec(scenario=scenario, axis=axis("demand.weekdays", [], ["mon"])))


def zones_scenario(trips, **options):
    """Each of (origin, destination, seconds) is driven ten times an hour, slowly at 08:00."""
    rows = [
        {
            "pickup_time": f"2024-01-{day} {hour}:00",
            "origin": origin,
            "destination": destination,
            "duration_s": 20_000 if not copy else seconds * (2 if hour == 8 else 1),
        }
        for day in (15, 16)
        for hour in (7, 8, 9, 10)
        for origin, destination, seconds in trips
        for copy in range(10)
    ]
    import_rows(rows, **options)
    cities.init_scenario("zones.yaml", demand="trips.json", force=True)
    return fleet.load_scenario("zones.yaml")


def drive_s(scenario, origin, destination, hour):
    network = scenario.world.network
    a, b = network.place_index[origin], network.place_index[destination]
    return network.routes_to(b).time_s[a] * scenario.world.congestion[hour]


def test_with_no_map_the_trips_give_hourly_times_and_chains_fill_the_gaps():
    scenario = zones_scenario([("a", "b", 300), ("b", "a", 400), ("b", "c", 200)])
    found = [drive_s(scenario, *trip) for trip in [(*"ab", 7), (*"ba", 7), (*"ab", 8), (*"ca", 7)]]
    assert found == pytest.approx([300, 400, 600, 500], abs=1)


def test_with_coordinates_an_unseen_pair_follows_the_others_time_for_distance():
    listed = [
        {"id": n, "lat": point(0, row)[0], "lon": -74}
        for n, row in zip("abc", (0, 1, 3), strict=True)
    ]
    scenario = zones_scenario(
        [("a", "b", 200), ("b", "c", 300)], zones=write_table(listed, "z.csv")
    )
    assert drive_s(scenario, *"ac", 7) == pytest.approx(400, abs=1)  # 100 s, and 100 s a block.


def test_calibration_finds_the_speeds_and_never_sees_the_held_out_days():
    rows = taxi_rows()
    for row in (row for row in rows if row["pickup_time"].day >= 14):
        row["dropoff_time"] += timedelta(seconds=60)
    scenario = town(rows)
    report = cities.calibrate("trips.json", "fit.json").to_dict()
    assert report["held_out_dates"] == ["2024-01-14", "2024-01-15"]
    assert report["speed_factors"] == pytest.approx(SPEEDS, abs=0.003)
    error = report["held_out_error"]
    assert (error["trips"], error["days"]) == (240, 2)
    assert (error["mean_absolute_s"], error["bias_s"]) == pytest.approx((60, -60), abs=0.5)
    fitted = scenario.with_values({"travel.calibration": "fit.json"})
    assert drive_s(fitted, "0", "4", 8) == pytest.approx(400, abs=1)
    import_graph(grid_graph(6), "other.json")
    with pytest.raises(ConfigurationError, match="fitted to another network"):
        fitted.with_values({"network.file": "other.json"})


def test_calibrated_zones_know_only_the_days_of_the_fit():
    rows = [
        {"time": f"2024-01-{day} 09:00", "origin": "a", "destination": "b", "duration_s": seconds}
        for day, seconds, count in ((15, 300, 10), (16, 400, 30))
        for _ in range(count)
    ]
    import_rows(rows)
    assert cities.calibrate("trips.json", "fit.json").facts["held_out_error"]["bias_s"] == -100
    cities.init_scenario("zones.yaml", demand="trips.json", calibration="fit.json")
    assert drive_s(fleet.load_scenario("zones.yaml"), *"ab", 9) == 300


def test_calibration_needs_durations_and_two_days():
    town(taxi_rows(1))
    with pytest.raises(UsageError, match="one day to fit and one to test"):
        cities.calibrate("trips.json", "fit.json")
    import_rows(taxi_rows(2), columns={"dropoff_time": ""})
    with pytest.raises(UsageError, match="no durations"):
        cities.calibrate("trips.json", "fit.json")


def test_from_downloads_to_a_record_that_carries_its_inputs_and_their_error(capsys):
    Path("graph.json").write_text(json.dumps(grid_graph()))
    write_table(taxi_rows())
    for command in (
        "network import graph.json --out data/map.json",
        "demand import trips.csv --network data/map.json --weekday mon,tue --out data/trips.json",
        "calibrate --demand data/trips.json --out data/fit.json",
        "init --demand data/trips.json --calibration data/fit.json --out lab/town.yaml"
        " --depot 40.75,-73.99 --depot 40.77,-73.97 --vehicles 3",
        "experiment run lab/town-experiment.yaml -j 1 --run-id town --no-fail-on-hold",
    ):
        assert main(command.split()) == 0, capsys.readouterr()
    assert (
        "Held-out error:  trip times are off by" in capsys.readouterr().out.split("Experiment:")[1]
    )
    digests = {sha256(path.read_bytes()) for path in Path("data").iterdir()}
    shutil.rmtree("data")
    record = fleet.open_record("artifacts/town")
    world = record.experiment.baseline.world
    assert [world.network.places[site.place] for site in world.sites] == ["0", "4004"]
    assert set(record.preregistration.files.values()) == digests
    assert (record.decision.calibration, record.decision.held_out_error.trips) == (
        "TRAVEL_TIMES_CALIBRATED",
        120,
    )
    assert "OpenStreetMap contributors" in record.to_text()
    assert evidence.reproduce(record.path, sample=2).reproduced
    rewrite(record.path, "decision.json", lambda d: d["held_out_error"].update(bias_s=7.0))
    with pytest.raises(InvalidEvidenceError, match="held_out_error"):
        fleet.open_record(record.path)


def test_a_record_is_calibrated_only_if_both_arms_are():
    scenario = town()
    cities.calibrate("trips.json", "fit.json")
    design = spec(
        scenario=scenario, axis=axis("travel.calibration", "fit.json", None), seeds=[1, 2]
    )
    decision = fleet.run_experiment(design).decision
    assert (decision.calibration, decision.held_out_error) == ("TRACE_UNCALIBRATED", None)


def test_init_sizes_a_fleet_that_copes_with_synthetic_demand():
    import_graph(grid_graph())
    cities.init_scenario(network="town.map.json", per_hour=60)
    day = fleet.simulate("scenario.yaml")
    assert day.metric("unserved.fraction") < 0.01
    assert 0.2 < day.metric("fleet.utilization_fraction") < 0.75


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("init", "there are no trips"),
        ("init --demand trips.csv", "demand import"),
        ("init --demand trips.json --depot=-73.99,40.75", "swapped"),
        ("init --demand trips.json --depot north", "LAT,LON"),
        ("init --demand trips.json --weekday mondy", "did you mean 'monday'"),
        ("init --demand moved/trips.json", "its map is not in its folder"),
        ("demand import trips.csv --out x --timezone America/NewYork", "America/New_York"),
        ("demand import trips.csv --out x --date 17/01/2024", "is not a date"),
        ("demand import trips.csv --out x --network graph.json", "network import"),
        ("network import missing.osm --out x", "no such file"),
    ],
)
def test_a_mistake_exits_40_and_writes_nothing(capsys, command, message):
    town(taxi_rows(1, 1))
    Path("moved").mkdir()
    shutil.copy("trips.json", "moved")
    before = set(Path().iterdir())
    assert main(command.split()) == 40
    assert message in capsys.readouterr().err
    assert set(Path().iterdir()) == before


def test_the_first_formats_of_a_city_still_open_whole():
    """A map, trips, calibration, scenario, preset, experiment, record and registry."""
    record = fleet.open_record(STORED / "city-1" / "artifacts" / "town")
    experiment = fleet.load_experiment(STORED / "city-1" / "town-experiment.yaml")
    assert experiment.files == record.experiment.files
    world = experiment.baseline.world
    assert (len(world.network.roads), len(world.pool.requests)) == (80, 48)
    assert world.calibration.held_out_error == record.decision.held_out_error
    assert experiment.baseline.with_presets(STORED / "preset-1.yaml").settings.travel.factor == 1.2
    [attempt] = fleet.list_attempts(record.path.parent).to_rows()
    assert attempt["record_digest"] == record.record_digest
