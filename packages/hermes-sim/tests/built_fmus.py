"""Compiles the FMUs in external_files, for FMI 2 or 3."""

import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import fmpy
import pytest

FILES = Path(__file__).with_name("external_files")
CAR_MAP = {
    "start_speed": {"v0": 1},
    "inputs": {
        "accel": "demand.accel_mps2",
        "steer": "demand.steer_rad",
        "mu": "ground.friction",
        "gradient": "ground.gradient",
        "reverse": "demand.reverse",
    },
    "outputs": {"speed_mps": "speed", "yaw_rate_radps": "yaw_rate"},
}
OSMP_MAP = {"outputs": {"accel_mps2": {"variable": "accel", "when": "braking"}}}


def _variable(fmi, reference, name, causality, kind="Real"):
    about = f'name="{name}" valueReference="{reference}" causality="{causality}"'
    about += ' variability="fixed"' if causality == "parameter" else ' variability="discrete"'
    start = "" if causality == "output" or kind == "Binary" else 'start="0"'
    if fmi == 2:
        return f"<ScalarVariable {about}><{kind} {start}/></ScalarVariable>"
    return f"<{ {'Real': 'Float64', 'Integer': 'Int32'}.get(kind, kind) } {about} {start}/>"


def _built(path, source, fmi, variables, *flags, step_s=None):
    if not shutil.which("cc"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs apt-get install g++")
    header = Path(fmpy.__file__).with_name("c-code") / f"fmi{fmi}Functions.h"
    # FMPy wants every function of the standard, so the rest do nothing.
    names = set(re.findall(r"FullName\((fmi\d\w+)\)", header.read_text()))
    stubs, library = path.with_suffix(".c"), path.with_suffix(fmpy.sharedLibraryExtension)
    stubs.write_text("".join(f"__attribute__((weak)) int {n}() {{ return 0; }}\n" for n in names))
    command = ["cc", "-shared", "-fPIC", f"-DFMI={fmi}", *flags, FILES / source, stubs, "-lm"]
    subprocess.run([*command, "-o", library], check=True)
    token = "guid" if fmi == 2 else "instantiationToken"
    varies = str(not step_s).lower()
    description = f"""<fmiModelDescription fmiVersion="{fmi}.0" modelName="unit" {token}="unit">
      <CoSimulation modelIdentifier="unit" canHandleVariableCommunicationStepSize="{varies}"/>
      {f'<DefaultExperiment stepSize="{step_s}"/>' if step_s else ""}
      <ModelVariables>{"".join(_variable(fmi, n, *v) for n, v in variables)}</ModelVariables>
      <ModelStructure/></fmiModelDescription>"""
    platform = fmpy.platform if fmi == 2 else fmpy.platform_tuple
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("modelDescription.xml", description)
        archive.write(library, f"binaries/{platform}/unit{library.suffix}")
    return path


def bicycle(path, fmi=3, fixed_step_s=None):
    names = {
        "parameter": "v0 max_decel fade drag rolls_back crash_at",
        "input": "accel steer mu gradient reverse",
        "output": "speed yaw_rate sideways",
    }
    variables = [(name, causality) for causality, text in names.items() for name in text.split()]
    return _built(path, "bicycle.c", fmi, enumerate(variables), step_s=fixed_step_s)


def osmp_aeb(path, fmi, message):
    port = f"OSMP{message}In"
    roles = [(f"{port}.{role}", "input", "Integer") for role in ("base.lo", "base.hi", "size")]
    inputs = roles if fmi == 2 else [(port, "input", "Binary")]
    outputs = [("accel", "output"), ("braking", "output"), ("warning", "output", "Integer")]
    variables = [*enumerate(inputs), *enumerate([*outputs, ("signals.ttc_s", "output")], 3)]
    return _built(path, "osmp_aeb.c", fmi, variables, *["-DVIEW"] * (message == "SensorView"))
