"""The public Euro NCAP cases beside esmini, whose optimised library `ESMINI_LIB` names.

`--compiled-only` leaves out the interpreted build, which takes most of the time.
"""

import json
import os
import sys
from pathlib import Path

from costs import DRIVING, HERE, STEP_S, WARNER, measure, run_suite
from esmini_peer import is_optimised

from hermes_sim.formats.files import DiskFiles
from hermes_sim.formats.reading import ReadOptions
from hermes_sim.suites import Entry, Suite
from hermes_sim.suites.plan.expansion import Expansion

NCAP = DRIVING / "ncap"


def line(name: str, cpu_s: float, stepping_s: float, cases: int, steps: int) -> str:
    return (
        f"{name}: {cpu_s:.1f} CPU s for {cases:,} cases and {steps:,} steps; "
        f"{1e3 * cpu_s / cases:.1f} ms a case, of which {1e3 * (cpu_s - stepping_s) / cases:.1f} "
        f"outside its steps; {1e6 * stepping_s / steps:.1f} us a step"
    )


def main(library: Path) -> None:
    suite = Suite(scenarios=(Entry(path=str(NCAP)),))
    groups = Expansion(suite, DiskFiles(), ReadOptions(), 0).groups
    pairs = [(g.scenario, g.source if g.source != g.scenario else None) for g in groups]
    peer = measure(HERE / "esmini_peer.py", library, stdin=json.dumps(pairs).encode())
    theirs = json.loads(peer.output.splitlines()[-1])
    print(line("esmini", peer.cpu_s, theirs["stepping_s"], theirs["cases"], theirs["steps"]))
    builds = {} if "--compiled-only" in sys.argv else {"interpreted": True}
    probe = "from hermes_sim._compiled import build_of; print(build_of('hermes-sim'))"
    if measure("-c", probe).output.strip() == b"compiled":
        builds = {"compiled": False} | builds
    else:
        print("This installation is not compiled; `hermes doctor` says why")
    digests = set()
    for name, interpreted in builds.items():
        words = NCAP, WARNER, "--jobs=1"
        whole, ours = run_suite(*words, interpreted=interpreted)
        if (ours.cases, ours.contacts) != (theirs["cases"], theirs["contacts"]):
            raise SystemExit(f"the two did not play the same cases: {ours}, and {theirs}")
        # With each case cut to one step, what is left is all that is not steps.
        bare, cut = run_suite(*words, f"--max-time={STEP_S}", interpreted=interpreted)
        stepping_s = (whole.cpu_s - bare.cpu_s) * ours.steps / (ours.steps - cut.steps)
        print(line(f"Hermes, {name}", whole.cpu_s, stepping_s, ours.cases, ours.steps))
        goal = "" if interpreted else " (goal: at most 0.33)"
        print(f"  {whole.cpu_s / peer.cpu_s:.2f} of esmini's CPU time{goal}", flush=True)
        digests.add(ours.rows_sha256)
    if len(digests) > 1:
        raise SystemExit("the two builds gave different rows")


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
