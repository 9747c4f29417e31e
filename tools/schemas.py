"""JSON Schemas for editors, derived from the classes that read the lab's files.

A schema helps while typing. The loader stays the authority: it also checks units, references and
rules between fields. Gate's and Flow's schemas have no classes behind them, and are kept by hand.
"""

from __future__ import annotations

import inspect
import json
import pkgutil
import textwrap
import types
import typing
from typing import Any

import attrs

from hermes_evidence._kit.documents.schemas import Schema, SchemaWriter
from hermes_evidence._kit.documents.units import units_for
from hermes_evidence._kit.plugins import installed
from tools.workspace import ROOT

FOLDER = ROOT / "schemas"
CLASSES = {
    "adas-agent-tools": "hermes_adas.agent:Settings",
    "adas-controller": "hermes_adas.controller:AdasConfig",
    "adas-estimate": "hermes_adas.failure_rates.records:EstimateRecord",
    "adas-estimate-draw": "hermes_adas.failure_rates.records:DrawRow",
    "adas-drive-index": "hermes_adas.recorded.index:DriveIndex",
    "adas-protocol": "hermes_adas:Protocol",
    "adas-triage-proposal": "hermes_adas:Proposal",
    "evidence-gate": "hermes_evidence._kit.gates:GateFile",
    "exec-controller": "hermes_sim.policies.external.settings:Settings",
    "faults": "hermes_sim:Faults",
    "fleet-experiment": "hermes_fleet.experiments.design:Design",
    "fleet-preset": "hermes_fleet:Preset",
    "fleet-scenario": "hermes_fleet.scenario.settings:Settings",
    "fmu-controller": "hermes_sim.policies.external.signal_map:FmuSettings",
    "log-map": "hermes_sim.drives:LogMap",
    "operator": "hermes_operator.settings:Settings",
    "scenario": "hermes_sim:Scenario",
    "shield": "hermes_sim:ShieldConfig",
    "suite": "hermes_sim.suites:Suite",
    "vehicle": "hermes_sim:Vehicle",
}
_BOUNDS = {
    "at least": "minimum",
    "above": "exclusiveMinimum",
    "at most": "maximum",
    "below": "exclusiveMaximum",
}


class _ForEditors(SchemaWriter):
    """Adds what people write in files: nulls, units and `$parameters`. Each class is named once."""

    def __init__(self, *, expressions: bool) -> None:
        self.definitions: dict[str, Schema] = {}
        self._names: dict[type, str] = {}
        self._expressions = expressions

    def of_union(self, members: tuple[Any, ...]) -> Schema:
        return {"anyOf": [self.of(member) for member in members]}

    def of_scalar(self, wanted: Any) -> Schema:
        plain = super().of_scalar(wanted)
        plain = {"enum": plain["enum"]} if "enum" in plain else plain
        if self._expressions and wanted not in (str, types.NoneType):
            return {"anyOf": [plain, {"type": "string", "pattern": r"^\$"}]}
        return plain

    def of_class(self, cls: type) -> Schema:
        if cls.__name__ == "ObjectSensor":
            known = [self.of_class(point.load()) for point in installed("sensors").values()]
            return {"anyOf": known}
        if cls not in self._names:
            taken = sum(other.__name__ == cls.__name__ for other in self._names)
            self._names[cls] = name = f"{cls.__name__}{taken + 1 if taken else ''}"
            self.definitions[name] = self.definition(cls)
        return {"$ref": f"#/definitions/{self._names[cls]}"}

    def definition(self, cls: type) -> Schema:
        schema = super().of_class(cls)
        described = {"description": inspect.cleandoc(cls.__doc__)} if cls.__doc__ else {}
        return described | schema | ({} if schema["required"] else {"type": ["object", "null"]})

    def of_field(self, field: attrs.Attribute[Any]) -> Schema:
        schema = super().of_field(field)
        is_number = {float, int} & {field.type, *typing.get_args(field.type)}
        if is_number and (units := units_for(field.name)):
            with_unit = {"type": "string", "pattern": r"^[-+.\d][\d.eE+-]* *[^\d ,.]"}
            schema = {"anyOf": [*schema.get("anyOf", [schema]), with_unit]}
            schema["description"] = f"In {units[0]}, or with a unit: {', '.join(units)}"
        bounds = getattr(field.validator, "bounds", ())
        return schema | {_BOUNDS[word]: bound for word, bound in bounds}


def derive(name: str) -> Schema:
    writer = _ForEditors(expressions=name == "scenario")
    schema = writer.definition(pkgutil.resolve_name(CLASSES[name]))
    if name == "scenario":
        # The YAML form declares parameters, and takes its name from the file.
        schema["properties"] |= writer.definition(
            pkgutil.resolve_name("hermes_sim.formats.yaml_source:_Header")
        )["properties"]
        schema["required"].remove("name")
    header = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"Hermes {name}"}
    return header | schema | {"definitions": writer.definitions}


def text(name: str) -> str:
    """A line for each definition, so that a change gives a short diff."""
    return f"{_spread(derive(name), levels=2)}\n"


def _spread(value: object, levels: int) -> str:
    if not (levels and value and isinstance(value, dict)):
        return json.dumps(value)
    lines = ",\n".join(f"{json.dumps(k)}: {_spread(v, levels - 1)}" for k, v in value.items())
    return f"{{\n{textwrap.indent(lines, '  ')}\n}}"


if __name__ == "__main__":
    for kind in CLASSES:
        (FOLDER / f"{kind}.schema.json").write_text(text(kind))
