"""A run's true states as an ASAM OSI trace: one `GroundTruth` a step, each after its length."""

from __future__ import annotations

import itertools
import math
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from hermes_sim.formats import osi
from hermes_sim.trace.columns import Step
from hermes_sim.trace.model import Trace
from hermes_sim.world.bodies import Body
from hermes_sim.world.outlines import Outline, centre
from hermes_sim.world.roads.fixtures import FIRST_FIXTURE_ID, MAX_FIXTURES, fixtures_of
from hermes_sim.world.roads.network import Road

_FIRST_LANE_ID = FIRST_FIXTURE_ID + MAX_FIXTURES
# OSI asks for points at most 5 m apart, and 5 cm from the true line: so bends down to 10 m.
_SPACING_M = 2.0
_JUST_INSIDE_M = 1e-6


def write_ground_truth(trace: Trace, stream: BinaryIO) -> None:
    osi.require_bindings("cannot write OSI")
    for step in trace.steps:
        truth = osi.new_message("GroundTruth")
        osi.set_time(truth.timestamp, step.time_s)
        truth.host_vehicle_id.value = 0
        _add_actors(truth, trace, step)
        if not step.number:
            _add_map(truth, trace)
        data = truth.SerializeToString()
        stream.write(struct.pack("<I", len(data)) + data)


def _add_actors(truth: Any, trace: Trace, step: Step) -> None:
    for id, (body, box) in enumerate(zip(step.bodies, trace.boxes, strict=True)):
        if body is None:
            continue
        thing, name = truth.moving_object.add(), trace.names[id]
        thing.id.value = id
        thing.source_reference.add(type="hermes", identifier=[name])
        osi.set_kind(thing, trace.kinds[id])
        if thing.HasField("vehicle_classification"):
            own = trace.stage.scenario.actors[name].wheelbase_m
            osi.set_axles(thing, box, own if id else trace.stage.wheelbase_m)
        at = centre(body, box.outline)
        osi.set_box(thing.base, box, at, body.heading_rad, box.bottom_m or 0.0)
        _set_motion(thing.base, body, box.outline)


def _set_motion(base: Any, body: Body, box: Outline) -> None:
    """Of the box's centre, which swings about the reference point in a turn."""
    (x, y), rate = centre(body, box), body.yaw_rate_radps
    vx, vy = body.vx_mps - rate * (y - body.y_m), body.vy_mps + rate * (x - body.x_m)
    accel = -body.accel_mps2 if body.speed_mps < 0 else body.accel_mps2
    osi.set_vector(base.velocity, vx, vy)
    osi.set_vector(base.acceleration, accel * body.cos - rate * vy, accel * body.sin + rate * vx)
    osi.set_yaw(base.orientation_rate, rate)


def _add_map(truth: Any, trace: Trace) -> None:
    network, ids = trace.stage.network, itertools.count(_FIRST_LANE_ID)
    for fixture in fixtures_of(network).all:
        thing, body = truth.stationary_object.add(), fixture.body
        thing.id.value, thing.classification.type = fixture.id, "TYPE_OTHER"
        at = centre(body, fixture.box)
        osi.set_box(thing.base, fixture.box, at, body.heading_rad, fixture.bottom_m)
    for road in network.roads.values():
        starts = [section.s_m for section in road.description.sections]
        for start, end in itertools.pairwise([*starts, road.length]):
            if end - start > _JUST_INSIDE_M:
                _add_section(truth, road, start, end - _JUST_INSIDE_M, ids)


def _add_section(truth: Any, road: Road, start: float, end: float, ids: Iterator[int]) -> None:
    count = math.ceil((end - start) / _SPACING_M)
    stations = [start + (end - start) * n / count for n in range(count + 1)]
    across = [road.lanes(s) for s in stations]

    def line(lane: int, edge: str) -> list[osi.Point]:
        offsets = (getattr(lanes[lane], edge) for lanes in across)
        return list(map(road.point, stations, offsets))

    right_id = None
    for lane, span in across[0].items():
        if right_id is None:
            right_id = next(ids)
            osi.add_boundary(truth, right_id, line(lane, "right_m"), span.right_marking)
        osi.add_boundary(truth, left_id := next(ids), line(lane, "left_m"), span.left_marking)
        about = osi.add_lane(truth, next(ids), line(lane, "centre_m"), left_id, right_id)
        about.type = "TYPE_DRIVING" if span.for_traffic else "TYPE_NONDRIVING"
        about.centerline_is_driving_direction = road.driving_direction(lane) > 0
        right_id = left_id
