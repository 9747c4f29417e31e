"""`fmu:FILE`: an FMI 2 or 3 co-simulation unit, which FMPy runs in a child process."""

from __future__ import annotations

import io
import sys
from pathlib import Path
from typing import Any

import attrs
from attrs import frozen

from hermes_evidence._kit.documents import Document, read_file
from hermes_evidence._kit.errors import ConfigurationError, OperationalError
from hermes_evidence._kit.plugins import install_hint
from hermes_evidence._kit.user_code import CodeIdentity
from hermes_sim.policies.external.controller import External, Json
from hermes_sim.policies.external.files import PinnedFile
from hermes_sim.policies.external.settings import MAX_CYCLE_S, MIN_CYCLE_S, read_settings
from hermes_sim.policies.external.signal_map import FmuSettings, SignalMap, Variable, connect
from hermes_sim.policies.interface import PolicyContext
from hermes_sim.world.action import Action
from hermes_sim.world.observation import Observation

_HOST = "fmu_host.py"


@frozen(kw_only=True)
class Fmu(External):
    file: PinnedFile
    signal_map: SignalMap

    def launch(self, scratch: Path) -> tuple[list[str], Path]:
        host, unpacked = Path(__file__).with_name(_HOST), scratch / "fmu"
        arguments = (host, self.file.place(scratch), unpacked)
        return [sys.executable, "-P", "-u", *map(str, arguments)], scratch

    def greeting(self, context: PolicyContext, cycle_s: float) -> Json:
        wiring = self.signal_map
        return {
            "cycle_s": cycle_s,
            "parameters": [(v.type, v.reference, value) for v, value in wiring.parameters],
            "inputs": [(v.type, v.reference) for v, _, _ in wiring.inputs],
            "outputs": [(v.type, v.reference) for v in wiring.read_back.values()],
        }

    def check_ready(self, reply: Json) -> None:
        """The host is ours: it reports an error, or it is ready."""

    def question(self, cycle: int, observation: Observation) -> Json:
        return {"values": self.signal_map.input_values(observation)}

    def action(self, cycle: int, reply: Json) -> Action:
        return self.signal_map.action(reply["values"])


def load_fmu(path: str, config: Document) -> Fmu:
    what, location = f"cannot use the policy fmu:{path}", Path(path).expanduser()
    if not location.is_file():
        read_file(location, max_bytes=0)  # It says what is wrong, and suggests a neighbour.
    file = PinnedFile.read(location)
    description = _describe(file, what)
    settings = read_settings(config, FmuSettings)
    if settings.cycle_s is None:
        settings = attrs.evolve(settings, cycle_s=_own_cycle_s(description, what))
    enumeration = "Integer" if description.fmiVersion == "2.0" else "Int64"
    variables = {
        each.name: Variable(
            reference=each.valueReference,
            type=enumeration if each.type == "Enumeration" else each.type,
            causality=each.causality,
            settable=each.causality in ("parameter", "input"),
            scalar=not each.dimensions and each.type not in ("Clock", "Binary"),
        )
        for each in description.modelVariables
    }
    return Fmu(
        name=f"fmu:{location.name}",
        identity=CodeIdentity(sha256=file.sha256, imports={}),
        settings=settings,
        file=file,
        signal_map=connect(settings, variables, config),
    )


def _describe(file: PinnedFile, what: str) -> Any:
    """Reads modelDescription.xml, and runs none of the FMU's code."""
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
    return description


def _own_cycle_s(description: Any, what: str) -> float | None:
    experiment = description.defaultExperiment
    declared = description.coSimulation.fixedInternalStepSize or (
        experiment and experiment.stepSize
    )
    if not declared or not (cycle_s := float(declared)):
        return None
    if not MIN_CYCLE_S <= cycle_s <= MAX_CYCLE_S:
        why = f"its own step of {cycle_s:g} s is outside {MIN_CYCLE_S:g} to {MAX_CYCLE_S:g} s"
        raise ConfigurationError(what, why, fix="set cycle_s in --policy-config")
    return cycle_s
