"""A run for a spreadsheet (CSV), for Foxglove (MCAP) or as ASAM OSI ground truth."""

from __future__ import annotations

from typing import Any, BinaryIO

from hermes_evidence._kit.encoding import encode
from hermes_evidence._kit.errors import OperationalError, UsageError, suggest
from hermes_evidence._kit.plugins import install_hint
from hermes_evidence._kit.tables import write_csv
from hermes_evidence.portable import sincos
from hermes_sim.runs.ground_truth import write_ground_truth
from hermes_sim.trace.columns import Step
from hermes_sim.trace.model import Trace
from hermes_sim.trace.rows import csv_rows, step_rows
from hermes_sim.world.outlines import centre

_FORMATS = ("csv", "mcap", "osi")
_JSON_TYPES = {str: "string", bool: "boolean"}
_EGO_COLOUR = {"r": 0.15, "g": 0.45, "b": 0.9, "a": 1.0}
_ACTOR_COLOUR = {"r": 0.95, "g": 0.6, "b": 0.1, "a": 1.0}


def export_run(trace: Trace, to: str, stream: BinaryIO) -> None:
    if to not in _FORMATS:
        raise UsageError(
            f"cannot export a run to {to}", "it is not a format", fix=suggest(to, _FORMATS)
        )
    if to == "osi":
        write_ground_truth(trace, stream)
        return
    rows = csv_rows if to == "csv" else step_rows
    columns = {name: value for row in rows(trace) for name, value in row.items()}
    if to == "csv":
        write_csv(stream, list(columns), rows(trace))
    else:
        _write_mcap(trace, columns, stream)


def _nested(row: dict[str, Any]) -> dict[str, Any]:
    """`ego.x_m` as {"ego": {"x_m": ...}}, which is how Foxglove's plots address a field."""
    tree: dict[str, Any] = {}
    for name, value in row.items():
        group, dot, rest = name.partition(".")
        if dot:
            tree.setdefault(group, {})[rest.replace(".", "_")] = value
        else:
            tree[name] = value
    return tree


def _schema_of(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return {
            "type": "object",
            "properties": {name: _schema_of(item) for name, item in value.items()},
        }
    if isinstance(value, list):
        return {"type": "array", "items": _schema_of(value[0]) if value else {"type": "object"}}
    return {"type": _JSON_TYPES.get(type(value), "number")}


def _scene(trace: Trace, step: Step, time_ns: int) -> dict[str, Any]:
    """A foxglove.SceneUpdate with one box per actor."""
    cubes = []
    for index, (body, box) in enumerate(zip(step.bodies, trace.stage.boxes, strict=True)):
        if body is not None:
            (x, y), (sin, cos) = centre(body, box.outline), sincos(0.5 * body.heading_rad)
            pose = {
                "position": {"x": x, "y": y, "z": 0.5 * box.height_m},
                "orientation": {"x": 0, "y": 0, "z": sin, "w": cos},
            }
            size = {"x": box.length_m, "y": box.width_m, "z": box.height_m}
            cubes.append(
                {"pose": pose, "size": size, "color": _ACTOR_COLOUR if index else _EGO_COLOUR}
            )
    unused = "metadata", "arrows", "spheres", "cylinders", "lines", "triangles", "texts", "models"
    entity = {
        "timestamp": {"sec": time_ns // 10**9, "nsec": time_ns % 10**9},
        "frame_id": "world",
        "id": "actors",
        "lifetime": {"sec": 0, "nsec": 0},
        "frame_locked": False,
        "cubes": cubes,
        **{name: [] for name in unused},
    }
    return {"deletions": [], "entities": [entity]}


def _write_mcap(trace: Trace, columns: dict[str, Any], stream: BinaryIO) -> None:
    try:
        from mcap.writer import Writer
    except ImportError:
        fix = install_hint("hermes-sim", "mcap")
        raise OperationalError(
            "cannot write MCAP", "the mcap package is not installed", fix=fix
        ) from None
    writer = Writer(stream)
    writer.start(library="hermes-sim")

    def channel(topic: str, schema: str, example: dict[str, Any]) -> int:
        return writer.register_channel(
            topic, "json", writer.register_schema(schema, "jsonschema", encode(_schema_of(example)))
        )

    steps = channel("/hermes/step", "hermes.Step", _nested(columns))
    scenes = channel("/hermes/scene", "foxglove.SceneUpdate", _scene(trace, trace.steps[0], 0))
    writer.add_metadata(
        "hermes", {"scenario": trace.stage.scenario.name, "trace_sha256": trace.sha256}
    )
    for step, row in zip(trace.steps, step_rows(trace), strict=True):
        time_ns = round(step.time_s * 1e9)
        writer.add_message(steps, time_ns, encode(_nested(row)), time_ns, step.number)
        writer.add_message(
            scenes, time_ns, encode(_scene(trace, step, time_ns)), time_ns, step.number
        )
    writer.finish()  # type: ignore[no-untyped-call]
