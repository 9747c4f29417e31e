"""The tables that Hermes knows by their columns. Each is read by a map that is made here."""

from __future__ import annotations

import re
import typing
from collections.abc import Callable, Sequence
from typing import Any

from hermes_evidence._kit.errors import UsageError, suggest
from hermes_sim.formats.logs.maps import ActorMap, Channel, LogMap
from hermes_sim.formats.logs.osi import VEHICLE_KINDS
from hermes_sim.formats.logs.samples import unreadable
from hermes_sim.formats.logs.tables import Table, key_of
from hermes_sim.formats.logs.text import TextTable
from hermes_sim.scenario.model import Kind

Columns = dict[str, tuple[str, str]]

_ESMINI: Columns = {
    "x": ("World_Position_X [m]", "m"),
    "y": ("World_Position_Y [m]", "m"),
    "z": ("World_Position_Z [m]", "m"),
    "heading": ("World_Heading_Angle [rad]", "rad"),
    "speed": ("Current_Speed [m/s]", "m/s"),
    "length": ("bb_length [m]", "m"),
    "width": ("bb_width [m]", "m"),
    "height": ("bb_height [m]", "m"),
    "box_ahead": ("bb_x [m]", "m"),
    "box_left": ("bb_y [m]", "m"),
}
_LONG: Columns = {
    **{name: (name, "m") for name in ("x", "y", "z", "length", "width", "height")},
    "heading": ("yaw", "rad"),
    "vx": ("vel_x", "m/s"),
    "vy": ("vel_y", "m/s"),
}
_HERMES: Columns = {
    "x": ("x_m", "m"),
    "y": ("y_m", "m"),
    "heading": ("heading_rad", "rad"),
    "speed": ("speed_mps", "m/s"),
    "accel": ("accel_mps2", "m/s2"),
    "yaw_rate": ("yaw_rate_radps", "rad/s"),
    **{name: (f"box_{name}_m", "m") for name in ("length", "width", "height")},
    **{name: (f"{name}_m", "m") for name in ("box_ahead", "box_left")},
}


def recognise(table: Table, ego: str | None) -> tuple[str, LogMap] | None:
    """The format's name, and its map."""
    for name, make in _FORMATS.items():
        if found := make(table, ego):
            return name, found
    return None


def chosen(names: Sequence[str], ego: str | None, file: str) -> str:
    """The ego among a log's actors. With none given, it is the only one, or the one named so."""
    wanted = ego or (names[0] if len(names) == 1 else "ego")
    found = [name for name in names if name == wanted]
    found = found or [name for name in names if name.casefold() == wanted.casefold()]
    if len(found) == 1:
        return found[0]
    why = f"{len(found) or 'no'} actors are named {ego}" if ego else "it does not say which it is"
    fix = f"--ego takes a name from the log; {suggest(ego or '?', names)}"
    raise UsageError(f"cannot find the ego in {file}", why, fix=fix)


def _channels(table: Table, prefix: str, columns: Columns, *needed: str) -> dict[str, Any]:
    return {
        name: Channel(column=table.find(prefix + column), unit=unit)
        for name, (column, unit) in columns.items()
        if name in needed or table.has(prefix + column)
    }


def _require_all_read(table: Table, start: str, prefixes: list[str]) -> None:
    """An actor must not drop out because one of its columns was renamed or removed."""
    keys = tuple(map(key_of, prefixes))
    for column in table.columns:
        if key_of(column).startswith(start) and not key_of(column).startswith(keys):
            why = f"{column} is of an actor whose name or position is missing"
            raise unreadable(table.file, why, "restore its columns, or write a map")


def _esmini(table: Table, ego: str | None) -> LogMap | None:
    if not table.has("TimeStamp [s]", "#1 Entity_Name [-]"):
        return None
    actors: dict[str, ActorMap] = {}
    while table.has(name := f"{(prefix := f'#{len(actors) + 1} ')}Entity_Name [-]"):
        channels = _channels(table, prefix, _ESMINI, "x", "y", "heading")
        if table.has(touching := prefix + "collision_ids"):
            channels["contact"] = Channel(column=table.find(touching), values={"*": 1}, blank=0)
        actors[prefix.strip()] = ActorMap(id=table.find(name), **channels)
    _require_all_read(table, "#", list(actors))
    if isinstance(table, TextTable):
        # Once an entity is removed, the rows end early, in a separator.
        each = (len(table.columns) - 2) // len(actors)
        table.short_rows = range(3 + each, len(table.columns), each)
    time = Channel(column=table.find("TimeStamp [s]"), unit="s")
    return LogMap(time=time, simulated=True, actors=actors)


def _long(table: Table, ego: str | None) -> LogMap | None:
    if not table.has("total_nanos", "idx", "x", "y", "yaw"):
        return None
    channels = _channels(table, "", _LONG)
    if table.has("subtype"):
        kinds = {str(number): kind for number, kind in VEHICLE_KINDS.items()}
        channels |= {"kind_column": table.find("subtype"), "kinds": kinds}
    objects = ActorMap(id=table.find("idx"), point="centre", **channels)
    return LogMap(time=Channel(column=table.find("total_nanos"), unit="ns"), actors={"*": objects})


def _openacc(table: Table, ego: str | None) -> LogMap | None:
    """The gap to the car ahead is the file's own. E and N are antennas, somewhere on each roof."""
    titles = {
        key_of(cells[0]): cells[1:]
        for row in table.titles
        if (cells := [cell for cell in row if cell])
    }
    if "vehicleorder" not in titles or not table.has("Time", "Speed1"):
        return None
    order = titles["vehicleorder"]
    if not order or table.has(f"Speed{len(order) + 1}") or not table.has(f"Speed{len(order)}"):
        why = f"Vehicle_order names {len(order)} cars, which is not the number of Speed columns"
        raise unreadable(table.file, why, "name each car")
    names = [name + f"#{n}" * (order.count(name) > 1) for n, name in enumerate(order, 1)]
    place = names.index(chosen(names, ego, table.file)) + 1
    speed = {"speed": ("Speed{}", "m/s")}

    def car(number: int, columns: Columns, *needed: str) -> dict[str, Any]:
        own = {name: (column.format(number), unit) for name, (column, unit) in columns.items()}
        return _channels(table, "", own, *needed)

    own = car(place, speed | {"x": ("E{}", "m"), "y": ("N{}", "m")}, "speed")
    if table.has(driver := f"Driver{place}"):
        own["engaged"] = Channel(column=table.find(driver), values={"ACC": 1, "Human": 0})
    elif (setting := titles.get("acc")) in (["0"], ["1"]):
        own["engaged"] = Channel(value=float(setting == ["1"]))
    actors = {names[place - 1]: ActorMap(**own)}
    if place > 1:
        lead = car(place - 1, speed | {"gap": ("IVS{}", "m")}, "speed", "gap")
        actors[names[place - 2]] = ActorMap(**lead)
    time = Channel(column=table.find("Time"), unit="s")
    return LogMap(ego=names[place - 1], time=time, actors=actors)


def _hermes(table: Table, ego: str | None) -> LogMap | None:
    if not table.has("step", "time_s", "ego.x_m", "ego.y_m"):
        return None
    matches = (
        re.fullmatch(r"(?i)(actor[\W_](.+)[\W_])x[\W_]?m", column) for column in table.columns
    )
    prefixes = {match[2]: match[1] for match in matches if match}
    _require_all_read(table, "actor", list(prefixes.values()))
    if "ego" in prefixes:
        prefixes["actor.ego"] = prefixes.pop("ego")
    actors = {}
    for name, prefix in ({"ego": "ego."} | prefixes).items():
        channels = _channels(table, prefix, _HERMES, "x", "y")
        if table.has(kind := prefix + "kind"):
            kinds = {each: each for each in typing.get_args(Kind)}
            channels |= {"kind_column": table.find(kind), "kinds": kinds}
        actors[name] = ActorMap(**channels, **(_controls(table) if name == "ego" else {}))
    time = Channel(column=table.find("time_s"), unit="s")
    return LogMap(time=time, simulated=True, cycle_s=_cycle_s(table), actors=actors)


def _controls(table: Table) -> dict[str, Any]:
    columns: dict[str, tuple[str, dict[str, Any]]] = {
        "warning": ("executed.warning", {}),
        "demand": ("executed.accel_mps2", {"unit": "m/s2", "blank": 0}),
        "driver_demand": ("driver.accel_mps2", {"unit": "m/s2"}),
        "set_speed": ("driver.set_speed_mps", {"unit": "m/s"}),
        "contact": ("contact", {"values": {"*": 1}, "blank": 0}),
    }
    return {
        name: Channel(column=table.find(column), **more)
        for name, (column, more) in columns.items()
        if table.has(column)
    }


def _cycle_s(table: Table) -> float | None:
    try:
        step, time_s = (
            float(table.first_rows(n)[-1].replace(",", ".")) for n in ("step", "time_s")
        )
        return cycle_s if 0 < (cycle_s := round(time_s / step, 4)) <= 1 else None
    except (IndexError, ValueError, ZeroDivisionError):
        return None


_FORMATS: dict[str, Callable[[Table, str | None], LogMap | None]] = {
    "esmini": _esmini,
    "OpenACC": _openacc,
    "long OSI table": _long,
    "Hermes": _hermes,
}
