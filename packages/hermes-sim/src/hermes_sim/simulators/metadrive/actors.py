"""The scripted actors in MetaDrive's world. Imports MetaDrive."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from metadrive.base_class.base_object import BaseObject
from metadrive.constants import CollisionGroup, MetaDriveType
from metadrive.engine.physics_node import BaseGhostBodyNode
from panda3d.bullet import BulletBoxShape
from panda3d.core import Vec3

from hermes_sim.scenario.stage import Stage
from hermes_sim.world.bodies import Body
from hermes_sim.world.boxes import Box
from hermes_sim.world.outlines import Point, centre

# Taller than the tops of the wheels, which would otherwise mistake a low box for the ground.
_MIN_HEIGHT_M = 1.0
_MIN_SIZE_M = 0.1


class Replayed(BaseObject):  # type: ignore[misc]
    """A box that MetaDrive's lidar finds, and that pushes nothing. `state` is its true state."""

    COLLISION_MASK = CollisionGroup.InvisibleWall

    def __init__(self, box: Box, random_seed: int) -> None:
        super().__init__(random_seed=random_seed)
        self.box = box
        self.state: Body
        self.lane: Any = None
        self._height_m = max(box.height_m, _MIN_HEIGHT_M)
        size = Vec3(max(box.length_m, _MIN_SIZE_M), max(box.width_m, _MIN_SIZE_M), self._height_m)
        node = BaseGhostBodyNode(self.name, MetaDriveType.VEHICLE)
        node.addShape(BulletBoxShape(size / 2))
        self.add_body(node)

    def move(self, state: Body, origin: Point) -> None:
        self.state = state
        x, y = centre(state, self.box.outline)
        self.set_position((x - origin[0], y - origin[1]), self._height_m / 2)
        self.set_heading_theta(state.heading_rad)

    @property
    def velocity(self) -> Any:
        return np.array((self.state.vx_mps, self.state.vy_mps))


class Actors:
    """Every other actor that is present and too tall to drive over, by its index in a step."""

    def __init__(self, engine: Any, stage: Stage) -> None:
        self.present: dict[int, Replayed] = {}
        self._engine = engine
        self._boxes = {
            index: box
            for index, box in enumerate(stage.boxes)
            if index and box.height_m >= stage.vehicle.ground_clearance_m
        }

    def move(self, bodies: Sequence[Body | None], origin: Point) -> None:
        present = self.present
        for index, box in self._boxes.items():
            if (body := bodies[index]) is not None:
                if index not in present:
                    present[index] = self._engine.spawn_object(Replayed, box=box, random_seed=0)
                present[index].move(body, origin)
            elif index in present:
                self._engine.clear_objects([present.pop(index).id])
