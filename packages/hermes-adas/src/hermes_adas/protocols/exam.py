"""Which exam a bundle really sat: the car, the faults, and each departure from the shipped one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import attrs

from hermes_adas.protocols.general import needs_twins, with_general_conditions
from hermes_adas.protocols.loading import shipped_edition
from hermes_adas.protocols.model import Procedure, Protocol
from hermes_adas.protocols.planning import Selection, entries_of
from hermes_adas.shipped import PROTOCOL_SCENARIOS
from hermes_evidence._kit import documents
from hermes_evidence._kit.encoding import digest_of, sha256
from hermes_evidence._kit.gates import GateFile, built_gate
from hermes_sim import DEFAULT_MAX_TIME_S, Vehicle
from hermes_sim.suites import Entry, Exam, SuiteInputs

_NAMED_PARTS = {"criteria": "criterion", "validity": "validity", "twins": "twin"}


def exam_of(selection: Selection, inputs: SuiteInputs) -> Exam:
    protocol, context = selection.protocol, inputs.setup
    shipped = shipped_edition(protocol.name)
    shipped = shipped and with_general_conditions(shipped)
    limits = "the user's own" if shipped is None else _edits(protocol, shipped)
    scenarios = "; ".join(_other_scenarios(selection, shipped, inputs))
    cases = (
        None if limits or _as_planned(selection, inputs) else "not those that the protocol plans"
    )
    lone = [t.id for t in selection.tests if not t.twins and needs_twins(protocol, t)]
    vehicle, faults = _vehicle(context.vehicle), context.faults and _settings(context.faults)
    longest_s = protocol.external.max_time_s if selection.external and protocol.external else None
    usual_end = context.max_time_s == (longest_s or DEFAULT_MAX_TIME_S)
    simulator = context.simulator.name
    departures = {
        "Grid and limits": limits,
        "Scenarios": scenarios,
        "Cases and gates": cases,
        "Twins": lone and f"none for {', '.join(lone)}",
        "Vehicle": vehicle,
        "Faults": faults,
        "Shield": context.shield and "on, so some of the braking may not be the controller's",
        "Simulator": simulator != "kinematic" and simulator,
        "Time limit": not usual_end and f"{context.max_time_s:g} s",
    }
    external = protocol.external.source if selection.external and protocol.external else None
    if unit := context.simulator.unit:
        departures["Simulator"] = f"{simulator} ({unit.summary})"
        departures["Vehicle"] = f"{vehicle or 'the default car'}, with the FMU's pedals and tyres"
    usual = {
        "Grid and limits": "as shipped with Hermes",
        "Scenarios": external or "as shipped with Hermes",
        "Vehicle": "the scenario's own" if external else "the default car",
        "Faults": "none",
    }
    return Exam(
        usual=usual,
        departures={label: text for label, text in departures.items() if text},
        shipped=not (limits or scenarios or cases),
    )


def _edits(protocol: Protocol, shipped: Protocol) -> str | None:
    edited = []
    for name in attrs.fields_dict(Protocol):
        own, theirs = getattr(protocol, name), getattr(shipped, name)
        if name == "tests":
            own, theirs = ({test.id: test for test in tests} for tests in (own, theirs))
        if word := "test" if name == "tests" else _NAMED_PARTS.get(name):
            edited += [f"{word} {key}" for key in theirs | own if own.get(key) != theirs.get(key)]
        elif own != theirs:
            edited.append(name)
    if not edited:
        return None
    return f"the user's own, which differ from the shipped {shipped.name} in {', '.join(edited)}"


def _other_scenarios(
    selection: Selection, shipped: Protocol | None, inputs: SuiteInputs
) -> Iterator[str]:
    if selection.external:
        written_for = {t.id: t.external_sha256 for t in (shipped or selection.protocol).tests}
        other = [
            test.id
            for test in selection.tests
            if written_for.get(test.id) not in (None, external_digest(test, inputs))
        ]
        if other:
            yield f"the files of {', '.join(other)} are not those that the protocol was written for"
        return
    for name, data in inputs.scenarios().items():
        path = PROTOCOL_SCENARIOS / PurePosixPath(name).name
        if not path.is_file():
            yield f"{path.name} is the user's own"
        elif data != (own := path.read_bytes()) and _meaning(data, name) != _meaning(own, name):
            yield f"{path.name} is not the shipped one"


def _meaning(data: bytes, name: str) -> Any:
    """Comments, line endings and layout make no other scenario."""
    return documents.parse(data, name).data


def external_digest(test: Procedure, inputs: SuiteInputs) -> str:
    """Of every file that the test's cases are built from, whatever their line endings."""
    files = inputs.files("test", test.id).values()
    return digest_of(sorted(sha256(data.replace(b"\r\n", b"\n")) for data in files))[:16]


def _as_planned(selection: Selection, inputs: SuiteInputs) -> bool:
    """A suite file can name the protocol as its gate, and then run other cases under it."""
    protocol, vehicle = selection.protocol, inputs.setup.vehicle
    folders = protocol.external.folders if selection.external and protocol.external else None
    planned = entries_of(
        selection,
        lambda test: Path(test.scenario or ""),
        [Path(folder) for folder in folders or ()],
        vehicle.box if vehicle else None,
    )

    def bare(entry: Entry) -> Entry:
        return attrs.evolve(entry, path=PurePosixPath(entry.path).name.lower(), gate=None)

    files = {_gate_text(entry): entry.gate for entry in planned}
    gates = {t: built_gate(f, "gate").sha256 for t, f in files.items() if isinstance(f, GateFile)}
    return (
        inputs.read_as_written
        and bool(selection.senses_light) == bool(vehicle and vehicle.senses_light)
        and not inputs.suite.requirements
        and list(map(bare, planned)) == list(map(bare, inputs.suite.scenarios))
        and tuple(gates[_gate_text(entry)] for entry in planned) == inputs.gate_digests
    )


def _gate_text(entry: Entry) -> bytes:
    return documents.dump_yaml(entry.gate)


def _vehicle(vehicle: Vehicle | None) -> str | None:
    if vehicle is None:
        return None
    parts = [_settings(attrs.evolve(vehicle, sensors=None), Vehicle(name=vehicle.name))]
    for sensor in vehicle.sensors or ():
        own = _settings(sensor, type(sensor)(type=sensor.type))
        parts.append(f"{sensor.type} with {own or 'its default figures'}")
    return f"{vehicle.name} ({'; '.join(filter(None, parts)) or 'with the default figures'})"


def _settings(value: object, default: object = None) -> str:
    """The fields that differ from the default's, such as `brakes.delay_s 0`."""
    usual = dict(_flat(documents.to_plain(default or {})))
    usual |= {"kind": getattr(value, "kind", None), "schema_version": 1}
    own = _flat(documents.to_plain(value))
    return ", ".join(f"{name} {_word(item)}" for name, item in own if usual.get(name) != item)


def _word(item: object) -> str:
    return f"{item:g}" if isinstance(item, float) else str(item)


def _flat(plain: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, item in plain.items():
        if name == "table":
            item = "measured"
        if isinstance(item, list):
            item = {str(index): part for index, part in enumerate(item)}
        if isinstance(item, dict):
            yield from _flat(item, f"{prefix}{name}.")
        else:
            yield prefix + name, item
