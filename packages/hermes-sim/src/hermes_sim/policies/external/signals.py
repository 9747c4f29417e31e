"""An observation as named scalars, such as `ego.speed_mps` or `objects[2].x_m`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from attrs import frozen

from hermes_evidence._kit.documents import Scalar
from hermes_sim.world.observation import Observation
from hermes_sim.world.readings import (
    DetectedObject,
    DriverInputs,
    EgoMotion,
    Ground,
    LaneState,
    TrafficSignal,
)
from hermes_sim.world.records import Record

MAX_TTC_S = 1000.0

_INDEX = re.compile(r"(?<=^objects\[)\d{1,4}(?=\]\.)")


def _types(sample: Record) -> dict[str, type]:
    return {name: type(value) for name, value in sample._asdict().items()}


_OBJECT = _types(DetectedObject._make([0, "", *[0.0] * 12, False])) | {
    "ttc_s": float,
    "present": bool,
}
_GROUPS: dict[str, dict[str, type]] = {
    "ego": _types(EgoMotion(0.0, 0.0, 0.0, 0.0)),
    "driver": _types(DriverInputs(0.0, 0.0, 0.0, False, False)),
    "lane": _types(LaneState(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, "", "")) | {"present": bool},
    "ground": _types(Ground(0.0, 0.0, 0.0)) | {"present": bool},
    "traffic_signal": _types(TrafficSignal("", "", "", 0.0)) | {"present": bool},
    "lead": _OBJECT,
    "objects[0]": _OBJECT,
}
TYPES: dict[str, type] = {"time_s": float, "age_s": float, "object_count": int} | {
    f"{group}.{name}": kind for group, fields in _GROUPS.items() for name, kind in fields.items()
}


@frozen
class Signal:
    group: str
    field: str
    type: type
    index: int | None

    @property
    def can_be_absent(self) -> bool:
        always = self.group in ("", "ego", "driver") or self.field in ("present", "ttc_s")
        return not always


def find_signal(name: str) -> Signal | None:
    kind, index = TYPES.get(_INDEX.sub("0", name)), _INDEX.search(name)
    group, _, field = name.rpartition(".")
    return Signal(group, field, kind, int(index[0]) if index else None) if kind else None


def reader(observation: Observation) -> Callable[[Signal], Scalar | None]:
    """Reads signals; one whose lane or object is not there gives None."""
    nearest = sorted(observation.objects, key=lambda o: (o.x_m * o.x_m + o.y_m * o.y_m, o.id))

    def read(signal: Signal) -> Scalar | None:
        part: Any = observation
        if signal.field == "object_count":
            return len(nearest)
        if signal.index is not None:
            part = nearest[signal.index] if signal.index < len(nearest) else None
        elif signal.group == "traffic_signal":
            part = next(iter(observation.traffic_signals), None)
        elif signal.group:
            part = getattr(observation, signal.group)
        if signal.field == "present":
            return part is not None
        if signal.field == "ttc_s":
            return min(part.ttc_s, MAX_TTC_S) if part else MAX_TTC_S
        return getattr(part, signal.field) if part else None

    return read
