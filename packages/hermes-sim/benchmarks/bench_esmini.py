"""The public Euro NCAP cases beside esmini, whose optimised library `ESMINI_LIB` names.

`--compiled-only` leaves out the interpreted build, which takes most of the time.
"""

import json
import os
import statistics
import sys
from pathlib import Path
from typing import Any

from costs import DRIVING, HERE, STEP_S, WARNER, measure, run_suite
from esmini_peer import is_optimised

from hermes_sim.formats.files import DiskFiles
from hermes_sim.formats.reading import ReadOptions
from hermes_sim.suites import Entry, Suite
from hermes_sim.suites.plan.expansion import Expansion

NCAP = DRIVING / "ncap"
# A shared machine's pace drifts, so the programs take turns.
ROUNDS = 3


def line(name: str, cpu_s: float, stepping_s: float, cases: int, steps: int) -> str:
    return (
        f"{name}: {cpu_s:.1f} CPU s for {cases:,} cases and {steps:,} steps; "
        f"{1e3 * cpu_s / cases:.1f} ms a case, of which {1e3 * (cpu_s - stepping_s) / cases:.1f} "
        f"outside its steps; {1e6 * stepping_s / steps:.1f} us a step"
    )


def play_esmini(library: Path) -> tuple[float, dict[str, Any]]:
    suite = Suite(scenarios=(Entry(path=str(NCAP)),))
    groups = Expansion(suite, DiskFiles(), ReadOptions(), 0).groups
    pairs = [(g.scenario, g.source if g.source != g.scenario else None) for g in groups]
    peer = measure(HERE / "esmini_peer.py", library, stdin=json.dumps(pairs).encode())
    return peer.cpu_s, json.loads(peer.output.splitlines()[-1])


def one_round(library: Path, builds: dict[str, bool]) -> dict[str, float]:
    """Each build's share of esmini's CPU time."""
    peer_s, theirs = play_esmini(library)
    print(line("esmini", peer_s, theirs["stepping_s"], theirs["cases"], theirs["steps"]))
    digests, shares = set(), {}
    for name, interpreted in builds.items():
        words = NCAP, WARNER, "--jobs=1"
        whole, ours = run_suite(*words, interpreted=interpreted)
        if (ours.cases, ours.contacts) != (theirs["cases"], theirs["contacts"]):
            raise SystemExit(f"the two did not play the same cases: {ours}, and {theirs}")
        # With each case cut to one step, what is left is all that is not steps.
        bare, cut = run_suite(*words, f"--max-time={STEP_S}", interpreted=interpreted)
        stepping_s = (whole.cpu_s - bare.cpu_s) * ours.steps / (ours.steps - cut.steps)
        print(line(f"Hermes, {name}", whole.cpu_s, stepping_s, ours.cases, ours.steps), flush=True)
        shares[name] = whole.cpu_s / peer_s
        digests.add(ours.rows_sha256)
    if len(digests) > 1:
        raise SystemExit("the two builds gave different rows")
    return shares


def main(library: Path) -> None:
    builds = {} if "--compiled-only" in sys.argv else {"interpreted": True}
    probe = "from hermes_sim._compiled import build_of; print(build_of('hermes-sim'))"
    if measure("-c", probe).output.strip() == b"compiled":
        builds = {"compiled": False} | builds
    else:
        print("This installation is not compiled; `hermes doctor` says why")
    rounds = [one_round(library, builds) for _ in range(ROUNDS)]
    for name in builds:
        shares = sorted(each[name] for each in rounds)
        spread = f"from {shares[0]:.2f} to {shares[-1]:.2f}"
        print(f"{name}: {statistics.median(shares):.2f} of esmini's CPU time, {spread}")
    print("The goal, compiled, is at most 0.33")


if __name__ == "__main__":
    named = os.environ.get("ESMINI_LIB")
    if not named or not NCAP.is_dir():
        print("Skipped: set ESMINI_LIB to esmini's shared library, and HERMES_PUBLIC_DATA")
    elif not Path(named).is_file():
        raise SystemExit(f"ESMINI_LIB names {named}, which is not a file")
    elif not is_optimised(Path(named)):
        raise SystemExit(f"{named} is not optimised, and would flatter Hermes; use a Release build")
    else:
        main(Path(named).resolve())
