"""The steps of a stored event log as they are written there, with nothing derived or checked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hermes_sim.trace.columns import Columns
from hermes_sim.trace.events import MOVED, Json
from hermes_sim.trace.recording import MAX_MAGNITUDE, Recording, checked_body
from hermes_sim.trace.setup import SimulatorIdentity
from hermes_sim.world.action import NO_ACTION, Action
from hermes_sim.world.bodies import Body
from hermes_sim.world.observation import Observation, SensorReport
from hermes_sim.world.readings import (
    DetectedObject,
    DriverInputs,
    EgoMotion,
    Ground,
    LaneState,
    TrafficSignal,
)
from hermes_sim.world.scene import Scene
from hermes_sim.world.weather import Weather

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)
_NUMBERS = ("_m", "_s", "_mps", "_mps2", "_rad", "_radps")


def add_to_recording(recording: Recording, event: Json, ego: str, number: int) -> None:
    if number and recording.motion is not None:
        recording.motion.append(_body(event.get(MOVED) or event["state"][ego]))
    if "end" not in event:
        recording.actions.append(Action(**event["candidate"]))


def empty_recording(simulator: SimulatorIdentity) -> Recording:
    return Recording([], None if simulator.is_built_in else [], simulator.settings)


def scene_of(event: Json, last: Scene) -> Scene:
    """An event holds its scene only where that has changed."""
    if (stored := event.get("scene")) is None:
        return last
    scale = stored.get("friction_scale")
    return Scene(
        tuple(map(int, stored.get("apart", ()))),
        tuple(map(int, stored.get("hidden", ()))),
        tuple((str(id), str(colour)) for id, colour in stored.get("lights", {}).items()),
        None if scale is None else _number(scale),
        stored.get("ego_road"),
        Weather(**stored["weather"]) if "weather" in stored else None,
    )


def add_to_columns(
    columns: Columns, event: Json, names: Sequence[str], time_s: float
) -> tuple[Body | None, ...]:
    """Add the controller's side of the step. The bodies are returned, for the true side."""
    state, number = event["state"], len(columns)
    if (event["step"], event["time_s"]) != (number, time_s):
        raise ValueError(f"it is not step {number}")
    if names[0] not in state or not {*state, *event.get("placed", ())} <= set(names):
        raise ValueError("its actors are not the scenario's")
    observation = _observation(event["observation"], time_s)
    raw = event.get("raw_observation")
    candidate = NO_ACTION if "end" in event else Action(**event["candidate"])
    permitted = Action(**event["permitted"]) if "permitted" in event else candidate
    columns.time_s.append(time_s)
    columns.raw.append(observation if raw is None else _observation(raw, time_s))
    columns.observation.append(observation)
    columns.candidate.append(candidate)
    columns.permitted.append(permitted)
    columns.executed.append(Action(**event["executed"]) if "executed" in event else permitted)
    columns.shield_reasons.append(texts(event.get("shield_reasons", ())))
    columns.faults.append(texts(event.get("faults", ())))
    columns.started.append(texts(event.get("started", ())))
    if MOVED in event:
        columns.moved[number] = _body(event[MOVED])
    return tuple(_body(state[name]) if name in state else None for name in names)


def texts(stored: Any) -> tuple[str, ...]:
    if not all(isinstance(item, str) for item in stored):
        raise TypeError("a list of names holds something else")
    return tuple(stored)


def _body(stored: Json) -> Body:
    required = (stored[name] for name in ("x_m", "y_m", "heading_rad", "speed_mps", "accel_mps2"))
    optional = (stored.get(name, 0.0) for name in ("yaw_rate_radps", "slip_rad", "steer_rad"))
    return checked_body(*required, *optional)


def _number(stored: Any) -> float:
    if not abs(stored) <= MAX_MAGNITUDE:
        raise ValueError(f"{stored!r} is not a usable number")
    return float(stored)


def _fields(stored: Json) -> Json:
    return {k: _number(value) if k.endswith(_NUMBERS) else value for k, value in stored.items()}


def _objects(stored: Json) -> tuple[DetectedObject, ...]:
    objects = tuple(DetectedObject(**_fields(seen)) for seen in stored["objects"])
    if not all(isinstance(seen.id, int) and isinstance(seen.kind, str) for seen in objects):
        raise TypeError("an object has no id or no kind")
    return objects


def _observation(stored: Json, time_s: float) -> Observation:
    return Observation(
        time_s,
        _number(stored["age_s"]),
        EgoMotion(**_fields(stored["ego"])),
        DriverInputs(**_fields(stored["driver"])),
        LaneState(**_fields(stored["lane"])) if "lane" in stored else None,
        _objects(stored),
        tuple(TrafficSignal(**_fields(each)) for each in stored.get("traffic_signals", ())),
        Ground(*(_number(stored["ground"][n]) for n in Ground._fields))
        if "ground" in stored
        else None,
        tuple(
            SensorReport(str(r["name"]), str(r["type"]), _number(r["age_s"]), _objects(r))
            for r in stored.get("sensors", ())
        ),
    )
