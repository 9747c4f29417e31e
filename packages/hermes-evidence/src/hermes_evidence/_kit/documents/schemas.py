"""JSON Schema for the types that documents are read into. It only describes; the loader checks."""

from __future__ import annotations

import enum
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal

import attrs

Schema = dict[str, Any]

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", types.NoneType: "null"}


class SchemaWriter:
    """Writes the plainest form, which every model's tool calling takes: no `$ref`, and no null.

    A subclass adds to it for another reader.
    """

    def of(self, wanted: Any) -> Schema:
        origin, arguments = typing.get_origin(wanted), typing.get_args(wanted)
        if wanted is Any:
            return {}
        if origin in (types.UnionType, typing.Union):
            return self.of_union(arguments)
        if origin in (dict, Mapping):
            return {"type": "object", "additionalProperties": self.of(arguments[1])}
        if origin is list or (origin is tuple and arguments[-1] is ...):
            return {"type": "array", "items": self.of(arguments[0])}
        if origin is tuple:
            items = [self.of(item) for item in arguments]
            return {"type": "array", "items": items, "minItems": len(items), "maxItems": len(items)}
        return self.of_class(wanted) if attrs.has(wanted) else self.of_scalar(wanted)

    def of_union(self, members: tuple[Any, ...]) -> Schema:
        options = [self.of(member) for member in members if member is not types.NoneType]
        return options[0] if len(options) == 1 else {"anyOf": options}

    def of_scalar(self, wanted: Any) -> Schema:
        if wanted in _TYPES:
            return {"type": _TYPES[wanted]}
        is_literal = typing.get_origin(wanted) is Literal
        if not is_literal and not isinstance(wanted, enum.EnumType):
            raise TypeError(f"JSON Schema has no word for {wanted}")
        values = list(typing.get_args(wanted)) if is_literal else [each.value for each in wanted]
        is_text = all(isinstance(value, str) for value in values)
        return ({"type": "string"} if is_text else {}) | {"enum": values}

    def of_class(self, cls: type) -> Schema:
        fields = [field for field in attrs.fields(attrs.resolve_types(cls)) if field.init]
        return {
            "type": "object",
            "properties": {field.name: self.of_field(field) | _default(field) for field in fields},
            "required": [field.name for field in fields if field.default is attrs.NOTHING],
            "additionalProperties": False,
        }

    def of_field(self, field: attrs.Attribute[Any]) -> Schema:
        """A field's metadata, such as a `description`, is passed on."""
        return {**self.of(field.type), **field.metadata}


def _default(field: attrs.Attribute[Any]) -> Schema:
    is_plain = isinstance(field.default, bool | int | float | str)
    return {"default": field.default} if is_plain else {}
