"""What cannot be derived from a run's inputs, packed small enough to store for every case."""

from __future__ import annotations

import struct
import zlib
from typing import Any

from attrs import field, frozen

from hermes_evidence._kit.encoding import decode, encode
from hermes_evidence._kit.errors import invalid
from hermes_sim.trace.model import Trace
from hermes_sim.trace.root import ABSENT, STATE_SIZE, packed, state_numbers
from hermes_sim.trace.setup import MAX_STEPS
from hermes_sim.world.action import NO_ACTION, Action
from hermes_sim.world.bodies import Body, make_body

MAX_RECORDING_BYTES = 2**31
MAX_MAGNITUDE = 1e12
_WIDTH = 8

# An action's signals in order. None stands for a number, which is kept in the signal's column.
_Shape = tuple[tuple[str, str | bool | None], ...]


@frozen(eq=False, repr=False)
class Recording:
    """The controller's answer to each step but the last, which asks for none.

    `motion` is the ego after each answer. It is None for the built-in simulator, which gives it
    again. `settings` are what the simulator said of itself for this scenario.
    """

    actions: list[Action]
    motion: list[Body] | None = None
    settings: dict[str, Any] = field(factory=dict)

    @classmethod
    def of(cls, trace: Trace) -> Recording:
        columns, simulator = trace.columns, trace.setup.simulator
        motion = None
        if not simulator.is_built_in:
            motion = [columns.moved.get(step.number, step.ego) for step in trace.steps[1:]]
        return cls(columns.candidate[:-1], motion, simulator.settings)

    def pack(self) -> bytes:
        shapes: dict[_Shape, int] = {}
        signals: dict[str, list[float]] = {}
        shape_numbers = []
        for action in self.actions:
            shape: list[tuple[str, str | bool | None]] = []
            for name, value in action.signals.items():
                if isinstance(value, str | bool):
                    shape.append((name, value))
                else:
                    shape.append((name, None))
                    signals.setdefault(name, []).append(value)
            shape_numbers.append(float(shapes.setdefault(tuple(shape), len(shapes))))
        columns = {
            "accel_mps2": [ABSENT if a.accel_mps2 is None else a.accel_mps2 for a in self.actions],
            "steer_rad": [ABSENT if a.steer_rad is None else a.steer_rad for a in self.actions],
            "warning": [float(action.warning) for action in self.actions],
            "shape": shape_numbers,
            **{f"signal/{name}": values for name, values in signals.items()},
        }
        if self.motion is not None:
            states = list(map(state_numbers, self.motion))
            columns |= {f"ego/{n}": [state[n] for state in states] for n in range(STATE_SIZE)}
        header = {
            "columns": {name: len(values) for name, values in columns.items()},
            "shapes": [dict(shape) for shape in shapes],
            "settings": self.settings,
        }
        data = packed([number for values in columns.values() for number in values])
        # The high bytes of neighbouring numbers are alike, so they deflate better side by side.
        planes = (data[offset::_WIDTH] for offset in range(_WIDTH))
        return zlib.compress(b"".join([encode(header), b"\n", *planes]))

    @classmethod
    def unpack(cls, data: bytes, file: str) -> Recording:
        """Raises InvalidEvidenceError, naming `file`, for bytes that `pack` did not give."""
        try:
            inflater = zlib.decompressobj()
            header, _, planes = inflater.decompress(data, MAX_RECORDING_BYTES).partition(b"\n")
            if not inflater.eof or inflater.unused_data:
                raise ValueError("they are cut short, or too long")
            return _from_columns(decode(header, file=file), _numbers(planes))
        except (zlib.error, struct.error, LookupError, TypeError, ValueError, AttributeError) as e:
            raise invalid(f"the stored actions are malformed: {e}", file=file) from None


def checked_body(*numbers: float) -> Body:
    """`make_body`, for numbers that were read from a bundle."""
    if not all(abs(number) <= MAX_MAGNITUDE for number in numbers):
        raise ValueError("a state holds a number that is not usable")
    return make_body(*map(float, numbers))


def _numbers(planes: bytes) -> tuple[float, ...]:
    count, data = len(planes) // _WIDTH, bytearray(len(planes))
    for offset in range(_WIDTH):
        data[offset::_WIDTH] = planes[offset * count : (offset + 1) * count]
    return struct.unpack(f"<{count}d", data)


def _from_columns(header: Any, numbers: tuple[float, ...]) -> Recording:
    columns, start = {}, 0
    for name, length in header["columns"].items():
        columns[name], start = numbers[start : start + length], start + length
    if start != len(numbers) or len(columns["shape"]) > MAX_STEPS:
        raise ValueError("their columns have the wrong length")
    shapes = {float(number): shape for number, shape in enumerate(header["shapes"])}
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
    motion = None
    if "ego/0" in columns:
        states = zip(*(columns[f"ego/{n}"] for n in range(STATE_SIZE)), strict=True)
        motion = [checked_body(*state) for state in states]
    return Recording(actions, motion, dict(header["settings"]))


def _has_zero(answer: tuple[float, float, float, float, dict[str, Any]]) -> bool:
    return not (answer[0] and answer[1] and all(answer[4].values()))
