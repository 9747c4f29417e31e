"""What each channel of a log measures, and the units that it may be in."""

from __future__ import annotations

import re

from hermes_evidence._kit.documents.units import to_si, units_for

# Each channel's dimension, as the suffix of a field in that unit. A state has none.
DIMENSIONS = {
    "time": "s",
    **dict.fromkeys(("x", "y", "z", "gap", "offset"), "m"),
    **dict.fromkeys(("length", "width", "height", "box_ahead", "box_left"), "m"),
    **dict.fromkeys(("latitude", "longitude", "heading", "compass"), "rad"),
    **dict.fromkeys(("speed", "vx", "vy", "relative_speed", "closing_speed", "set_speed"), "mps"),
    **dict.fromkeys(("accel", "demand", "driver_demand"), "mps2"),
    "yaw_rate": "radps",
    **dict.fromkeys(("warning", "braking", "driver_braking", "engaged", "contact"), None),
}
DATE = "date"
_MORE = {"s": {"us": 1e-6, "ns": 1e-9}, "mps": {"kn": 1852 / 3600, "ft/s": 0.3048, "cm/s": 0.01}}
_SPELLINGS = {
    "sec": "s", "secs": "s", "seconds": "s", "msec": "ms", "millis": "ms", "µs": "us", "μs": "us",
    "nanos": "ns", "meters": "m", "metres": "m", "feet": "ft", "mps": "m/s", "kmh": "km/h",
    "kmph": "km/h", "kph": "km/h", "knots": "kn", "mps2": "m/s2", "m/s/s": "m/s2", "°": "deg",
    "degrees": "deg", "radps": "rad/s", "degps": "deg/s", "dps": "deg/s", "°/s": "deg/s",
}  # fmt: skip
_IN_NAME = re.compile(r"(.*?)\s*(?:[\[(]([^\[(]*)[\])]|[_ ]([a-z0-9/]+))", re.IGNORECASE)


def spelt(unit: str) -> str:
    plain = unit.strip(" []()").lower().replace("²", "2").replace("^", "").replace(" ", "")
    return _SPELLINGS.get(plain, plain)


def choices(dimension: str) -> list[str]:
    return list(dict.fromkeys(map(spelt, [*units_for(f"_{dimension}"), *_MORE.get(dimension, ())])))


def factor(unit: str, dimension: str) -> float | None:
    """What turns a value into SI, or None if the unit is not one of that dimension."""
    return _MORE.get(dimension, {}).get(spelt(unit)) or to_si(f"1 {spelt(unit)}", f"_{dimension}")


def split_name(column: str) -> tuple[str, str | None]:
    """`Speed [km/h]` and `speed_kph` are a name and a unit."""
    if match := _IN_NAME.fullmatch(column.strip()):
        unit = spelt(match[2] or match[3] or "")
        # A bare `_min`, `_d` or `_h` is more often no unit.
        doubtful = match[3] is not None and unit in ("min", "d", "h", "mi")
        if not doubtful and any(factor(unit, each) for each in DIMENSIONS.values() if each):
            return match[1], unit
    return column, None
