"""Quantities such as `50 km/h`, converted to the unit that a field's name ends in."""

from __future__ import annotations

import math
import re

_DEGREE = math.pi / 180

# Each unit is a (multiplier, divisor) pair, so that `50 km/h` is exactly 50 / 3.6.
_UNITS: dict[str, dict[str, tuple[float, float]]] = {
    "m": {"m": (1, 1), "cm": (1, 100), "mm": (1, 1000), "km": (1000, 1)}
    | {"ft": (0.3048, 1), "mi": (1609.344, 1)},
    "s": {"s": (1, 1), "ms": (1, 1000), "min": (60, 1), "h": (3600, 1), "d": (86400, 1)},
    "mps": {"m/s": (1, 1), "km/h": (1, 3.6), "kph": (1, 3.6), "mph": (0.44704, 1)},
    "mps2": {"m/s2": (1, 1), "g": (9.80665, 1)},
    "mps3": {"m/s3": (1, 1)},
    "rad": {"rad": (1, 1), "deg": (_DEGREE, 1), "°": (_DEGREE, 1)},
    "radps": {"rad/s": (1, 1), "deg/s": (_DEGREE, 1), "°/s": (_DEGREE, 1)},
    "kg": {"kg": (1, 1), "t": (1000, 1)},
    "kw": {"kw": (1, 1), "w": (1, 1000)},
    "kwh": {"kwh": (1, 1), "wh": (1, 1000)},
}
_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([a-z°][a-z0-9/°]*)")
_SPELLINGS = str.maketrans({"²": "2", "³": "3", "^": "", "\N{MINUS SIGN}": "-"})


def units_for(name: str) -> tuple[str, ...]:
    """The units accepted by a field of this name; none if the name carries no unit."""
    return tuple(_UNITS.get(name.rpartition("_")[2], ())) if "_" in name else ()


def quantity(text: str) -> tuple[float, str] | None:
    """The value of `text` in its own base unit, and the field suffix for that unit."""
    for suffix in _UNITS:
        if (value := to_si(text, f"_{suffix}")) is not None:
            return value, suffix
    return None


def to_si(text: str, name: str) -> float | None:
    """The value of `text` in the unit of field `name`, or None if it is no such quantity."""
    match = _QUANTITY.fullmatch(text.strip().lower().translate(_SPELLINGS)[:100])
    if not match or match[2] not in units_for(name):
        return None
    multiplier, divisor = _UNITS[name.rpartition("_")[2]][match[2]]
    return float(match[1]) * multiplier / divisor
