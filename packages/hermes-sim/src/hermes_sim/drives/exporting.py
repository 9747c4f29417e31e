"""A recorded drive for a spreadsheet or, when that is asked for, for a map of the earth."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from hermes_evidence._kit.encoding import encode
from hermes_evidence._kit.errors import UsageError, suggest
from hermes_evidence._kit.tables import write_csv
from hermes_sim.drives.sampled import X, Y
from hermes_sim.drives.signals import stretches
from hermes_sim.drives.traces import RecordedTrace

_FORMATS = ("csv", "geojson")
_FIELDS = ("x_m", "y_m", "heading_rad", "speed_mps", "accel_mps2", "yaw_rate_radps")
_ALONG_A_LINE = ("x_m", "y_m", "speed_mps", "accel_mps2")
_CONTROLS = {"demand": "_mps2", "driver_demand": "_mps2", "set_speed": "_mps"}


def logged_rows(trace: RecordedTrace) -> Iterator[dict[str, Any]]:
    log = trace.log
    fields, known = _ALONG_A_LINE if log.straight else _FIELDS, log.ego.present.tolist()
    names = ("ego", *(f"actor.{name}" for name in trace.names[1:]))
    controls = {n + _CONTROLS.get(n, ""): values.tolist() for n, values in log.controls.items()}
    for step in trace.steps[: len(log)]:
        row: dict[str, Any] = {"time_s": step.time_s}
        for name, body in zip(names, step.bodies, strict=True) if known[step.number] else ():
            if body is not None:
                row |= {f"{name}.{field}": getattr(body, field) for field in fields}
        if lead := step.lead:
            row |= {"lead.name": trace.name_of(lead.id), "lead.gap_m": round(lead.gap_m, 6)}
            row |= {"lead.ttc_s": round(lead.ttc_s, 6)} if lead.ttc_s < np.inf else {}
        logged = ((name, values[step.number]) for name, values in controls.items())
        yield row | {name: value for name, value in logged if not np.isnan(value)}


def export_log(trace: RecordedTrace, to: str, stream: BinaryIO) -> None:
    what = f"cannot export a recorded drive to {to}"
    if to not in _FORMATS:
        raise UsageError(what, "it is not a format", fix=suggest(to, _FORMATS))
    if to == "csv":
        columns = dict.fromkeys(name for row in logged_rows(trace) for name in row)
        write_csv(stream, list(columns), logged_rows(trace))
    elif trace.log.plane is None or trace.log.straight:
        raise UsageError(what, "its actors were not placed by latitude", fix="export it to csv")
    else:
        stream.write(encode({"type": "FeatureCollection", "features": list(_features(trace))}))


def _features(trace: RecordedTrace) -> Iterator[dict[str, Any]]:
    assert trace.log.plane is not None
    for mover in trace.log.ego, *trace.log.others:
        north, east = trace.log.plane.geographic(mover.states[:, X], mover.states[:, Y])
        points = np.degrees(np.column_stack([east, north]))
        points[:, 0] = (points[:, 0] + 180) % 360 - 180
        runs = (run for run in stretches(mover.present) if len(run) > 1)
        lines = [points[run.start : run.stop].round(8).tolist() for run in runs]
        yield {
            "type": "Feature",
            "properties": {"name": mover.name, "kind": mover.kind},
            "geometry": {"type": "MultiLineString", "coordinates": lines},
        }
