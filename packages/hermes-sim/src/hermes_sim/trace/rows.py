"""A trace as flat rows. A value that does not exist at a step is left out, never zero."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from hermes_sim.trace.events import action_to_json
from hermes_sim.trace.model import Trace
from hermes_sim.world.observation import Observation

_BODY_FIELDS = ("x_m", "y_m", "heading_rad", "speed_mps", "accel_mps2", "yaw_rate_radps")


def _observed(prefix: str, observation: Observation) -> dict[str, Any]:
    row = {
        "age_s": observation.age_s,
        "speed_mps": observation.ego.speed_mps,
        "objects": len(observation.objects),
    }
    row |= {f"{report.name}.objects": len(report.objects) for report in observation.sensors}
    if lead := observation.lead:
        row["gap_m"] = lead.gap_m
    if observation.lane:
        row["lane_offset_m"] = observation.lane.offset_m
    return {f"{prefix}.{name}": value for name, value in row.items()}


def step_rows(trace: Trace) -> Iterator[dict[str, Any]]:
    names, steps = trace.stage.names, trace.steps
    for step in steps:
        row: dict[str, Any] = {"step": step.number, "time_s": step.time_s}
        for name, body in zip(
            ("ego", *(f"actor.{n}" for n in names[1:])), step.bodies, strict=True
        ):
            if body is not None:
                row |= {f"{name}.{field}": getattr(body, field) for field in _BODY_FIELDS}
        row["ego.steer_rad"] = step.ego.steer_rad
        if step.place and step.place.edge_margin_m is not None:
            row["ego.edge_margin_m"] = step.place.edge_margin_m
        if step.ground:
            row |= {f"ground.{name}": value for name, value in step.ground._asdict().items()}
        row |= {f"light.{id}": colour for id, colour in step.scene.lights}
        if lead := step.lead:
            row |= {"lead.name": trace.name_of(lead.id), "lead.gap_m": lead.gap_m}
            if lead.ttc_s < math.inf:
                row["lead.ttc_s"] = lead.ttc_s
        row |= _observed("raw", step.raw) | _observed("delivered", step.observation)
        if step is not steps[-1]:
            row |= _observed("result", steps[step.number + 1].raw)
        row |= {
            "driver.accel_mps2": step.raw.driver.accel_mps2,
            "driver.steer_rad": step.raw.driver.steer_rad,
        }
        for stage in "candidate", "permitted", "executed":
            action = {"warning": 0} | action_to_json(getattr(step, stage))
            row |= {f"{stage}.{name}": value for name, value in action.items() if name != "signals"}
        row |= {f"signal.{name}": value for name, value in step.candidate.signals.items()}
        for name in "shield_reasons", "faults", "started":
            row[name] = " ".join(getattr(step, name))
        yield row


def csv_rows(trace: Trace) -> Iterator[dict[str, Any]]:
    """With all that `hermes drive judge` needs to read the run again, from any part of the rows."""
    shapes: dict[str, Any] = {}
    for id, (name, box) in enumerate(zip(trace.names, trace.boxes, strict=True)):
        own = {
            "kind": trace.kinds[id],
            **{
                f"box_{size}_m": getattr(box, f"{size}_m") for size in ("length", "width", "height")
            },
            "box_ahead_m": box.center_x_m,
            "box_left_m": box.center_y_m,
        }
        shapes |= {f"{f'actor.{name}' if id else 'ego'}.{key}": value for key, value in own.items()}
    for step, row in zip(trace.steps, step_rows(trace), strict=True):
        hit = trace.contact if step is trace.steps[-1] else None
        yield (
            row
            | shapes
            | {
                "executed.accel_mps2": step.executed.accel_mps2,
                "driver.set_speed_mps": step.raw.driver.set_speed_mps,
                "contact": hit.actor if hit else None,
            }
        )
