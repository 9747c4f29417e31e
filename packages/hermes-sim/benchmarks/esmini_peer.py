"""Play scenario files in esmini, each case to its first contact, and print the counts as JSON.

Its argument is the library. It reads pairs as JSON: a scenario, and its variation file or null.
"""

import ctypes
import json
import re
import sys
import time
from pathlib import Path

STEP_S = 0.02
MAX_STEPS = 30_000
OPTIONS = "--headless --collision --align_routepositions --disable_stdout --disable_log"
# An optimising compiler inlines `std::vector::size`. An unoptimised library has a symbol for each.
NOT_INLINED = re.compile(rb"_ZNKSt(?:3__1)?6vectorI\w+?4size(?:B\w+?)?Ev\0")


def is_optimised(library: Path) -> bool:
    return NOT_INLINED.search(library.read_bytes()) is None


def play(esmini: ctypes.CDLL, scenario: str) -> tuple[int, bool, float]:
    """The steps, whether they ended in contact, and their CPU seconds."""
    words = [word.encode() for word in ("esmini", "--osc", scenario, *OPTIONS.split())]
    if esmini.SE_InitWithArgs(len(words), (ctypes.c_char_p * len(words))(*words)):
        raise SystemExit(f"esmini cannot load {scenario}")
    step, ended, contacts = (
        esmini.SE_StepDT,
        esmini.SE_GetQuitFlag,
        esmini.SE_GetObjectNumberOfCollisions,
    )
    ego, step_s, steps = esmini.SE_GetIdByName(b"Ego"), ctypes.c_double(STEP_S), 0
    began_s = time.process_time()
    while steps < MAX_STEPS and not ended() and contacts(ego) <= 0:
        step(step_s)
        steps += 1
    result = steps, contacts(ego) > 0, time.process_time() - began_s
    esmini.SE_Close()
    return result


def main() -> None:
    esmini, played = ctypes.CDLL(sys.argv[1]), []
    for scenario, variation in json.load(sys.stdin):
        esmini.SE_ResetParameterDistribution()
        if variation is None:
            played.append(play(esmini, scenario))
            continue
        if esmini.SE_SetParameterDistribution(variation.encode()):
            raise SystemExit(f"esmini cannot load {variation}")
        for index in range(esmini.SE_GetNumberOfPermutations()):
            esmini.SE_SelectPermutation(index)
            played.append(play(esmini, scenario))
    steps, contacts, stepping_s = map(sum, zip(*played, strict=True))
    counts = {"cases": len(played), "steps": steps, "contacts": contacts, "stepping_s": stepping_s}
    print(f"\n{json.dumps(counts)}")


if __name__ == "__main__":
    main()
