"""Logs: esmini's beside our own runs of the same cases, and what an hour of traffic costs.

Its arguments choose parts: `esmini`, which needs ESMINI_LIB, and `hour`. By default both run.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv
from costs import DRIVING, HERE, measure

import hermes_sim
from hermes_sim.drives import judge_log

RATE_HZ, OBJECTS, MINUTES = 100, 20, 60


def beside_esmini(library: str, folder: Path) -> None:
    rows = map(json.loads, (DRIVING / "esmini-ncap.jsonl").read_text().splitlines())
    scenarios = sorted({DRIVING / "ncap" / row["scenario"] for row in rows})
    alike, errors = 0, []
    for scenario in scenarios:
        command = [sys.executable, HERE / "esmini_logs.py", library, scenario, folder / "0.csv"]
        subprocess.run(command, check=True, capture_output=True, cwd=folder)
        log = judge_log(folder / "0.csv", ego="Ego", artifact_root=folder)
        run = hermes_sim.evaluate(scenario, policy="cruise", gate="recorded")
        speeds = [each.metrics["collision.relative_speed_mps"] or 0.0 for each in (log, run)]
        alike += log.verdict == run.verdict
        errors.append(3.6 * abs(speeds[0] - speeds[1]))
        print(f"{scenario.name}: {log.verdict} and {run.verdict}, {errors[-1]:.3f} km/h apart")
    print(f"{alike} of {len(scenarios)} verdicts are equal; impacts within {max(errors):.3f} km/h")


def write_hour(path: Path) -> None:
    """A long OSI table of 21 cars on three lanes, with 2 cm of noise."""
    draw, ids = np.random.default_rng(0), np.tile(np.arange(OBJECTS + 1), 60 * RATE_HZ)
    with path.open("wb") as stream:
        for minute in range(MINUTES):
            ticks = np.repeat(np.arange(60 * RATE_HZ) + minute * 60 * RATE_HZ, OBJECTS + 1)
            t, zeros = ticks / RATE_HZ, np.zeros(len(ids))
            noise = draw.normal(0, 0.02, (3, len(ids)))
            columns = {
                "total_nanos": ticks * (10**9 // RATE_HZ),
                "idx": ids,
                "x": (25 * t + 40 * (ids // 3) + 4 * np.sin(t / 9 + ids) + noise[0]).round(4),
                "y": (3.5 * (ids % 3) + noise[1]).round(4),
                "z": zeros + 0.75,
                "vel_x": (25 + 4 / 9 * np.cos(t / 9 + ids) + noise[2]).round(4),
                **dict.fromkeys(("vel_y", "vel_z", "acc_x", "acc_y", "acc_z"), ids * 0),
                "length": ids * 0 + 5,
                "width": ids * 0 + 2,
                "height": zeros + 1.5,
                **dict.fromkeys(("roll", "pitch", "yaw"), ids * 0),
                "type": ids * 0 + 2,
                "role": ids * 0,
                "subtype": ids * 0 + 4,
            }
            options = pyarrow.csv.WriteOptions(include_header=not minute)
            pyarrow.csv.write_csv(pyarrow.table(columns), stream, options)


def an_hour(folder: Path) -> None:
    write_hour(path := folder / "hour.csv")
    words = "drive", "judge", path, "--ego=0", f"--artifact-root={folder}", "--format=json"
    cost = measure("-m", "hermes_sim", *words)
    review = json.loads(cost.output)
    print(f"An hour at {RATE_HZ} Hz with {OBJECTS} objects, {path.stat().st_size / 1e6:.0f} MB:")
    print(f"{cost.cpu_s:.1f} CPU s and {cost.peak_mb:.0f} MB; the goal is 60 s and 1,000 MB")
    print(f"{review['verdict']}, in steps of {review['facts']['step_s']} s")


if __name__ == "__main__":
    parts, named = sys.argv[1:] or ["esmini", "hour"], os.environ.get("ESMINI_LIB")
    with tempfile.TemporaryDirectory() as scratch:
        if "esmini" in parts and named and DRIVING.is_dir():
            beside_esmini(str(Path(named).resolve()), Path(scratch))
        elif "esmini" in parts:
            print("Skipped: set ESMINI_LIB to esmini's shared library, and HERMES_PUBLIC_DATA")
        if "hour" in parts:
            an_hour(Path(scratch))
