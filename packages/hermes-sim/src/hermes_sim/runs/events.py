"""A step as the JSON of one event. What equals its predecessor in the pipeline is stored once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hermes_sim.bodies import Body
from hermes_sim.observation import Action, Observation
from hermes_sim.runs.trace import Step

Json = dict[str, Any]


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


def _observation(observation: Observation) -> Json:
    _, age_s, ego, driver, lane, objects = observation
    stored = {
        "age_s": age_s,
        "ego": ego._asdict(),
        "driver": driver._asdict(),
        "objects": [seen._asdict() for seen in objects],
    }
    if lane is not None:
        stored["lane"] = lane._asdict()
    return stored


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


def to_event(step: Step, names: Sequence[str], end: Json | None = None) -> Json:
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


def end_to_json(reason: str, never_fired: Sequence[str]) -> Json:
    return {"reason": reason, "never_fired": list(never_fired)}
