"""A log on one even clock: what judging, fitting and replaying all start from."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Literal

import attrs
import numpy as np
from attrs import frozen

from hermes_sim.drives.geography import Plane
from hermes_sim.drives.signals import Flags
from hermes_sim.formats.logs.samples import Floats
from hermes_sim.world.boxes import Box

X, Y, HEADING, SPEED, ACCEL, YAW_RATE, SLIP = range(7)
# Where an actor has no samples, it is lost data: always, only between its first and last, or never.
Blanks = Literal["lost", "lost between", "absent"]


@frozen(kw_only=True, eq=False, repr=False)
class Mover:
    """`states` has a row for each step from `first`: the arguments of `make_body`, or NaN.

    Actors that take turns in one channel of the log have its name in `shares`.
    """

    name: str
    kind: str
    box: Box
    first: int
    states: Floats
    blanks: Blanks
    shares: str | None = None

    @functools.cached_property
    def present(self) -> Flags:
        return ~np.isnan(self.states[:, X])

    def cut(self, first: int, stop: int) -> Mover:
        rows = self.states[max(first - self.first, 0) : max(stop - self.first, 0)]
        return attrs.evolve(self, first=max(self.first - first, 0), states=rows)


@frozen(kw_only=True, eq=False, repr=False)
class Sampled:
    """Attributes:
    start_s: The time of step 0, from the ego's first sample.
    clock_s: The log's own time at the ego's first sample.
    controls: The ego's warning, demands and the like, with NaN in their gaps.
    sideways_mps2: The ego's lateral acceleration, if the drive is `straight` and it is known.
    straight: Whether the log gives gaps, so that the drive was laid on a straight line.
    others_known: Whether the log would show another actor, if there was one.
    plane: Where the positions are on the earth, if they were geographic.
    """

    step_s: float
    start_s: float
    clock_s: float
    max_gap_s: float
    ego: Mover
    others: tuple[Mover, ...]
    controls: Mapping[str, Floats]
    sideways_mps2: Floats | None
    straight: bool
    others_known: bool
    plane: Plane | None
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.ego.states)

    def steps_in(self, time_s: float) -> int:
        return round(time_s / self.step_s)

    def cut(self, first: int, stop: int) -> Sampled:
        """The steps from `first` up to `stop`, less any at either end in which the ego is lost."""
        known = np.flatnonzero(self.ego.present[first:stop]) + first
        first, stop = (int(known[0]), int(known[-1]) + 1) if len(known) else (first, first)
        others = (mover.cut(first, stop) for mover in self.others)
        return attrs.evolve(
            self,
            start_s=round(self.start_s + first * self.step_s, 6),
            ego=self.ego.cut(first, stop),
            others=tuple(each for each in others if each.blanks == "lost" or each.present.any()),
            controls={name: values[first:stop] for name, values in self.controls.items()},
            sideways_mps2=None if self.sideways_mps2 is None else self.sideways_mps2[first:stop],
        )
