"""Find the ego's contacts, and the ones that it may still be heading for."""

from __future__ import annotations

from typing import Final, final

from hermes_evidence.portable import hypot
from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.drive import Contact
from hermes_sim.world.bodies import Body
from hermes_sim.world.clock import time_at
from hermes_sim.world.outlines import overlap_interval
from hermes_sim.world.readings import DetectedObject
from hermes_sim.world.roads.fixtures import FIRST_FIXTURE_ID, Fixture, fixtures_of

Bodies = tuple[Body | None, ...]
Objects = tuple[DetectedObject, ...]

_CLOSING_MPS: Final = 0.05
_LOOKAHEAD_S: Final = 10.0
_SAME_TURN_SHARE: Final = 0.2


def without(bodies: Bodies, actors: tuple[int, ...]) -> Bodies:
    return tuple([None if index in actors else body for index, body in enumerate(bodies)])


@final
class ContactFinder:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._fixtures = stage, fixtures_of(stage.network)
        self._names, self._boxes = stage.names, [box.outline for box in stage.boxes]
        clearance_m = stage.vehicle.ground_clearance_m
        self._solid = [box.height_m >= clearance_m for box in self._boxes]
        self._all_solid = all(self._solid[1:])

    def solid(self, objects: Objects) -> Objects:
        """Those that are too high to drive over."""
        return objects if self._all_solid else tuple([o for o in objects if self._solid[o.id]])

    def find(
        self, step: int, before: Bodies, after: Bodies, placed: tuple[str, ...]
    ) -> Contact | None:
        """Boxes slide straight through the step, so a fast one cannot jump over a thin one."""
        names, boxes, ego = self._names, self._boxes, after[0]
        assert ego is not None
        first = None
        for index in range(1, len(after)):
            if (other := after[index]) is None or not self._solid[index]:
                continue
            reach = boxes[0].reach_m + boxes[index].reach_m
            ego_before, other_before = before[0], before[index]
            if ego_before is not None and other_before is not None:
                was, now = other_before.x_m - ego_before.x_m, other.x_m - ego.x_m
                if (was > reach and now > reach) or (was < -reach and now < -reach):
                    continue
            jumped = len(placed) > 0 and (names[0] in placed or names[index] in placed)
            if jumped or ego_before is None or other_before is None:
                ego_before, other_before = ego, other
            dx, dy = other.x_m - ego.x_m, other.y_m - ego.y_m
            slide = (
                dx - (other_before.x_m - ego_before.x_m),
                dy - (other_before.y_m - ego_before.y_m),
            )
            if abs(dx) > reach + abs(slide[0]) or abs(dy) > reach + abs(slide[1]):
                continue
            interval = overlap_interval(ego, boxes[0], other, boxes[index], slide)
            if interval is not None and interval[0] <= 0.0 and interval[1] >= -1.0:
                ago = 0.0 if ego_before is ego else min(-interval[0], 1.0)
                contact = self._describe(step, index, ago, (ego_before, ego), (other_before, other))
                first = contact if first is None or contact.time_s < first.time_s else first
        return first

    def find_fixed(
        self, step: int, before: Body, ego: Body, fixtures: list[Fixture]
    ) -> Contact | None:
        own, first = self._boxes[0], None
        slide = before.x_m - ego.x_m, before.y_m - ego.y_m
        reach = own.reach_m + abs(slide[0]) + abs(slide[1])
        for fixture in fixtures:
            body, box = fixture.body, fixture.box
            if max(abs(body.x_m - ego.x_m), abs(body.y_m - ego.y_m)) > reach + box.reach_m:
                continue
            interval = overlap_interval(ego, own, body, box, slide)
            if interval is not None and interval[0] <= 0.0 and interval[1] >= -1.0:
                ago = 0.0 if before is ego else min(-interval[0], 1.0)
                contact = self._describe(step, fixture.id, ago, (before, ego), (body, body))
                first = contact if first is None or contact.time_s < first.time_s else first
        return first

    def _name(self, id: int) -> str:
        return self._names[id] if id < FIRST_FIXTURE_ID else self._fixtures.by_id(id).name

    def _describe(
        self, step: int, index: int, ago: float, ego: tuple[Body, Body], other: tuple[Body, Body]
    ) -> Contact:
        (ego_vx, ego_vy, ego_speed), (vx, vy, speed) = _then(ego, ago), _then(other, ago)
        closing = (ego_vx - vx) * ego[1].cos + (ego_vy - vy) * ego[1].sin
        step_s = self._stage.scenario.step_s
        return Contact(
            step=step,
            time_s=time_at(step, step_s) - ago * step_s,
            actor=self._name(index),
            id=index,
            ego_speed_mps=abs(ego_speed),
            actor_speed_mps=abs(speed),
            relative_speed_mps=hypot(ego_vx - vx, ego_vy - vy),
            closing_speed_mps=-closing if ego_speed < 0 else closing,
        )

    def looming(self, bodies: Bodies, objects: Objects) -> str | None:
        """An actor that the ego is closing on, is braking in its path, or is set to meet it."""
        ego, boxes = bodies[0], self._boxes
        assert ego is not None
        moving = abs(ego.speed_mps) > _CLOSING_MPS
        for seen in objects:
            if seen.id >= FIRST_FIXTURE_ID:
                if seen.ttc_s < _LOOKAHEAD_S:
                    return self._name(seen.id)
                continue
            other = bodies[seen.id]
            assert other is not None
            braking = moving and seen.accel_mps2 < -0.01
            times = overlap_interval(ego, boxes[0], other, boxes[seen.id], _drift(ego, other))
            if (seen.in_path and (seen.closing_mps > _CLOSING_MPS or braking)) or (
                times is not None and times[1] >= 0.0 and times[0] < _LOOKAHEAD_S
            ):
                return self._names[seen.id]
        return None


def _drift(ego: Body, other: Body) -> tuple[float, float]:
    """The other's relative velocity. Two that take a bend together do not meet, as tangents do."""
    vx, vy, turn = other.vx_mps - ego.vx_mps, other.vy_mps - ego.vy_mps, ego.yaw_rate_radps
    if abs(other.yaw_rate_radps - turn) < _SAME_TURN_SHARE * abs(turn):
        return vx + turn * (other.y_m - ego.y_m), vy - turn * (other.x_m - ego.x_m)
    return vx, vy


def _then(states: tuple[Body, Body], ago: float) -> tuple[float, float, float]:
    """The velocity and speed at a share of the way back from the second state to the first."""
    old, new = states
    return (
        new.vx_mps + ago * (old.vx_mps - new.vx_mps),
        new.vy_mps + ago * (old.vy_mps - new.vy_mps),
        new.speed_mps + ago * (old.speed_mps - new.speed_mps),
    )
