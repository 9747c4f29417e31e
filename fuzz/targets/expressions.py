"""`${...}` gives a finite value or a FieldError, and plain arithmetic agrees with Python's."""

import math
import re

from mutators import NUMBERS, Change, words

from hermes_evidence._kit.documents import FieldError, Scalar
from hermes_sim.formats.expressions import resolve

PARAMETERS = {"speed": 13.9, "lane": -1, "on": True, "name": "car", "vast": "inf", "huge": 10**400}
ARITHMETIC = re.compile(r"\$\{([0-9.+*/() -]{1,200})\}")
SEEDS = (
    "$speed",
    "${1 + 2 * 3 - 4 / (5 - 6.5)}",
    "${-2 * -(3 - 1 - 1) / 4 / 2}",
    "${$speed / 3.6 + $lane % 2e1}",
    "${not $on and 1 < 2 or 3 >= 4 and true != false}",
    "${sqrt(2) + sin(pi) * cos(1) - tan(.5)}",
    "${asin(0.5) + acos(0.5) + atan(2) == abs(-1)}",
    "${sign(-2) * floor(2.5) <= ceil(2.5) + round(2.5)}",
    "${pow(2, 0.5) > min(1, max(2, 3))}",
)


def seeds() -> list[bytes]:
    return [text.encode() for text in SEEDS]


def changer(seeds: list[bytes]) -> Change:
    return words(seeds, *NUMBERS, *PARAMETERS, "1e999")


def look_up(name: str) -> Scalar:
    if name not in PARAMETERS:
        raise FieldError(f"there is no parameter {name}")
    return PARAMETERS[name]


def check(data: bytes) -> bool:
    text = data.decode(errors="replace")
    try:
        value = resolve(text, look_up)
    except FieldError:
        return False
    assert isinstance(value, str | int) or math.isfinite(value), value
    if plain := ARITHMETIC.fullmatch(text):  # Only digits, brackets and four operators reach eval.
        in_floats = re.sub(r"[0-9.]+", lambda number: f"float('{number[0]}')", plain[1])
        assert value == eval(in_floats), value
    return True
