"""What the standard's text says an element means, by version and by the tool it was written for."""

import itertools
import math

import pytest
from lab import assess, body, edit, failed, policy, start_time, trace
from xml_files import (
    EGO,
    act,
    after,
    at_point,
    by_entity,
    by_value,
    entity,
    follow,
    in_lane,
    lanes,
    load,
    nest,
    private,
    road,
    route,
    speed,
    start,
    tag,
    trigger,
    write,
)  # fmt: skip

from hermes_evidence import ConfigurationError
from hermes_sim import load_scenario
from hermes_sim.evaluation.inspection import describe
from hermes_sim.world.weather import Weather

BESIDE = EGO + start("Other", in_lane(70, -2), 10)
ESMINI, CARLA = {"author": "esmini team"}, {"revMinor": 0, "description": "CARLA:Test"}


def on_route(lane, offset=0):
    against_s = tag("RouteRef", route(in_lane(300, 1), in_lane(10, 1)))
    place = nest("InRoutePosition/FromLaneCoordinates", pathS=20, laneId=lane, laneOffset=offset)
    return nest("Position/RoutePosition", against_s, place)


def test_a_lane_on_a_route_has_its_roads_id(tmp_path):
    played = trace(load(tmp_path, start("Ego", on_route(1, 0.5), 10), others=(), end=1))
    assert body(played, "Ego", 0)[:3] == pytest.approx((280, 2.5, math.pi))


def test_dyna4_counts_lanes_along_the_route(tmp_path):
    path = write(tmp_path, start("Ego", on_route(-1, 0.5), 10), others=(), end=1)
    edit(path, "</FileHeader>", nest("Properties/Property", name="DYNA4.Version") + "</FileHeader>")
    assert body(trace(load_scenario(path)), "Ego", 0)[:2] == pytest.approx((280, 1.5))


@pytest.mark.parametrize(
    ("header", "lane", "kind", "heading"),
    [
        ({"revMinor": 1}, -1, {}, 0.5),
        ({"revMinor": 2}, -1, {}, 0.5),
        ({"revMinor": 3}, -1, {}, 1.5),
        ({"revMinor": 2}, 1, {"type": "relative"}, 1.5),
        ({"revMinor": 3}, 1, {"type": "relative"}, 1.5 - math.pi),
        ({"revMinor": 2, **ESMINI}, 1, {"type": "relative"}, 1.5 - math.pi),
    ],
)
def test_what_a_heading_counts_from(tmp_path, header, lane, kind, heading):
    init = EGO + start("Other", in_lane(90, lane, tag("Orientation", h=0.5, **kind)))
    loaded = load(tmp_path, init, roads=road(at=(0, 0, 1)), header=header, end=0.1)
    assert body(trace(loaded), "Other", 0).heading_rad == pytest.approx(heading)


@pytest.mark.parametrize("empty", ["<StartTrigger/>", nest("StartTrigger/ConditionGroup")])
def test_an_empty_trigger_starts_its_act_and_stops_nothing(tmp_path, empty):
    around = empty + nest("StopTrigger/ConditionGroup")
    played = trace(load(tmp_path, BESIDE, act("Other", speed(0), after(2), around=around), end=3))
    assert start_time(played, "event") == 2


@pytest.mark.parametrize("edge", ["none", "rising"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_act_that_its_stop_trigger_ends_starts_the_next(tmp_path, edge, order):
    state = {"storyboardElementType": "act", "storyboardElementRef": "first act"}
    ended = by_value("StoryboardElementStateCondition", edge=edge, state="endTransition", **state)
    slow = speed(0, "linear", "time", 60)
    first = act("Other", slow, name="first", around=trigger("Stop", after(2)))
    second = act("Other", speed(20), ended, name="second", around=trigger("Start", ended))
    played = trace(load(tmp_path, BESIDE, *[first, second][::order], end=3))
    assert start_time(played, "second") == pytest.approx(2, abs=0.021)


@pytest.mark.parametrize("rule", ["greaterThan", "lessThan"])
def test_headway_and_time_to_collision_need_the_other_ahead_and_closing(tmp_path, rule):
    limit = {"value": 0.5 if rule == "greaterThan" else 50, "freespace": "false", "rule": rule}
    target = nest("TimeToCollisionConditionTarget/EntityRef", entityRef="Other")
    acts = (
        act("Other", speed(20), by_entity("Ego", "TimeHeadwayCondition", entityRef="Other",
            relativeDistanceType="longitudinal", **limit), name="headway"),
        act("Other", speed(20), by_entity("Ego", "TimeToCollisionCondition", target, **limit),
            after(2), name="ttc"),
    )  # fmt: skip
    played = trace(load(tmp_path, EGO + start("Other", in_lane(10, -2), 20), *acts, end=4))
    # It draws level after 10 m / 10 m/s, and is 0.5 s ahead 5 m later.
    assert start_time(played, "headway") == pytest.approx(
        1.5 if rule == "greaterThan" else 1, abs=0.03
    )
    assert start_time(played, "ttc") is None


@pytest.mark.parametrize(("system", "radius"), [("road", 50), ("lane", 56)])
def test_a_distance_along_a_lane_is_not_that_along_the_road(tmp_path, system, radius):
    near = by_entity(
        "Other", "DistanceCondition", in_lane(100, -2), value=20, freespace="false",
        rule="lessThan", relativeDistanceType="longitudinal", coordinateSystem=system,
    )  # fmt: skip
    bend = road(shape='<arc curvature="0.02"/>', length=200)
    init = start("Ego", in_lane(5), 0) + start("Other", in_lane(40, -2), 10)
    played = trace(load(tmp_path, init, act("Other", speed(10), near), roads=bend, end=6))
    assert start_time(played, "event") == pytest.approx((1.2 - 20 / radius) * 56 / 10, abs=0.03)


@pytest.mark.parametrize(
    ("header", "mode", "decel"),
    [
        ({}, {"followingMode": "position"}, 9),
        ({}, {}, 9),
        ({}, {"followingMode": "follow"}, 5),
        ({"revMinor": 1}, {}, 5),
        (ESMINI, {}, 5),
    ],
)
def test_performance_limits_only_the_follow_mode(tmp_path, header, mode, decel):
    braking = act("Other", speed(0, "linear", "rate", 9, **mode))
    played = trace(load(tmp_path, BESIDE, braking, header=header, end=1))
    assert body(played, "Other", 0.5).accel_mps2 == pytest.approx(-decel)


def profile(mode, *entries, **limits):
    given = [tag("SpeedProfileEntry", **entry) for entry in entries]
    path = "LongitudinalAction/SpeedProfileAction"
    return private(path, tag("DynamicConstraints", **limits), *given, followingMode=mode)


def test_an_entry_with_no_time_is_reached_as_performance_allows(tmp_path):
    played = trace(load(tmp_path, BESIDE, act("Other", profile("position", {"speed": 0})), end=3))
    assert body(played, "Other", 1).speed_mps == pytest.approx(5)


@pytest.mark.parametrize("time", [{}, {"time": 8}])
def test_a_profile_keeps_to_its_jerk_limits(tmp_path, time):
    limits = {"maxAcceleration": 2, "maxAccelerationRate": 1, "maxDecelerationRate": 2}
    rising = profile("follow", {"speed": 20, **time}, **limits)
    others = [s.bodies[1] for s in trace(load(tmp_path, BESIDE, act("Other", rising))).steps]
    jerks = [(b.accel_mps2 - a.accel_mps2) / 0.02 for a, b in itertools.pairwise(others)]
    assert (min(jerks), max(jerks)) == pytest.approx((-2, 1), abs=0.1)
    # At 2 m/s² it takes 5 s, and half of each ramp more: 1 s and 0.5 s.
    reached_s = next(n for n, other in enumerate(others) if other.speed_mps == 20) * 0.02
    assert reached_s == pytest.approx(time.get("time", 6.5), abs=0.03)


def keep(**attributes):
    limits = attributes.pop("limits", "")
    given = {"entityRef": "Other", "freespace": "false", "continuous": "true", **attributes}
    return private("LongitudinalAction/LongitudinalDistanceAction", limits, **given)


@pytest.mark.parametrize("system", ["road", "entity"])
def test_a_crosswise_load_is_carried_along(tmp_path, system):
    crosswise = in_lane(60, -2, tag("Orientation", type="relative", h=1.57))
    init = BESIDE + start("Load", crosswise, None, keep(distance=5, coordinateSystem=system))
    carried = body(trace(load(tmp_path, init, others=("Other", "Load"), end=5)), "Load", 5)
    assert (*carried[:3], carried.vx_mps) == pytest.approx((115, -6, 1.57, 10), abs=1e-3)


def test_a_distance_is_taken_up_within_a_jerk_limit(tmp_path):
    limits = tag("DynamicConstraints", maxAccelerationRate=1, maxDecelerationRate=1)
    init = BESIDE + start("Third", in_lane(20, -2), 10, keep(distance=20, limits=limits))
    thirds = [
        s.bodies[2] for s in trace(load(tmp_path, init, others=("Other", "Third"), end=30)).steps
    ]
    jerks = [abs(b.accel_mps2 - a.accel_mps2) / 0.02 for a, b in itertools.pairwise(thirds)]
    assert max(jerks) == pytest.approx(1)
    assert (thirds[-1].x_m, thirds[-1].speed_mps) == pytest.approx((350, 10), abs=0.1)


@pytest.mark.parametrize(("side", "y_m"), [("leftToReferencedEntity", 1), ("any", -5)])
@pytest.mark.parametrize("limits", ["", tag("DynamicConstraints", maxSpeed=1, maxAcceleration=1)])
def test_a_lateral_distance(tmp_path, side, y_m, limits):
    given = {"entityRef": "Ego", "freespace": "true", "continuous": "false", "distance": 1}
    aside = private("LateralAction/LateralDistanceAction", limits, displacement=side, **given)
    played = trace(load(tmp_path, BESIDE, act("Other", aside, after(1))))
    assert body(played, "Other", 10).y_m == pytest.approx(y_m, abs=0.02)
    if limits:
        assert max(abs(step.bodies[1].vy_mps) for step in played.steps) <= 1.001


@pytest.mark.parametrize(("free", "time_s"), [("false", 2), ("true", 2.1)])
def test_a_lane_is_clear_once_the_other_has_left_the_area(tmp_path, free, time_s):
    def clear(lane):
        area = {"distanceForward": 15, "distanceBackward": 10, "oppositeLanes": "false"}
        lanes = tag("RelativeLaneRange", from_=lane, to=lane)
        return by_entity("Ego", "RelativeClearanceCondition", lanes, freeSpace=free, **area)

    acts = [act("Other", speed(20), clear(n), name=f"lane {n}") for n in (-1, 1, -2)]
    played = trace(load(tmp_path, EGO + start("Other", in_lane(15, -2), 20), *acts, end=3))
    assert start_time(played, "lane -1") == pytest.approx(time_s, abs=0.03)
    assert (start_time(played, "lane 1"), start_time(played, "lane -2")) == (None, None)


def test_a_nurbs_can_be_an_exact_quarter_circle(tmp_path):
    corners = [((130, 20), 1), ((130, 50), math.sqrt(0.5)), ((100, 50), 1)]
    points = [tag("ControlPoint", at_point(*place), weight=weight) for place, weight in corners]
    curve = tag("Nurbs", *points, *(tag("Knot", value=k) for k in (0, 0, 0, 1, 1, 1)), order=3)
    played = trace(load(tmp_path, BESIDE, act("Other", follow(curve)), end=4))
    turned = 40 / 30
    expected = 100 + 30 * math.cos(turned), 20 + 30 * math.sin(turned)
    assert body(played, "Other", 4)[:2] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("timed", [False, True])
def test_a_closed_trajectory_goes_round_again(tmp_path, timed):
    corners = enumerate([(100, 20), (110, 20), (110, 30), (100, 30)])
    square = tag("Polyline", *(tag("Vertex", at_point(*xy), time=n) for n, xy in corners))
    played = trace(load(tmp_path, BESIDE, act("Other", follow(square, timed=timed, closed=True))))
    assert body(played, "Other", 3.5)[:2] == pytest.approx((100, 25))
    assert body(played, "Other", 9.5)[:2] == pytest.approx((110, 25))


def towing(*inside):
    return entity("Other", tag("TrailerHitch", dx=-1), *inside)


TRAILER = entity("Trailer", tag("TrailerCoupler", dx=6))


def test_an_unused_hitch_changes_nothing(tmp_path):
    unused = towing(nest("Trailer/TrailerRef", entityRef=""))
    assert assess(trace(load(tmp_path, BESIDE, others=[unused], end=1))).verdict == "PASS"


def test_a_trailer_cuts_inside_a_bend_as_geometry_says(tmp_path):
    inner = tag("Trailer", TRAILER.replace("ScenarioObject", "Trailer"))
    init = start("Ego", in_lane(1, 1), 0) + start("Other", in_lane(30, -1), 10)
    bend = road(shape='<arc curvature="0.05"/>', length=120)
    trailer = body(
        trace(load(tmp_path, init, others=[towing(inner)], roads=bend, end=8)), "Other.Trailer", 8
    )
    assert math.dist(trailer[:2], (0, 20)) == pytest.approx(math.sqrt(22**2 + 1 - 36), abs=0.04)


def test_a_trailer_that_is_let_go_stops_and_is_hit(tmp_path):
    others = [towing(nest("Trailer/TrailerRef", entityRef="Trailer")), TRAILER]
    drop = act("Other", private("TrailerAction/DisconnectTrailerAction"), after(1))
    contact = trace(
        load(tmp_path, EGO + start("Other", in_lane(60), 10), drop, others=others)
    ).contact
    assert (contact.actor, contact.time_s) == ("Trailer", pytest.approx((70 - 7 - 1 - 23) / 10))


def test_the_egos_own_trailer_is_no_contact_but_bars_a_pass(tmp_path):
    ego = towing(nest("Trailer/TrailerRef", entityRef="Trailer")).replace('"Other"', '"Ego"')
    close = entity("Trailer", tag("TrailerCoupler", dx=2))
    played = trace(load(tmp_path, EGO, others=[ego, close], end=1))
    assert (played.contact, failed(played)) == (None, {"scenario.waived"})


def test_an_actor_that_is_hidden_from_sensors_is_still_hit(tmp_path):
    hide = private("VisibilityAction", graphics="true", sensors="false", traffic="true")
    init = EGO + start("Other", in_lane(60), 0)
    assert trace(load(tmp_path, init), "baseline").contact is None
    blind = trace(load(tmp_path, init, act("Other", hide)), "baseline")
    assert (blind.contact.actor, blind.steps[5].observation.objects) == ("Other", ())


def test_anothers_controller_gets_a_driver_who_keeps_its_distance(tmp_path):
    controller = private("ControllerAction/ActivateControllerAction", longitudinal="true")
    init = start("Ego", in_lane(100), 2) + start("Other", in_lane(10), 20, controller)
    played = trace(load(tmp_path, init, end=30))
    assert (played.contact, body(played, "Other", 30).speed_mps) == (
        None,
        pytest.approx(2, abs=0.05),
    )
    assert "Other's controller" in played.stage.scenario.assumed[0]


@pytest.mark.parametrize("actor", ["Ego", "Other"])
def test_an_override_holds_a_pedal_until_it_is_let_go(tmp_path, actor):
    def brake(active):
        pedal = tag("Brake", tag("BrakePercent", value=0.4), active=active)
        return private("ControllerAction/OverrideControllerValueAction", pedal)

    acts = act(actor, brake("true"), after(1)), act(actor, brake("false"), after(3), name="off")
    played = trace(load(tmp_path, BESIDE, *acts))
    assert body(played, actor, 10).speed_mps == pytest.approx(10 - 0.4 * 5 * 2, abs=0.3)
    assert played.steps[100].observation.driver.pedal_override == (actor == "Ego")


def test_a_gear_is_not_simulated_and_bars_a_pass(tmp_path):
    gear = private("ControllerAction/OverrideControllerValueAction/Gear", active="true", number=2)
    played = trace(load(tmp_path, BESIDE, act("Ego", gear), end=1))
    assert (played.stage.scenario.waived, assess(played).verdict) == (
        ("the Gear override of Ego",),
        "CONDITIONAL",
    )


def test_friction_can_change_during_the_run(tmp_path):
    ice = nest("GlobalAction/EnvironmentAction/Environment/RoadCondition", frictionScaleFactor=0.2)
    loaded = load(tmp_path, BESIDE, act("Other", ice, after(0.5)), end=2)
    played = trace(loaded, policy(lambda o: {"accel_mps2": -4}))
    slowing = [body(played, "Ego", time_s).accel_mps2 for time_s in (0.4, 0.6)]
    assert slowing == pytest.approx([-4, -0.2 * 9.80665])


@pytest.mark.parametrize(
    ("inside", "weather"),
    [
        (nest("Weather/Sun", illuminance=0.1, elevation=1, azimuth=0), Weather(light_lux=0.1)),
        (nest("Weather/Sun", intensity=9e4, elevation=-1, azimuth=0), Weather(light_lux=0.1)),
        (nest("Weather/Fog", visualRange=50), Weather(visibility_m=50)),
        (
            nest("Weather/Precipitation", precipitationType="rain", precipitationIntensity=8),
            Weather(rain_mmph=8),
        ),
        (nest("Weather/Precipitation", precipitationType="dry", intensity=1), None),
        (tag("TimeOfDay", dateTime="2020-01-01T01:00:00"), Weather(light_lux=0.1)),
    ],
)
def test_an_environment_sets_the_weather_at_the_start_or_later(tmp_path, inside, weather):
    action = nest("GlobalAction/EnvironmentAction/Environment", inside)
    assert load(tmp_path, action + BESIDE).weather == weather
    steps = trace(load(tmp_path, BESIDE, act("Other", action, after(0.5)), end=1)).steps
    assert (steps[0].scene.weather, steps[-1].scene.weather) == (None, weather)


@pytest.mark.parametrize(
    ("hour", "inside", "words", "assumed"),
    [
        (12, tag("Sun", intensity=0.05, elevation=1.5), "light 5000 lux", "share of daylight"),
        (23, tag("Sun", intensity=0.5, elevation=1.5), "light 0.5 lux", "it is dark"),
        (12, tag("Sun", elevation=1.5), "light 0 lux", "it is dark"),
        (23, tag("Fog", visualRange=0), "light 0.1 lux", "the air is clear"),
    ],
)
def test_doubtful_weather_is_named_with_its_reading(tmp_path, hour, inside, words, assumed):
    parts = tag("TimeOfDay", dateTime=f"2020-06-01T{hour}:00:00"), tag("Weather", inside)
    loaded = load(tmp_path, nest("GlobalAction/EnvironmentAction/Environment", *parts) + BESIDE)
    text = describe(loaded).to_text()
    assert f"  {words}\n" in text
    assert assumed in text


def test_a_selection_stands_for_its_members(tmp_path):
    both = nest("Members", tag("EntityRef", entityRef="Other"), tag("EntityRef", entityRef="Third"))
    others = "Other", "Third", tag("EntitySelection", both, name="Both")
    init = BESIDE + start("Third", in_lane(90, -2), 10)
    played = trace(load(tmp_path, init, act("Both", speed(3)), others=others, end=1))
    assert [each.speed_mps for each in played.steps[-1].bodies] == [10, 3, 3]


@pytest.mark.parametrize("name", ["ego_vehicle", "HeroCar", "VUT", "MyEgo1"])
def test_the_usual_names_of_an_ego(tmp_path, name):
    path = write(tmp_path, BESIDE + start("Lego", in_lane(200), 0), others=("Other", "Lego"))
    edit(path, '"Ego"', f'"{name}"')
    assert load_scenario(path).ego == name


def test_the_only_vehicle_is_the_ego(tmp_path):
    path = write(tmp_path, BESIDE, others=[entity("Other", kind="Pedestrian")])
    edit(path, '"Ego"', '"Blue"')
    assert load_scenario(path).ego == "Blue"


def test_an_entity_that_is_never_placed_bars_a_pass(tmp_path):
    played = trace(load(tmp_path, EGO, end=1))
    assert (played.stage.scenario.waived, failed(played)) == (
        ("Other, which is never placed",),
        {"scenario.waived"},
    )


@pytest.mark.parametrize("name", ["map", "C:\\work\\map.xodr"])
def test_a_map_is_found_by_its_name_alone(tmp_path, name):
    path = write(tmp_path, BESIDE, map=name)
    assert load_scenario(path).road_map.roads
    (tmp_path / "far" / "away").mkdir(parents=True)
    (tmp_path / "map.xodr").rename(tmp_path / "far" / "away" / "Map.xodr")
    with pytest.raises(ConfigurationError, match="--catalog-path"):
        load_scenario(path)
    assert load_scenario(path, catalog_paths=[tmp_path / "far"]).road_map.roads


def test_a_parameter_declared_twice_and_a_dsl_file_say_what_they_are(tmp_path):
    path = write(tmp_path, BESIDE)
    twice = [tag("ParameterDeclaration", name="v", parameterType="double", value=v) for v in (1, 2)]
    edit(path, "<RoadNetwork>", tag("ParameterDeclarations", *twice) + "<RoadNetwork>")
    with pytest.raises(ConfigurationError, match="v is declared twice"):
        load_scenario(path)
    (tmp_path / "drive.osc").write_text("scenario drive:\n    car: vehicle\n")
    with pytest.raises(ConfigurationError, match="OpenSCENARIO DSL"):
        load_scenario(tmp_path / "drive.osc")


def criteria(*names, value=""):
    given = {"parameterRef": "", "value": value, "rule": "lessThan"}
    return tag(
        "ConditionGroup", *(by_value("ParameterCondition", f"criteria_{n}", **given) for n in names)
    )


def test_carla_has_its_axes_mirrored_and_its_conditions_wait_for_each_other(tmp_path):
    at_zero = by_value("SimulationTimeCondition", edge="rising", rule="equalTo", value=0)
    moved = by_entity("Ego", "TraveledDistanceCondition", value=4)
    init = start("Ego", at_point(20, 2)) + start("Other", at_point(90, 6, h=0.1))
    walk = act("Other", speed(2, dimension="distance", over=3), at_zero, moved)
    played = trace(load(tmp_path, init, walk, header=CARLA, end=None))
    assert body(played, "Other", 0)[:3] == pytest.approx((90, -6, -0.1))
    # The driver pulls away at 2 m/s². The step lasts for its 3 m, and the story ends the run.
    assert start_time(played, "event") == pytest.approx(2, abs=0.15)
    assert played.steps[-1].time_s - start_time(played, "event") == pytest.approx(1.5, abs=0.03)


@pytest.mark.parametrize(
    ("lane", "unmet"),
    [(-1, set()), (1, {"KeepLaneTest", "WrongLaneTest"}), (-2, {"KeepLaneTest", "OnSidewalkTest"})],
)
def test_criteria_are_requirements(tmp_path, lane, unmet):

    how = tag(
        "LaneChangeActionDynamics", dynamicsShape="sinusoidal", dynamicsDimension="time", value=4
    )
    change = private(
        "LateralAction/LaneChangeAction",
        how,
        nest("LaneChangeTarget/AbsoluteTargetLane", value=lane),
    )
    stop = criteria("KeepLaneTest", "WrongLaneTest", "OnSidewalkTest", "CollisionTest")
    stop += criteria("DrivenDistanceTest", value=1000)
    street = road(across=lanes(right=("driving", "sidewalk")))
    played = trace(
        load(tmp_path, EGO, act("Ego", change, after(1)), others=(), roads=street, stop=stop)
    )
    found = {id.removeprefix("criteria_") for id in failed(played) if id.startswith("criteria_")}
    assert found == unmet | {"DrivenDistanceTest"}


def test_an_unknown_criterion_can_be_waived(tmp_path):
    path = write(tmp_path, BESIDE, stop=criteria("HornTest"))
    with pytest.raises(ConfigurationError, match="--ignore criteria_HornTest"):
        load_scenario(path)
    assert load_scenario(path, ignore=["criteria_HornTest"]).waived == ("criteria_HornTest",)
