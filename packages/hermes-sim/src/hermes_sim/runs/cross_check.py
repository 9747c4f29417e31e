"""Play another simulator's run on the built-in car, to see what its actions can earn there."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from hermes_evidence.portable import hypot
from hermes_sim.runs.deriving import Underivable, play_actions
from hermes_sim.simulators.kinematic import Kinematic
from hermes_sim.trace.model import Trace
from hermes_sim.world.action import NO_ACTION
from hermes_sim.world.bodies import Body

# The same run may take somewhat longer to end.
_SPARE_STEPS = 500
# Enough to make up for other tyres, and too little to swerve with.
_MAX_TRIM_MPS2 = 1.5
_MIN_LOOKAHEAD_M = 8.0
_LOOKAHEAD_S = 1.0


def on_built_in_physics(trace: Trace) -> Trace | None:
    """None if the run does not end there. The last action is held for as long as it is needed."""
    actions = trace.columns.candidate[:-1]
    held = itertools.repeat(actions[-1] if actions else NO_ACTION, len(actions) + _SPARE_STEPS)
    answers = itertools.chain(actions, held)
    try:
        return play_actions(trace.stage, trace.setup, answers, _Trimmed(trace), "0")
    except Underivable:
        return None


class _Trimmed(Kinematic):
    """The built-in car, with the controller's steering trimmed toward the stored path.

    Stored steering has no feedback, so on another car it would soon drift off the road.
    """

    def __init__(self, stored: Trace) -> None:
        super().__init__(stored.stage, stored.setup.seed)
        self._stored, self._path = stored, [step.ego for step in stored.steps]
        self._now, self._number, self._nearest = self._path[0], 0, 0

    def place(self, bodies: Sequence[Body | None], *, ego_too: bool) -> None:
        super().place(bodies, ego_too=ego_too)
        if ego_too and bodies[0] is not None:
            self._now, self._nearest = bodies[0], min(self._number, len(self._path) - 1)

    def step(
        self, accel_mps2: float, steer_rad: float, reverse: bool, bodies: Sequence[Body | None]
    ) -> Body:
        executed = self._stored.columns.executed
        if self._number < len(executed) and executed[self._number].steer_rad is not None:
            steer_rad += self._stored.stage.wheelbase_m * self._trim_per_m()
        self._number += 1
        self._now = super().step(accel_mps2, steer_rad, reverse, bodies)
        return self._now

    def _trim_per_m(self) -> float:
        ego, path = self._now, self._path

        def distance(index: int) -> float:
            return hypot(path[index].x_m - ego.x_m, path[index].y_m - ego.y_m)

        while self._nearest + 1 < len(path) and distance(self._nearest + 1) <= distance(
            self._nearest
        ):
            self._nearest += 1
        there, speed = path[self._nearest], ego.speed_mps
        if speed < 1.0 or there.speed_mps < 1.0:
            return 0.0
        along_x, along_y = there.vx_mps / there.speed_mps, there.vy_mps / there.speed_mps
        left_m = along_x * (ego.y_m - there.y_m) - along_y * (ego.x_m - there.x_m)
        turned = along_x * ego.sin - along_y * ego.cos
        ahead_m = max(_MIN_LOOKAHEAD_M, _LOOKAHEAD_S * speed)
        limit = _MAX_TRIM_MPS2 / (speed * speed)
        return min(max(-4.0 * (left_m / ahead_m + turned) / ahead_m, -limit), limit)
