"""Controllers that take ASAM OSI messages."""

import math
import sys

import pytest
from built_fmus import OSMP_MAP, osmp_aeb
from lab import SAMPLE_POLICY, SHIPPED, trace

from hermes_evidence._kit.errors import OperationalError
from hermes_sim import Faults, Runner, load_scenario
from hermes_sim.policies.external.osi_feed import OsiFeed
from hermes_sim.scenario.faults import MissedObjects

UNITS = [(2, "SensorView"), (2, "SensorData"), (3, "SensorView"), (3, "SensorData")]


def assert_twins(unit, name, parameters=None, **choices):
    loaded = load_scenario(SHIPPED / f"{name}.yaml", parameters)
    packaged = Runner.load(policy=f"fmu:{unit}", policy_config=OSMP_MAP, **choices).evaluate(loaded)
    twin = Runner.load(policy=SAMPLE_POLICY, **choices).evaluate(loaded)
    assert (packaged.verdict, packaged.metrics) == (twin.verdict, twin.metrics)
    return twin


@pytest.mark.parametrize(("fmi", "message"), UNITS[::3])
def test_it_gives_its_python_twins_verdict(tmp_path, fmi, message):
    unit = osmp_aeb(tmp_path / "aeb.fmu", fmi, message)
    assert assert_twins(unit, "braking_lead").metrics["warning.first_s"] > 1


@pytest.mark.full
@pytest.mark.parametrize(("fmi", "message"), UNITS)
def test_it_gives_its_twins_verdicts_on_either_side_of_a_crash(tmp_path, fmi, message):
    unit = osmp_aeb(tmp_path / "aeb.fmu", fmi, message)
    cases = [("near_cut_in", None), ("hidden_pedestrian", None)]
    cases += [
        ("braking_lead", {"speed": f"{v} m/s", "gap": g}) for v in (10, 20, 30) for g in (5, 15, 40)
    ]
    assert {assert_twins(unit, *case).verdict for case in cases} >= {"HOLD", "CONDITIONAL"}


def test_a_sensor_view_hides_what_the_sensor_missed(tmp_path):
    blind = Faults(missed_objects=(MissedObjects(actor="lead"),))
    unit = osmp_aeb(tmp_path / "aeb.fmu", 2, "SensorView")
    assert assert_twins(unit, "braking_lead", faults=blind).metrics["collision.count"] == 1


def test_without_the_bindings_it_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "osi3.osi_version_pb2", None)
    with pytest.raises(OperationalError, match=r"hermes-sim\[osi\]"):
        Runner.load(policy=f"fmu:{osmp_aeb(tmp_path / 'aeb.fmu', 2, 'SensorData')}")


def test_in_a_bend_the_messages_agree_with_the_true_world():
    played = trace(load_scenario(SHIPPED / "nominal.yaml"), "baseline")
    feed, start, last = OsiFeed(played.stage.vehicle, 0.02), played.steps[0].ego, None
    assert start.heading_rad == 0
    assert abs(played.steps[-1].ego.heading_rad) > 0.3
    for step in played.steps[:-1]:
        feed.see(step.observation)
        seen = feed.sensor_data().moving_object[0].base
        if last:
            assert (seen.position.y - last.position.y) / 0.02 == pytest.approx(
                seen.velocity.y, abs=0.25
            )
        last = seen
    truth = feed.sensor_view().global_ground_truth
    for thing, body in zip(truth.moving_object, step.bodies, strict=True):
        x, y = body.x_m + 1.35 * body.cos - start.x_m, body.y_m + 1.35 * body.sin - start.y_m
        assert (thing.base.position.x, thing.base.position.y) == pytest.approx((x, y), abs=0.2)
        assert thing.base.orientation.yaw == pytest.approx(body.heading_rad, abs=0.002)
    host = truth.moving_object[0].base.position
    for line, side in zip(truth.lane_boundary, (1, -1), strict=True):
        at = line.boundary_line[5].position  # beside the rear axle
        left_m = (at.y - host.y) * step.ego.cos - (at.x - host.x) * step.ego.sin
        lane = step.place.lane
        assert left_m == pytest.approx(side * lane.width_m / 2 - lane.offset_m, abs=0.01)
    near, middle, far = (truth.lane[0].classification.centerline[n] for n in (0, 20, 40))
    turn = math.atan2(far.y - middle.y, far.x - middle.x)
    turn -= math.atan2(middle.y - near.y, middle.x - near.x)
    assert turn == pytest.approx(40 * lane.curvature_per_m)
