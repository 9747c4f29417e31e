import ast
import math
import random
from pathlib import Path

import attrs
import pytest

import hermes_adas
from hermes_adas import find_threats
from hermes_adas.shipped import PROTOCOL_SCENARIOS, TWINS
from hermes_sim import Action, Faults, Vehicle, load_scenario
from hermes_sim.scenario.faults import GhostObject, MissedObjects
from hermes_sim.world.vehicle import Brakes

STEP = 0.02
ONE_STEP = STEP + 1e-9


class Scripted:
    """Brakes fully from `brake_s` and warns from `warn_s`, whatever it sees."""

    def reset(self, context):
        self.config = context.config

    def act(self, observation):
        def reached(name):
            return observation.time_s >= self.config.get(name, math.inf) - 1e-9

        braking = reached("brake_s") and not reached("release_s")
        return Action(accel_mps2=-20.0 if braking else None, warning=int(reached("warn_s")))


def ideal(decel):
    return Vehicle(brakes=Brakes(delay_s=0, jerk_mps3=1e6, max_decel_mps2=decel))


def last_chance(trace):
    return find_threats(trace)[0].last_chance_s


@pytest.mark.parametrize("policy", ["cruise", "adas"])
@pytest.mark.parametrize(("ego", "lead"), [(20, 0), (50, 0), (130, 0), (80, 20), (130, 70)])
def test_last_chance_behind_a_steady_lead_is_the_closed_form(drive, policy, ego, lead):
    closing, delay, jerk, decel = (ego - lead) / 3.6, 0.1, 40, 9
    ramp = decel / jerk
    needed = closing * (delay + ramp / 2) + closing**2 / (2 * decel) - decel * ramp**2 / 24
    parameters = {"speed_kph": ego, "target_kph": lead, "ttc_s": 5}
    trace = drive(PROTOCOL_SCENARIOS / "rear.yaml", parameters, policy=policy)
    assert 0 <= 5 - needed / closing - last_chance(trace) <= ONE_STEP


@pytest.mark.parametrize("brakes", [6, 9])
def test_last_chance_allows_for_a_braking_lead(drive, brakes):
    speed = 50 / 3.6  # Both end at rest, 12 m apart at the start, the lead braking at 6 m/s2.
    expected = (12 + speed**2 / 12 - speed**2 / (2 * brakes)) / speed
    trace = drive(
        TWINS / "lead_brakes_hard.yaml", {"gap": 12}, policy="cruise", vehicle=ideal(brakes)
    )
    assert last_chance(trace) - 1 == pytest.approx(expected, abs=ONE_STEP)


def test_last_chance_allows_for_a_crossing_target_that_clears(drive):
    # Due at 4 s, the walker is clear (0.9 + 0.25) / 4 s later. Braking for t loses 4.5 t^2 m.
    speed, clear = 50 / 3.6, 1.15 / 4
    expected = 4 + clear - math.sqrt(speed * clear / 4.5)
    assert expected > 4 - speed / 18 + 0.1  # later than a full stop would have to begin
    parameters = {"speed": "50 km/h", "walking_speed": "4 m/s"}
    trace = drive(TWINS / "pedestrian_crosses.yaml", parameters, policy="cruise", vehicle=ideal(9))
    assert last_chance(trace) == pytest.approx(expected, abs=ONE_STEP)


def random_case(seed):
    draw = random.Random(seed)
    speed, family = draw.uniform(8, 28), seed % 5
    other, more = {"offset_m": draw.uniform(-1, 1)}, {}
    if family in (0, 1):  # standing or slower, on a straight or in a bend
        pace = draw.choice([0.0, draw.uniform(1, speed - 4)])
        other |= {"speed_mps": pace, "gap_m": (speed - pace) * draw.uniform(3.5, 4.5)}
        if family:
            radius = draw.choice([-1, 1]) * draw.uniform(400, 900)
            more = {"road": {"segments": [{"length_m": 600, "radius_m": radius}]}}
    elif family == 2:
        other |= {"speed_mps": speed, "gap_m": speed * draw.uniform(1.2, 2)}
        action = {"type": "speed", "to_mps": 0, "rate_mps2": draw.uniform(2, 7)}
    elif family == 3:
        pace, due = draw.uniform(1, 6), draw.uniform(3.5, 4.5)
        other = {
            "kind": draw.choice(["pedestrian", "cyclist"]),
            "gap_m": speed * due,
            "offset_m": -pace * due + draw.uniform(-0.8, 0.2),
            "heading_rad": math.pi / 2,
            "speed_mps": pace,
        }
    else:
        pace = speed - draw.uniform(3, 7)
        other = {"lane": -2, "speed_mps": pace, "gap_m": (speed - pace) * draw.uniform(3.5, 4.5)}
        action = {"type": "lane_change", "lane": -1, "duration_s": draw.uniform(1.5, 2.5)}
    if family in (2, 4):
        when = {"type": "time", "value_s": 0.5}
        more = {"events": [{"when": when, "actions": [action | {"actor": "other"}]}]}
    brakes = Brakes(
        delay_s=draw.uniform(0, 0.3),
        jerk_mps3=draw.uniform(15, 60),
        max_decel_mps2=draw.uniform(6, 9.5),
    )
    actors = {"ego": {"speed_mps": speed}, "other": other}
    return {"name": "random", "actors": actors, "duration_s": 6, **more}, Vehicle(brakes=brakes)


@pytest.mark.parametrize(
    "seed", [*range(5), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(5, 200))]
)
def test_last_chance_matches_a_search_over_brake_onsets(drive, seed):
    mapping, vehicle = random_case(seed)
    unbraked = drive(mapping, policy="cruise", vehicle=vehicle)
    scenario = unbraked.stage.scenario

    def avoids(step):
        config = {"brake_s": step * STEP}
        return not drive(scenario, policy=Scripted, policy_config=config, vehicle=vehicle).contact

    searched = STEP * next(n for n in range(unbraked.contact.step, -1, -1) if avoids(n))
    assert last_chance(unbraked) == pytest.approx(searched, abs=ONE_STEP)
    assert last_chance(drive(scenario, vehicle=vehicle)) == pytest.approx(searched, abs=ONE_STEP)


def stepping_out(ttc_s):
    walker = {"kind": "pedestrian", "gap_m": 50, "offset_m": -1.8, "heading_rad": math.pi / 2}
    when = {"type": "time", "value_s": 50 / 14 - ttc_s}
    run = {"type": "speed", "actor": "walker", "to_mps": 1.5}
    return {
        "name": "steps-out",
        "actors": {"ego": {"speed_mps": 14}, "walker": walker},
        "events": [{"when": when, "actions": [run]}],
        "duration_s": 7,
    }


def test_a_contact_that_no_braking_could_avoid_is_labelled(drive, findings):
    trace = drive(stepping_out(0.7))
    assert trace.contact
    assert not find_threats(trace)[-1].avoidable
    response = findings(trace)["threat_response"]
    assert response.status == "pass"
    assert response.message.startswith("unavoidable contact")


def test_the_same_pedestrian_a_second_earlier_is_avoidable(drive, findings):
    response = findings(drive(stepping_out(1.7), policy="cruise"))["threat_response"]
    assert response.status == "fail"
    assert "would have avoided" in response.message


def test_an_unavoidable_contact_must_still_be_softened(drive, findings):
    oncoming = {"gap_m": 120, "heading_rad": math.pi, "speed_mps": 14}
    scenario = {"name": "x", "actors": {"ego": {"speed_mps": 14}, "car": oncoming}, "duration_s": 9}
    assert findings(drive(scenario))["threat_response"].status == "pass"
    response = findings(drive(scenario, policy="cruise"))["threat_response"]
    assert response.status == "fail"
    assert "would have softened" in response.message


def test_being_hit_from_behind_asks_for_no_braking_or_warning(drive, findings):
    actors = {"ego": {"speed_mps": 10}, "car": {"gap_m": -15, "speed_mps": 15}}
    found = findings(drive({"name": "x", "actors": actors, "duration_s": 9}))
    assert found["collision"].status == "fail"
    assert (found["threat_response"].status, found["warning_timing"].status) == ("pass", "pass")


def test_braking_for_a_runner_who_stops_at_the_last_moment_is_not_false(drive, findings):
    scenario = stepping_out(50 / 14)
    scenario["actors"]["walker"] |= {"offset_m": -5.4}
    halt = {"type": "speed", "actor": "walker", "to_mps": 0}
    scenario["events"].append({"when": {"type": "time", "value_s": 2.5}, "actions": [halt]})
    assert not drive(scenario, policy="cruise").contact
    late, early = (
        findings(drive(scenario, policy=Scripted, policy_config={"brake_s": at}))
        for at in (2.2, 0.3)
    )
    assert late["no_false_intervention"].status == "pass"
    assert early["no_false_intervention"].status == "fail"


def test_braking_long_before_a_real_obstacle_is_false(drive, findings):
    trace = drive(
        TWINS / "stationary_far.yaml", {"gap": 150}, policy=Scripted, policy_config={"brake_s": 1}
    )
    assert findings(trace)["no_false_intervention"].status == "fail"


def test_letting_go_too_soon_fails_the_response(drive, findings):
    config = {"brake_s": 1.5, "release_s": 2.0}
    trace = drive(TWINS / "stationary_in_lane.yaml", policy=Scripted, policy_config=config)
    assert findings(trace)["threat_response"].status == "fail"


@pytest.mark.parametrize(("warn_s", "status"), [(3.6, "pass"), (3.9, "fail"), (99, "fail")])
def test_the_warning_that_was_given_is_judged(drive, findings, warn_s, status):
    config = {"brake_s": 4.4, "warn_s": warn_s}  # The last chance is at 4.76 s.
    trace = drive(TWINS / "stationary_far.yaml", policy=Scripted, policy_config=config)
    assert findings(trace)["warning_timing"].status == status


def test_a_warning_that_is_always_on_fails_where_nothing_threatens(drive, findings):
    trace = drive(TWINS / "steady_following.yaml", policy=Scripted, policy_config={"warn_s": 0})
    assert findings(trace)["warning_timing"].message == "it warned at 0 s with no threat"


def test_threats_come_from_the_true_state_and_not_from_the_observation(drive, findings):
    blind = Faults(missed_objects=(MissedObjects(start_s=0, duration_s=60),))
    trace = drive(TWINS / "stationary_in_lane.yaml", faults=blind)
    assert findings(trace)["threat_response"].status == "fail"
    ghost = Faults(ghost_objects=(GhostObject(start_s=1, duration_s=0.5, gap_m=12),))
    trace = drive(TWINS / "stationary_adjacent.yaml", faults=ghost)
    assert findings(trace)["no_false_intervention"].status == "fail"


def test_a_scenarios_name_and_its_actors_kinds_change_nothing(drive):
    scenario = load_scenario(TWINS / "cut_in_ahead.yaml")
    trace = drive(scenario)
    other = attrs.evolve(scenario.actors["other"], kind="obstacle", box=trace.stage.boxes[1])
    disguised = attrs.evolve(
        scenario, name="nominal", description="Nominal.", actors=scenario.actors | {"other": other}
    )
    assert find_threats(drive(disguised)) == find_threats(trace) != ()


def parts_imported_by(part):
    files = (Path(hermes_adas.__file__).parent / part).rglob("*.py")
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    return {module.split(".")[1] for module in modules if module.startswith("hermes_adas.")}


def test_the_oracle_and_the_controller_share_only_signal_names_and_a_record():
    shared = parts_imported_by("oracle") & parts_imported_by("controller")
    assert shared == {"signals", "neighbours"}
