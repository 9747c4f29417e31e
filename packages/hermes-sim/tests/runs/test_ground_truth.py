"""`export --to osi`, read by betterosi, which shares no code with the official bindings."""

import math

import betterosi
import pytest
from lab import SHIPPED

import hermes_sim
from hermes_evidence import export


def exported(name, folder, **choices):
    run = hermes_sim.run(SHIPPED / f"{name}.yaml", artifact_root=folder, **choices)
    file = export(run.path, "osi")
    return run.trace, list(
        betterosi.read(str(file), return_ground_truth=True, osi_message_type="GroundTruth")
    )


def test_every_actor_is_where_it_was_at_every_step(tmp_path):
    trace, frames = exported("hidden_pedestrian", tmp_path)
    for step, truth in zip(trace.steps, frames, strict=True):
        assert truth.timestamp.seconds + truth.timestamp.nanos / 1e9 == pytest.approx(step.time_s)
        for thing, body, box in zip(truth.moving_object, step.bodies, trace.boxes, strict=True):
            base, yaw = thing.base, body.heading_rad
            x = body.x_m + box.center_x_m * math.cos(yaw)
            y = body.y_m + box.center_x_m * math.sin(yaw)
            assert (base.position.x, base.position.y) == pytest.approx((x, y))
            assert (base.orientation.yaw, base.dimension.length) == (yaw, box.length_m)
    assert (truth.version.version_major, truth.host_vehicle_id.value) == (3, 0)
    assert truth.moving_object[0].vehicle_attributes.bbcenter_to_rear.x == -1.35
    walks = [thing.type.name.endswith("PEDESTRIAN") for thing in truth.moving_object]
    assert walks == [kind == "pedestrian" for kind in trace.kinds]


def test_in_a_bend_velocities_are_those_of_the_positions_and_the_ego_is_in_a_lane(tmp_path):
    _, frames = exported("nominal", tmp_path)
    before, now, after = (frames[n].moving_object[0].base for n in (700, 701, 702))
    moved = after.position.x - before.position.x, after.position.y - before.position.y
    assert abs(now.orientation_rate.yaw) > 0.02
    assert (now.velocity.x * 0.04, now.velocity.y * 0.04) == pytest.approx(moved, abs=2e-4)
    lanes = [lane.classification for lane in frames[0].lane]
    points = [point for lane in lanes for point in lane.centerline]
    assert min(math.hypot(p.x - now.position.x, p.y - now.position.y) for p in points) < 1.1
    edges = {line.id.value: line.boundary_line[0].position for line in frames[0].lane_boundary}
    for lane in lanes:
        left, right = (
            edges[ids[0].value] for ids in (lane.left_lane_boundary_id, lane.right_lane_boundary_id)
        )
        assert left.y > lane.centerline[0].y > right.y
