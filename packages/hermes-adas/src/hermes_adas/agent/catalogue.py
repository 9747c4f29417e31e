"""What a tool is: a name, a level, and an attrs class whose fields are its typed arguments."""

from __future__ import annotations

import enum
import inspect
import types
import typing
from typing import Any, ClassVar

import attrs

from hermes_adas.agent.settings import Level
from hermes_adas.agent.workspace import Workspace

Json = dict[str, Any]

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


class Tool:
    """A subclass's docstring is its description. One that `runs` a controller costs a run."""

    name: ClassVar[str]
    level: ClassVar[Level] = Level.READ
    runs: ClassVar[bool] = False

    def check(self, workspace: Workspace) -> None:
        """Refuse what can be refused before a run is charged."""

    def use(self, workspace: Workspace) -> Json:
        raise NotImplementedError

    @classmethod
    def describe(cls) -> Json:
        return {
            "name": cls.name,
            "level": cls.level.value,
            "costs_a_run": cls.runs,
            "description": " ".join((inspect.getdoc(cls) or "").split()),
            "arguments": schema_of(cls),
        }


def about(description: str) -> Json:
    """An argument's metadata."""
    return {"description": description}


def schema_of(wanted: Any) -> Json:
    """JSON Schema, for the types that tools use. It only describes; cattrs does the checking."""
    origin, members = typing.get_origin(wanted), typing.get_args(wanted)
    if wanted in _JSON_TYPES:
        return {"type": _JSON_TYPES[wanted]}
    if origin is types.UnionType:
        options = [schema_of(member) for member in members if member is not types.NoneType]
        return options[0] if len(options) == 1 else {"anyOf": options}
    if origin is tuple:
        return {"type": "array", "items": schema_of(members[0])}
    if origin is dict:
        return {"type": "object", "additionalProperties": schema_of(members[1])}
    if isinstance(wanted, enum.EnumType):
        return {"type": "string", "enum": list(wanted.__members__)}
    if not attrs.has(wanted):
        return {}
    fields = attrs.fields(attrs.resolve_types(wanted))
    return {
        "type": "object",
        "properties": {field.name: _property(field) for field in fields},
        "required": [field.name for field in fields if field.default is attrs.NOTHING],
        "additionalProperties": False,
    }


def _property(field: attrs.Attribute[Any]) -> Json:
    default = {"default": field.default} if type(field.default) in _JSON_TYPES else {}
    return {**schema_of(field.type), **field.metadata, **default}
