"""The scenarios of UN R152's Annex 3, Appendix 2 have the speeds and times that it gives."""

import math

import pytest

from hermes_adas.shipped import PROTOCOL_SCENARIOS
from hermes_sim import Action
from hermes_sim.world.outlines import corners

HALF_WIDTH_M = 0.9


class Idle:
    def reset(self, context):
        pass

    def act(self, observation):
        return Action()


def kph(body):
    return body.speed_mps * 3.6


def in_ego_axes(trace, step):
    """The other actor's corners, from the middle of the ego's front bumper."""
    ego, front = step.ego, trace.stage.boxes[0].front_m
    apart = [
        (x - ego.x_m, y - ego.y_m) for x, y in corners(step.bodies[1], trace.stage.boxes[1].outline)
    ]
    return [(x * ego.cos + y * ego.sin - front, y * ego.cos - x * ego.sin) for x, y in apart]


def ttc(trace, step):
    other = step.bodies[1]
    pace = other.speed_mps * math.cos(other.heading_rad - step.ego.heading_rad)
    return min(x for x, _ in in_ego_axes(trace, step)) / (step.ego.speed_mps - pace)


def overlaps(trace, step):
    across = [y for _, y in in_ego_axes(trace, step)]
    return min(across) < HALF_WIDTH_M and max(across) > -HALF_WIDTH_M and ttc(trace, step) > 0


def centred(trace, step):
    """Whether the offset ratio is within 100 %."""
    return abs(sum(y for _, y in in_ego_axes(trace, step))) / 4 < HALF_WIDTH_M


def moments(drive, name, parameters, turning, in_line):
    """The trace, the step at which the turn begins, and the one at which the target is cleared."""
    trace = drive(PROTOCOL_SCENARIOS / f"false_{name}.yaml", parameters, policy=Idle)
    assert trace.contact is None
    turn = next(s for s in trace.steps if abs(s.bodies[turning].yaw_rate_radps) > 0.005)
    later = trace.steps[turn.number :]
    met = next(step for step in later if in_line(trace, step))
    return trace, turn, next(s for s in trace.steps[met.number :] if not in_line(trace, s))


@pytest.mark.parametrize("side", [1, -1])
def test_turning_in_front_of_a_waiting_car(drive, side):
    trace, turn, clear = moments(drive, "junction_turn", {"side": side}, 0, overlaps)
    assert kph(trace.steps[0].ego) == pytest.approx(30)
    assert 16 <= kph(turn.ego) < 18
    assert 2.0 < ttc(trace, turn) <= 2.8
    assert min(kph(step.ego) for step in trace.steps) >= 10
    assert 1.4 < ttc(trace, clear) <= 1.7


@pytest.mark.parametrize("side", [1, -1])
def test_the_lead_turns_off(drive, side):
    trace, turn, clear = moments(drive, "lead_turns_off", {"side": side}, 1, overlaps)
    assert [kph(body) for body in trace.steps[0].bodies] == pytest.approx([40, 40])
    assert 8 <= kph(turn.bodies[1]) <= 10.001
    assert 26 <= kph(turn.ego) < 28
    assert 3.0 < ttc(trace, turn) <= 4.7
    assert min(kph(step.ego) for step in trace.steps) >= 19.99
    assert 2.0 < ttc(trace, clear) <= 2.5


@pytest.mark.parametrize(
    ("parameters", "in_line"),
    [
        ({}, overlaps),
        ({"kind": "pedestrian", "length_m": 0.3, "width_m": 0.5}, centred),
        ({"kind": "cyclist", "length_m": 1.89, "width_m": 0.5}, centred),
    ],
)
def test_a_target_outside_a_tight_bend(drive, parameters, in_line):
    trace, turn, clear = moments(drive, "bend", parameters, 0, in_line)
    assert kph(trace.steps[0].ego) == pytest.approx(30)
    assert 22 <= kph(turn.ego) < 23
    assert 1.4 < ttc(trace, turn) <= 1.6
    assert min(kph(step.ego) for step in trace.steps) >= 21
    assert 0.5 < ttc(trace, clear) <= 1.1


def test_a_lane_change_before_roadworks(drive):
    trace, turn, clear = moments(drive, "roadworks", {}, 0, centred)
    assert {round(kph(step.ego), 3) for step in trace.steps} == {40}
    assert 3.3 < ttc(trace, turn) <= 4.2
    assert 2.9 < ttc(trace, clear) <= 3.3
