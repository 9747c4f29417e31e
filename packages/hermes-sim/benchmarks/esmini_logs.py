"""Have esmini write its CSV log of a scenario, up to the first contact.

Its arguments are the library, the scenario and the log. esmini keeps one log for each process.
"""

import ctypes
import sys

from esmini_peer import MAX_STEPS, OPTIONS, STEP_S

library, scenario, log = sys.argv[1:]
esmini = ctypes.CDLL(library)
words = "esmini", "--osc", scenario, "--csv_logger", log, *OPTIONS.split()
if esmini.SE_InitWithArgs(len(words), (ctypes.c_char_p * len(words))(*map(str.encode, words))):
    raise SystemExit(f"esmini cannot load {scenario}")
ego = esmini.SE_GetIdByName(b"Ego")
for _ in range(MAX_STEPS):
    if esmini.SE_GetQuitFlag() or esmini.SE_GetObjectNumberOfCollisions(ego) > 0:
        break
    esmini.SE_StepDT(ctypes.c_double(STEP_S))
esmini.SE_Close()
