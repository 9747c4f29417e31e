"""Logs for the oracle and the protocols: our own runs made worse, and drives from formulas."""

import csv

import numpy as np

import hermes_evidence
from hermes_evidence._kit import documents
from hermes_sim.drives import LogMap


def degraded(source, target, seed, without=()):
    """A run's CSV at 20 Hz, with 2 cm of noise on each position."""
    with source.open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    draw, every = np.random.default_rng(seed), 0.05 / float(rows[1]["time_s"])
    rows = [rows[int(n * every + 0.5)] for n in range(int((len(rows) - 1) / every) + 1)]
    for row in rows:
        for name in (name for name in row if name.endswith((".x_m", ".y_m")) and row[name]):
            row[name] = float(row[name]) + draw.normal(0, 0.02)
    names = [name for name in rows[0] if not name.endswith(tuple(without))]
    with target.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, names, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def logs_of(assessment, folder, without=()):
    """Shuffled, so that no name tells a cell."""
    folder.mkdir()
    cases = [row.case for row in assessment.suite.cases]
    for number, case in enumerate(np.random.default_rng(0).permutation(cases).tolist()):
        exported = hermes_evidence.export(assessment.suite.bundle, "csv", case=case, replace=True)
        degraded(exported, folder / f"{number}.csv", number, without)
    return folder


def write(path, log):
    rows = zip(*(np.asarray(column, float).tolist() for column in log.values()), strict=True)
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([list(log), *rows])
    return path


def track_run(kph=40.0, warns_ttc_s=2.4, brakes_ttc_s=1.2, wobble_m=0.0, target_y_m=0.0):
    """From rest to the test speed, a stop before a standing car, and then the driver backs off."""
    t, speed = np.arange(2600) / 100, kph / 3.6
    reaches_s = 18.0
    brakes_s = reaches_s - brakes_ttc_s
    v = np.minimum(np.minimum(3 * t, speed), np.maximum(speed - 8 * (t - brakes_s - 0.1), 0))
    v -= np.clip(t - 23, 0, 2)
    x = np.append(0, np.cumsum(0.5 * (v[1:] + v[:-1]) / 100))
    still = np.zeros(len(t))
    return {
        "t": t,
        "x": x,
        "y": wobble_m * np.sin(np.pi * x / (2 * speed)),
        "v": v,
        "fcw": (t >= reaches_s - warns_ttc_s) & (t < 21),
        "ask": np.where((t >= brakes_s) & (t < 21), -8, 0),
        "tx": still + speed * reaches_s - speed**2 / 6,
        "ty": still + target_y_m,
    }


def track_map(*without):
    def column(name, unit=None):
        return {"column": name, **({"unit": unit} if unit else {})}

    size = {"length_m": 4.2, "width_m": 1.8}
    ego = size | {"point": "front", "x": column("x", "m"), "y": column("y", "m")}
    ego |= {"speed": column("v", "m/s"), "warning": column("fcw"), "demand": column("ask", "m/s2")}
    target = size | {
        "point": "rear",
        "parallel": True,
        "x": column("tx", "m"),
        "y": column("ty", "m"),
    }
    actors = {"ego": {name: v for name, v in ego.items() if name not in without}, "target": target}
    return documents.structure({"time": column("t", "s"), "actors": actors}, LogMap)
