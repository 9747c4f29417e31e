import math
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_evidence import portable
from hermes_evidence.draws import Draws


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("sin", -1e3, 1e3),
        ("cos", -1e3, 1e3),
        ("tan", -1.5, 1.5),
        ("atan", -1e6, 1e6),
        ("asin", -1, 1),
        ("acos", -1, 1),
        ("exp", -700, 700),
        ("log", 1e-300, 1e300),
    ],
)
@given(data=st.data())
def test_functions_agree_with_the_c_library(name, low, high, data):
    x = data.draw(st.floats(low, high))
    assert getattr(portable, name)(x) == pytest.approx(getattr(math, name)(x), rel=2e-15, abs=1e-20)


@given(st.floats(-50, 50), st.floats(-50, 50))
def test_atan2_and_wrapping_keep_the_direction(y, x):
    assert portable.atan2(y, x) == pytest.approx(math.atan2(y + 0.0, x + 0.0), abs=2e-15)
    wrapped = portable.wrap_angle(x)
    assert -math.pi < wrapped <= math.pi
    assert (math.sin(wrapped), math.cos(wrapped)) == pytest.approx((math.sin(x), math.cos(x)))


@given(st.floats(0.01, 100), st.floats(-8, 8) | st.integers(-8, 8))
def test_power(base, exponent):
    assert portable.power(base, exponent) == pytest.approx(base**exponent, rel=1e-13)


def test_a_stream_depends_on_its_seed_and_key_alone():
    first = Draws(7, "noise", 3).uniform()
    others = [Draws(8, "noise", 3), Draws(7, "noise", 4), Draws(7, "noise3")]
    assert first not in [draws.uniform() for draws in others]
    assert Draws(7, "noise", 3).uniform() == first


@pytest.mark.parametrize(
    ("draw", "mean", "deviation"),
    [
        (lambda d: d.uniform(2, 4), 3, 2 / math.sqrt(12)),
        (lambda d: d.normal(5, 2), 5, 2),
        (lambda d: d.exponential(3), 3, 3),
        (lambda d: d.integer(6), 2.5, math.sqrt(35 / 12)),
        (lambda d: d.choice([0, 1, 9], [3, 1, 0]), 0.25, math.sqrt(3 / 16)),
        (lambda d: sum(d.sample(4, 2)), 3, math.sqrt(5 / 3)),
    ],
)
def test_distributions_have_their_moments(draw, mean, deviation):
    draws = Draws(1)
    values = [draw(draws) for _ in range(10_000)]
    assert statistics.fmean(values) == pytest.approx(mean, abs=4 * deviation / 100)
    assert statistics.pstdev(values) == pytest.approx(deviation, rel=0.05)
