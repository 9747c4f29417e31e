"""Find the ego's contacts, and the ones that it may still be heading for."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from hermes_evidence.portable import hypot
from hermes_sim.scenario.model import time_at
from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.drive import Contact
from hermes_sim.world.bodies import Body, overlap_interval, time_to_contact
from hermes_sim.world.observation import DetectedObject

Bodies = Sequence[Body | None]

_CLOSING_MPS = 0.05
_LOOKAHEAD_S = 10.0


class ContactFinder:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        boxes, clearance_m = stage.boxes, stage.vehicle.ground_clearance_m
        self.solid = {
            index: boxes[0].reach_m + boxes[index].reach_m
            for index in range(1, len(boxes))
            if boxes[index].height_m >= clearance_m
        }

    def find(
        self, step: int, before: Bodies, after: Bodies, placed: Collection[str]
    ) -> Contact | None:
        """Boxes slide straight through the step, so a fast one cannot jump over a thin one."""
        stage, ego = self._stage, after[0]
        assert ego is not None
        first = None
        for index, reach in self.solid.items():
            if (other := after[index]) is None:
                continue
            ego_before, other_before = before[0], before[index]
            if ego_before and other_before:
                was, now = other_before.x_m - ego_before.x_m, other.x_m - ego.x_m
                if (was > reach and now > reach) or (was < -reach and now < -reach):
                    continue
            jumped = bool(placed) and (stage.names[0] in placed or stage.names[index] in placed)
            if jumped or ego_before is None or other_before is None:
                ego_before, other_before = ego, other
            dx, dy = other.x_m - ego.x_m, other.y_m - ego.y_m
            slide = (
                dx - (other_before.x_m - ego_before.x_m),
                dy - (other_before.y_m - ego_before.y_m),
            )
            if abs(dx) > reach + abs(slide[0]) or abs(dy) > reach + abs(slide[1]):
                continue
            interval = overlap_interval(ego, stage.boxes[0], other, stage.boxes[index], slide)
            if interval and interval[0] <= 0.0 and interval[1] >= -1.0:
                ago = 0.0 if ego_before is ego else min(-interval[0], 1.0)
                contact = self._describe(step, index, ago, (ego_before, ego), (other_before, other))
                first = contact if first is None or contact.time_s < first.time_s else first
        return first

    def _describe(
        self, step: int, index: int, ago: float, ego: tuple[Body, Body], other: tuple[Body, Body]
    ) -> Contact:
        def then(before: Body, after: Body) -> tuple[float, float, float]:
            pairs = zip(before[-2:] + before[3:4], after[-2:] + after[3:4], strict=True)
            vx, vy, speed = (new + ago * (old - new) for old, new in pairs)
            return vx, vy, speed

        (ego_vx, ego_vy, ego_speed), (vx, vy, speed) = then(*ego), then(*other)
        closing = (ego_vx - vx) * ego[1].cos + (ego_vy - vy) * ego[1].sin
        step_s = self._stage.scenario.step_s
        return Contact(
            step=step,
            time_s=time_at(step, step_s) - ago * step_s,
            actor=self._stage.names[index],
            ego_speed_mps=abs(ego_speed),
            actor_speed_mps=abs(speed),
            relative_speed_mps=hypot(ego_vx - vx, ego_vy - vy),
            closing_speed_mps=-closing if ego_speed < 0 else closing,
        )

    def looming(self, bodies: Bodies, objects: Sequence[DetectedObject]) -> str | None:
        """An actor that the ego is closing on, is braking in its path, or is set to meet it."""
        ego, boxes = bodies[0], self._stage.boxes
        assert ego is not None
        moving = abs(ego.speed_mps) > _CLOSING_MPS
        for seen in objects:
            other = bodies[seen.id]
            assert other is not None
            braking = moving and seen.accel_mps2 < -0.01
            meets_s = time_to_contact(ego, boxes[0], other, boxes[seen.id])
            if (seen.in_path and (seen.closing_mps > _CLOSING_MPS or braking)) or (
                meets_s is not None and meets_s < _LOOKAHEAD_S
            ):
                return self._stage.names[seen.id]
        return None
