"""The speed at which the ego's driver takes a bend that the script would throw the car out of."""

from __future__ import annotations

import math
from typing import Final, final

from hermes_evidence.portable import sqrt
from hermes_sim.engine.storyboard.paths import LanePath
from hermes_sim.engine.storyboard.world import World

_SHARE_OF_GRIP: Final = 0.9
_SIDEWAYS_MPS2: Final = 3.5
_SLOWING_MPS2: Final = 2.5
_RESUMING_MPS2: Final = 2.0
_LOOK_EVERY_STEPS: Final = 10
# It is down to speed this far before a bend, and stays so until as far past it.
_MARGIN_M: Final = 5.0


@final
class Bends:
    def __init__(self, world: World, grip_mps2: float) -> None:
        self._world, self._most_mps2 = world, _SHARE_OF_GRIP * grip_mps2
        self._sideways_mps2 = min(_SIDEWAYS_MPS2, 0.7 * grip_mps2)
        # How far the ego will have travelled at each such place, and its speed there.
        self._places: list[tuple[float, float]] = []
        self._cap_mps = math.inf

    def capped(self, speed: float) -> float:
        world = self._world
        if not world.step % _LOOK_EVERY_STEPS:
            self._look(speed)
        if not self._places and self._cap_mps == math.inf:
            return speed
        cap = self._cap_mps + _RESUMING_MPS2 * world.step_s
        for at_m, there in self._places:
            left_m = max(at_m - world.ego.travelled - _MARGIN_M, 0.0)
            cap = min(cap, sqrt(there * there + 2.0 * _SLOWING_MPS2 * left_m))
        self._cap_mps = cap if cap < speed else math.inf
        return min(speed, cap)

    def _look(self, speed: float) -> None:
        ego, path = self._world.ego, self._world.ego.path
        done_m, square = ego.travelled, speed * speed
        self._places = [each for each in self._places if done_m - _MARGIN_M < each[0] <= done_m]
        if speed > 0.0 and isinstance(path, LanePath):
            far_m = square / (2.0 * _SLOWING_MPS2) + 2.0 * _MARGIN_M
            for ahead_m, curvature in path.bends(far_m, self._most_mps2 / square):
                self._places.append((done_m + ahead_m, sqrt(self._sideways_mps2 / curvature)))
