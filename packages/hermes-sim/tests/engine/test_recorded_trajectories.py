"""A timed polyline with measuring noise must give the motion that was measured."""

import math
import random

import pytest
from lab import scenario, trace


def replayed(place, noise_m, rate_hz=25, seconds=12, seed=1, offset=(0, 0)):
    draw = random.Random(seed).uniform
    vertices = []
    for n in range(seconds * rate_hz + 1):
        x, y = (
            o + v + draw(-noise_m, noise_m) for o, v in zip(offset, place(n / rate_hz), strict=True)
        )
        vertices.append(
            f"{{time_s: {n / rate_hz}, position: {{type: world, x_m: {x:.6f}, y_m: {y:.6f}}}}}"
        )
    line = f"{{type: polyline, vertices: [{', '.join(vertices)}]}}"
    played = trace(
        scenario(f"""
    actors: {{ego: {{speed_mps: 0}}, car: {{}}}}
    init: [{{type: trajectory, actor: car, timing: absolute, trajectory: {line}}}]
    duration_s: {seconds - 1}
    """)
    )
    return {step.time_s: step.bodies[1] for step in played.steps[50:]}


def stop_and_go(time_s):
    """From 12 m/s it brakes at 4 m/s² from 2 s, stands until 8 s, and pulls away at 2 m/s²."""
    braking, pulling = min(max(time_s - 2, 0), 3), max(time_s - 8, 0)
    return 12 * (min(time_s, 2) + braking) - 2 * braking**2 + pulling**2


@pytest.mark.parametrize(("noise_m", "rate_hz"), [(0.01, 25), (0.05, 10), (0.01, 100), (0, 10)])
@pytest.mark.parametrize("offset", [(100, 30), (691_000, 5_334_000)])
def test_noise_gives_no_acceleration_and_no_turn(noise_m, rate_hz, offset):
    bodies = replayed(lambda t: (20 * t, 0), noise_m, rate_hz, 6, offset=offset).values()
    assert max(abs(body.speed_mps - 20) for body in bodies) < 0.1
    assert max(abs(body.accel_mps2) for body in bodies) < 0.3
    assert max(abs(body.heading_rad) for body in bodies) < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_braking_is_kept_and_a_standstill_is_still(seed):
    def place(time_s):
        return 100 + 0.6 * stop_and_go(time_s), 30 + 0.8 * stop_and_go(time_s)

    bodies = replayed(place, 0.01, seed=seed)
    assert max(math.dist(body[:2], place(time_s)) for time_s, body in bodies.items()) < 0.08
    assert max(abs(body.heading_rad - math.atan2(4, 3)) for body in bodies.values()) < 0.05
    assert (bodies[3.5].accel_mps2, bodies[10].accel_mps2) == pytest.approx((-4, 2), abs=0.25)
    assert min(body.accel_mps2 for body in bodies.values()) > -5
    assert {body.speed_mps for time_s, body in bodies.items() if 5.8 < time_s < 7.2} == {0}


def test_samples_a_second_apart_give_the_rate_between_them():
    bodies = replayed(lambda t: (100 + stop_and_go(t), 30), 0, 1)
    assert bodies[3.6].accel_mps2 == pytest.approx(-4, abs=0.05)
    assert min(body.accel_mps2 for body in bodies.values()) > -4.1


def test_a_bend_keeps_its_radius():
    bodies = replayed(
        lambda t: (100 + 30 * math.sin(t / 3), 60 - 30 * math.cos(t / 3)), 0.01, seconds=6
    )
    assert [body.yaw_rate_radps for body in bodies.values()] == pytest.approx(
        [1 / 3] * len(bodies), abs=0.03
    )
