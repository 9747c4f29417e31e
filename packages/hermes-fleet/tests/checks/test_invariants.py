"""Each invariant catches an engine or a policy that is broken on purpose."""

import pytest
from fleet_cases import BUSY, POLICIES, line

import hermes_fleet as fleet
from hermes_fleet.engine import depots, simulation, vehicles
from hermes_fleet.events import ROW, Event, State

OUTAGE = {"type": "chargers_out", "start_s": 5000, "end_s": 9000, "fraction": 1}


def breach(values=None):
    with pytest.raises(fleet.InvariantError) as caught:
        fleet.simulate(line(BUSY | (values or {})), replay=True)
    return caught.value.number, caught.value.detail


def policy(role, name, **params):
    return {f"policies.{role}": {"name": f"{POLICIES}:{name}", "params": params}}


@pytest.fixture
def sabotage(monkeypatch):
    """Replace a method of the engine by one that is given the original."""

    def replace(cls, name, broken):
        original = getattr(cls, name)
        monkeypatch.setattr(cls, name, lambda *args, **kw: broken(original, *args, **kw))

    return replace


def test_the_day_that_the_others_break_is_sound_and_uses_every_queue():
    day = fleet.simulate(line(BUSY), replay=True)
    for name in ("depot.queue", "depot.gate_queue", "depot.cleaning_queue", "charger.queue"):
        assert day.metric(f"{name}_p90_s") > 0


def test_1_a_vehicle_lost_from_the_idle_pool(sabotage):
    sabotage(vehicles.IdlePool, "add", lambda add, pool, v, s: v.id == 3 or add(pool, v, s))
    assert breach() == (1, "at 01:00, CENSUS: the dispatcher miscounts its idle vehicles")


def test_1_a_vehicle_lost_from_a_depot_queue(sabotage):
    sabotage(depots.Station, "join", lambda join, station, v: v.id == 3 or join(station, v))
    assert breach() == (1, "at the end of the run: a vehicle never came back from a job or a depot")


def test_1_a_vehicle_that_never_enters(sabotage):
    sabotage(simulation.Simulation, "_rest", lambda rest, day, v: v.id == 3 or rest(day, v))
    assert breach() == (1, "at the end of the run: a vehicle is in no state")


def test_2_a_policy_that_assigns_a_busy_vehicle():
    number, detail = breach(policy("dispatch", "AlwaysVehicleZero"))
    assert number == 2
    assert "it already has a request (a policy's order: assign vehicle 0 to request" in detail


def test_3_a_policy_that_sends_two_vehicles_to_one_rider():
    assert breach(policy("dispatch", "SendsEveryone"))[0] == 3


def test_3_a_served_rider_who_also_gives_up(sabotage):
    def also_give_up(drop_off, day, vehicle, request, leg):
        drop_off(day, vehicle, request, leg)
        day.timeline.note(Event.GAVE_UP, request=request.id)

    sabotage(simulation.Simulation, "_drop_off", also_give_up)
    assert breach()[0] == 3


def test_3_a_rider_who_is_forgotten(sabotage):
    sabotage(
        simulation.Simulation, "_give_up", lambda _, day, event: day.waiting.pop(event.value, 0)
    )
    assert breach() == (3, "at the end of the run: a request never ended")


@pytest.mark.parametrize(
    ("facility", "number"), [("chargers", 4), ("cleaning_bays", 5), ("service_bays", 5)]
)
def test_4_and_5_one_too_many_at_once(sabotage, facility, number):
    def roomier(init, station, depot, kind):
        init(station, depot, kind)
        station.capacity += kind == facility

    sabotage(depots.Station, "__init__", roomier)
    found, detail = breach()
    assert found == number
    assert f"yard uses more {facility} than are working" in detail


def test_4_charging_through_an_outage(sabotage):
    def ignore(resize, station, event):
        station.queue.clear()  # So that only those already plugged in break the rule.

    sabotage(depots.Station, "_resize", ignore)
    assert breach({"disruptions.fault": OUTAGE})[0] == 4


def test_4_more_power_than_the_site_has(sabotage):
    def uncapped(init, chargers, *args):
        init(chargers, *args)
        chargers._site_w = 10**6

    sabotage(depots.Chargers, "__init__", uncapped)
    number, detail = breach()
    assert (number, "site power" in detail) == (4, True)


def test_5_more_vehicles_than_parking(sabotage):
    def miscount(init, depot, *args):
        init(depot, *args)
        depot.on_site = -1

    sabotage(depots.Depot, "__init__", miscount)
    number, detail = breach()
    assert (number, "parking" in detail) == (5, True)


def test_6_policies_that_run_a_battery_flat():
    values = policy("dispatch", "IgnoresLimits") | policy("charging", "NeverCharges")
    number, detail = breach(values | {"vehicles.cars.battery.initial_fraction": 0.2})
    assert (number, "below empty" in detail) == (6, True)


def test_6_a_charger_that_overfills(sabotage):
    def overfill(advance, depot, vehicle):
        if vehicle.state is State.CHARGING:
            vehicle.energy_j = vehicle.pack.capacity_j + 1
        advance(depot, vehicle)

    sabotage(depots.Depot, "advance", overfill)
    number, detail = breach()
    assert (number, "above full" in detail) == (6, True)


def test_6_driving_for_free(sabotage):
    def free(arrive, vehicle, distance_m):
        arrive(vehicle, 0)
        vehicle.odometer_m += distance_m

    sabotage(vehicles.Vehicle, "arrive", free)
    number, detail = breach()
    assert (number, "energy and distance disagree" in detail) == (6, True)


def test_7_charging_with_a_rider_aboard(sabotage):
    def plug_in(pick_up, day, vehicle, request, leg):
        pick_up(day, vehicle, request, leg)
        day.timeline.enter(vehicle, State.CHARGING, depot=0)

    sabotage(simulation.Simulation, "_pick_up", plug_in)
    assert breach()[0] == 7


def test_7_energy_that_rises_on_a_trip(sabotage):
    def top_up(drop_off, day, vehicle, request, leg):
        vehicle.energy_j += 4 * 3_600_000
        drop_off(day, vehicle, request, leg)

    sabotage(simulation.Simulation, "_drop_off", top_up)
    assert breach()[0] == 7


def test_8_a_drop_off_with_no_pickup(sabotage):
    sabotage(simulation.Simulation, "_pick_up", lambda _, day, *args: day._drop_off(*args))
    assert breach()[0] == 8


def test_9_a_policy_that_moves_a_busy_vehicle():
    assert breach(policy("repositioning", "Moves", place=0, busy=True))[0] == 9


def test_9_a_policy_that_overfills_the_seats():
    values = policy("dispatch", "IgnoresLimits") | {"demand.party_weights": [0, 0, 0, 0, 1]}
    number, detail = breach(values)
    assert (number, "too few seats" in detail) == (9, True)


def test_9_a_vehicle_that_jumps(sabotage):
    def jump(arrive, vehicle, distance_m):
        arrive(vehicle, distance_m)
        vehicle.place = 0

    sabotage(vehicles.Vehicle, "arrive", jump)
    number, detail = breach()
    assert (number, "did not drive to" in detail) == (9, True)


@pytest.mark.parametrize(
    ("values", "missing"),
    [
        (policy("dispatch", "Names", request=0, vehicle=8), "no such vehicle"),
        (policy("dispatch", "Names", request=0, vehicle=-1), "no such vehicle"),
        (policy("dispatch", "Names", request=5, vehicle=0), "no such request"),
        (policy("repositioning", "Moves", place=3), "no such place"),
        (policy("charging", "ChargesAt", depot="moon"), "no such depot"),
        (policy("charging", "ChargesAt", depot="lot") | {"depots.lot": {}}, "has no chargers"),
    ],
)
def test_10_a_policy_that_names_what_is_not_there(values, missing):
    number, detail = breach(values)
    assert (number, missing in detail) == (10, True)


def test_11_an_event_dated_in_the_past(sabotage):
    def backdate(note, timeline, code, *args, **columns):
        note(timeline, code, *args, **columns)
        if code is Event.COMPLETED:
            timeline.log[-ROW.size : -ROW.size + 8] = bytes(8)

    sabotage(vehicles.Timeline, "note", backdate)
    assert breach()[0] == 11


def test_12_a_policy_with_unseeded_randomness():
    assert breach(policy("dispatch", "Unseeded"))[0] == 12
    seeded = fleet.simulate(line(BUSY | policy("dispatch", "Seeded")), replay=True)
    assert seeded.metric("requests.served") > 0
