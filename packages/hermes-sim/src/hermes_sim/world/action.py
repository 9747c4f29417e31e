"""What a policy answers."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from typing import Any, Final, SupportsFloat, SupportsInt, final

import attrs
from mypy_extensions import mypyc_attr

from hermes_sim.world.records import make_read_only

MAX_SIGNALS: Final = 256
MAX_WARNING: Final = 3
FIELDS: Final = "accel_mps2", "steer_rad", "warning", "signals"


def _finite(value: object, name: str, prefix: str = "") -> float:
    if isinstance(value, float):
        number = float(value)
    elif isinstance(value, bool) or not isinstance(value, numbers.Real):
        wanted = "a number, a flag or text" if prefix else "a number"
        raise TypeError(f"{prefix}{name} must be {wanted}, not {type(value).__name__}")
    else:
        number = float(value)
    if not abs(number) < math.inf:
        raise ValueError(f"{prefix}{name} must be finite, not {number}")
    return number


def _warning(value: Any) -> int:
    if type(value) is int and 0 <= value <= MAX_WARNING:
        return value
    if value not in range(MAX_WARNING + 1):
        raise ValueError(f"warning must be a whole number from 0 to {MAX_WARNING}, not {value!r}")
    return int(value)


def _text(value: str) -> str:
    """An enum's member, for one, is stored as its plain text."""
    return value if type(value) is str else str.__str__(value)


def _signals(signals: Mapping[str, Any]) -> dict[str, float | str]:
    if len(signals) > MAX_SIGNALS:
        raise ValueError(f"an action may carry at most {MAX_SIGNALS} signals")
    given: dict[Any, object] = signals if isinstance(signals, dict) else dict(signals.items())
    checked: dict[str, Any] = {}
    for name, value in given.items():
        if not isinstance(name, str):
            raise TypeError(f"a signal's name must be text, not {name!r}")
        if isinstance(value, str):
            checked[_text(name)] = _text(value)
        elif type(value) is not float and type(value).__name__ in ("bool", "bool_"):  # NumPy's too
            checked[_text(name)] = bool(value)
        elif value is not None:
            checked[_text(name)] = _finite(value, name, "the signal ")
    return checked


@final
@mypyc_attr(acyclic=True)
class Action:
    """A policy's proposal. An axis left None stays with the scripted driver.

    `accel_mps2` is negative to brake, and `steer_rad` is the road-wheel angle, positive to the
    left. `warning` runs from 0 (none) through 1 (advisory) and 2 (urgent) to 3. `signals` are
    traced as claims, never as ground truth; one that is None is left out.
    """

    __slots__ = ("accel_mps2", "signals", "steer_rad", "warning")

    def __init__(
        self,
        *,
        accel_mps2: SupportsFloat | None = None,
        steer_rad: SupportsFloat | None = None,
        warning: SupportsInt = 0,
        signals: Mapping[str, Any] | None = None,
    ) -> None:
        self.accel_mps2: Final = None if accel_mps2 is None else _finite(accel_mps2, "accel_mps2")
        self.steer_rad: Final = None if steer_rad is None else _finite(steer_rad, "steer_rad")
        self.warning: Final = _warning(warning)
        # Any, since compiled code would read a `float | str` that is True as 1.0.
        self.signals: Final[dict[str, Any]] = {} if signals is None else _signals(signals)

    def _values(self) -> tuple[Any, Any, Any, Any]:
        return self.accel_mps2, self.steer_rad, self.warning, self.signals

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Action) and self._values() == other._values()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, self._values()

    def __replace__(self, **changes: Any) -> Action:
        values: Any = dict(zip(FIELDS, self._values(), strict=True))
        return Action(**values | changes)

    def __repr__(self) -> str:
        fields = [f"{name}={value!r}" for name, value in zip(FIELDS, self._values(), strict=True)]
        return f"Action({', '.join(fields)})"


def with_demands(action: Action, accel_mps2: float | None, steer_rad: float | None) -> Action:
    return _unpickled(accel_mps2, steer_rad, action.warning, action.signals)


def _unpickled(accel: float | None, steer: float | None, warning: int, signals: Any) -> Action:
    return Action(accel_mps2=accel, steer_rad=steer, warning=warning, signals=signals)


def _let_attrs_read(cls: Any) -> None:
    """A controller that wraps another changes its answer with `attrs.evolve`."""
    cls.__attrs_attrs__ = attrs.fields(attrs.make_class("Action", list(FIELDS), kw_only=True))


_let_attrs_read(Action)
make_read_only(Action)

NO_ACTION: Final = Action()
