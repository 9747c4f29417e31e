"""Days worked out by hand."""

import pytest
from fleet_cases import BATTERY, POLICIES, column, line, scripted, spells
from hypothesis import given, settings
from hypothesis import strategies as st

import hermes_fleet as fleet
from hermes_fleet.events import Event


def test_a_trip_takes_pickup_boarding_drive_and_alighting(tmp_path):
    riders = {"boarding_s": 30, "boarding_per_rider_s": 5, "alighting_s": 20}
    day = scripted(tmp_path, [(10, "b", "c", 3)], {"riders": riders})
    [row] = day.request_rows()
    assert (row["assigned_s"], row["pickup_s"], row["wait_s"]) == (10, 110, 100)
    assert row["dropoff_s"] == 110 + 30 + 15 + 200 + 20
    assert (day.metric("distance.empty_km"), day.metric("distance.occupied_km")) == (1, 2)


def test_the_backlog_is_served_in_order_and_patience_runs_until_assignment(tmp_path):
    trips = [(0, "a", "c"), (1, "a", "b"), (2, "c", "b")]
    day = scripted(tmp_path, trips, {"riders.patience_s": 400})
    assert column(day, "pickup_s") == [0, 600, None]
    assert column(day, "gave_up_s") == [None, None, 402]


def test_the_run_goes_on_until_the_last_rider_is_served(tmp_path):
    day = scripted(tmp_path, [(7190, "a", "c"), (7199, "c", "a"), (7200, "a", "b")])
    assert column(day, "dropoff_s") == [7490, 7790]
    assert day.metric("requests.served") == 2


def test_a_large_party_waits_for_a_large_vehicle(tmp_path):
    vans = {"vehicles.vans": {"count": 1, "seats": 6, "start": ["c"]}}
    day = scripted(tmp_path, [(0, "a", "b", 5), (1, "a", "b", 7), (2, "a", "b", 4)], vans)
    assert column(day, "vehicle") == ["vans-1", None, "cars-1"]


def test_congestion_and_slowed_roads_multiply_by_departure_time(tmp_path):
    slowed = {"type": "roads_slowed", "start_s": 5000, "end_s": 6000, "factor": 3, "areas": ["c"]}
    values = {"travel.congestion": [1, 2] + [1] * 22, "disruptions.works": slowed}
    trips = [(3599, "a", "b"), (4000, "b", "a"), (5000, "a", "b"), (5500, "b", "c")]
    assert column(scripted(tmp_path, trips, values), "dropoff_s") == [3699, 4200, 5200, 6700]


def test_dispatch_sees_slowed_roads(tmp_path):
    slowed = {"type": "roads_slowed", "start_s": 0, "end_s": 99, "factor": 3, "areas": ["a"]}
    values = {"vehicles.cars": {"count": 2, "start": ["a", "c"]}, "disruptions.works": slowed}
    assert column(scripted(tmp_path, [(0, "b", "a")], values), "vehicle") == ["cars-2"]


def test_a_shift_starts_late_finishes_its_trip_and_goes_home(tmp_path):
    values = {"vehicles.cars.shift": {"start_s": 500, "end_s": 700}, "depots.yard": {"place": "b"}}
    day = scripted(tmp_path, [(0, "a", "c"), (750, "c", "a")], values)
    assert column(day, "pickup_s") == [500, None]
    assert spells(day, "TO_DEPOT") == [(0, 800, 1000)]
    assert spells(day, "OFF_SHIFT") == [(0, 0, 500), (0, 1000, 7200)]


def test_a_night_shift_repeats_daily(tmp_path):
    values = {"vehicles.cars.shift": {"start_s": "22 h", "end_s": "2 h"}, "clock.end_s": "48 h"}
    day = scripted(tmp_path, [(0, "a", "a")], values)
    hours = [(start / 3600, end / 3600) for _, start, end in spells(day, "OFF_SHIFT")]
    assert hours == [(2, 22), (26, 46)]


def test_the_depot_queue_is_by_arrival_not_by_vehicle_id(tmp_path):
    values = {
        "vehicles.cars": {"count": 3, "start": ["a"]},
        "depots.crew": {"service_bays": 1},
        "service": {"every_trips": 1, "duration_s": 1000},
    }
    day = scripted(tmp_path, [(0, "a", "c"), (1, "a", "b"), (2, "a", "a")], values)
    assert spells(day, "SERVICING") == [(2, 2, 1002), (1, 1002, 2002), (0, 2002, 3002)]
    assert day.metric("depot.queue_mean_s") == (0 + 901 + 1702) / 3


def test_a_full_depot_keeps_vehicles_at_the_gate(tmp_path):
    values = {
        "vehicles.cars.count": 2,
        "depots.yard": {"place": "b", "parking": 1, "cleaning_bays": 2, "service_bays": 2},
        "cleaning": {"every_trips": 1, "duration_s": 60},
        "service": {"every_trips": 1, "duration_s": 500},
    }
    day = scripted(tmp_path, [(0, "a", "b"), (10, "a", "b")], values)
    assert spells(day, "AT_GATE") == [(0, 100, 100), (1, 110, 660)]
    assert spells(day, "SERVICING") == [(0, 160, 660), (1, 720, 1220)]
    assert day.metric("depot.turnaround_mean_s") == (560 + 1110) / 2


def test_a_closed_bay_finishes_its_work_and_starts_no_more(tmp_path):
    values = {
        "vehicles.cars.count": 2,
        "depots.crew": {"service_bays": 1},
        "service": {"every_trips": 1, "duration_s": 500},
        "disruptions.strike": {"type": "bays_closed", "start_s": 200, "end_s": 3000, "count": 1},
    }
    day = scripted(tmp_path, [(0, "a", "b"), (1, "a", "b")], values)
    assert spells(day, "SERVICING") == [(0, 100, 600), (1, 3000, 3500)]


def charging(count, depot, battery, target=0.8, **more):
    params = {"below_fraction": target, "target_fraction": target}
    return fleet.simulate(
        line(
            {
                "vehicles.cars": {"count": count, "start": ["a"], "battery": BATTERY | battery},
                "depots.yard": {"place": "a", **depot},
                "policies.charging": {"name": "threshold", "params": params},
                "demand.scale": 0,
                **more,
            }
        )
    )


def test_a_tapered_charge_reaches_its_target_on_time():
    # 46 to 48 kWh at 30 kW is 240 s, and 48 to 49 kWh at 10 kW is 360 s.
    taper = [{"above_fraction": 0.8, "power_kw": 10}]
    battery = {"initial_fraction": 46 / 60, "max_power_kw": 30, "taper": taper}
    day = charging(1, {"chargers": 1}, battery, target=49 / 60)
    assert spells(day, "CHARGING") == [(0, 0, 600)]
    assert day.metric("energy.charged_kwh") == 3
    assert next(day.vehicle_rows())["final_charge_fraction"] == 49 / 60


@pytest.mark.parametrize("target", [1.0, 0.999999, 0.8, 0.500001])
def test_every_charge_ends_at_its_target(target):
    battery = {"taper": [{"above_fraction": 0.8, "power_kw": 7.3}]}
    day = charging(3, {"chargers": 2, "site_power_kw": 33.3}, battery, target)
    levels = [row["final_charge_fraction"] for row in day.vehicle_rows()]
    assert levels == pytest.approx([target] * 3, abs=1e-8)


def test_site_power_is_shared_and_what_one_cannot_take_goes_to_the_other():
    slow = {"count": 1, "start": ["a"], "battery": BATTERY | {"max_power_kw": 12}}
    day = charging(1, {"chargers": 2, "site_power_kw": 48}, {}, **{"vehicles.slow": slow})
    # Each needs 18 kWh: one at 36 kW, the other at its own 12 kW.
    assert spells(day, "CHARGING") == [(0, 0, 1800), (1, 0, 5400)]
    assert day.metric("energy.peak_kw") == 48
    assert day.metric("energy.peak_kw[start_s=1800]") == 12


def test_a_failed_charger_stops_at_once_and_its_vehicle_keeps_its_place():
    outage = {"type": "chargers_out", "start_s": 600, "end_s": 5000, "fraction": 0.5}
    day = charging(3, {"chargers": 2, "charger_kw": 36}, {}, **{"disruptions.fault": outage})
    assert spells(day, "CHARGING") == [(0, 0, 1800), (1, 0, 600), (1, 1800, 3000), (2, 3000, 4800)]


def test_a_vehicle_takes_no_trip_that_would_strand_it(tmp_path):
    values = {
        "vehicles.cars.battery": {"capacity_kwh": 10, "kwh_per_km": 1, "initial_fraction": 0.6},
        "depots.yard": {"place": "a", "chargers": 1},
    }
    # 5.5 km are left above the reserve: not enough for c and back, enough for b and back.
    values["policies.charging"] = "broken_policies:NeverCharges"
    day = scripted(tmp_path, [(0, "a", "c"), (1, "a", "b")], values)
    assert column(day, "outcome") == ["gave_up", "served"]


def test_policies_that_always_order_work_cannot_keep_a_vehicle_in_the_depot(tmp_path):
    values = {
        "vehicles.cars.battery": BATTERY | {"initial_fraction": 1},
        "depots.yard": {"place": "a", "chargers": 1, "cleaning_bays": 1},
        "cleaning": {"every_trips": 9, "duration_s": 60},
        "policies.charging": {"name": f"{POLICIES}:ChargesAt", "params": {"depot": "yard"}},
        "policies.service": f"{POLICIES}:AlwaysCleans",
    }
    day = scripted(tmp_path, [(0, "a", "b")], values)
    assert column(day, "pickup_s") == [60]
    assert day.metric("depot.visits") == 2


def test_warm_up_is_simulated_but_not_measured(tmp_path):
    day = scripted(tmp_path, [(900, "a", "c"), (1000, "c", "b")], {"clock.warmup_s": 1000})
    assert column(day, "in_warmup") == [True, False]
    assert (day.metric("requests.total"), day.metric("wait.mean_s")) == (1, 200)


PLACES = st.sampled_from("abc")
WINDOWS = st.tuples(st.integers(0, 6000), st.integers(1, 5000)).map(
    lambda pair: {"start_s": pair[0], "end_s": sum(pair)}
)
DEPOTS = st.fixed_dictionaries(
    {name: st.integers(1, 3) for name in ("cleaning_bays", "service_bays", "chargers")},
    optional={"place": PLACES, "parking": st.integers(1, 3), "site_power_kw": st.integers(5, 90)},
)
RULES = st.sampled_from(["nearest", "least_busy"])


@settings(max_examples=120)
@given(
    seed=st.integers(0, 99),
    values=st.fixed_dictionaries(
        {
            "vehicles.cars.count": st.integers(1, 9),
            "vehicles.cars.battery": st.fixed_dictionaries(
                {
                    "capacity_kwh": st.integers(10, 30),
                    "kwh_per_km": st.floats(0.1, 1),
                    "reserve_fraction": st.sampled_from([0, 0.1]),
                    "initial_fraction": st.just([0.4, 1]),
                    "taper": st.just([{"above_fraction": 0.5, "power_kw": 20}]),
                }
            ),
            "network.zones.*.inside_s": st.sampled_from([0, 60]),
            "depots.one": DEPOTS,
            "riders.patience_s": st.sampled_from([0, 60, 900]),
        },
        optional={
            "depots.two": st.one_of(DEPOTS, st.fixed_dictionaries({"place": PLACES})),
            "vehicles.vans": st.just({"count": 2, "seats": 6}),
            "vehicles.cars.shift": WINDOWS,
            "demand.party_weights": st.just([3, 0, 0, 0, 1]),
            "cleaning": st.just({"every_trips": 2, "duration_s": 100, "staggered": True}),
            "service": st.just({"every_trips": 3, "duration_s": 400}),
            "disruptions.dark": WINDOWS.map({"type": "chargers_out", "fraction": 0.7}.__or__),
            "disruptions.shut": WINDOWS.map({"type": "bays_closed", "count": 2}.__or__),
            "disruptions.slow": WINDOWS.map({"type": "roads_slowed", "factor": 2}.__or__),
            "policies.dispatch": st.just("batched_optimal"),
            "policies.repositioning": st.just({"name": "follow_demand", "params": {"slack": 0}}),
            "policies.charging": RULES.map(lambda r: {"name": "threshold", "params": {"depot": r}}),
            "policies.service": RULES.map(lambda r: {"name": "when_due", "params": {"depot": r}}),
        },
    ),
)
def test_built_in_policies_keep_every_invariant_and_conserve_energy(seed, values):
    day = fleet.simulate(line(values), seed, replay=True)
    assert len(day.log.rows(Event.COMPLETED, Event.GAVE_UP)) == day.metric("requests.total")
    assert 0 <= day.metric("fleet.utilization_fraction") <= 1
    rate = day.scenario.settings.vehicles["cars"].battery.kwh_per_km
    for row in (row for row in day.vehicle_rows() if row["group"] == "cars"):
        driven_km = row["empty_km"] + row["occupied_km"]
        assert row["energy_used_kwh"] == pytest.approx(driven_km * rate, rel=2e-3)
