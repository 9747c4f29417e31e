"""Which combinations of parameter values a scenario admits, without trying each of them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from hermes_sim.formats import spaces
from hermes_sim.formats.expressions import names_in
from hermes_sim.formats.reading import ScenarioSource
from hermes_sim.formats.spaces import Axis

_FEW = 16
_PROBES = 256
_GOLDEN_RATIO = 0.6180339887498949


def admitted_mask(source: ScenarioSource, axes: Sequence[Axis]) -> bytes:
    """A byte for each combination, in order: 1 if it is admitted.

    Axes that no constraint or expression joins are independent. So each family of joined axes is
    tried by itself, with the rest held at a combination that is known to be admitted.
    """

    def admits(digits: Sequence[int]) -> bool:
        return source.admit(spaces.values_at(axes, digits)) is not None

    size = spaces.size_of(axes)
    families = _families(source, axes) if size > _FEW else []
    spread = (int(n * _GOLDEN_RATIO % 1 * size) for n in range(min(size, _PROBES)))
    probes = (spaces.digits_of(axes, position) for position in spread)
    base = next(filter(admits, probes), None) if len(families) > 1 else None
    if base is None:
        return bytes(admits(spaces.digits_of(axes, position)) for position in range(size))
    mask = -1
    for family in families:
        choices = [range(axis.size) if n in family else [base[n]] for n, axis in enumerate(axes)]
        own = bytes(map(admits, itertools.product(*choices)))
        mask &= int.from_bytes(_repeated(own, axes, family))
    return mask.to_bytes(size)


def _families(source: ScenarioSource, axes: Sequence[Axis]) -> list[set[int]]:
    """The axes that change, by their places, in sets that have no bearing on each other."""
    if sum(axis.size > 1 for axis in axes) < 2:
        return []
    joined: list[set[str | int]] = []
    ties: list[set[str | int]] = [set(tie) for tie in source.ties()]
    for place, axis in enumerate(axes):
        given = (item for index in range(axis.size) for item in axis.at(index).items())
        ties += [{name, *used} for name, value in given if (used := names_in(str(value)))]
        if axis.size > 1:
            ties.append({place, *axis.names})
    for tie in ties:
        merged = tie.union(*(other for other in joined if other & tie))
        joined = [other for other in joined if not other & tie] + [merged]
    found = ({part for part in tie if isinstance(part, int)} for tie in joined)
    return [family for family in found if family]


def _repeated(own: bytes, axes: Sequence[Axis], family: set[int]) -> bytes:
    """A family's own mask, spread over the combinations of all the axes."""
    for place in reversed(range(len(axes))):
        if place not in family and (times := axes[place].size) > 1:
            run = math.prod(axis.size for axis in axes[place + 1 :])
            own = b"".join(own[start : start + run] * times for start in range(0, len(own), run))
    return own
