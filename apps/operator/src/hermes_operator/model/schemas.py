"""Check JSON values: their size, their depth and their schema."""

from __future__ import annotations

from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from hermes_evidence import ConfigurationError
from hermes_evidence._kit.encoding import encode
from hermes_operator.model.refusals import Refusal

MAX_INPUT_BYTES = 2**20
MAX_OUTPUT_BYTES = 4 * 2**20
MAX_DEPTH = 32


def object_schema(properties: dict[str, Any], *required: str) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


class Schema:
    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        # An empty registry, because the default one would fetch a remote $ref.
        self._validator = Draft202012Validator(document, registry=Registry())

    def check(self, value: Any, code: str) -> None:
        try:
            error = best_match(self._validator.iter_errors(value))
        except Unresolvable as unresolved:
            why = f"the schema refers to {unresolved.ref}, which is not inside it"
            raise Refusal("invalid_schema", why) from None
        if error is None:
            return
        # A result that breaks its schema may hold just what the schema is there to keep back.
        why = error.message[:300] if code == "invalid_input" else f"it breaks '{error.validator}'"
        raise Refusal(code, f"{error.json_path[:200]}: {why}")


def require_storable(value: Any, max_bytes: int, code: str) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list | tuple)]
        level = [x for c in containers for x in (c.values() if isinstance(c, dict) else c)]
        if not level or len(level) > max_bytes:
            break
    else:
        raise Refusal("too_large", f"it is nested deeper than the limit of {MAX_DEPTH}")
    try:
        size = len(encode(value))
    except ConfigurationError:
        raise Refusal(code, "it cannot be stored as JSON: its text is not Unicode") from None
    except (TypeError, ValueError) as error:
        raise Refusal(code, f"it cannot be stored as JSON: {error}") from None
    if size > max_bytes:
        raise Refusal("too_large", f"it is larger than the limit of {max_bytes >> 20} MiB")
