"""What a map holds besides its lanes: objects, heights, friction, signals and junctions."""

import math

import pytest
from lab import assess, body, failed, policy, start_time, trace
from xml_files import (
    EGO,
    WIDTH,
    act,
    at_point,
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
    start,
    tag,
)  # fmt: skip

import hermes_sim
from hermes_evidence import ConfigurationError
from hermes_sim.evaluation.inspection import describe

G = 9.80665


def alone(folder, *inside, init=EGO, **more):
    return load(folder, init, others=(), **{"roads": road(*inside), **more})


def thing(*inside, **attributes):
    return nest("objects/object", *inside, **{"id": 1, "s": 100, "t": 0, **attributes})


BARRIER = {"type": "barrier", "length": 1, "width": 14, "height": 1.2}
SQUARE = [
    tag("cornerLocal", u=u, v=v, z=0, height=2) for u, v in [(-1, -9), (9, -9), (9, 9), (-1, 9)]
]
RAIL = tag("repeat", s=50, length=100, distance=0, tStart=-11, tEnd=9, heightStart=1, heightEnd=1)


@pytest.mark.parametrize(
    ("solid", "front_m"),
    [
        (thing(**BARRIER), 99.5),
        (thing(type="pole", t=-2, radius=0.25, height=3), 99.75),
        (thing(nest("outlines/outline", *SQUARE), type="building"), 99),
        (thing(RAIL, type="railing"), 90),  # It reaches the ego's right side at y = -3.
    ],
)
def test_a_solid_object_is_sensed_and_hit(tmp_path, solid, front_m):
    loaded = alone(tmp_path, solid)
    contact = trace(loaded).contact
    assert "road object 1" in contact.actor
    assert contact.time_s == pytest.approx((front_m - 23) / 10, abs=0.02)
    assert trace(loaded, "baseline").contact is None


@pytest.mark.parametrize(
    "harmless",
    [
        thing(**BARRIER, zOffset=5),
        thing(type="gantry", length=1, width=20, height=6),
        thing(type="tree", t=-9, radius=8, height=12),
        thing(type="crosswalk", length=4, width=14, height=0.5),
        thing(type="obstacle", t=-2, length=1, width=1, height=0.05),
    ],
)
def test_what_a_car_passes_under_or_over_neither_stops_nor_hits_it(tmp_path, harmless):
    played = trace(alone(tmp_path, harmless), "baseline")
    assert (assess(played).verdict, played.steps[-1].ego.speed_mps) == ("PASS", 10)


def test_the_roadside_is_sensed_but_is_in_no_path_and_a_building_hides(tmp_path):
    house = thing(type="building", s=40, t=-15, length=20, width=10, height=8)
    init = EGO + start("Other", at_point(60, -20), 0)
    played = trace(load(tmp_path, init, roads=road(house), end=4))
    (seen,) = played.steps[0].observation.objects
    assert (seen.kind, seen.in_path, seen.x_m, seen.y_m) == ("roadside", False, 17, -13)
    assert [each.id for each in played.steps[-1].observation.objects] == [1]


@pytest.mark.parametrize(
    ("inside", "named"),
    [
        (thing(type="obstacle", t=-2), "which has no size"),
        (thing(**BARRIER | {"s": 400}, dynamic="yes"), "the motion of"),
        (nest("surface/CRG", file="bumps.crg"), "CRG"),
        (nest("lateralProfile/superelevation", s=0, a=0.5), "steep banking"),
        ("<quicksand/>", "quicksand"),
    ],
)
def test_what_is_not_simulated_on_the_egos_road_bars_a_pass_and_is_named(tmp_path, inside, named):
    loaded = alone(tmp_path, inside, end=1)
    (finding,) = [f for f in assess(trace(loaded)).findings if f.status != "pass"]
    assert (finding.id, named in finding.message) == ("scenario.waived", True)
    assert named in describe(loaded).to_text()
    elsewhere = road() + road(inside, id=2, at=(0, 100, 0))
    assert not failed(trace(alone(tmp_path, roads=elsewhere, end=1)))


def height(a, b=0):
    return nest("elevationProfile/elevation", s=0, a=a, b=b)


@pytest.mark.parametrize("other", [in_lane(52, -1, road=2), at_point(100, -2, z=7, h=1.57)])
def test_a_car_on_a_bridge_is_neither_hit_nor_followed(tmp_path, other):
    roads = road() + road(height(7), id=2, at=(98, -54, math.pi / 2), length=100)
    played = trace(load(tmp_path, EGO + start("Other", other, 0), roads=roads), "baseline")
    assert (played.contact, played.steps[-1].ego.speed_mps) == (None, 10)


@pytest.mark.parametrize(("z", "hit"), [(0, True), (7, False), (-100, False)])
def test_a_trajectorys_height_says_whether_it_is_on_a_bridge_or_under_it(tmp_path, z, hit):
    roads = road() + road(height(7), id=2, at=(98, -54, math.pi / 2), length=100)
    stations = (0, -30), (4, -3), (20, -2)
    line = tag("Polyline", *[tag("Vertex", at_point(100, y, z=z), time=t) for t, y in stations])
    other = start("Other", at_point(100, -30, z=z, h=1.57), 0, follow(line, timed=True))
    assert bool(trace(load(tmp_path, EGO + other, roads=roads)).contact) == hit


def test_a_car_far_up_the_same_slope_is_seen_and_hit(tmp_path):
    played = trace(
        load(tmp_path, EGO + start("Other", in_lane(100), 0), roads=road(height(0, 0.2)))
    )
    assert (played.steps[0].observation.lead.id, played.contact.actor) == (1, "Other")


def test_the_ego_keeps_to_the_deck_that_it_was_put_on(tmp_path):
    roads = road(thing(**BARRIER)) + road(height(7), id=2)
    played = trace(alone(tmp_path, init=start("Ego", in_lane(20, road=2), 10), roads=roads))
    assert (played.contact, {step.place.road for step in played.steps}) == (None, {"2"})


@pytest.mark.parametrize(
    ("centre_z", "z", "hit"), [(0.75, 0, True), (6, 0, False), (0.75, 5, False)]
)
def test_a_sign_can_hang_over_the_road(tmp_path, centre_z, z, hit):
    sign = entity("Other", kind="MiscObject", z=centre_z)
    played = trace(load(tmp_path, EGO + start("Other", at_point(60, -2, z=z)), others=[sign]))
    assert bool(played.contact) == hit


@pytest.mark.parametrize("gradient", [-0.1, 0.1])
@pytest.mark.parametrize("friction", [0.4, 1.2])
def test_gravity_and_the_lanes_friction_set_the_hardest_braking(tmp_path, gradient, friction):
    surface = lanes(WIDTH + tag("material", sOffset=10, friction=friction))
    loaded = alone(tmp_path, roads=road(height(0, gradient), across=surface), end=1)
    played, angle = trace(loaded, policy(lambda o: {"accel_mps2": -20})), math.atan(gradient)
    expected = min(friction * G * math.cos(angle), 5) + G * math.sin(angle)
    assert body(played, "Ego", 0.6).accel_mps2 == pytest.approx(-expected)
    assert played.steps[0].observation.ground == pytest.approx((friction, gradient, 0))


def test_friction_that_every_lane_has_is_the_cars_from_the_start(tmp_path):
    icy = road(across=lanes(WIDTH + tag("material", sOffset=0, friction=0.1)))
    assert trace(alone(tmp_path, roads=icy, end=0.1)).stage.vehicle.friction == 0.1


@pytest.mark.parametrize("bank", [0.1, -0.1])
def test_a_bank_helps_the_turn_towards_its_low_side(tmp_path, bank):
    banked = nest("lateralProfile/superelevation", s=0, a=bank)
    loaded = alone(tmp_path, banked, init=start("Ego", in_lane(20), 40), end=0.3)
    ego = body(trace(loaded, policy(lambda o: {"steer_rad": 0.3})), "Ego", 0.2)
    assert ego.speed_mps * ego.yaw_rate_radps == pytest.approx(G * (1 - math.sin(bank)), rel=0.01)


def test_borders_give_a_lanes_outer_edge(tmp_path):
    right = [
        tag("lane", tag("border", sOffset=0, a=a, b=b), id=n)
        for n, a, b in [(-1, -3, 0), (-2, -6, -0.01)]
    ]
    across = nest("lanes/laneSection", tag("right", *right), s=0)
    loaded = load(tmp_path, EGO + start("Other", in_lane(100, -2)), roads=road(across=across))
    assert [actor["y_m"] for actor in describe(loaded).actors] == [-1.5, -5]


def test_the_headers_offset_turns_and_moves_the_map(tmp_path):
    roads = nest("header/offset", x=1000, y=500, z=0, hdg=math.pi / 2) + road()
    for place in in_lane(20), at_point(1002, 520, h=math.pi / 2):
        played = trace(alone(tmp_path, init=start("Ego", place, 10), roads=roads, end=1))
        assert (played.steps[-1].ego[:2], failed(played)) == (pytest.approx((1002, 530)), set())
    local = alone(tmp_path, init=start("Ego", at_point(20, -2), 10), roads=roads, end=1)
    assert (len(local.assumed), failed(trace(local))) == (1, set())


@pytest.mark.parametrize(
    ("reference", "latitude", "longitude", "expected"),
    [  # As PROJ 9 gives them.
        ("+proj=utm +zone=32 +datum=WGS84", 48.1, 11.5, (686121.756, 5330438.130)),
        ("+proj=utm +zone=56 +south +ellps=GRS80", -33.9, 151.2, (333568.941, 6247473.337)),
        ("+lat_0=49 +lon_0=8", 49.01, 7.98, (-1463.143, 1112.291)),
    ],
)
def test_a_geographic_position_is_projected(tmp_path, reference, latitude, longitude, expected):
    roads = nest("header/geoReference", f"<![CDATA[{reference}]]>") + road()
    place = nest("Position/GeoPosition", latitudeDeg=latitude, longitudeDeg=longitude)
    _, other = describe(load(tmp_path, EGO + start("Other", place), roads=roads)).actors
    assert (other["x_m"], other["y_m"]) == pytest.approx(expected, abs=0.002)


def test_a_projection_that_is_not_covered_is_refused(tmp_path):
    roads = nest("header/geoReference", "+proj=lcc +lat_0=49") + road()
    place = nest("Position/GeoPosition", latitudeDeg=49, longitudeDeg=8)
    with pytest.raises(ConfigurationError, match="tmerc or utm"):
        load(tmp_path, EGO + start("Other", place), roads=roads)


def signal(*inside, **attributes):
    given = {"id": 7, "s": 100, "t": -9, "dynamic": "yes", "orientation": "+", "type": 1000001}
    return tag("signal", *inside, **given | attributes)


def cycle(*phases, **attributes):
    def phase(name, duration, state):
        shown = tag("TrafficSignalState", trafficSignalId=7, state=state)
        return tag("Phase", shown, name=name, duration=duration)

    return tag(
        "TrafficSignalController", *(phase(*each) for each in phases), name="k", **attributes
    )


RED, GREEN = "on;off;off", "off;off;on"
LINE = signal(id=8, s=90, dynamic="no", type=294)


@pytest.mark.parametrize(
    ("signals", "red_until_s", "ran_at_s"),
    [
        (signal(), 7.8, 7.7),
        (signal(), 7.6, None),
        (signal() + LINE, 7, 6.7),
        (signal(orientation="-"), 20, None),
        (signal(tag("validity", fromLane=-2, toLane=-2)), 20, None),
        (signal(type=1000002), 20, None),
    ],
)
def test_running_a_red_light_is_a_finding(tmp_path, signals, red_until_s, ran_at_s):
    phases = cycle(("stop", red_until_s, RED), ("go", 30, GREEN))
    played = trace(alone(tmp_path, tag("signals", signals), signals=phases))
    unmet = [(f.id, f.step * 0.02) for f in assess(played).findings if f.status != "pass"]
    assert unmet == ([("rules.red_light", pytest.approx(ran_at_s, abs=0.03))] if ran_at_s else [])


def test_the_oncoming_lane_is_no_way_round_a_red_light(tmp_path):
    own_lanes = tag("signals", signal(tag("validity", fromLane=-2, toLane=-1)))
    init = start("Ego", at_point(20, 2, h=0), 10)
    played = trace(alone(tmp_path, own_lanes, init=init, signals=cycle(("stop", 60, RED))))
    assert failed(played) == {"rules.red_light"}


@pytest.mark.parametrize(("subtype", "unmet"), [(10, {"scenario.waived"}), (-1, set())])
def test_a_green_arrow_may_be_for_another_turn_and_bars_a_pass(tmp_path, subtype, unmet):
    light = tag("signals", signal(type=1000012, subtype=subtype))
    assert failed(trace(alone(tmp_path, light, signals=cycle(("go", 60, "green"))))) == unmet


def test_a_phase_may_last_for_ever(tmp_path):
    phases = cycle(("go", 1, GREEN), ("stop", "INF", RED))
    played = trace(alone(tmp_path, tag("signals", signal()), signals=phases))
    assert [played.steps[n].scene.lights[0][1] for n in (0, 51, -1)] == ["green", "red", "red"]


@pytest.mark.parametrize("speed", [5, 14, 25])
def test_the_baseline_waits_at_a_red_light_and_goes_at_green(tmp_path, speed):
    phases = cycle(("stop", 25, RED), ("go", 30, GREEN))
    init = start("Ego", in_lane(20), speed)
    loaded = alone(tmp_path, tag("signals", signal()), init=init, signals=phases, end=30)
    played = trace(loaded, "baseline")
    waiting = played.steps[1249]
    assert waiting.ego.speed_mps < 0.3
    assert 0 < waiting.observation.traffic_signals[0].distance_m < 3
    assert played.steps[-1].ego.x_m > 105
    assert "rules.red_light" not in failed(played)


@pytest.mark.parametrize(("yellow_at_s", "stops"), [(4, True), (7.2, False)])
def test_the_baseline_stops_for_yellow_only_if_it_has_room(tmp_path, yellow_at_s, stops):
    phases = cycle(("go", yellow_at_s, GREEN), ("clear", 3, "yellow"), ("stop", 60, RED))
    played = trace(alone(tmp_path, tag("signals", signal()), signals=phases, end=14), "baseline")
    assert (played.steps[-1].ego.x_m < 97) == stops
    assert "rules.red_light" not in failed(played)


def test_a_state_that_is_no_colour_cannot_pass(tmp_path):
    loaded = alone(tmp_path, tag("signals", signal()), signals=cycle(("odd", 60, "purple")))
    assert assess(trace(loaded)).verdict == "HOLD"


def test_a_controller_that_obeys_what_it_observes_passes_and_verifies(tmp_path):
    def obey(observation):
        red = [s.distance_m for s in observation.traffic_signals if s.state == "red"]
        return {"accel_mps2": -2} if red and red[0] < 30 else {}

    loaded = alone(tmp_path, tag("signals", signal()), signals=cycle(("stop", 60, RED)), end=12)
    run = hermes_sim.run(loaded, policy=policy(obey), artifact_root=tmp_path)
    assert run.trace.steps[0].observation.traffic_signals == (("7", "light", "red", 77),)
    opened = hermes_sim.open_run(run.path)
    assert (opened.verdict, opened.step_rows()[0]["light.7"]) == ("PASS", "red")
    assert "rules.red_light" in {finding.id for finding in opened.findings}


def test_signal_actions_and_conditions(tmp_path):
    def setting(path, **attributes):
        return nest(f"GlobalAction/InfrastructureAction/TrafficSignalAction/{path}", **attributes)

    go = {"trafficSignalControllerRef": "k", "phase": "go"}
    acts = (
        act("Ego", setting("TrafficSignalControllerAction", **go),
            by_value("TrafficSignalCondition", name_="7", state="true;false;false"), name="at red"),
        act("Ego", setting("TrafficSignalStateAction", name="id=7", state="yellow"),
            by_value("TrafficSignalControllerCondition", delay=3, **go), name="in go"),
    )  # fmt: skip
    phases = cycle(("go", 2, GREEN), ("stop", 30, RED), delay=1)
    lights = road(tag("signals", signal(s=400)))
    played = trace(load(tmp_path, EGO, *acts, others=(), roads=lights, signals=phases, end=5))
    # Before its delay the cycle is in its last phase. The action then starts `go` at once.
    assert (start_time(played, "at red"), start_time(played, "in go")) == (0, 3)
    colours = [played.steps[n].scene.lights[0][1] for n in (50, 125, 175)]
    assert colours == ["green", "red", "yellow"]


def test_a_signal_that_the_map_lacks_bars_a_pass(tmp_path):
    played = trace(alone(tmp_path, signals=cycle(("stop", 60, RED)), end=1))
    assert failed(played) == {"scenario.waived"}


def link(way, target, end=None):
    kind = {"elementType": "road", "contactPoint": end} if end else {"elementType": "junction"}
    return tag(way, elementId=target, **kind)


def exit_roads():
    """Road 1 goes on as 2 in its left lane, and as the ramp 3 in its right one."""
    one_lane, behind = lanes(right=("driving",), left=()), tag("link", link("predecessor", 9))
    ways = [
        tag("connection", tag("laneLink", from_=lane, to=-1), incomingRoad=1, linkedRoad=to)
        for lane, to in ((-1, 2), (-2, 3))
    ]
    return (
        road(tag("link", link("successor", 9)), length=100, across=lanes(left=()))
        + road(behind, id=2, at=(100, 0, 0), across=one_lane)
        + road(behind, id=3, at=(100, -4, 0), shape='<arc curvature="-0.004"/>', across=one_lane)
        + tag("junction", *ways, id=9, type="direct")
    )


def test_a_route_changes_lane_ahead_of_its_exit(tmp_path):
    way = private("RoutingAction/AssignRouteAction", route(in_lane(10), in_lane(200, road=3)))
    init = start("Ego", in_lane(20), 10, way) + start("Other", in_lane(50), 10, way)
    played = trace(load(tmp_path, init, roads=exit_roads(), end=20))
    assert (assess(played).verdict, played.steps[-1].place.road) == ("PASS", "3")
    assert max(abs(step.bodies[1].yaw_rate_radps) for step in played.steps) < 0.5


def test_an_ego_that_is_steered_onto_the_exit_late_is_on_the_exit(tmp_path):
    def steer(o):
        if o.time_s > 12:
            return {}
        return {"steer_rad": -0.035 if 8 < o.time_s < 10 else 0.012 if o.time_s >= 10 else 0}

    played = trace(alone(tmp_path, roads=exit_roads(), end=25), policy(steer))
    last = played.steps[-1].place
    assert (last.road, last.lane.offset_m) == ("3", pytest.approx(0, abs=0.05))


def test_a_random_route_follows_the_seed(tmp_path):
    init = EGO + start("Other", in_lane(90), 10, private("RoutingAction/RandomRouteAction"))
    loaded = load(tmp_path, init, roads=exit_roads(), end=6)
    ends = [round(trace(loaded, seed=seed).steps[-1].bodies[1].y_m) for seed in [*range(8), 0]]
    assert (len(set(ends)), ends[-1]) == (2, ends[0])


def test_a_closed_route_takes_its_turn_on_every_lap(tmp_path):
    ring = {"shape": '<arc curvature="0.05"/>', "across": lanes(right=("driving",), left=())}
    half = math.pi * 20
    ways = [
        tag("connection", tag("laneLink", from_=-1, to=-1), incomingRoad=1, linkedRoad=to)
        for to in (2, 3)
    ]
    roads = (
        road(tag("link", link("successor", 9)), length=half, **ring)
        + road(
            tag("link", link("successor", 1, "start")),
            id=2,
            at=(0, 40, math.pi),
            length=half,
            **ring,
        )
        + road(id=3, at=(0, 40, math.pi), across=ring["across"])
        + tag("junction", *ways, id=9, type="direct")
    )
    for closed, on_ring in (True, True), (False, False):
        way = private(
            "RoutingAction/AssignRouteAction", route(in_lane(5), in_lane(9, road=2), closed=closed)
        )
        init = start("Ego", in_lane(400, road=3), 0) + start("Other", in_lane(5), 30, way)
        other = body(trace(load(tmp_path, init, roads=roads, end=14)), "Other", 14)
        assert (math.dist(other[:2], (0, 20)) == pytest.approx(22)) == on_ring


@pytest.mark.parametrize(("speed_mps", "least_mps"), [(12, 12), (25, math.sqrt(3.5 * 22))])
def test_the_driver_slows_only_for_a_bend_that_the_tyres_cannot_take(
    tmp_path, speed_mps, least_mps
):
    roads = (
        road(tag("link", link("successor", 2, "start")), length=200)
        + road(tag("link", link("successor", 3, "start")), id=2, at=(200, 0, 0),
               length=10 * math.pi, shape='<arc curvature="0.05"/>')
        + road(id=3, at=(220, 20, math.pi / 2))
    )  # fmt: skip
    played = trace(alone(tmp_path, init=start("Ego", in_lane(5), speed_mps), roads=roads, end=30))
    speeds = [step.ego.speed_mps for step in played.steps]
    assert (min(speeds), speeds[-1]) == pytest.approx((least_mps, speed_mps), abs=0.4)
    assert "boundary.road_edge" not in failed(played)
