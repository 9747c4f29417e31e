"""Print where esmini has each entity of one scenario, each second, as JSON.

Its arguments are the library and the scenario. Controllers are off.
"""

import ctypes
import json
import sys

STEPS_A_SECOND, SECONDS = 50, 25
OPTIONS = "--headless --disable_controllers --disable_stdout --disable_log --seed 1"


class State(ctypes.Structure):
    """The start of what `SE_GetObjectState` fills in, with room for the rest."""

    _fields_ = (
        ("ids", ctypes.c_int * 3),
        *((name, ctypes.c_double) for name in ("time", "x", "y", "z", "h", "p", "r")),
        ("roads", ctypes.c_uint32 * 2),
        ("t", ctypes.c_double),
        ("lane", ctypes.c_int),
        *((name, ctypes.c_double) for name in ("offset", "s", "speed")),
        ("rest", ctypes.c_char * 512),
    )


def main() -> None:
    esmini, poses, state = ctypes.CDLL(sys.argv[1]), {}, State()
    esmini.SE_GetObjectName.restype = ctypes.c_char_p
    words = [word.encode() for word in ("esmini", "--osc", sys.argv[2], *OPTIONS.split())]
    loaded = not esmini.SE_InitWithArgs(len(words), (ctypes.c_char_p * len(words))(*words))
    for second in range(SECONDS + 1 if loaded else 0):
        poses[second] = now = {}
        for id in map(esmini.SE_GetId, range(esmini.SE_GetNumberOfObjects())):
            if not esmini.SE_GetObjectState(id, ctypes.byref(state)):
                now[esmini.SE_GetObjectName(id).decode()] = state.x, state.y, state.h, state.speed
        for _ in range(STEPS_A_SECOND):
            esmini.SE_StepDT(ctypes.c_double(1 / STEPS_A_SECOND))
        if esmini.SE_GetQuitFlag():
            break
    print(f"\n{json.dumps(poses)}")


if __name__ == "__main__":
    main()
