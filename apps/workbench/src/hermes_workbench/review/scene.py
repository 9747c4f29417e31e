"""A trace as the plain data that the top-down replay draws. Lengths are metres, in world axes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import asdict, frozen

from hermes_sim.figures import Track, moments, tracks
from hermes_sim.review import Step, Trace, furnishings
from hermes_sim.world import Road, centre

Json = dict[str, Any]

MAX_FRAMES = 6000
MAX_POSES = 200_000
_ROAD_STEP_M = 2.0
_MAX_ROAD_POINTS = 10_000
_MAX_SOLIDS = 30_000
_TILE_M = 250.0


@frozen
class Timeline:
    scene: Json
    tracks: list[Track]
    moments: dict[str, float]


def timeline_of(trace: Trace, baseline: Trace | None = None) -> Timeline:
    runs = [trace] if baseline is None else [trace, baseline]
    scene = {"runs": [_run(run) for run in runs], **_roads(runs), **_furnishings(trace)}
    return Timeline(scene, tracks(trace, baseline), moments(trace))


def _rounded(*values: float) -> list[float]:
    return [round(value, 3) for value in values]


def _run(trace: Trace) -> Json:
    stage, steps = trace.stage, trace.steps
    stride = math.ceil(len(steps) / min(MAX_FRAMES, MAX_POSES // len(stage.names)))
    return {
        "actors": [
            {"name": name, "kind": kind, "length": box.length_m, "width": box.width_m}
            for name, kind, box in zip(stage.names, stage.kinds, stage.boxes, strict=True)
        ],
        "sensors": [
            [s.x_m, s.y_m, s.yaw_rad, s.range_m, s.field_of_view_rad]
            for s in (() if trace.recorded else stage.vehicle.all_sensors)
        ],
        "perfect_sensor": not stage.vehicle.sensors,
        "step_s": stage.scenario.step_s,
        "frame_s": stage.scenario.step_s * stride,
        "contact": asdict(trace.contact) if trace.contact else None,
        "frames": [_frame(trace, step) for step in (*steps[:-1:stride], steps[-1])],
    }


def _frame(trace: Trace, step: Step) -> Json:
    acted = trace.steps[max(min(step.number, len(trace.steps) - 2), 0)]  # The last takes none.
    lead = step.lead
    return {
        "t": step.time_s,
        "poses": [
            body and _rounded(*centre(body, box.outline), body.heading_rad)
            for body, box in zip(step.bodies, trace.stage.boxes, strict=True)
        ],
        "seen": [
            _rounded(o.x_m, o.y_m, o.heading_rad, o.length_m, o.width_m)
            for o in (() if trace.recorded else step.observation.objects)
        ],
        "speed": round(step.ego.speed_mps, 3),
        "gap": lead and round(lead.gap_m, 3),
        "ttc": round(lead.ttc_s, 3) if lead and lead.ttc_s < math.inf else None,
        "demand": (demand := acted.executed.accel_mps2) and round(demand, 3),
        "warning": acted.executed.warning,
        **_surroundings(trace, step),
        **_unlogged(trace, step),
    }


def _unlogged(trace: Trace, step: Step) -> Json:
    """A log's placeholders are not shown."""
    missing = {gap.subject for gap in trace.gaps if gap.first <= step.number <= gap.last}
    found: Json = {"unlogged": sorted(missing)} if missing else {}
    if trace.names[0] in missing:
        found["speed"] = None
    if "demand" in trace.lacks:
        found["demand"] = round(step.ego.accel_mps2, 3)
    return found


def _surroundings(trace: Trace, step: Step) -> Json:
    """Only what there is to say, since most runs have none of it and a page has many frames."""
    scene, ground = step.scene, step.ground
    weather = scene.weather or trace.stage.scenario.weather
    signal = next(iter(step.observation.traffic_signals), None)
    found = {
        "lights": dict(scene.lights),
        "apart": scene.apart,
        "hidden": scene.hidden,
        "signal": signal and [signal.kind, signal.state, round(signal.distance_m, 1)],
        "ground": ground and _rounded(ground.gradient, ground.friction),
        "weather": weather and weather.in_words(),
    }
    return {name: value for name, value in found.items() if value}


def _furnishings(trace: Trace) -> Json:
    solids, lines = furnishings(trace)
    return {
        "solids": [[*_rounded(*solid[1:6]), solid.overhead] for solid in solids[:_MAX_SOLIDS]],
        "stops": [
            {
                "signal": line.signal,
                "kind": line.kind,
                "ends": [_rounded(*end) for end in line.ends],
            }
            for line in lines
        ],
    }


def _roads(runs: Sequence[Trace]) -> Json:
    """Lane surfaces and markings, for the stretches of road near to where the ego went."""
    visited = {(s.ego.x_m // _TILE_M, s.ego.y_m // _TILE_M) for run in runs for s in run.steps}
    near = {(x + i, y + j) for x, y in visited for i in (-1, 0, 1) for j in (-1, 0, 1)}
    lanes, markings = [], []
    for road in (runs[0].stage.network.roads or runs[-1].stage.network.roads).values():
        for stations in _stretches(road, near):
            places = [(road.curve.at(s), road.lanes(s)) for s in stations]
            for lane, span in places[-1][1].items():
                right, left = (
                    _simplified([_beside(at, getattr(spans[lane], side)) for at, spans in places])
                    for side in ("right_m", "left_m")
                )
                lanes.append({"drivable": span.drivable, "outline": right + left[::-1]})
                markings += [(span.right_marking, right), (span.left_marking, left)]
    unique = dict.fromkeys((style, tuple(line)) for style, line in markings if style != "none")
    return {"lanes": lanes, "markings": [{"style": s, "line": line} for s, line in unique]}


def _stretches(road: Road, near: set[tuple[float, float]]) -> Iterator[list[float]]:
    """Runs of distances along a road, within each of which the lanes and markings are the same."""
    count = min(math.ceil(road.length / _ROAD_STEP_M), _MAX_ROAD_POINTS)
    starts = [section.s_m for section in road.description.sections[1:]]
    stations = {road.length * n / count for n in range(count + 1)}
    stations |= {*starts, *(s - 1e-6 for s in starts)}

    def look(s: float) -> object:
        x, y, *_ = road.curve.at(s)
        spans = road.lanes(s).values()
        styles = [(span.id, span.drivable, span.right_marking, span.left_marking) for span in spans]
        return (x // _TILE_M, y // _TILE_M) in near and styles

    previous: list[float] = []
    for styles, group in itertools.groupby(sorted(stations), look):
        stretch = list(group)
        if styles:
            joins = previous and road.lanes(previous[-1]).keys() == road.lanes(stretch[0]).keys()
            yield [previous[-1], *stretch] if joins else stretch
        previous = stretch


def _beside(at: Sequence[float], offset_m: float) -> tuple[float, float]:
    x, y, _, cos, sin, _ = at
    return round(x - offset_m * sin, 2), round(y + offset_m * cos, 2)


def _simplified(line: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Without the points inside straight stretches."""
    kept = line[:1]
    for (x, y), (next_x, next_y) in itertools.pairwise(line[1:]):
        last_x, last_y = kept[-1]
        if abs((x - last_x) * (next_y - y) - (y - last_y) * (next_x - x)) > 0.02:
            kept.append((x, y))
    return kept + line[-1:]
