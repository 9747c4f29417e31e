"""An FMI 2 or 3 co-simulation unit as a file: what it declares, and how its host is started."""

from __future__ import annotations

import io
import sys
from pathlib import Path
from typing import Any

from hermes_evidence._kit.documents import read_file
from hermes_evidence._kit.errors import ConfigurationError, OperationalError
from hermes_evidence._kit.plugins import install_hint
from hermes_sim.policies.external.files import PinnedFile
from hermes_sim.policies.external.signal_map import Variable

_HOST = "fmu_host.py"


def read_fmu(path: str, what: str) -> tuple[PinnedFile, Any]:
    """With FMPy's reading of modelDescription.xml. None of the FMU's code runs."""
    location = Path(path).expanduser()
    if not location.is_file():
        read_file(location, max_bytes=0)  # It says what is wrong, and suggests a neighbour.
    file = PinnedFile.read(location)
    try:
        import fmpy
    except ImportError:
        fix = install_hint("hermes-sim", "fmu")
        raise OperationalError(what, "FMPy is not installed", fix=fix) from None
    source = file.path if file.content is None else io.BytesIO(file.content)
    try:
        # Not validated: exporters break the schema in ways that do no harm.
        description = fmpy.read_model_description(source, validate=False)
    except Exception as error:
        why = f"it is not an FMU that FMPy can read: {str(error)[:500]}"
        raise ConfigurationError(what, why, fix="export it again") from None
    if description.fmiVersion == "1.0" or description.coSimulation is None:
        why = "it does not offer co-simulation by FMI 2 or 3"
        raise ConfigurationError(what, why, fix="export it for co-simulation")
    return file, description


def variables_of(description: Any) -> dict[str, Variable]:
    enumeration = "Integer" if description.fmiVersion == "2.0" else "Int64"
    return {
        each.name: Variable(
            reference=each.valueReference,
            type=enumeration if each.type == "Enumeration" else each.type,
            causality=each.causality,
            settable=each.causality in ("parameter", "input")
            or (each.initial == "exact" and each.variability != "constant"),
            scalar=not each.dimensions and each.type not in ("Clock", "Binary"),
        )
        for each in description.modelVariables
    }


def own_step_s(description: Any) -> float | None:
    experiment = description.defaultExperiment
    declared = description.coSimulation.fixedInternalStepSize or (
        experiment and experiment.stepSize
    )
    return float(declared or 0) or None


def host_command(file: PinnedFile, scratch: Path) -> list[str]:
    arguments = Path(__file__).with_name(_HOST), file.place(scratch), scratch / "fmu"
    return [sys.executable, "-P", "-u", *map(str, arguments)]
