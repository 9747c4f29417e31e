"""Logs whose every figure follows from a formula."""

import csv

import numpy as np

from hermes_evidence._kit import documents
from hermes_evidence.judging import load_gate
from hermes_sim.drives import LogMap, LogSource
from hermes_sim.judging import judge

EGO = {"length_m": 4.0, "width_m": 1.8, "behind_front_m": 2.5}
TARGET = {"length_m": 4.0, "width_m": 1.8, "point": "rear", "parallel": True}


def approach(gap_m=60.0, speed=20.0, brakes_at=1.5, decel=8.0, rate=100, seconds=6.0):
    """Towards a standing car. It stops after speed * brakes_at + speed² / (2 decel) metres."""
    t = np.arange(round(seconds * rate) + 1) / rate
    braked = np.clip(t - brakes_at, 0, speed / decel)
    s = speed * (np.minimum(t, brakes_at) + braked) - 0.5 * decel * braked**2
    v = speed - decel * braked
    a = np.where((t >= brakes_at) & (v > 0), -decel, 0.0)
    return {"t": t, "s": s, "v": v, "a": a, "gap": gap_m - s}


def placed(log, heading=0.0, origin=(0.0, 0.0)):
    """With the ego's antenna, and one on the target's rear bumper."""
    target = np.full(len(log["t"]), log["gap"][0] + EGO["behind_front_m"])
    return log | {
        name: origin[axis] + way * (np.cos, np.sin)[axis](heading)
        for prefix, way in (("", log["s"]), ("t", target))
        for axis, name in enumerate((f"{prefix}x", f"{prefix}y"))
    }


def write(path, log, keep=slice(None)):
    with path.open("w", newline="") as stream:
        rows = zip(*(np.asarray(column)[keep].tolist() for column in log.values()), strict=True)
        cells = ([("" if cell != cell else cell) for cell in row] for row in rows)
        csv.writer(stream).writerows([list(log), *cells])
    return path


def column(name, unit=None, **more):
    return {"column": name, **({"unit": unit} if unit else {}), **more}


def map_of(ego, target=None, **more):
    actors = {"ego": ego} | ({"lead": target} if target else {})
    return documents.structure({"time": column("t", "s"), "actors": actors} | more, LogMap)


def by_gap(ego=(), target=(), **more):
    own = {"speed": column("v", "m/s")} | dict(ego)
    return map_of(own, {"gap": column("gap", "m")} | dict(target), **more)


def by_place(ego=(), target=(), **more):
    own = EGO | {"x": column("x", "m"), "y": column("y", "m")} | dict(ego)
    other = TARGET | {"x": column("tx", "m"), "y": column("ty", "m")} | dict(target)
    return map_of(
        *({k: v for k, v in each.items() if v is not None} for each in (own, other)), **more
    )


def read(path, log_map=None, **choices):
    return LogSource.at(path, map=log_map, **choices).read().trace


def judged(path, log_map=None, gate="recorded", **choices):
    return judge(read(path, log_map, **choices), load_gate(gate))


def status(assessment, finding):
    return next(str(each.status) for each in assessment.findings if each.id == finding)
