"""Traces that are written down, not played, so that a value can sit exactly on a limit.

A channel is one value, or a list with a value for each step of 0.1 s, whose last value is held.
The ego is 4 m by 2 m with a wheelbase of 2 m, in the middle of the left one of two lanes of 4 m.
Other actors are 6 m by 2 m, and are placed in the ego's own axes.
"""

import functools
import math

from attrs import evolve

from hermes_evidence._kit.documents import parse
from hermes_sim import Action, Trace
from hermes_sim.formats.reading import ReadOptions
from hermes_sim.formats.yaml_source import YamlSource
from hermes_sim.scenario.stage import set_stage
from hermes_sim.trace.columns import Columns
from hermes_sim.trace.drive import Contact
from hermes_sim.trace.setup import Behaviour, PolicyIdentity, Setup, SimulatorIdentity
from hermes_sim.world import make_body
from hermes_sim.world.observation import Observation
from hermes_sim.world.readings import DetectedObject, DriverInputs, EgoMotion
from hermes_sim.world.roads.locator import Locator, RoadPlace
from hermes_sim.world.roads.simple import expand
from hermes_sim.world.scene import PLAIN

STRAIGHT = "[{length_m: 500}]"
_EGO = {"x": 20, "y": -2, "heading": 0, "speed": 10, "yaw_rate": 0, "on_map": True, "lane": True}
_DRIVER = {"pedal": 0, "wheel": 0, "set_speed": 10}
_CONTROLLER = {"accel": None, "steer": None, "warning": 0}
_OTHER = {"gap": 100, "aside": 0, "heading": 0, "slip": 0, "speed": 0, "accel": 0, "seen": True}
_SETUP = Setup(
    seed=0,
    max_time_s=60,
    behaviour=Behaviour(storyboard=1, sensor=1, shield=1, faults=1),
    simulator=SimulatorIdentity(name="made", version=1),
    policy=PolicyIdentity(name="made"),
)


@functools.cache
def _stage(others, segments):
    box = "length_m: 6, width_m: 2, height_m: 1, center_x_m: 1"
    text = f"""
        step_s: 0.1
        duration_s: 9
        road: {{segments: {segments}, lane_width_m: 4, shoulder_m: 0}}
        actors:
          ego: {{wheelbase_m: 2, box: {{length_m: 4, width_m: 2, height_m: 1, center_x_m: 1}}}}
    """
    text += "".join(f"\n          car{n + 1}: {{gap_m: 9, box: {{{box}}}}}" for n in range(others))
    scenario = YamlSource(parse(text.encode(), "made.yaml"), ReadOptions()).build({})
    # The map's first road is not the ego's, so that no rule can take it to be.
    roads = expand(scenario.roads)
    (own,) = roads.roads
    far = evolve(own, id="far", geometry=(evolve(own.geometry[0], y_m=900.0, heading_rad=1.0),))
    return set_stage(evolve(scenario, road=None, road_map=evolve(roads, roads=(far, own))))


def _at(channels, number):
    return {
        name: values[min(number, len(values) - 1)] if isinstance(values, list) else values
        for name, values in channels.items()
    }


def _other(ego, now):
    """A gap of None stands for an actor that is not there."""
    if now["gap"] is None:
        return None
    ahead, aside = 6 + now["gap"], now["aside"]
    x, y = ego.x_m + ahead * ego.cos - aside * ego.sin, ego.y_m + ahead * ego.sin + aside * ego.cos
    heading = ego.heading_rad + now["heading"]
    x, y = x - math.cos(heading), y - math.sin(heading)  # From its centre to its rear axle.
    return make_body(x, y, heading, now["speed"], now["accel"], slip_rad=now["slip"])


def _detected(index, now, ego):
    along, across = (now["speed"] * f(now["heading"]) for f in (math.cos, math.sin))
    return DetectedObject(
        id=index,
        kind="car",
        x_m=now["gap"] + 3,
        y_m=now["aside"],
        heading_rad=now["heading"],
        vx_mps=along - ego.speed_mps,
        vy_mps=across,
        speed_mps=now["speed"],
        accel_mps2=now["accel"],
        length_m=6.0,
        width_m=2.0,
        height_m=1.0,
        gap_m=now["gap"],
        closing_mps=ego.speed_mps - along,
        in_path=abs(now["aside"]) < 2,
    )


def _observation(time_s, now, objects):
    return Observation(
        time_s=time_s,
        age_s=0.0,
        ego=EgoMotion(speed_mps=now["speed"], accel_mps2=0.0, yaw_rate_radps=0.0, steer_rad=0.0),
        driver=DriverInputs(
            accel_mps2=now["pedal"],
            steer_rad=now["wheel"],
            set_speed_mps=now["set_speed"],
            longitudinal_engaged=True,
            lateral_engaged=True,
        ),
        lane=None,
        objects=objects,
    )


def _place(locator, ego, now, number):
    if not now["on_map"]:
        return None
    at = locator.update(ego, jumped=number == 0)
    if now["lane"]:
        return at
    return RoadPlace(road=at.road, lane_id=at.lane_id, s_m=at.s_m, edge_margin_m=None, lane=None)


def made(*others, steps=1, hit=False, road=STRAIGHT, **channels):
    """Each of `others` is a mapping of channels. With `hit`, the last step has a contact."""
    own, others = _EGO | _DRIVER | _CONTROLLER, [_OTHER | other for other in others]
    assert channels.keys() <= own.keys()
    assert all(other.keys() == _OTHER.keys() for other in others)
    lists = [v for each in (channels, *others) for v in each.values() if isinstance(v, list)]
    stage, columns = _stage(len(others), road), Columns()
    locator = Locator(stage.network, stage.boxes[0].outline)
    for number in range(max([steps, *map(len, lists)])):
        now, theirs = _at(own | channels, number), [_at(other, number) for other in others]
        ego = make_body(now["x"], now["y"], now["heading"], now["speed"], 0.0, now["yaw_rate"])
        there = [(i, _detected(i, o, ego)) for i, o in enumerate(theirs, 1) if o["gap"] is not None]
        seen = tuple(found for index, found in there if theirs[index - 1]["seen"])
        columns.time_s.append(number / 10)
        columns.bodies.append((ego, *(_other(ego, other) for other in theirs)))
        columns.place.append(_place(locator, ego, now, number))
        columns.objects.append(tuple(found for _, found in there))
        columns.raw.append(_observation(number / 10, now, seen))
        action = Action(accel_mps2=now["accel"], steer_rad=now["steer"], warning=now["warning"])
        columns.executed.append(action)
        columns.placed.append(())
        columns.scene.append(PLAIN)
        columns.ground.append(None)
    speeds = dict.fromkeys(("ego_speed_mps", "relative_speed_mps", "closing_speed_mps"), 1.0)
    contact = Contact(step=number, time_s=number / 10, actor="car1", actor_speed_mps=0.0, **speeds)
    return Trace(
        step_s=0.1,
        names=stage.names,
        kinds=stage.kinds,
        boxes=stage.boxes,
        roads=stage.scenario.roads,
        steps=columns.steps(),
        contact=contact if hit else None,
        columns=columns,
        stage=stage,
        setup=_SETUP,
        end="contact" if hit else "stop_trigger",
        never_fired=(),
        unresolved=None,
        sha256="0",
    )
