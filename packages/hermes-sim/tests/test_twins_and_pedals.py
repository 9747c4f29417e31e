"""A diverted actor, and the scripted driver's foot on the brake."""

import pytest

import hermes_sim
from hermes_evidence import ConfigurationError, verify
from hermes_evidence._kit.documents import dump_yaml
from hermes_sim import Action

CROSSING = {
    "actors": {
        "ego": {"speed_mps": 10},
        "walker": {"kind": "pedestrian", "gap_m": 40, "offset_m": -6, "heading_rad": "90 deg"},
        "parked": {"gap_m": 20, "offset_m": 5},
    },
    "init": [{"type": "speed", "actor": "walker", "to_mps": 1.5}],
    "duration_s": 6,
}


@pytest.fixture
def run(tmp_path):
    def run(scenario, **more):
        (path := tmp_path / "scenario.yaml").write_bytes(dump_yaml(scenario))
        return hermes_sim.run(path, artifact_root=tmp_path, **{"policy": "cruise"} | more)

    return run


@pytest.mark.parametrize(
    ("diversion", "left_m"),
    [
        ({"aside_m": 3}, lambda t: 3 + 1.5 * t),
        ({"late_s": 3}, lambda t: -6 + 1.5 * (t - 3)),
        # It walks 1 m, and then slows evenly over another, which takes 4/3 s.
        (
            {"stop_after_m": 2},
            lambda t: -6 + 1.5 * t if t < 2 / 3 else -4 - (0.75 * max(2 - t, 0)) ** 2,
        ),
    ],
)
def test_a_diverted_actor_follows_its_formula_and_verifies(run, diversion, left_m):
    assert run(CROSSING).trace.contact.actor == "walker"
    twin = run(CROSSING | {"diversion": diversion})
    steps = twin.trace.steps
    assert twin.trace.contact is None
    assert [s.objects[0].y_m for s in steps] == pytest.approx([left_m(s.time_s) for s in steps])
    slopes = [(left_m(s.time_s + 1e-6) - left_m(s.time_s)) / 1e-6 for s in steps]
    assert [s.objects[0].vy_mps for s in steps] == pytest.approx(slopes, abs=1e-4)
    assert verify(twin.path).valid


@pytest.mark.parametrize(("actor", "left"), [({}, []), ({"actor": "walker"}, [2])])
def test_absent_actors(run, actor, left):
    steps = run(CROSSING | {"diversion": {"absent": True} | actor}).trace.steps
    assert {tuple(o.id for o in step.objects) for step in steps} == {tuple(left)}


@pytest.mark.parametrize(
    ("diversion", "why"),
    [
        ({"actor": "ego", "late_s": 1}, "the ego cannot be diverted"),
        ({"actor": "waker", "late_s": 1}, "did you mean 'walker'"),
        ({"late_s": 1, "aside_m": 1}, "late_s"),
    ],
)
def test_a_mistaken_diversion_is_named(run, diversion, why):
    with pytest.raises(ConfigurationError, match=why):
        run(CROSSING | {"diversion": diversion})


class Demands:
    def reset(self, context):
        self.accel, self.until_s = context.config["accel"], context.config.get("until_s", 99)

    def act(self, observation):
        return Action(accel_mps2=self.accel if 1 <= observation.time_s < self.until_s else None)


def slowing(**action):
    event = {
        "when": {"type": "time", "value_s": 1},
        "actions": [{"type": "speed", "actor": "ego"} | action],
    }
    return {"actors": {"ego": {"speed_mps": 20}}, "events": [event], "duration_s": 8}


@pytest.mark.parametrize(
    ("config", "decel"),
    [({"accel": -0.5}, 4), ({"accel": 2}, 4), ({"accel": 0, "until_s": 2}, 4), ({"accel": -8}, 8)],
)
def test_the_harder_of_the_two_demands_stops_the_car(run, config, decel):
    steps = run(slowing(to_mps=0, rate_mps2=4), policy=Demands, policy_config=config).trace.steps
    stopped = next(step for step in steps if not step.ego.speed_mps)
    # The brakes wait 0.1 s, and then build up at 40 m/s3.
    by_formula = 20 * 0.1 + 20**2 / (2 * decel) + 20 * decel / 80
    assert stopped.ego.x_m - steps[50].ego.x_m == pytest.approx(by_formula, rel=0.03)


def test_a_new_set_speed_is_left_to_a_controller_that_has_the_pedals(run):
    scenario = slowing(to_mps=10, duration_s=0.1)
    scenario["events"][0]["when"]["value_s"] = 2
    last = run(scenario, policy=Demands, policy_config={"accel": 0}).trace.steps[-1]
    assert (last.raw.driver.set_speed_mps, last.ego.speed_mps) == (10, 20)
