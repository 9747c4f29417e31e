"""How many scenarios of other people run, and keep every other actor where esmini has it.

With no argument it takes esmini's samples. Otherwise it takes the folders that are named.
"""

import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path

from hermes_evidence import HermesError
from hermes_sim import Runner, Scenario, load_scenario

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[2] / os.environ.get("HERMES_PUBLIC_DATA", "../shared/data") / "driving"
NEAR_M, SECONDS = 0.5, 25


def load(path: Path) -> Scenario:
    """Where the ego is unclear, the first that Hermes offers."""
    try:
        return load_scenario(path)
    except HermesError as error:
        if offered := re.search(r"--ego with one of: ([^,\n]+)", str(error)):
            return load_scenario(path, ego=offered[1])
        raise


def esmini_poses(path: Path) -> dict:
    command = [sys.executable, str(HERE / "esmini_poses.py"), os.environ["ESMINI_LIB"], str(path)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    return {} if done.returncode else json.loads(done.stdout.splitlines()[-1])


def own_name(scenario: Scenario, name: str) -> str | None:
    """esmini adds a plus to a vehicle's name for each trailer that is defined inside it."""
    if name in scenario.actors or not name.endswith("+"):
        return name
    tractor = scenario.actors.get(own_name(scenario, name[:-1]))
    return tractor and tractor.trailer


def furthest_m(scenario: Scenario, poses: dict) -> float | None:
    """Over the seconds that both runs reach. None if there is no other actor."""
    trace = Runner.load(policy="cruise", max_time_s=SECONDS).play(scenario).trace
    distances = []
    for second, step in enumerate(trace.steps[:: round(1 / trace.step_s)]):
        bodies = dict(zip(trace.names, step.bodies, strict=True))
        for name, (x, y, *_) in poses.get(str(second), {}).items():
            if name != scenario.ego:
                body = bodies.get(own_name(scenario, name))
                distances.append(math.dist(body[:2], (x, y)) if body else math.inf)
    return max(distances, default=None)


def measure(folders: list[Path]) -> None:
    files = [
        p for f in folders for p in sorted(f.glob("*.xosc")) if b"<Storyboard" in p.read_bytes()
    ]
    ran, compared = 0, []
    for path in files:
        poses = esmini_poses(path)
        try:
            metres = furthest_m(load(path), poses)
        except HermesError as error:
            print(f"{path.stem}: {error.problems[0].why}")
            continue
        ran += 1
        compared += [metres] if poses else []
        if metres and metres > NEAR_M:
            print(f"{path.stem}: up to {metres:.1f} m apart")
    agreed = sum((metres or 0) <= NEAR_M for metres in compared)
    print(f"{ran} of {len(files)} run; esmini plays {len(compared)} of those, and {agreed} agree")
    print(f"{compared.count(None)} of those have no actor but the ego")


if __name__ == "__main__":
    if "ESMINI_LIB" in os.environ and DATA.is_dir():
        measure(
            [Path(word) for word in sys.argv[1:] if word[0] != "-"] or [DATA / "esmini" / "xosc"]
        )
    else:
        print("Skipped: set ESMINI_LIB to esmini's shared library, and HERMES_PUBLIC_DATA")
