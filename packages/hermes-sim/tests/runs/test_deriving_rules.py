"""When today's engine must agree with a bundle, and when stored physics is doubted."""

import itertools
import math

import attrs

from hermes_evidence import Verdict
from hermes_sim.engine.loop import current_behaviour
from hermes_sim.runs.deriving import changed_parts, could_follow, origin_of
from hermes_sim.runs.verifying import physics_doubt
from hermes_sim.simulators.kinematic import Kinematic
from hermes_sim.trace.setup import PolicyIdentity, Setup, SimulatorIdentity
from hermes_sim.world import make_body


def stored(simulator="kinematic", version=Kinematic.version, **behaviour):
    return Setup(
        seed=0,
        max_time_s=1,
        behaviour=attrs.evolve(current_behaviour(), **behaviour),
        simulator=SimulatorIdentity(name=simulator, version=version),
        policy=PolicyIdentity(name="cruise"),
    )


def test_each_part_with_another_version_is_named():
    assert changed_parts(stored()) == {}
    for part in "storyboard", "sensor", "shield", "faults":
        assert changed_parts(stored(**{part: 0})) == {part: 0}
    assert changed_parts(stored(version=99)) == {"simulator": 99}


def test_a_plug_ins_version_is_no_excuse():
    assert changed_parts(stored("metadrive", 99)) == {}


def test_only_another_version_or_format_excuses_a_difference():
    assert origin_of(stored(), 2) == ""
    assert origin_of(stored(), 1) == "it was stored in format 1"
    expected = "it was run with version 0 of the sensor and version 99 of the simulator"
    assert origin_of(stored(version=99, sensor=0), 2) == expected


def test_a_step_may_miss_its_mean_velocity_by_five_centimetres():
    # At a mean of 10 m/s on a course of 3 in 4, 0.1 s moves the car by 0.8 m and 0.6 m.
    course = math.atan2(3, 4)
    old = make_body(5, 7, course, 9)
    for dx, dy, follows in (0.03, 0.039, True), (0.03, 0.041, False), (-0.03, -0.041, False):
        assert could_follow(old, make_body(5.8 + dx, 7.6 + dy, course, 11), 0.1) is follows
    assert could_follow(make_body(0, 0, 0, 0), make_body(0.05, 0, 0, 0), 0.1)


def test_a_step_may_change_the_speed_by_forty_metres_a_second_squared():
    for speed, follows in (6, True), (14, True), (5.99, False), (14.01, False):
        new = make_body(0.05 * (10 + speed), 0, 0, speed)
        assert could_follow(make_body(0, 0, 0, 10), new, 0.1) is follows


def test_physics_is_doubted_only_if_the_built_in_verdict_is_worse():
    best_first = Verdict.PASS, Verdict.CONDITIONAL, Verdict.HOLD
    for better, worse in itertools.combinations(best_first, 2):
        assert physics_doubt("other", worse, better) is physics_doubt("other", worse, worse) is None
        assert physics_doubt("other", better, worse) == (
            "the physics of other was not derived, and on the built-in simulator "
            f"the same actions give {worse}"
        )
