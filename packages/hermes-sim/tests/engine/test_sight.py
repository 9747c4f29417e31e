"""Lines of sight through a crowd, against a test of every edge of every box."""

import math
import random

import pytest

from hermes_sim.engine.sight import Sight
from hermes_sim.world import Outline, make_body
from hermes_sim.world.outlines import corners


def side(a, b, point):
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0]) > 0


def meets(points, start, end):
    edges = list(zip(points, points[1:] + points[:1], strict=True))
    return all(side(a, b, start) for a, b in edges) or any(
        side(a, b, start) != side(a, b, end) and side(start, end, a) != side(start, end, b)
        for a, b in edges
    )


@pytest.mark.parametrize("count", [3, 13, 40, 150])
@pytest.mark.parametrize("seed", range(4))
def test_a_line_is_clear_exactly_when_it_meets_no_other_box(count, seed):
    draw, sensor, reach = random.Random(seed).uniform, (3.0, -2.0), 8 * math.sqrt(count)
    boxes = [Outline(draw(0.3, 12), draw(0.3, 2.5), 2.0, draw(0, 3)) for _ in range(count + 1)]
    bodies = [make_body(draw(-reach, reach), draw(-reach, reach), draw(-3, 3), 0) for _ in boxes]
    sight = Sight(*sensor, 0.5, tuple(bodies), boxes)
    shapes = [corners(body, box) for body, box in zip(bodies, boxes, strict=True)]
    # Whole degrees include the axes, where one sector ends and the next begins.
    for degrees in range(0, 360, 3):
        length, bearing, target = draw(1, reach), math.radians(degrees), 1 + degrees % count
        dx, dy = length * math.cos(bearing), length * math.sin(bearing)
        end = sensor[0] + dx, sensor[1] + dy
        hidden = any(meets(shapes[n], sensor, end) for n in range(1, count + 1) if n != target)
        assert sight.is_clear(dx, dy, target, 1.5) is not hidden


@pytest.mark.parametrize(("wall_m", "clear"), [(0.9, True), (1.1, False)])
def test_the_top_of_a_target_shows_over_a_low_wall(wall_m, clear):
    """Half way from 0.5 m to 1.5 m, the line is 1 m up."""
    bodies = make_body(0, 0, 0, 0), make_body(10, 0, 0, 0)
    sight = Sight(0, 0, 0.5, bodies, [Outline(1, 1, 1), Outline(0.1, 5, wall_m)])
    assert sight.is_clear(20, 0, 2, 1.5) is clear
