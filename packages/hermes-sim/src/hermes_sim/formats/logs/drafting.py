"""Draft a map from a table's columns. It suggests columns, but no unit or reference point."""

from __future__ import annotations

import json
import re

from hermes_sim.formats.logs import units
from hermes_sim.formats.logs.tables import Table

TO_FILL = "FILL_IN"
_LISTED_COLUMNS = 200
# The first pattern that a name's words match gives its channel.
_PATTERNS = {
    "time": r"^(t|.*\btime|.*timestamp|.*\btime stamp|utc|elapsed|zeit)$",
    "id": r"\b(id|idx)$",
    "warning": r"\b(warn\w*|fcw|alert)\b",
    "demand": r"\b(demand\w*|request\w*|req|cmd)\b",
    "driver_braking": r"\bpedal\b|\bbrake (switch|pressed)\b",
    "braking": r"\baeb\b",
    "set_speed": r"\bset speed\b",
    "closing_speed": r"\bclosing\b",
    "relative_speed": r"\b(rel\w* (speed|vel\w*|v)|range rate|v ?rel|dv)\b",
    "gap": r"\b(gap|range|clearance|dist|distance)\b",
    "latitude": r"\b(lat|latitude)$",
    "longitude": r"\b(lon|long|lng|longitude)$",
    "yaw_rate": r"\byaw ?rate\b",
    "heading": r"\b(heading|yaw|psi|course|bearing)\b",
    "accel": r"\b(ax|(accel\w*|acc)( x| long\w*)?)$",
    "vx": r"\b(vx|vel\w* x)$",
    "vy": r"\b(vy|vel\w* y)$",
    "speed": r"\b(speed|vel|velocity|v|spd)$",
    "x": r"(?<!acc )(?<!accel )\b(x|east|easting)$",
    "y": r"(?<!acc )(?<!accel )\b(y|north|northing)$",
    "length": r"\blength$",
    "width": r"\bwidth$",
}
_OTHER = re.compile(r"\b(target|tgt|lead\w*|obj\w*|gvt|pov|ped\w*|actor|other)\b ?(\d*)")
_RELATIVE = ("gap", "relative_speed", "closing_speed")
_HINTS = {
    "heading": "anticlockwise from x, or from east; if clockwise from north, call it compass",
    "gap": "from the ego's front bumper to its rear",
    "relative_speed": "its speed less the ego's",
    "demand": "negative to brake; if it is positive, add scale: -1",
}


def _words(column: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", units.split_name(column)[0])
    return " ".join(re.findall(r"[a-z]+|\d+", name.lower()))


def _entry(table: Table, name: str, column: str) -> str:
    quoted = json.dumps(column, ensure_ascii=False)
    if name == "id":
        return f"id: {quoted}"
    if (dimension := units.DIMENSIONS[name]) is None:
        return f"{name}: {{column: {quoted}}}"
    unit, notes = table.unit_of(column), [_HINTS[name]] if name in _HINTS else []
    if name == "time" and any(":" in cell for cell in table.first_rows(column)):
        unit = units.DATE
    if not unit or not (unit == units.DATE or units.factor(unit, dimension)):
        unit = TO_FILL
        notes.insert(0, ", ".join(units.choices(dimension)))
    return f"{name}: {{column: {quoted}, unit: {unit}}}" + f"  # {'; '.join(notes)}" * bool(notes)


def _suggested(table: Table) -> dict[str, dict[str, str]]:
    actors: dict[str, dict[str, str]] = {"ego": {}}
    for column in table.columns:
        words = _words(column)
        if name := next((n for n, each in _PATTERNS.items() if re.search(each, words)), None):
            other = _OTHER.search(words)
            actor = f"target{other[2]}" if other else "target" if name in _RELATIVE else "ego"
            actors.setdefault(actor, {}).setdefault(name, column)
    for found in actors.values():
        for rivals in ("x", "latitude", "gap"), ("speed", "vx", *_RELATIVE[1:]):
            for loser in [name for name in rivals if name in found][1:]:
                del found[loser]
        for name, needed in ("y", "x"), ("longitude", "latitude"), ("vy", "vx"):
            if needed not in found:
                found.pop(name, None)
        if "demand" in found:
            found.pop("braking", None)
        if "gap" not in found:
            for name in _RELATIVE:
                found.pop(name, None)
    return {name: found for name, found in actors.items() if found or name == "ego"}


def draft(table: Table) -> str:
    """YAML that is refused until a person has replaced each FILL_IN."""
    actors = _suggested(table)
    used = {column for found in actors.values() for column in found.values()}
    time = actors["ego"].pop("time", TO_FILL)
    on_a_line = any("gap" in found for found in actors.values())
    lines = [
        f"# Suggested from the names of the columns. Check each line, and replace each {TO_FILL}.",
        "kind: hermes.log-map",
        "schema_version: 1",
    ]
    if not table.has_own_time:
        unknown = f"time: {{column: {TO_FILL}, unit: {TO_FILL}}}"
        lines.append(unknown if time == TO_FILL else _entry(table, "time", time))
    lines += ["ego: ego"] * ("id" not in actors["ego"]) + ["actors:"]
    for actor, found in actors.items():
        found.pop("time", None)
        entries = [_entry(table, name, column) for name, column in found.items()]
        if not on_a_line and found.keys() & {"x", "latitude"}:
            entries += [f"{size}_m: {TO_FILL}" for size in ("length", "width") if size not in found]
            entries.append(f"behind_front_m: {TO_FILL}  # from its front to the logged point")
        elif actor == "ego" and not found.keys() & {"speed", "vx", "x", "latitude"}:
            entries.append(f"speed: {{column: {TO_FILL}, unit: {TO_FILL}}}")
        lines += [f"  {actor}:", *(f"    {entry}" for entry in entries)]
    if rest := [column for column in table.columns if column and column not in used]:
        lines += ["# Not used:", *(f"#   {column!r}" for column in rest[:_LISTED_COLUMNS])]
    return "\n".join(lines) + "\n"
