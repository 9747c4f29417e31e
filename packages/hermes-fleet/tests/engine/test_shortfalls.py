"""Why riders go unserved, and the energy that is not spent on driving."""

import pytest
from fleet_cases import column, line, scripted, spells
from hypothesis import given, settings
from hypothesis import strategies as st

import hermes_fleet as fleet

SMALL = {"capacity_kwh": 10, "kwh_per_km": 1, "initial_fraction": 0.6}
ELECTRIC = {"vehicles.cars.battery": SMALL, "depots.yard": {"place": "a", "chargers": 1}}
NEARBY = {"policies.dispatch": {"name": "nearest", "params": {"max_pickup_s": 299}}}
REASONS = ("no_car", "too_far", "range", "seats", "gave_up")


@pytest.mark.parametrize(
    ("trips", "values", "reason"),
    [
        ([(0, "a", "c"), (1, "a", "b")], {}, "no_car"),
        ([(0, "c", "a")], NEARBY, "too_far"),
        ([(0, "a", "c")], ELECTRIC, "range"),
        ([(0, "a", "c")], ELECTRIC | {"vehicles.cars.battery.capacity_kwh": 4}, "range"),
        ([(0, "a", "b", 5)], {}, "seats"),
        (
            [(0, "a", "c", 5), (1, "a", "b", 5)],
            {"vehicles.vans": {"count": 1, "seats": 6}},
            "seats",
        ),
        ([(0, "a", "b")], {"policies.dispatch": "batched_optimal"}, "gave_up"),
    ],
)
def test_each_unserved_request_has_its_reason(tmp_path, trips, values, reason):
    day = scripted(tmp_path, trips, values | {"riders.patience_s": 20})
    assert column(day, "reason") == [None] * (len(trips) - 1) + [reason]
    assert {r: day.metric(f"unserved.{r}") for r in REASONS} == {r: r == reason for r in REASONS}
    assert f"({reason.replace('_', ' ')} 1)" in day.to_text()


@pytest.mark.parametrize("dispatch", ["nearest", "batched_optimal"])
def test_a_car_short_of_range_charges_enough_for_the_ride(tmp_path, dispatch):
    values = ELECTRIC | {"vehicles.cars.battery.kwh_per_km": 1.5, "policies.dispatch": dispatch}
    # To c and back takes 9 kWh, and 0.5 is the reserve: 3.5 kWh at 50 kW takes 252 s.
    day = scripted(tmp_path, [(10, "a", "c")], values)
    assert (spells(day, "CHARGING")[0], column(day, "outcome")) == ((0, 10, 262), ["served"])


def test_a_car_that_was_passed_over_for_range_charges_once_a_charger_is_free(tmp_path):
    values = ELECTRIC | {
        "vehicles.low": {"count": 1, "start": ["a"], "battery": SMALL | {"initial_fraction": 0.2}},
        "vehicles.petrol": {"count": 1, "start": ["b"]},
    }
    day = scripted(tmp_path, [(10, "a", "c")], values)
    assert column(day, "vehicle") == ["petrol-1"]
    assert spells(day, "CHARGING") == [(1, 0, 432), (0, 432, 576)]


def test_losses_slow_charging_and_show_at_the_meter(tmp_path):
    depot = {"place": "a", "chargers": 1, "charger_kw": 40, "charger_efficiency": 0.9}
    values = ELECTRIC | {"depots.yard": depot, "vehicles.cars.battery.initial_fraction": 0.2}
    day = scripted(tmp_path, [(7000, "a", "a")], values)
    assert spells(day, "CHARGING") == [(0, 0, 600)]  # 6 kWh at 36 kW.
    found = [day.metric(f"energy.{name}") for name in ("charged_kwh", "lost_kwh", "peak_kw")]
    assert found == pytest.approx([6 / 0.9, 6 / 0.9 - 6, 40])


def test_a_standing_load_drains_an_idle_car_until_it_must_charge(tmp_path):
    values = ELECTRIC | {"vehicles.cars.battery.standing_kw": 2.4}
    day = scripted(tmp_path, [(7100, "a", "a")], values)
    # It is below 2.5 kWh after 5,250 s, and is looked at every 300 s. 5.6 kWh take 404 s.
    assert spells(day, "CHARGING") == [(0, 5400, 5804)]
    assert day.metric("energy.standing_kwh") == pytest.approx(2.4 * (7200 - 404) / 3600)
    assert day.metric("energy.used_kwh") == 0


def test_an_idle_car_switches_off_while_it_can_still_reach_a_charger(tmp_path):
    values = ELECTRIC | {"vehicles.cars.battery.standing_kw": 9, "vehicles.cars.start": ["c"]}
    day = scripted(tmp_path, [(0, "a", "a", 9)], values)
    assert day.metric("battery.closing_fraction") == pytest.approx((3 + 0.5) / 10)


@settings(max_examples=15)
@given(st.integers(0, 99), st.floats(0, 6), st.floats(0.5, 1), st.sampled_from([0, 0.1]))
def test_every_joule_and_every_lost_rider_is_accounted_for(seed, load_kw, efficiency, reserve):
    battery = SMALL | {"standing_kw": load_kw, "reserve_fraction": reserve}
    values = {
        "vehicles.cars": {"count": 4, "battery": battery},
        "depots.yard": {"place": "b", "chargers": 2, "charger_efficiency": efficiency},
        "depots.yard.site_power_kw": 70,
        "demand.party_weights": [5, 0, 0, 0, 1],
    }
    day = fleet.simulate(line(values), seed)
    assert sum(day.metric(f"unserved.{r}") for r in REASONS) == day.metric("requests.unserved")
    for row in day.vehicle_rows():
        net = row["energy_charged_kwh"] - row["energy_used_kwh"] - row["energy_standing_kwh"]
        assert 10 * row["final_charge_fraction"] == pytest.approx(6 + net)
        assert row["energy_used_kwh"] == pytest.approx(row["occupied_km"] + row["empty_km"])
        assert row["energy_standing_kwh"] <= (load_kw + 0.001) * row["idle_s"] / 3600


@pytest.mark.parametrize("cars", [1, 3])
def test_follow_demand_brings_a_car_to_an_area_that_needs_less_than_one(tmp_path, cars):
    values = {"vehicles.cars": {"count": cars, "start": ["c"]}}
    values["policies.repositioning"] = "follow_demand"
    day = scripted(tmp_path, [(0, "a", "c"), (3000, "a", "c"), (6000, "a", "c")], values)
    assert column(day, "wait_s") == [300, 0, 0]
