"""A step as the JSON of one event. What equals its predecessor in the pipeline is stored once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from hermes_evidence._kit.documents import to_plain
from hermes_sim.trace.columns import Step
from hermes_sim.trace.model import Trace
from hermes_sim.world.action import Action
from hermes_sim.world.bodies import Body
from hermes_sim.world.observation import Observation, SensorReport
from hermes_sim.world.readings import DetectedObject
from hermes_sim.world.scene import PLAIN, Scene

Json = dict[str, Any]

MOVED = "ego_before_placing"


def _body(body: Body) -> Json:
    x, y, heading, speed, accel, yaw_rate, slip, steer, _, _, _, _ = body
    stored = {"x_m": x, "y_m": y, "heading_rad": heading, "speed_mps": speed, "accel_mps2": accel}
    if yaw_rate:
        stored["yaw_rate_radps"] = yaw_rate
    if slip:
        stored["slip_rad"] = slip
    if steer:
        stored["steer_rad"] = steer
    return stored


# Spelt out, since `_asdict` takes three times as long and this runs at every step.
def _object(o: DetectedObject) -> Json:
    return {
        "id": o.id,
        "kind": o.kind,
        "x_m": o.x_m,
        "y_m": o.y_m,
        "heading_rad": o.heading_rad,
        "vx_mps": o.vx_mps,
        "vy_mps": o.vy_mps,
        "speed_mps": o.speed_mps,
        "accel_mps2": o.accel_mps2,
        "length_m": o.length_m,
        "width_m": o.width_m,
        "height_m": o.height_m,
        "gap_m": o.gap_m,
        "closing_mps": o.closing_mps,
        "in_path": o.in_path,
    }


def _observation(observation: Observation) -> Json:
    _, age_s, ego, driver, lane, objects, signals, ground, sensors = observation
    speed, accel, yaw_rate, steer = ego
    stored: Json = {
        "age_s": age_s,
        "ego": {
            "speed_mps": speed,
            "accel_mps2": accel,
            "yaw_rate_radps": yaw_rate,
            "steer_rad": steer,
        },
        "driver": {
            "accel_mps2": driver.accel_mps2,
            "steer_rad": driver.steer_rad,
            "set_speed_mps": driver.set_speed_mps,
            "longitudinal_engaged": driver.longitudinal_engaged,
            "lateral_engaged": driver.lateral_engaged,
        },
        "objects": list(map(_object, objects)),
    }
    if driver.pedal_override:
        stored["driver"]["pedal_override"] = True
    if driver.steering_override:
        stored["driver"]["steering_override"] = True
    if lane is not None:
        stored["lane"] = {
            "offset_m": lane.offset_m,
            "heading_rad": lane.heading_rad,
            "curvature_per_m": lane.curvature_per_m,
            "width_m": lane.width_m,
            "left_edge_m": lane.left_edge_m,
            "right_edge_m": lane.right_edge_m,
            "left_marking": lane.left_marking,
            "right_marking": lane.right_marking,
        }
    if signals:
        stored["traffic_signals"] = [signal._asdict() for signal in signals]
    if ground is not None:
        stored["ground"] = ground._asdict()
    if sensors:
        stored["sensors"] = reports_to_json(sensors)
    return stored


def reports_to_json(reports: Sequence[SensorReport]) -> list[Json]:
    return [each._asdict() | {"objects": list(map(_object, each.objects))} for each in reports]


def _scene(scene: Scene) -> Json:
    lists = {"apart": list(scene.apart), "hidden": list(scene.hidden), "lights": dict(scene.lights)}
    stored = scene._asdict() | lists | {"weather": to_plain(scene.weather)}
    return {name: value for name, value in stored.items() if value}


def action_to_json(action: Action) -> Json:
    stored: Json = {}
    if action.accel_mps2 is not None:
        stored["accel_mps2"] = action.accel_mps2
    if action.steer_rad is not None:
        stored["steer_rad"] = action.steer_rad
    if action.warning:
        stored["warning"] = action.warning
    if action.signals:
        stored["signals"] = action.signals
    return stored


def _event(step: Step, names: Sequence[str], end: Json | None) -> Json:
    event = {
        "step": step.number,
        "time_s": step.time_s,
        "state": {name: _body(body) for name, body in zip(names, step.bodies, strict=True) if body},
        "observation": _observation(step.observation),
    }
    if step.raw is not step.observation and step.raw != step.observation:
        event["raw_observation"] = _observation(step.raw)
    if end is None:
        event["candidate"] = action_to_json(step.candidate)
    if step.permitted is not step.candidate and step.permitted != step.candidate:
        event["permitted"] = action_to_json(step.permitted)
    if step.executed is not step.permitted and step.executed != step.permitted:
        event["executed"] = action_to_json(step.executed)
    if step.shield_reasons:
        event["shield_reasons"] = list(step.shield_reasons)
    if step.faults:
        event["faults"] = list(step.faults)
    if step.started:
        event["started"] = list(step.started)
    if step.placed:
        event["placed"] = list(step.placed)
    if end is not None:
        event["end"] = end
    return event


def events_of(trace: Trace, version: int) -> Iterator[Json]:
    """The event of each step, as that version of the run format writes it."""
    end = {"reason": trace.end, "never_fired": list(trace.never_fired)}
    moved = trace.columns.moved if version > 1 and not trace.setup.simulator.is_built_in else {}
    scene = PLAIN
    for step in trace.steps:
        event = _event(step, trace.names, end if step is trace.steps[-1] else None)
        if step.scene != scene:
            event["scene"] = _scene(scene := step.scene)
        if step.number in moved:
            event[MOVED] = _body(moved[step.number])
        yield event
