"""Files written by another program, scenariogeneration, in every version of the standard."""

import codecs
import math
import re

import pytest
from lab import assess, body, edit, failed, start_time, trace
from scenariogeneration import xodr, xosc

from hermes_evidence import ConfigurationError
from hermes_sim import load_scenario, run_suite
from hermes_sim.scenario.dumping import dump_scenario
from hermes_sim.suites import validate

STEP = xosc.TransitionDynamics(xosc.DynamicsShapes.step, xosc.DynamicsDimension.time, 0)
NONE, BELOW, ABOVE = xosc.ConditionEdge.none, xosc.Rule.lessThan, xosc.Rule.greaterThan


def over(shape, dimension, value):
    return xosc.TransitionDynamics(
        getattr(xosc.DynamicsShapes, shape), getattr(xosc.DynamicsDimension, dimension), value
    )


def at_time(seconds, point="start"):
    return xosc.ValueTrigger(
        "time", 0, NONE, xosc.SimulationTimeCondition(seconds - 0.001, ABOVE), point
    )


def by_ego(condition):
    return xosc.EntityTrigger("ego", 0, NONE, condition, "Ego")


def car(name="car"):
    box, front, rear = (
        xosc.BoundingBox(2, 5, 1.5, 1.5, 0, 0.75),
        xosc.Axle(0.5, 0.6, 1.6, 3, 0.3),
        xosc.Axle(0, 0.6, 1.6, 0, 0.3),
    )
    return xosc.Vehicle(name, xosc.VehicleCategory.car, box, front, rear, 70, 10, 10)


def write_roads(path, roads, junction=None):
    network = xodr.OpenDrive("roads")
    for road in roads:
        network.add_road(road)
    if junction:
        network.add_junction_creator(junction)
    network.adjust_roads_and_lanes()
    network.write_xml(str(path))


@pytest.fixture
def write(tmp_path):
    """Ego and Other drive at 10 m/s, 50 m apart, in lanes -1 and -2. One event acts on Other."""

    def write(action=None, trigger=None, *, minor=3, ego=None, other=None, roads=True, end=10):
        if roads:
            write_roads(
                tmp_path / "roads.xodr", [xodr.create_road(xodr.Line(900), 0, 1, 3, lane_width=4)]
            )
        catalog = xosc.CatalogFile()
        (tmp_path / "catalogs").mkdir(exist_ok=True)
        catalog.create_catalog(
            str(tmp_path / "catalogs" / "cars.xosc"), "VehicleCatalog", "cars", "tests"
        )
        catalog.add_to_catalog(car())
        catalog.dump()
        catalogs = xosc.Catalog()
        catalogs.add_catalog("VehicleCatalog", "catalogs")
        entities, init = xosc.Entities(), xosc.Init()
        entities.add_scenario_object("Ego", car())
        entities.add_scenario_object("Other", xosc.CatalogReference("VehicleCatalog", "car"))
        starts = {
            "Ego": ego or [xosc.TeleportAction(xosc.LanePosition(20, 0, -1, 0))],
            "Other": [xosc.TeleportAction(xosc.WorldPosition(70, -6, h=0))]
            if other is None
            else other,
        }
        for name, actions in starts.items():
            for start in [xosc.AbsoluteSpeedAction("$speed", STEP), *actions]:
                init.add_init_action(name, start)
        event = xosc.Event("event", xosc.Priority.parallel)
        event.add_action("action", action or xosc.AbsoluteSpeedAction(10, STEP))
        event.add_trigger(trigger or at_time(1))
        maneuver = xosc.Maneuver("maneuver")
        maneuver.add_event(event)
        board = xosc.StoryBoard(init, at_time(end, "stop"))
        board.add_maneuver(maneuver, "Other")
        parameters = xosc.ParameterDeclarations()
        parameters.add_parameter(xosc.Parameter("speed", xosc.ParameterType.double, "10"))
        network = xosc.RoadNetwork("roads.xodr")
        scenario = xosc.Scenario(
            "test", "tests", parameters, entities, board, network, catalogs, osc_minor_version=minor
        )
        scenario.write_xml(str(tmp_path / "test.xosc"))
        return tmp_path / "test.xosc"

    return write


def play(path, **options):
    return trace(load_scenario(path, **options))


@pytest.mark.parametrize("minor", [0, 1, 2, 3])
def test_every_version_of_an_ordinary_file(write, minor):
    change = xosc.AbsoluteLaneChangeAction(-3, over("cubic", "distance", 40))
    reach = xosc.DistanceCondition(10.05, BELOW, xosc.WorldPosition(50, -2), False, False)
    played = play(write(change, by_ego(reach), minor=minor))
    assert start_time(played, "event") == 2
    assert (body(played, "Other", 4).y_m, body(played, "Other", 7).y_m) == pytest.approx((-8, -10))
    assert (played.steps[-1].time_s, assess(played).verdict) == (10, "PASS")


@pytest.mark.parametrize("minor", [0, 3])
@pytest.mark.parametrize(
    ("condition", "time_s"),
    [
        (lambda: xosc.TimeHeadwayCondition("Other", 4.6, BELOW, freespace=True), 0.02),
        (
            lambda: xosc.TimeToCollisionCondition(
                2.01, BELOW, freespace=False, position=xosc.LanePosition(90, 0, -1, 0)
            ),
            5,
        ),
        (
            lambda: xosc.RelativeDistanceCondition(
                2.1, BELOW, xosc.RelativeDistanceType.lateral, "Other"
            ),
            0.02,
        ),
        (lambda: xosc.TraveledDistanceCondition(30), 3),
        (lambda: xosc.AccelerationCondition(1, ABOVE), None),
        (lambda: xosc.RelativeSpeedCondition(0.1, BELOW, "Other"), 0.02),
        (lambda: xosc.CollisionCondition(xosc.ObjectType.pedestrian), None),
        (lambda: xosc.OffroadCondition(0.1), None),
        (lambda: xosc.EndOfRoadCondition(0), None),
    ],
)
def test_conditions(write, minor, condition, time_s):
    assert start_time(play(write(trigger=by_ego(condition()), minor=minor)), "event") == time_s


def test_reach_position(write):
    reach = xosc.ReachPositionCondition(xosc.RoadPosition(60, -2, 0), 1.05)
    assert start_time(play(write(trigger=by_ego(reach), minor=1)), "event") == 3.9


def timed_polyline():
    trajectory = xosc.Trajectory("line", False)
    trajectory.add_shape(
        xosc.Polyline([0, 4], [xosc.WorldPosition(80, -6), xosc.WorldPosition(140, -6)])
    )
    return xosc.FollowTrajectoryAction(
        trajectory, xosc.FollowingMode.position, xosc.ReferenceContext.relative, 1, 0
    )


def arc():
    trajectory = xosc.Trajectory("arc", False)
    trajectory.add_shape(xosc.Clothoid(-0.02, 0, 100, xosc.WorldPosition(80, -6, h=0)))
    return xosc.FollowTrajectoryAction(trajectory, xosc.FollowingMode.position)


@pytest.mark.parametrize(
    ("action", "x", "y", "speed"),
    [
        (
            lambda: xosc.RelativeSpeedAction(
                2, "Ego", over("linear", "time", 2), xosc.SpeedTargetValueType.factor
            ),
            130,
            -6,
            20,
        ),
        (
            lambda: xosc.SpeedProfileAction([20, 0], xosc.FollowingMode.position, [1, 4]),
            80 + 15 + 30,
            -6,
            10,
        ),
        (
            lambda: xosc.RelativeLaneChangeAction(-2, "Ego", over("linear", "time", 1e-6)),
            None,
            -10,
            10,
        ),
        (
            lambda: xosc.AbsoluteLaneOffsetAction(1, xosc.DynamicsShapes.sinusoidal, 2, False),
            None,
            -5,
            10,
        ),
        (
            lambda: xosc.RelativeLaneOffsetAction(-7, "Ego", xosc.DynamicsShapes.cubic, 5),
            None,
            -9,
            10,
        ),
        (
            lambda: xosc.LongitudinalDistanceAction(
                "Ego", distance=8, continuous=False, displacement=xosc.LongitudinalDisplacement.any
            ),
            73,
            -6,
            10,
        ),
        (lambda: xosc.TeleportAction(xosc.RelativeWorldPosition("Ego", 5, -8, 0)), 65, -10, 10),
        (timed_polyline, 125, -6, 15),
        (arc, 80 + 50 * math.sin(0.6), -6 - 50 * (1 - math.cos(0.6)), 10),
    ],
)
def test_actions_three_seconds_on(write, action, x, y, speed):
    other = body(play(write(action())), "Other", 4)
    assert (other.x_m, other.y_m, other.speed_mps) == pytest.approx(
        (x or other.x_m, y, speed), abs=1e-6
    )


def test_an_entity_can_be_added(write):
    played = play(write(xosc.AddEntityAction("Other", xosc.LanePosition(100, 0, 1, 0)), other=[]))
    assert body(played, "Other", 0.5) is None
    assert body(played, "Other", 2)[:3] == pytest.approx((90, 2, math.pi))


def test_a_parameter_can_be_set_and_read_while_running(write):
    unset = xosc.ValueTrigger("p", 0, NONE, xosc.ParameterCondition("speed", 10, xosc.Rule.equalTo))
    loaded = load_scenario(write(xosc.ParameterSetAction("speed", 3), unset, minor=1))
    assert start_time(trace(loaded), "event") == 0.02
    assert loaded.variables == {"parameter speed": 10}


@pytest.mark.parametrize(("goal", "heading"), [(1, 0), (2, math.pi / 2), (3, -math.pi / 2)])
def test_a_route_takes_the_ego_through_a_junction(write, tmp_path, goal, heading):
    roads = [xodr.create_road(xodr.Line(100), n, 1, 1, lane_width=4) for n in range(4)]
    junction = xodr.CommonJunctionCreator(100, "cross", startnum=100)
    for road, angle in zip(roads, [math.pi, 0, math.pi / 2, 1.5 * math.pi], strict=True):
        junction.add_incoming_road_circular_geometry(
            road, 20, angle, "predecessor" if road.id else "successor"
        )
    for road in roads[1:]:
        junction.add_connection(0, road.id)
    write_roads(tmp_path / "roads.xodr", roads, junction)
    route = xosc.Route("route")
    for position in xosc.LanePosition(80, 0, -1, 0), xosc.LanePosition(50, 0, -1, goal):
        route.add_waypoint(position, xosc.RouteStrategy.shortest)
    ego = [xosc.TeleportAction(xosc.LanePosition(80, 0, -1, 0)), xosc.AssignRouteAction(route)]
    other = [
        xosc.TeleportAction(xosc.LanePosition(60, 0, -1, 0)),
        xosc.AcquirePositionAction(xosc.LanePosition(50, 0, -1, goal)),
    ]
    path = write(xosc.AbsoluteSpeedAction(6, STEP), ego=ego, other=other, roads=False, end=18)
    played = play(path, parameters={"speed": 6})
    last = played.steps[-1]
    assert last.place.road == str(goal)
    assert last.place.lane.offset_m == pytest.approx(0, abs=0.01)
    assert [b.heading_rad for b in last.bodies] == pytest.approx([heading] * 2, abs=0.01)
    assert not failed(played)


def test_the_resolved_scenario_needs_no_other_file(write, tmp_path):
    loaded = load_scenario(write(timed_polyline()))
    (tmp_path / "alone").mkdir()
    (tmp_path / "alone" / "resolved.yaml").write_bytes(dump_scenario(loaded))
    assert load_scenario(tmp_path / "alone" / "resolved.yaml") == loaded
    assert str(tmp_path).encode() not in dump_scenario(loaded)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: ("\n\n" + text).encode(),
        lambda text: text.replace("roads.xodr", ".\\ROADS.xodr").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(write, save):
    path = write()
    clean = load_scenario(path)
    path.write_bytes(save(path.read_text()))
    assert load_scenario(path) == clean


def line_of(path, text):
    return next(n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def test_an_unsupported_action_is_refused_by_name_and_line_unless_waived(write):
    path = write(xosc.UserDefinedAction(xosc.CustomCommandAction("script", "brake.py")))
    with pytest.raises(ConfigurationError, match="--ignore UserDefinedAction") as caught:
        load_scenario(path)
    assert [problem.line for problem in caught.value.problems] == [
        line_of(path, "<UserDefinedAction")
    ]
    waived = play(path, ignore=["UserDefinedAction"])
    assert waived.stage.scenario.waived == ("UserDefinedAction",)
    assert assess(waived).verdict == "CONDITIONAL"


def test_a_visual_action_is_ignored_and_listed(write):
    played = play(
        write(xosc.LightStateAction(xosc.VehicleLightType.brakeLights, xosc.LightMode.on))
    )
    assert (played.stage.scenario.ignored, assess(played).verdict) == (
        ("LightStateAction",),
        "PASS",
    )


def test_every_problem_is_reported_in_one_pass_and_nothing_is_skipped(write):
    path = write(trigger=by_ego(xosc.RelativeSpeedCondition(1, BELOW, "Nobody")))
    edit(path, 'offset="0', 'ofset="0')
    edit(path, "<Axles>", "<Wings/><Axles>")
    edit(path, 'x="70.0"', 'x="${$sped * 7}"')
    problems = validate([path]).problems
    expected = {
        "ofset": "ofset is not supported",
        "<Wings": "Wings is not",
        "$sped": "no parameter sped",
        "Nobody": "no actor",
    }
    assert len(problems) == len(expected)
    for text, why in expected.items():
        assert any(
            problem.line == line_of(path, text) and why in problem.why for problem in problems
        )


def test_an_entity_declaration_is_refused_before_anything_is_read(write, tmp_path):
    path = write()
    (tmp_path / "secret").write_text("do not read")
    edit(path, "<OpenSCENARIO", '<!DOCTYPE a [<!ENTITY e SYSTEM "secret">]><OpenSCENARIO')
    with pytest.raises(ConfigurationError, match="DOCTYPE"):
        load_scenario(path)


def test_deep_nesting_is_refused(tmp_path):
    (tmp_path / "deep.xosc").write_text("<a>" * 10_000)
    with pytest.raises(ConfigurationError, match="more than 100 levels"):
        load_scenario(tmp_path / "deep.xosc")


def test_moved_catalogs_are_found_through_the_catalog_path(write, tmp_path):
    path = write()
    clean = load_scenario(path)
    moved = (tmp_path / "catalogs").rename(tmp_path / "elsewhere")
    with pytest.raises(ConfigurationError, match="--catalog-path"):
        load_scenario(path)
    assert load_scenario(path, catalog_paths=[moved]) == clean


def test_an_unclear_ego_must_be_named(write):
    path = write()
    path.write_text(re.sub(r'"Ego"', '"Blue"', path.read_text()))
    with pytest.raises(ConfigurationError, match="--ego with one of: Blue, Other"):
        load_scenario(path)
    assert load_scenario(path, ego="Other").actor_names == ("Other", "Blue")


def test_dynamic_constraints_bound_a_distance_action(write):
    close_up = xosc.LongitudinalDistanceAction(
        "Ego", distance=100, max_acceleration=1, max_deceleration=2, max_speed=12, continuous=False
    )
    others = [step.bodies[1] for step in play(write(close_up)).steps]
    assert max(other.speed_mps for other in others) == pytest.approx(12)
    assert max(other.accel_mps2 for other in others) == pytest.approx(1)


@pytest.mark.parametrize(("kind", "value", "final_mps"), [("factor", 1.5, 15), ("delta", -2, 8)])
def test_a_final_speed_relative_to_the_master(write, kind, value, final_mps):
    final = xosc.RelativeSpeedToMaster(value, getattr(xosc.SpeedTargetValueType, kind))
    places = xosc.LanePosition(80, 0, -1, 0), xosc.LanePosition(135, 0, -2, 0)
    arrived = body(
        play(write(xosc.SynchronizeAction("Ego", *places, final_speed=final))), "Other", 6
    )
    assert (arrived.x_m, arrived.speed_mps) == pytest.approx((135, final_mps), abs=0.05)


def test_an_event_that_never_starts_bars_a_pass_unless_it_is_marked_optional(write):
    path = write(trigger=at_time(30), end=1)
    assert failed(trace(load_scenario(path))) == {"episode.tested"}
    mark = '<Properties><Property name="hermes.optional_event" value="event"/></Properties>'
    path.write_text(re.sub(r"(<FileHeader[^>]*)/>", rf"\1>{mark}</FileHeader>", path.read_text()))
    assert failed(trace(load_scenario(path))) == set()
    edit(path, 'value="event"', 'value="evnt"')
    with pytest.raises(ConfigurationError, match="no event is called 'evnt'"):
        load_scenario(path)


@pytest.mark.parametrize(("at_s", "unmet"), [(0.5, {"monitor.fine"}), (30, set())])
def test_a_monitor_that_is_set_false_fails_the_run(write, at_s, unmet):
    path = write(xosc.SetMonitorAction("fine", False), at_time(at_s), end=1)
    declared = '<MonitorDeclarations><MonitorDeclaration name="fine" value="true"/>'
    edit(path, "<CatalogLocations>", f"{declared}</MonitorDeclarations><CatalogLocations>")
    assert failed(trace(load_scenario(path))) == unmet


def test_a_template_that_a_folder_leaves_out_bars_a_pass(write, tmp_path):
    path = write(trigger=at_time(0.2), end=1)
    (tmp_path / "variations").mkdir()
    (tmp_path / "variations" / "only.xosc").write_text(
        '<OpenSCENARIO><ParameterValueDistribution><ScenarioFile filepath="../test.xosc"/>'
        "<Deterministic/></ParameterValueDistribution></OpenSCENARIO>"
    )
    options = {"policy": "cruise", "jobs": 1, "artifact_root": tmp_path / "out"}
    assert run_suite(tmp_path, **options).verdict == "PASS"
    (tmp_path / "forgotten.xosc").write_bytes(path.read_bytes())
    result = run_suite(tmp_path, **options)
    assert result.verdict == "CONDITIONAL"
    assert "forgotten.xosc, which was not run" in result.reason
