"""What cannot be derived from a run's inputs, packed small enough to store for every case."""

from __future__ import annotations

import itertools
import struct
import zlib
from typing import Any

from attrs import field, frozen

from hermes_evidence._kit.encoding import decode, encode
from hermes_evidence._kit.errors import invalid
from hermes_sim.trace.answers import from_columns, to_columns
from hermes_sim.trace.model import Trace
from hermes_sim.trace.root import STATE_SIZE, packed, state_numbers
from hermes_sim.trace.setup import MAX_STEPS
from hermes_sim.world.action import Action
from hermes_sim.world.bodies import Body, make_body

MAX_RECORDING_BYTES = 2**31
MAX_MAGNITUDE = 1e12
_WIDTH = 8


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
        columns, shapes = to_columns(self.actions)
        if self.motion is not None:
            states = list(map(state_numbers, self.motion))
            columns |= {f"ego/{n}": [state[n] for state in states] for n in range(STATE_SIZE)}
        header = {
            "columns": {name: len(values) for name, values in columns.items()},
            "shapes": shapes,
            "settings": self.settings,
        }
        data = packed(list(itertools.chain.from_iterable(columns.values())))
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
    actions = from_columns(columns, header["shapes"])
    motion = None
    if "ego/0" in columns:
        states = zip(*(columns[f"ego/{n}"] for n in range(STATE_SIZE)), strict=True)
        motion = [checked_body(*state) for state in states]
    return Recording(actions, motion, dict(header["settings"]))
