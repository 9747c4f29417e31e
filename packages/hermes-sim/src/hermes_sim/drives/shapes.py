"""An actor's box, and where on it the logged point is."""

from __future__ import annotations

import statistics

from hermes_sim.formats.logs.samples import Track, unreadable
from hermes_sim.scenario.model import DEFAULT_BOXES
from hermes_sim.world.boxes import Box

_BEHIND_FRONT = {"front": 0.0, "centre": 0.5, "center": 0.5, "rear": 1.0}
_LARGEST_M = 1000.0


def kind_by_size(length_m: float, width_m: float, height_m: float) -> str:
    """For a log that does not say. It decides no finding."""
    if height_m < 0.5:
        return "obstacle"
    if max(length_m, width_m) < 1.2:
        return "pedestrian"
    if width_m < 1.2:
        return "cyclist" if width_m < 0.65 else "motorcycle"
    return "car" if length_m < 6.5 else "truck"


def shape_of(track: Track, file: str, *, by_gap: bool, alone: bool = False) -> tuple[str, Box]:
    """Where only gaps are judged, or there is nothing to touch, a size may be the usual one."""
    own, kind = track.described, track.described.kind or track.kind
    sizes = {name: round(statistics.median(values), 4) for name, values in track.sizes.items()}
    sizes |= {n: size for n in ("length", "width", "height") if (size := getattr(own, f"{n}_m"))}
    usual = DEFAULT_BOXES[kind or "car"]
    if by_gap or alone or track.fixed:
        sizes = {"length": usual.length_m, "width": usual.width_m} | sizes
    where = f"under {track.name if not own.id else 'its entry'} in the map"
    for name in "length", "width":
        if name not in sizes or not (track.fixed or sizes[name] > 0):
            raise unreadable(file, f"it gives no {name} of {track.name}", f"add {name}_m {where}")
    length_m, width_m = sizes["length"], sizes["width"]
    # Many logs give 0 for a height that they do not know, and the ego would drive over that.
    height_m = sizes.get("height") or (0.0 if track.fixed and "height" in sizes else usual.height_m)
    behind_m = _BEHIND_FRONT[own.point] * length_m if own.point else own.behind_front_m
    ahead_m = sizes.get("box_ahead") if behind_m is None else behind_m - 0.5 * length_m
    if ahead_m is None and not (by_gap or alone):
        fix = f"add behind_front_m, or point: front, centre or rear, {where}"
        raise unreadable(file, f"it does not say where on {track.name} its position is", fix)
    left_m = sizes.get("box_left", 0.0) if own.left_m is None else -own.left_m
    numbers = length_m, width_m, height_m, ahead_m or 0.0, left_m
    if min(numbers[:3]) < 0 or max(map(abs, numbers)) > _LARGEST_M:
        raise unreadable(file, f"the size of {track.name} is not possible", "check its unit")
    box = Box(
        length_m=length_m,
        width_m=width_m,
        height_m=height_m,
        center_x_m=0.0 if by_gap else numbers[3],
        center_y_m=0.0 if by_gap else left_m + 0.0,
    )
    return kind or kind_by_size(length_m, width_m, height_m), box
