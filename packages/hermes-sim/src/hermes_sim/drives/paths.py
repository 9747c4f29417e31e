"""The ego's recorded path as arcs: for its driver to follow, or as a road if the log has none."""

from __future__ import annotations

import math
from collections.abc import Iterator

import attrs
import numpy as np

from hermes_sim.formats.logs.samples import Floats
from hermes_sim.scenario import positions
from hermes_sim.world.roads import RoadMap, SimpleRoad
from hermes_sim.world.roads.description import Geometry
from hermes_sim.world.roads.simple import expand

_SPACING_M, _CHORD_POINTS = 0.5, 4
_TOLERANCE_M, _TOLERANCE_RAD = 0.03, 0.005
_BEHIND_M = 100.0
_LANES = SimpleRoad(lanes=3, oncoming_lanes=2)


def _line(x: Floats, y: Floats, heading_rad: float, left_m: float) -> tuple[Floats, Floats, Floats]:
    """Evenly spaced points `left_m` beside the path, with their direction."""
    points = [(x[0], y[0])]
    for point in zip(x.tolist(), y.tolist(), strict=True):
        if math.dist(point, points[-1]) >= _SPACING_M:
            points.append(point)
    if len(points) < 2:
        points.append((x[0] + math.cos(heading_rad), y[0] + math.sin(heading_rad)))
    xs, ys = np.array(points).T
    along = np.append(0.0, np.cumsum(np.hypot(np.diff(xs), np.diff(ys))))
    places = np.linspace(0.0, along[-1], max(round(along[-1] / _SPACING_M), 1) + 1)
    xs, ys, numbers = (
        np.interp(places, along, xs),
        np.interp(places, along, ys),
        np.arange(len(places)),
    )
    back, on = (np.clip(numbers + n, 0, numbers[-1]) for n in (-_CHORD_POINTS, _CHORD_POINTS))
    headings = np.unwrap(np.arctan2(ys[on] - ys[back], xs[on] - xs[back]))
    return xs - left_m * np.sin(headings), ys + left_m * np.cos(headings), headings


def _arcs(xs: Floats, ys: Floats, headings: Floats) -> Iterator[Geometry]:
    """Each begins at a point of the line, so that no error adds up."""
    along = np.append(0.0, np.cumsum(np.hypot(np.diff(xs), np.diff(ys))))
    spans = [(0, len(xs) - 1)]
    while spans:
        a, b = spans.pop()
        lengths = along[a : b + 1] - along[a]
        turns = (headings[b] - headings[a]) * lengths / lengths[-1]
        chords, courses = lengths * np.sinc(turns / (2 * np.pi)), headings[a] + 0.5 * turns
        dx = xs[a] + chords * np.cos(courses) - xs[a : b + 1]
        dy = ys[a] + chords * np.sin(courses) - ys[a : b + 1]
        askew = np.abs(headings[a] + turns - headings[a : b + 1]).max() > _TOLERANCE_RAD
        if b - a > 2 * _CHORD_POINTS and (askew or np.hypot(dx, dy).max() > _TOLERANCE_M):
            spans += [((a + b) // 2, b), (a, (a + b) // 2)]
            continue
        yield Geometry(
            s_m=0.0,
            x_m=round(float(xs[a]), 4),
            y_m=round(float(ys[a]), 4),
            heading_rad=round(float(headings[a]), 7),
            length_m=round(float(lengths[-1]), 4),
            curvature_per_m=(curvature := round(float(turns[-1] / lengths[-1]), 8)),
            end_curvature_per_m=curvature,
        )


def _straight(
    x_m: float, y_m: float, heading_rad: float, from_m: float, length_m: float
) -> Geometry:
    return Geometry(
        s_m=0.0,
        x_m=round(x_m + from_m * math.cos(heading_rad), 4),
        y_m=round(y_m + from_m * math.sin(heading_rad), 4),
        heading_rad=round(heading_rad, 7),
        length_m=round(length_m, 4),
        curvature_per_m=0.0,
        end_curvature_per_m=0.0,
    )


def road_along(x: Floats, y: Floats, heading_rad: float, beyond_m: float) -> RoadMap:
    """A level road whose lane -1 has the path down its middle, and then runs straight on."""
    xs, ys, headings = _line(x, y, heading_rad, 0.5 * _LANES.lane_width_m)
    first, last = ((float(xs[n]), float(ys[n]), float(headings[n])) for n in (0, -1))
    pieces = (
        _straight(*first, -_BEHIND_M, _BEHIND_M),
        *_arcs(xs, ys, headings),
        _straight(*last, 0, beyond_m),
    )
    geometry, s_m = [], 0.0
    for piece in pieces:
        geometry.append(attrs.evolve(piece, s_m=s_m))
        s_m = round(s_m + piece.length_m, 4)
    return RoadMap(
        roads=(attrs.evolve(expand(_LANES).roads[0], geometry=tuple(geometry), length_m=s_m),)
    )


def path_along(x: Floats, y: Floats, heading_rad: float) -> positions.ClothoidSpline:
    segments = (
        positions.ClothoidSegment(
            length_m=arc.length_m,
            curvature_per_m=arc.curvature_per_m,
            start=positions.WorldPosition(x_m=arc.x_m, y_m=arc.y_m, heading_rad=arc.heading_rad),
        )
        for arc in _arcs(*_line(x, y, heading_rad, 0.0))
    )
    return positions.ClothoidSpline(segments=tuple(segments))
