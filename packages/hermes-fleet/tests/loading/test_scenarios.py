import numpy as np
import pytest
from fleet_cases import BATTERY, line, line_data, spec
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

import hermes_fleet as fleet
from hermes_evidence import ConfigurationError
from hermes_fleet import shipped

CHARGER = {"depots.yard": {"place": "c", "chargers": 1}}
WINDOW = {"start_s": 0, "end_s": 60}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"clock.warmup_s": "2 h"}, "clock.warmup_s: it leaves nothing to measure"),
        ({"clock.start_s": "3 h"}, "clock.end_s: it is not after start_s"),
        ({"network.links": []}, "no route leads from 'a' to 'b'"),
        ({"network.links.0.one_way": True}, "no route leads from 'b' to 'a'"),
        ({"network.links.0.between": ["a", "d"]}, r"links\[0\].between: there is no zone 'd'"),
        ({"travel.congestion": [1, 2]}, "expected 24 factors"),
        ({"demand.per_hour.d": 1}, "demand.per_hour.d: there is no area 'd'"),
        ({"demand.per_hour.a": -1}, "cannot be used as weights"),
        ({"demand.per_hour.a": 1e8}, "keep one run within 2,000,000"),
        ({"vehicles.cars.count": 0}, "there are 0 vehicles"),
        ({"vehicles.cars.count": 10**9}, "out of range"),
        ({"vehicles.cars.start": ["d"]}, "there is no place or area 'd'"),
        ({"vehicles": {"a.b": {"count": 1}}}, "not a usable name"),
        ({"vehicles.cars.battery": BATTERY}, "no depot has chargers"),
        ({"vehicles.cars.battery": BATTERY | {"initial_fraction": 0.01}} | CHARGER, "not reach a"),
        (
            {"vehicles.cars.battery": BATTERY | {"reserve_fraction": 0.3}} | CHARGER,
            "too low to work",
        ),
        ({"service": {"every_trips": 1, "duration_s": 1}}, "no depot has service_bays"),
        ({"disruptions.x": {"type": "chargers_out", **WINDOW}}, "either count or fraction"),
        (
            {"disruptions.x": {"type": "bays_closed", "count": 1, "depot": "d", **WINDOW}},
            "no depot",
        ),
        ({"policies": "fast"}, "there is no policy set 'fast'"),
        ({"policies.dispatch": "nearst"}, "did you mean 'nearest'"),
        (
            {"policies.dispatch": {"name": "batched_optimal", "params": {"interval_s": 0}}},
            "policies.dispatch.params.interval_s: 0 is out of range",
        ),
    ],
)
def test_a_bad_scenario_names_its_fault(values, message):
    with pytest.raises(ConfigurationError, match=message):
        line(values)


def test_a_fault_found_against_the_network_has_its_line(tmp_path):
    text = (
        (shipped.SCENARIOS / "five-zones.yaml")
        .read_text()
        .replace("place: harbour", "place: harbor")
    )
    (tmp_path / "town.yaml").write_text(text)
    with pytest.raises(ConfigurationError) as caught:
        fleet.load_scenario("town.yaml")
    [problem] = caught.value.problems
    assert (problem.field, problem.fix) == ("depots.east.place", "did you mean 'harbour'?")
    assert "harbor" in text.splitlines()[problem.line - 1]


def test_parameters_take_units_wildcards_and_policy_sets():
    town = fleet.load_scenario("five-zones")
    values = {"depots.*.chargers": 3, "cleaning.duration_s": "0.5 h", "service": None}
    changed = town.with_values(values | {"policies.charging.params.below_fraction": 0.3}).settings
    assert [depot.chargers for depot in changed.depots.values()] == [3, 3]
    assert (changed.cleaning.duration_s, changed.service) == (1800, None)
    assert changed.active_policies.charging.params == {"below_fraction": 0.3}
    assert changed.policy_sets == town.settings.policy_sets
    assert fleet.load_scenario(town.to_dict()).digest == town.digest


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("depots.eastern.chargers", "did you mean 'depots.east.chargers'"),
        ("depots.east.charger", "unknown key"),
        ("disruptions.*.factor", "matches nothing"),
        ("network.links.9.time_s", "has no '9' there"),
        ("name.first", "has no 'first' there"),
    ],
)
def test_a_mistyped_parameter_creates_nothing(path, message):
    with pytest.raises(ConfigurationError, match=message):
        fleet.load_scenario("five-zones").with_values({path: 1})


def test_a_larger_fleet_starts_as_the_smaller_one_did():
    town = fleet.load_scenario("five-zones")
    larger = town.with_values({"vehicles.cars.count": 300})
    assert larger.world.vehicles[:220] == town.world.vehicles[:220]
    levels = [vehicle.energy_j / vehicle.pack.capacity_j for vehicle in town.world.vehicles[:220]]
    assert np.percentile(levels, [0, 50, 100]) == pytest.approx([0.45, 0.675, 0.9], abs=0.01)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(1, 80_000)), max_size=12)
)
def test_routes_match_scipys_shortest_paths(extra):
    links = [(n, (n + 1) % 6, 40_000) for n in range(6)] + [e for e in extra if e[0] != e[1]]
    weights = np.full((6, 6), np.inf)
    for a, b, time_s in links:
        weights[a, b] = min(weights[a, b], time_s)
    network = {
        "type": "zones",
        "speed_mps": 10,
        "zones": {name: {} for name in "abcdef"},
        "links": [
            {"between": ["abcdef"[a], "abcdef"[b]], "time_s": t, "one_way": True}
            for a, b, t in links
        ],
    }
    routes = [line({"network": network}).world.network.routes_to(place) for place in range(6)]
    assert (shortest_path(weights) == np.array([r.time_s[:6] for r in routes]).T).all()
    assert (10 * shortest_path(weights) == np.array([r.distance_m[:6] for r in routes]).T).all()


def trace(tmp_path, data):
    (tmp_path / "trips.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    scenario = fleet.load_scenario(line_data({"demand": {"type": "trace", "file": "trips.csv"}}))
    return scenario.world.trace.tolist()


@pytest.mark.parametrize(
    "data",
    [
        "time_s,origin,destination,party_size\n60,a,b,2\n3605,c,a,1\n",
        "\ufeffTime_S;Origin;Destination;Party Size\r\n3605;C;A;\r\n\r\n60,0;A;B;2\r\n;;;\r\n",
        "Trips, Monday\n\nnote,destination,origin,time_s,party_size\n"
        '"x, y", b ,a,0:01,2.0\n,a,c,01:00:05\n',
        "time_s\torigin\tdestination\tparty_size\r1 min\ta\tb\t2\r3605\tc\ta\t1".encode("utf-16"),
    ],
)
def test_a_trace_reads_alike_however_it_was_saved(tmp_path, data):
    assert trace(tmp_path, data) == [[60, 0, 1, 2], [3605, 2, 0, 1]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1.200,a,b", r"trips.csv:2: time_s: '1.200' cannot be read"),
        ("1,200,a,b", "line 2 has more cells than the header"),
        ("5,a,b\n6,a,d", r"trips.csv:3: destination: there is no place 'd'"),
        ("", "it holds no request"),
        ("90000,a,b", "off the clock"),
    ],
)
def test_an_unclear_trace_is_refused(tmp_path, rows, message):
    with pytest.raises(ConfigurationError, match=message):
        trace(tmp_path, f"time_s,origin,destination\n{rows}")


def test_an_open_quote_that_swallows_requests_is_refused_but_a_record_of_one_opens(
    tmp_path, monkeypatch
):
    rows = 'time_s,origin,destination,note\n5,a,b,"late\n6,a,c,\n7,a,c,\n'
    with pytest.raises(ConfigurationError, match="quotation mark on line 2"):
        trace(tmp_path, rows)
    with monkeypatch.context() as first_release:
        first_release.setattr("hermes_fleet.loading.scenarios.check_trace", lambda *_: None)
        record = fleet.run_experiment(spec(set={"demand": {"type": "trace", "file": "trips.csv"}}))
    assert fleet.open_record(record.path).experiment.baseline.count_requests() == 1
