"""A controller's actions as columns of numbers, and back."""

from __future__ import annotations

from typing import Any

from hermes_sim.trace.root import ABSENT
from hermes_sim.world.action import NO_ACTION, Action

# An action's signals in order. None stands for a number, which is kept in the signal's column.
Shape = dict[str, Any]


def to_columns(actions: list[Action]) -> tuple[dict[str, list[float]], list[Shape]]:
    shapes: dict[tuple[object, ...], float] = {}
    signals: dict[str, list[float]] = {}
    shape_numbers = []
    for action in actions:
        shape: list[object] = []
        for name, value in action.signals.items():
            if isinstance(value, float):
                shape.append((name, None))
                signals.setdefault(name, []).append(value)
            else:
                shape.append((name, value))
        shape_numbers.append(shapes.setdefault(tuple(shape), float(len(shapes))))
    columns = {
        "accel_mps2": [ABSENT if a.accel_mps2 is None else a.accel_mps2 for a in actions],
        "steer_rad": [ABSENT if a.steer_rad is None else a.steer_rad for a in actions],
        "warning": [float(action.warning) for action in actions],
        "shape": shape_numbers,
        **{f"signal/{name}": values for name, values in signals.items()},
    }
    pairs: list[Any] = list(shapes)
    return columns, [dict(each) for each in pairs]


def from_columns(columns: dict[str, tuple[float, ...]], listed: Any) -> list[Action]:
    """Raises LookupError, TypeError or ValueError for columns that `to_columns` did not give."""
    shapes = {float(number): shape for number, shape in enumerate(listed)}
    unread = {name: list(reversed(values)) for name, values in columns.items()}
    actions, action, last = [], NO_ACTION, None
    for accel, steer, warning, shape in zip(
        *(columns[name] for name in ("accel_mps2", "steer_rad", "warning", "shape")), strict=True
    ):
        signals = {
            name: unread[f"signal/{name}"].pop() if value is None else value
            for name, value in shapes[shape].items()
        }
        # Most steps repeat the last answer. A zero is built again, since it has two signs.
        if (this := (accel, steer, warning, shape, signals)) != last or _has_zero(this):
            action = Action(
                accel_mps2=None if accel == ABSENT else accel,
                steer_rad=None if steer == ABSENT else steer,
                warning=warning,
                signals=signals,
            )
        actions.append(action)
        last = this
    return actions


def _has_zero(answer: tuple[float, float, float, float, dict[str, Any]]) -> bool:
    return not (answer[0] and answer[1] and all(answer[4].values()))
