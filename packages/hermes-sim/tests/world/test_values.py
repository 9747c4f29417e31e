"""What a controller and its unit tests can do with observations and actions, in either build."""

import collections
import copy
import enum
import inspect
import pickle
from types import SimpleNamespace

import attrs
import numpy as np
import pytest
from lab import trace

from hermes_evidence import HermesError
from hermes_sim import Action, DetectedObject, Observation
from hermes_sim.world.readings import DriverInputs, EgoMotion, LaneState

CAR = DetectedObject(1, "car", 22.0, 0.0, 0.0, -5.0, 0.0, 5.0, 0.0, 4.0, 2.0, 1.5, 20.0, 5.0, True)
EGO = EgoMotion(speed_mps=10.0, accel_mps2=-1.0, yaw_rate_radps=0.0, steer_rad=0.25)
DRIVER = DriverInputs(0.0, 0.0, 10.0, longitudinal_engaged=True, lateral_engaged=False)
LANE = LaneState(0.1, 0.0, 0.0, 3.5, 4.0, 0.5, "broken", "solid")
SEEN = Observation(1.0, 0.0, EGO, DRIVER, LANE, (CAR,))
BRAKE = Action(accel_mps2=-8, warning=2, signals={"stage": "full", "stale": True, "gain": 0.5})


@pytest.mark.parametrize("part", [CAR, EGO, DRIVER, LANE], ids=lambda part: type(part).__name__)
def test_a_part_answers_as_a_named_tuple_does(part):
    names = list(inspect.signature(type(part)).parameters)
    twin = collections.namedtuple(type(part).__name__, names)(*(getattr(part, n) for n in names))
    for use in (
        repr,
        hash,
        len,
        list,
        lambda value: (value[0], value[-1], value[1:3], 0.0 in value, list(reversed(value))),
        lambda value: (value._fields, value._asdict(), value._make(value) == value),
        lambda value: repr(value._replace(**{names[2]: 7.5})),
        lambda value: (value == tuple(value), tuple(value) == value, value != value, value == 3),
        lambda value: (value < (9e9,), value > value, value >= value, value + (1,)),  # noqa: RUF005
        lambda value: np.array(value).tolist(),
    ):
        assert use(part) == use(twin)
    with pytest.raises(ValueError, match="gap"):
        part._replace(gap=1.0)


def test_a_part_can_be_matched():
    match EGO:
        case EgoMotion(speed, accel_mps2=accel):
            assert (speed, accel) == (10, -1)
        case _:
            pytest.fail("it did not match")


@pytest.mark.parametrize("value", [SEEN, BRAKE], ids=["observation", "action"])
def test_copies_and_pickles_are_equal(value):
    for again in copy.copy(value), copy.deepcopy(value), pickle.loads(pickle.dumps(value)):
        assert (again, repr(again)) == (value, repr(value))


@pytest.mark.parametrize(
    ("value", "name"),
    [
        (CAR, "gap_m"),
        (EGO, "speed_mps"),
        (DRIVER, "accel_mps2"),
        (LANE, "width_m"),
        (BRAKE, "warning"),
    ],
)
def test_a_controller_cannot_change_what_the_trace_holds(value, name):
    for change in setattr, lambda value, name, _: delattr(value, name):
        with pytest.raises(AttributeError):
            change(value, name, 1)
    with pytest.raises(TypeError):
        vars(value)[name] = 1
    with pytest.raises(TypeError, match="cannot inherit"):
        type("Mine", (type(value),), {})()


def test_a_unit_test_may_use_lists_numpy_and_stand_ins():
    near = CAR._replace(id=np.int64(2), gap_m=np.float32(10), in_path=np.float64(1) > 0)
    seen = Observation(0, 0, SimpleNamespace(speed_mps=3), None, None, [CAR, near])
    assert (seen.lead.id, seen.lead.ttc_s, seen.ego.speed_mps) == (2, 2.0, 3)


def test_an_action_stores_plain_values():
    mode = enum.StrEnum("Mode", ["ACTIVE"]).ACTIVE
    signals = {"mode": mode, "on": np.True_, "n": 3, "x": np.float64(2), "none": None}
    action = Action(accel_mps2=np.float32(-2), steer_rad=0, warning=np.int64(1), signals=signals)
    assert repr(action) == (
        "Action(accel_mps2=-2.0, steer_rad=0.0, warning=1, "
        "signals={'mode': 'active', 'on': True, 'n': 3.0, 'x': 2.0})"
    )


def test_attrs_can_change_an_action():
    quiet = attrs.evolve(BRAKE, warning=0, signals={})
    assert quiet == Action(accel_mps2=-8.0) != BRAKE
    assert attrs.asdict(quiet) == {"accel_mps2": -8, "steer_rad": None, "warning": 0, "signals": {}}


@pytest.mark.parametrize("fields", [{"accel_mps2": float("nan")}, {"brake": 1}, {"warning": 7}])
def test_a_traceback_ends_at_the_users_line(fields):
    class Wrong:
        def reset(self, context):
            pass

        def act(self, observation):
            return Action(**fields)

    with pytest.raises(HermesError) as raised:
        trace("actors: {ego: {speed_mps: 5}}", Wrong)
    assert raised.value.details.count('File "') == 1
    assert "return Action(**fields)" in raised.value.details
