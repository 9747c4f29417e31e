"""Radar and camera: each setting is measured again from what a controller is given."""

import itertools
import math
import statistics
import sys

import attrs
import pytest
from lab import CONFIG, read_events, rechain, scenario, trace
from scipy import stats

import hermes_evidence
import hermes_sim
from hermes_evidence import HermesError
from hermes_evidence._kit import documents, plugins
from hermes_sim import Faults, Vehicle
from hermes_sim.scenario.faults import GhostObject, MissedObjects
from hermes_sim.world.sensors import Camera, Radar

SHIPPED = CONFIG / "vehicle-radar-camera.yaml"


def vehicle(*sensors):
    return documents.structure(
        {"kind": "hermes.vehicle", "schema_version": 1, "sensors": list(sensors)}, Vehicle
    )


def watch(others, *sensors, seconds=100, weather="{}", **choices):
    """At 10 steps a second, from a car that stands."""
    text = (
        f"actors: {{ego: {{}}, {others}}}\nduration_s: {seconds}\nstep_s: 0.1\nweather: {weather}"
    )
    return trace(text, vehicle=vehicle(*sensors), **choices)


def ideal(**settings):
    return {"type": "ideal", **settings}


def lists(played, sensor=0):
    return [step.observation.sensors[sensor].objects for step in played.steps]


def assert_share(found, expected):
    found = list(map(bool, found))
    assert stats.binomtest(sum(found), len(found), expected).pvalue > 0.001, statistics.mean(found)


def test_the_shipped_file_spells_out_the_defaults():
    shipped = documents.load(SHIPPED, Vehicle).sensors
    assert shipped == (Radar(), Camera())
    (radar,) = vehicle({"type": "Radar", "noise": {"range_m": "50 cm"}}).sensors
    assert radar.noise == attrs.evolve(Radar().noise, range_m=0.5)


def test_an_ideal_sensor_in_a_list_reports_what_the_default_one_does():
    text = """
        road: {segments: [{length_m: 400, radius_m: 200}]}
        actors: {ego: {speed_mps: 15}, a: {gap_m: 40, speed_mps: 10}, b: {lane: -2, gap_m: 20}}
        duration_s: 1
    """
    plain, listed = trace(text), trace(text, vehicle=vehicle(ideal()))
    for one, other in zip(plain.steps, listed.steps, strict=True):
        for seen, track in zip(one.observation.objects, other.observation.objects, strict=True):
            assert track[2:] == pytest.approx(seen[2:], abs=1e-9)
            assert (track.kind, track.id > 1000) == (seen.kind, True)
        assert other.perceived == one.perceived
    assert listed.steps[0].perceived == {1, 2}


@pytest.mark.parametrize(("centre_m", "along", "across"), [(20, 2, 1.5), (60, 10, 2.5)])
def test_noise_grows_with_range_and_fades_in_its_time(centre_m, along, across):
    noise = {"range_m": 0.1, "range_rate_mps": 0.2, "range_doubles_at_m": 20, "range_power": 2}
    noise |= {"lateral_m": 0.05, "lateral_doubles_at_m": 40, "correlation_s": 0.2}
    played = watch(f"a: {{gap_m: {centre_m - 2.25}}}", ideal(noise=noise), seconds=200)
    tracks = [objects[0] for objects in lists(played)]
    ranges = [track.x_m - centre_m for track in tracks]
    assert statistics.mean(ranges) == pytest.approx(0, abs=0.02 * along)
    assert statistics.stdev(ranges) == pytest.approx(0.1 * along, rel=0.1)
    assert statistics.stdev(t.vx_mps for t in tracks) == pytest.approx(0.2 * along, rel=0.1)
    assert statistics.stdev(t.y_m for t in tracks) == pytest.approx(0.05 * across, rel=0.1)
    assert statistics.correlation(ranges[2:], ranges[:-2]) == pytest.approx(1 / math.e, abs=0.08)


def test_frames_come_at_their_rate_after_their_latency_and_in_steps():
    sensor = ideal(rate_hz=20, latency_s=0.06, resolution_m=0.04)
    text = "actors: {ego: {}, a: {gap_m: 10, speed_mps: 7}}\nduration_s: 3"
    steps = trace(text, vehicle=vehicle(sensor)).steps[5:]
    taken = {round(step.time_s - step.raw.sensors[0].age_s, 6) for step in steps}
    assert len([time_s for time_s in taken if 1 <= time_s < 2]) == 20
    assert {step.raw.age_s for step in steps} == {0.06, 0.08, 0.1}
    for step in steps:
        gap_m = step.raw.sensors[0].objects[0].gap_m
        assert gap_m == pytest.approx(10 + 7 * (step.time_s - step.raw.age_s), abs=0.0201)
        assert gap_m / 0.04 == pytest.approx(round(gap_m / 0.04))


@pytest.mark.parametrize(
    ("kind", "centre_m", "share"),
    [
        ("pedestrian", 10, 0.8),
        ("pedestrian", 50, 0.4),
        ("pedestrian", 60, 0.151),
        ("obstacle", 60, 0.8),
    ],
)
def test_detection_goes_by_range_and_kind(kind, centre_m, share):
    sensor = ideal(detection_probability=0.8, reach={"pedestrian_m": 50})
    assert_share(lists(watch(f"a: {{kind: {kind}, gap_m: {centre_m - 0.25}}}", sensor)), share)


def test_a_half_hidden_object_is_found_less_often():
    wall = "{length_m: 0.2, width_m: 4, height_m: 3}"
    others = f"a: {{gap_m: 40}}, wall: {{kind: obstacle, gap_m: 20, offset_m: 2.02, box: {wall}}}"
    played = watch(others, ideal(needs_visible_share=1), seconds=50)
    assert_share((1 in step.sensed for step in played.steps), 5 / 9)


def test_a_track_is_confirmed_and_dropped_after_its_frames():
    text = """
        actors: {ego: {}, a: {gap_m: 20, speed_mps: 2}}
        init: [{type: visibility, actor: a, sensors: false}]
        events:
          - {when: {type: time, value_s: 1}, actions: [{type: visibility, actor: a}]}
          - when: {type: time, value_s: 2}
            actions: [{type: visibility, actor: a, sensors: false}]
        duration_s: 3
        step_s: 0.1
    """
    steps = trace(text, vehicle=vehicle(ideal(frames_to_confirm=3, frames_to_drop=5))).steps
    visible = [step.number for step in steps if not step.scene.hidden]
    reported = [step for step in steps if step.raw.objects]
    assert (reported[0].number, reported[-1].number) == (visible[0] + 2, visible[-1] + 4)
    assert reported[-1].raw.objects[0].gap_m == pytest.approx(20 + 2 * reported[-1].time_s)


def test_tracks_get_new_ids_and_wrong_kinds_while_the_fused_id_stays():
    played = watch("a: {gap_m: 30}", ideal(track_life_s=0.4, wrong_kind_probability=0.3))
    tracks = [objects[0] for objects in lists(played)]
    assert_share((a.id != b.id for a, b in itertools.pairwise(tracks)), 1 - math.exp(-0.25))
    assert_share((kind != "car" for kind in {t.id: t.kind for t in tracks}.values()), 0.3)
    assert len({step.observation.objects[0].id for step in played.steps}) == 1


def test_false_tracks_come_at_their_rate_and_only_lasting_ones_are_fused():
    false = {"per_minute": 120, "life_s": 0.5, "aside_m": 5}
    played = watch("", ideal(false_tracks=false, trusted_alone_after_s=0.75))
    tracks = [track for objects in lists(played) for track in objects]
    count = len({track.id for track in tracks})
    assert count == pytest.approx(200, abs=3 * math.sqrt(200))
    assert len(tracks) / count == pytest.approx(5.5, abs=0.6)
    assert max(abs(track.y_m) for track in tracks) <= 5
    fused = {seen.id for step in played.steps for seen in step.observation.objects}
    assert len(fused) == pytest.approx(0.2 * count, abs=17)
    assert not any(step.perceived for step in played.steps)


def test_fusion_takes_range_from_one_sensor_and_bearing_from_the_other():
    ranging = ideal(name="a", noise={"range_m": 0.3, "lateral_m": 0.4, "correlation_s": 0})
    looking = ideal(name="b", noise={"range_m": 0.4, "lateral_m": 0.1, "correlation_s": 0})
    played = watch("a: {gap_m: 47.75}", ranging | {"wrong_kind_probability": 1}, looking)
    fused = [step.observation.objects for step in played.steps]
    assert sum(len(objects) != 1 for objects in fused) <= 2
    assert fused[0][0].kind == "car"
    for name, one, other in ("x_m", 0.3, 0.4), ("y_m", 0.4, 0.1):
        deviation = statistics.stdev(getattr(objects[0], name) for objects in fused)
        assert deviation == pytest.approx(1.5 * one * other / math.hypot(one, other), rel=0.1)


BARE = {"frames_to_confirm": 1, "frames_to_drop": 1, "detection_probability": 1, "x_m": 0}
BARE |= {"false_tracks": {"per_minute": 0}, "rate_hz": 10, "latency_s": 0}
# 25 mm/h takes 11.5 dB from each kilometre, so an echo from 64.3 m is as weak as one from 70.
HALF_AT = [
    ("camera", "{}", 70),
    ("camera", "{light_lux: 0.1}", 30),
    ("camera", "{light_lux: 10}", 30 + 40 / 3),
    ("camera", "{visibility_m: 25}", 25),
    ("camera", "{rain_mmph: 50}", 35),
    ("radar", "{light_lux: 0, visibility_m: 10}", 70),
    ("radar", "{rain_mmph: 25}", 64.3),
]


@pytest.mark.parametrize(("type", "weather", "centre_m"), HALF_AT)
def test_weather_moves_the_range_at_which_half_the_frames_find_a_pedestrian(
    type, weather, centre_m
):
    walker = f"a: {{kind: pedestrian, gap_m: {centre_m - 0.25}}}"
    assert_share(lists(watch(walker, BARE | {"type": type}, weather=weather)), 0.5)


def test_only_a_camera_that_darkness_hinders_senses_light():
    blind = {"type": "camera", "dark_reach": {"pedestrian_m": 500}}
    rigs = [[{"type": "radar"}], [blind], [{"type": "camera"}, ideal()], [{"type": "camera"}]]
    assert [vehicle(*rig).senses_light for rig in rigs] == [False, False, False, True]


def test_faults_act_on_every_list():
    faults = Faults(
        missed_objects=(MissedObjects(actor="a"),), ghost_objects=(GhostObject(gap_m=9),)
    )
    played = watch("a: {gap_m: 30}, b: {gap_m: 20, lane: -2}", ideal(), seconds=1, faults=faults)
    step = played.steps[3]
    assert (step.sensed, step.perceived) == ({1, 2}, {2})
    for objects in step.observation.objects, step.observation.sensors[0].objects:
        assert [round(seen.gap_m) for seen in objects] == [20, 9]


FOG = """
    actors: {ego: {speed_mps: 10}, a: {gap_m: 60, speed_mps: 10}}
    events: [{when: {type: time, value_s: 1}, actions: [{type: environment, visibility_m: 20}]}]
    duration_s: 2
"""


def test_a_run_is_derived_from_its_seed_and_a_changed_track_is_refused(tmp_path):
    def run(seed):
        return hermes_sim.run(
            scenario(FOG), policy="cruise", vehicle=SHIPPED, seed=seed, artifact_root=tmp_path
        ).path

    bundle = run(1)
    events = read_events(bundle)
    assert events == read_events(run(1)) != read_events(run(2))
    radar, camera = events[-1]["observation"]["sensors"]
    assert (bool(radar["objects"]), camera["objects"]) == (True, [])
    assert hermes_evidence.verify(bundle).verdict == "PASS"
    events[5]["observation"]["sensors"][0]["objects"][0]["gap_m"] += 0.04
    rechain(bundle, events)
    assert hermes_evidence.verify(bundle).verdict == "INVALID_EVIDENCE"


def test_another_actor_changes_no_draw_of_the_first():
    alone, together = (
        watch(others, BARE | {"type": "radar"}, seconds=3)
        for others in ("a: {gap_m: 30}", "a: {gap_m: 30}, b: {gap_m: 10, lane: -2}")
    )
    gaps = [[max(o.gap_m for o in each) for each in lists(p)] for p in (alone, together)]
    assert gaps[0] == gaps[1]


LIDAR = """
from typing import Literal
from attrs import frozen
from hermes_sim.world.sensors import ObjectSensor

@frozen(kw_only=True)
class Lidar(ObjectSensor):
    type: Literal["lidar"] = "lidar"
    fog_share: float = 0.5

    def detects(self, target, weather):
        return float(target.distance_m < self.fog_share * weather.visibility_m)
"""


def test_another_package_adds_a_type(tmp_path, monkeypatch):
    (tmp_path / "my_lidar.py").write_text(LIDAR)
    (info := tmp_path / "my_lidar-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-lidar\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[hermes.sensors]\nlidar = my_lidar:Lidar\n")
    monkeypatch.syspath_prepend(tmp_path)
    plugins.installed.cache_clear()
    try:
        car = vehicle({"type": "lidar", "fog_share": 2})
        run = hermes_sim.run(scenario(FOG), policy="cruise", vehicle=car, artifact_root=tmp_path)
        seen = [len(event["observation"]["objects"]) for event in read_events(run.path)]
        assert (seen[0], seen[-1], hermes_evidence.verify(run.path).verdict) == (1, 0, "PASS")
    finally:
        sys.path.remove(str(tmp_path))
        plugins.installed.cache_clear()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sensors: [{rate_hz: 5}]", "use one of: camera, ideal, radar"),
        ("sensors: [{type: radr}]", "did you mean 'radar'"),
        ("sensors: [{range_m: 5}]", "type: it is required"),
        ("sensors: [{type: radar}, {type: radar}]", "two sensors are named radar"),
        ("sensors: []", "from 1 to 16"),
        ("sensors: [{type: radar, dark_reach: {}}]", "unknown key"),
        ("sensors: [{type: camera, rate_hz: 0}]", "out of range"),
        ("sensors: [{type: radar}]\nsensor: {range_m: 9}", "move it into sensors"),
    ],
)
def test_a_wrong_list_of_sensors_says_why(tmp_path, text, message):
    (path := tmp_path / "car.yaml").write_text(f"kind: hermes.vehicle\nschema_version: 1\n{text}")
    with pytest.raises(HermesError, match=message):
        documents.load(path, Vehicle)
