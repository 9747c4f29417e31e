"""The trace root: a hash chain over the true states and the actions, packed in blocks."""

from __future__ import annotations

import hashlib
import math
import struct
from collections.abc import Sequence

from hermes_evidence._kit.errors import OperationalError
from hermes_sim.trace.columns import Columns
from hermes_sim.world.bodies import Body
from hermes_sim.world.observation import Action

BLOCK_STEPS = 1024
# No stored number is infinite, and unlike NaN it has one spelling.
ABSENT = math.inf
STATE_SIZE = 8


def trace_root(genesis: str, names: Sequence[str], columns: Columns) -> str:
    """`genesis` is the digest of the run's inputs. docs/evidence-format.md defines the bytes."""
    link = genesis
    for start in range(0, len(columns), BLOCK_STEPS):
        channels = _channels(names, columns, start, start + BLOCK_STEPS)
        digest = hashlib.sha256(link.encode())
        for name in sorted(channels):
            # Adding zero turns -0.0, which the event log may leave out, into 0.0.
            digest.update(name.encode() + b"\0" + packed([v + 0.0 for v in channels[name]]))
        link = digest.hexdigest()
    return link


def packed(numbers: list[float]) -> bytes:
    return struct.pack(f"<{len(numbers)}d", *numbers)


def state_numbers(body: Body) -> list[float]:
    """The arguments of `make_body`."""
    return [
        body.x_m,
        body.y_m,
        body.heading_rad,
        body.speed_mps,
        body.accel_mps2,
        body.yaw_rate_radps,
        body.slip_rad,
        body.steer_rad,
    ]


def _channels(
    names: Sequence[str], columns: Columns, start: int, stop: int
) -> dict[str, list[float]]:
    bodies, candidates = columns.bodies[start:stop], columns.candidate[start:stop]
    channels = _signals(candidates)
    channels["candidate"] = _demands(candidates)
    channels["executed"] = _demands(columns.executed[start:stop])
    for index, name in enumerate(names):
        if states := _states(name, [step[index] for step in bodies]):
            channels[f"state/{name}"] = states
    return channels


def _states(name: str, bodies: list[Body | None]) -> list[float] | None:
    numbers: list[float] = []
    absent = 0
    for body in bodies:
        if body is None:
            numbers += [ABSENT] * STATE_SIZE
            absent += 1
        else:
            numbers += state_numbers(body)
    if sum(map(math.isfinite, numbers)) != STATE_SIZE * (len(bodies) - absent):
        raise OperationalError("the simulation failed", f"the state of {name} is not finite")
    return numbers if absent < len(bodies) else None


def _demands(actions: list[Action]) -> list[float]:
    numbers: list[float] = []
    for action in actions:
        accel, steer = action.accel_mps2, action.steer_rad
        numbers.append(ABSENT if accel is None else accel)
        numbers.append(ABSENT if steer is None else steer)
        numbers.append(float(action.warning))
    return numbers


def _signals(actions: list[Action]) -> dict[str, list[float]]:
    by_name: dict[str, list[float]] = {}
    texts: dict[str, float] = {}
    for row, action in enumerate(actions):
        for name, value in action.signals.items():
            if name not in by_name:
                by_name[name] = [ABSENT] * len(actions)
            if isinstance(value, str) and value not in texts:
                texts[value] = float(int(hashlib.sha256(value.encode()).hexdigest()[:13], 16))
            by_name[name][row] = texts[value] if isinstance(value, str) else float(value)
    return {f"signal/{name}": values for name, values in by_name.items()}
