"""The shipped radar's tracks beside a production radar's, with the same measures on both."""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np

from hermes_sim import Runner, Scenario, Vehicle
from hermes_sim.scenario.model import Actor
from hermes_sim.world.roads import SimpleRoad
from hermes_sim.world.sensors import Radar

CHECKOUT = Path(__file__).resolve().parents[3]
DATA = CHECKOUT / os.environ.get("HERMES_PUBLIC_DATA", "../shared/data") / "drives" / "comma2k19"
MINUTES = 10
COLUMNS = {"range (m)": 1, "lateral (m)": 2, "range rate (m/s)": 3}


def real_tracks() -> list[np.ndarray]:
    """Rows of time, forward, left and relative speed. A slot is reused after a flag or a pause."""
    times, values, tracks = np.load(DATA / "radar-t.npy"), np.load(DATA / "radar-value.npy"), []
    for slot in np.unique(values[:, 5]):
        rows = np.c_[times, values][values[:, 5] == slot]
        starts = np.flatnonzero((rows[1:, 7] > 0) | (np.diff(rows[:, 0]) > 0.2)) + 1
        tracks += np.split(rows[:, :4], starts)
    return tracks


def simulated_tracks() -> list[np.ndarray]:
    """Cars at 20, 45 and 90 m, each in a lane of its own."""
    cars = {f"car{n}": Actor(lane=-n, gap_m=gap) for n, gap in ((3, 18), (1, 43), (2, 88))}
    scenario = Scenario(
        name="radar",
        actors={"ego": Actor(lane=-2), **cars},
        road=SimpleRoad(lanes=3),
        step_s=0.05,
        duration_s=60 * MINUTES,
    )
    runner = Runner.load(policy="cruise", vehicle=Vehicle(sensors=(Radar(),)))
    tracks = defaultdict(dict)
    for step in runner.play(scenario).trace.steps:
        (report,) = step.observation.sensors
        time_s = round(step.time_s - report.age_s, 6)
        for seen in report.objects:
            tracks[seen.id][time_s] = time_s, seen.x_m, seen.y_m, seen.vx_mps
    return [np.array(list(rows.values())) for rows in tracks.values()]


def jitter(tracks: list[np.ndarray], column: int, lag: int, near_m: float, far_m: float) -> float:
    """The deviation of second differences over root 6, which is that of white noise itself."""
    parts = [
        (t[2 * lag :, column] - 2 * t[lag:-lag, column] + t[: -2 * lag, column])[
            (t[lag:-lag, 1] >= near_m) & (t[lag:-lag, 1] < far_m)
        ]
        for t in tracks
        if len(t) > 40
    ]
    return float(np.concatenate(parts).std() / np.sqrt(6))


def measures(tracks: list[np.ndarray], minutes: float) -> dict[str, float]:
    lives, rows = np.array([t[-1, 0] - t[0, 0] for t in tracks]), np.concatenate(tracks)
    found = {"frames a second": 1 / np.median(np.concatenate([np.diff(t[:, 0]) for t in tracks]))}
    for name, column in COLUMNS.items():
        found[f"{name}: resolution"] = np.diff(np.unique(rows[:, column].round(4))).min()
        for near_m, far_m in (0, 30), (30, 60), (60, 200):
            for lag in 1, 10:
                label = f"{name}: jitter over {lag} frames, {near_m} to {far_m} m"
                found[label] = jitter(tracks, column, lag, near_m, far_m)
    return found | {
        "tracks of under 1 s, a minute": (lives < 1).sum() / minutes,
        "their mean life (s)": lives[lives < 1].mean(),
        "mean life of the others (s)": lives[lives >= 1].mean(),
    }


if __name__ == "__main__":
    if not DATA.is_dir():
        print("Skipped: set HERMES_PUBLIC_DATA to a folder that holds drives/comma2k19")
    else:
        real, ours = measures(real_tracks(), 1), measures(simulated_tracks(), MINUTES)
        print(f"{'':56}real  Hermes")
        for name, value in real.items():
            print(f"{name:52}{value:8.3f}{ours[name]:8.3f}")
