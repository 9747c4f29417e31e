"""Where a diverted actor really is. The storyboard goes on seeing it where it was scripted."""

from __future__ import annotations

from collections import deque
from typing import Final, final

from hermes_evidence.portable import hypot
from hermes_sim.scenario.diversion import Diversion
from hermes_sim.scenario.model import Scenario
from hermes_sim.world.bodies import Body, make_body

Bodies = tuple[Body | None, ...]

# The share of `stop_after_m` in which it slows down.
_SLOWING_SHARE: Final = 0.5


def _shifted(body: Body, dx_m: float, dy_m: float) -> Body:
    return body.moved_to(body.x_m + dx_m, body.y_m + dy_m)


@final
class Diverter:
    def __init__(self, diversion: Diversion, scenario: Scenario) -> None:
        names = scenario.actor_names
        self._diversion, self._step_s = diversion, scenario.step_s
        named = [names.index(diversion.actor)] if diversion.actor else list(range(1, len(names)))
        self._diverted = named if diversion.absent else named[:1]
        self._first: tuple[int, Body, Body] | None = None
        self._late_steps = round((diversion.late_s or 0.0) / scenario.step_s)
        self._history: deque[tuple[int, Body]] = deque(maxlen=self._late_steps + 1)

    def bodies(self, step: int, scripted: Bodies) -> Bodies:
        """It may be asked more than once a step, since events move actors within one."""
        bodies, ego = list(scripted), scripted[0]
        assert ego is not None
        for index in self._diverted:
            body = None if self._diversion.absent else scripted[index]
            bodies[index] = None if body is None else self._divert(step, ego, body)
        return tuple(bodies)

    def _divert(self, step: int, ego: Body, body: Body) -> Body:
        if self._first is None or self._first[0] == step:
            self._first = step, ego, body
        first_step, first_ego, first = self._first
        if (aside_m := self._diversion.aside_m) is not None:
            dx, dy = first.x_m - first_ego.x_m, first.y_m - first_ego.y_m
            left_m = aside_m - (dy * first_ego.cos - dx * first_ego.sin)
            return _shifted(body, -left_m * first_ego.sin, left_m * first_ego.cos)
        if (stop_m := self._diversion.stop_after_m) is not None:
            return _stopping(first, body, stop_m)
        if self._history and self._history[-1][0] == step:
            self._history.pop()
        self._history.append((step, body))
        early_s = max(first_step + self._late_steps - step, 0) * self._step_s
        then = self._history[0][1]
        return _shifted(then, -then.vx_mps * early_s, -then.vy_mps * early_s)


def _stopping(first: Body, body: Body, stop_m: float) -> Body:
    """While the script covers twice the slowing distance, the speed falls evenly to zero."""
    dx, dy = body.x_m - first.x_m, body.y_m - first.y_m
    scripted_m, slowing_m = hypot(dx, dy), _SLOWING_SHARE * stop_m
    beyond_m = min(scripted_m - (stop_m - slowing_m), 2 * slowing_m)
    if beyond_m <= 0:
        return body
    kept = 1.0 - beyond_m / (2 * slowing_m)
    share = (stop_m - slowing_m * kept * kept) / scripted_m
    speed = body.speed_mps
    accel = kept * body.accel_mps2 - speed * speed / (2 * slowing_m) if kept else 0.0
    x, y = first.x_m + share * dx, first.y_m + share * dy
    return make_body(x, y, body.heading_rad, kept * speed, accel, slip_rad=body.slip_rad)
