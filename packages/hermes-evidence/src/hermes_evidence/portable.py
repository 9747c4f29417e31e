"""Elementary functions that give the same bits on every CPU, C library and Python version.

The standard library's do not: its sine differs with and without FMA. These use only + - * /
and square roots, which IEEE 754 defines exactly. They are within a few units in the last place.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from math import pi, sqrt
from typing import Final

__all__ = [
    "acos", "asin", "atan", "atan2", "cos", "exp", "hypot", "log", "pi", "power",
    "sin", "sincos", "sqrt", "tan", "total", "wrap_angle",
]  # fmt: skip

# Each constant is split so that its head times a small whole number is exact.
_HALF_PI_HEAD: Final = 1.5707963267341256
_HALF_PI_TAIL: Final = 6.077100506506192e-11
_LN2_HEAD: Final = 0.6931471803691238
_LN2_TAIL: Final = 1.9082149292705877e-10
_TWO_PI: Final = 2 * pi
_EXP_TERMS: Final = tuple(1 / math.factorial(n) for n in range(14, -1, -1))


def sincos(x: float) -> tuple[float, float]:
    """Sine and cosine, from their Taylor series on the nearest quarter turn."""
    if x == 0.0:
        return 0.0, 1.0
    if not -1e6 < x < 1e6:
        x = math.fmod(x, _TWO_PI)
    quarter = round(x * (2 / pi))
    r = (x - quarter * _HALF_PI_HEAD) - quarter * _HALF_PI_TAIL
    z = r * r
    # fmt: off
    s = r + r * z * (-1 / 6 + z * (1 / 120 + z * (-1 / 5040 + z * (1 / 362880 + z * (
        -1 / 39916800 + z * (1 / 6227020800 + z * (-1 / 1307674368000)))))))
    c = 1.0 + z * (-1 / 2 + z * (1 / 24 + z * (-1 / 720 + z * (1 / 40320 + z * (
        -1 / 3628800 + z * (1 / 479001600 + z * (-1 / 87178291200 + z / 20922789888000)))))))
    # fmt: on
    if quarter & 1:
        s, c = c, -s
    return (-s, -c) if quarter & 2 else (s, c)


def sin(x: float) -> float:
    return sincos(x)[0]


def cos(x: float) -> float:
    return sincos(x)[1]


def tan(x: float) -> float:
    s, c = sincos(x)
    return s / c


def _odd_series(z: float) -> float:
    # fmt: off
    return 1.0 + z * (1 / 3 + z * (1 / 5 + z * (1 / 7 + z * (1 / 9 + z * (1 / 11 + z * (
        1 / 13 + z * (1 / 15 + z * (1 / 17 + z * (1 / 19 + z * (1 / 21 + z * (
            1 / 23 + z * (1 / 25))))))))))))
    # fmt: on


def atan(x: float) -> float:
    if x == 0.0:
        return 0.0
    if abs(x) > 1.0:
        return math.copysign(pi / 2, x) - atan(1.0 / x)
    scale = 1.0
    while abs(x) > 0.2:  # Halve the angle until the series is short.
        x /= 1.0 + sqrt(1.0 + x * x)
        scale *= 2.0
    return scale * x * _odd_series(-x * x)


def atan2(y: float, x: float) -> float:
    if x == 0.0:
        return math.copysign(pi / 2, y) if y else 0.0
    angle = atan(y / x)
    if x > 0.0:
        return angle
    return angle + pi if y >= 0.0 else angle - pi


def asin(x: float) -> float:
    return atan2(x, sqrt((1.0 - x) * (1.0 + x)))


def acos(x: float) -> float:
    return atan2(sqrt((1.0 - x) * (1.0 + x)), x)


def hypot(x: float, y: float) -> float:
    return sqrt(x * x + y * y)


def exp(x: float) -> float:
    if x < -746.0:
        return 0.0
    twos = round(x / _LN2_HEAD)
    r = (x - twos * _LN2_HEAD) - twos * _LN2_TAIL
    result = 0.0
    for term in _EXP_TERMS:
        result = result * r + term
    return math.ldexp(result, twos)


def log(x: float) -> float:
    if x <= 0.0:
        raise ValueError("math domain error")
    mantissa, twos = math.frexp(x)
    if mantissa < 0.7071067811865476:
        mantissa, twos = mantissa * 2.0, twos - 1
    u = (mantissa - 1.0) / (mantissa + 1.0)
    return twos * _LN2_HEAD + (2.0 * u * _odd_series(u * u) + twos * _LN2_TAIL)


def power(base: float, exponent: float) -> float:
    if exponent != int(exponent):
        return 0.0 if base == 0.0 and exponent > 0 else exp(exponent * log(base))
    result, remaining = 1.0, abs(int(exponent))
    while remaining:
        if remaining & 1:
            result *= base
        base *= base
        remaining >>= 1
    return result if exponent >= 0 else 1.0 / result


def total(values: Iterable[float]) -> float:
    """A left-to-right sum. The built-in `sum` of floats changed in Python 3.12."""
    result = 0.0
    for value in values:
        result += value
    return result


def wrap_angle(angle: float) -> float:
    """The same direction in (-pi, pi]."""
    if -pi < angle <= pi:
        return angle
    wrapped = math.remainder(angle, _TWO_PI)
    return pi if wrapped == -pi else wrapped
