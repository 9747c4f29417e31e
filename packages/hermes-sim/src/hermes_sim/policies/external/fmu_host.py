"""The process in which an FMU may crash or hang: `fmu_host.py FILE FOLDER`.

It is run as a script and imports nothing of Hermes, since every case pays for its start.
"""

from __future__ import annotations

import json
import math
import os
import sys
from collections.abc import Iterator
from typing import Any


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _replies(file: str, folder: str, messages: Iterator[Any]) -> Iterator[dict[str, Any]]:
    import fmpy

    setup = next(messages)
    fmpy.extract(file, folder)
    description = fmpy.read_model_description(folder, validate=False)
    is_fmi2, cycle_s = description.fmiVersion == "2.0", setup["cycle_s"]
    try:
        fmu = fmpy.instantiate_fmu(folder, description, "CoSimulation")
    except Exception as error:
        platforms = ", ".join(fmpy.supported_platforms(file)) or "no platform"
        cause = str(error).replace(f"{folder}/", "")
        raise RuntimeError(
            f"{cause} It is built for {platforms}; this is {fmpy.platform}"
        ) from None
    if is_fmi2:
        fmu.setupExperiment(startTime=0.0)
    for kind, reference, value in setup["parameters"]:
        getattr(fmu, f"set{kind}")([reference], [value])
    fmu.enterInitializationMode()
    yield {}

    setters = [(getattr(fmu, f"set{kind}"), [reference]) for kind, reference in setup["inputs"]]
    getters = [(getattr(fmu, f"get{kind}"), [reference]) for kind, reference in setup["outputs"]]
    cycle = -1
    for cycle, message in enumerate(messages):
        for (setter, references), value in zip(setters, message["values"], strict=True):
            setter(references, [value])
        if cycle == 0:  # Only now, so that it starts from real inputs.
            fmu.exitInitializationMode()
        outcome = fmu.doStep(cycle * cycle_s, cycle_s)
        if not is_fmi2 and outcome[1]:
            raise RuntimeError("the FMU asked to end the simulation")
        yield {"values": [_plain(getter(references)[0]) for getter, references in getters]}
    if cycle >= 0:
        fmu.terminate()
    fmu.freeInstance()


def main(file: str, folder: str) -> int:
    with os.fdopen(os.dup(1), "w", buffering=1) as replies:
        os.dup2(2, 1)  # What the FMU prints goes to the log.
        try:
            for reply in _replies(file, folder, map(json.loads, sys.stdin.buffer)):
                replies.write(json.dumps(reply) + "\n")
        except Exception as error:
            print(error, file=sys.stderr)
            replies.write(json.dumps({"error": str(error)}) + "\n")
            return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # Some FMUs crash in their destructors when Python shuts down around them.
