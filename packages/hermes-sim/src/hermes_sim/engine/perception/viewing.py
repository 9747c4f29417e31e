"""What one sensor has in view at one step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, final

from hermes_evidence.portable import hypot, sincos
from hermes_sim.engine.sight import Sight
from hermes_sim.world.bodies import Body
from hermes_sim.world.outlines import Outline, centre, corner
from hermes_sim.world.roads.fixtures import Fixture
from hermes_sim.world.sensors import Sensor

_POINTS: Final = 9


@final
class View:
    """The sensor is at (`x_m`, `y_m`) in the world, and looks along (`cos`, `sin`)."""

    def __init__(
        self,
        sensor: Sensor,
        bodies: tuple[Body | None, ...],
        boxes: list[Outline],
        screens: Sequence[Fixture],
    ) -> None:
        ego = bodies[0]
        assert ego is not None
        ahead, left = boxes[0].front_m + sensor.x_m, boxes[0].center_y_m + sensor.y_m
        self.x_m: float = ego.x_m + ahead * ego.cos - left * ego.sin
        self.y_m: float = ego.y_m + ahead * ego.sin + left * ego.cos
        self.sin, self.cos = sincos(ego.heading_rad + sensor.yaw_rad)
        self._range_m: float = sensor.range_m
        self._min_cosine = sincos(0.5 * sensor.field_of_view_rad)[1] - 1e-12
        self._sight = Sight(self.x_m, self.y_m, sensor.z_m, bodies, boxes, screens)

    def covers(self, dx: float, dy: float) -> bool:
        distance = hypot(dx, dy)
        in_view = dx * self.cos + dy * self.sin >= self._min_cosine * distance
        return in_view and distance <= self._range_m

    def visible_share(self, id: int, body: Body, box: Outline) -> float:
        """Of the points across its outline that are in view, the share that nothing hides."""
        x, y = centre(body, box)
        x, y = x - self.x_m, y - self.y_m
        if hypot(x, y) - box.reach_m > self._range_m:
            return 0.0
        left_x, left_y, right_x, right_y = x, y, x, y
        for number in range(4):
            at_x, at_y = corner(body, box, number)
            at_x, at_y = at_x - self.x_m, at_y - self.y_m
            if left_x * at_y > left_y * at_x:
                left_x, left_y = at_x, at_y
            if right_x * at_y < right_y * at_x:
                right_x, right_y = at_x, at_y
        covered = clear = 0
        for number in range(_POINTS):
            share = number / (_POINTS - 1)
            dx, dy = left_x + share * (right_x - left_x), left_y + share * (right_y - left_y)
            if self.covers(dx, dy):
                covered += 1
                clear += self._sight.is_clear(dx, dy, id, box.height_m)
        return clear / covered if covered else 0.0
