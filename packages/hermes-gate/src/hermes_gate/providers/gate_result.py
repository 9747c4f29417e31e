"""Validate `gate-result/v1` against the packaged schema, with the keywords that it uses."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

JSON_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}


def load_schema() -> dict[str, Any]:
    text = Path(__file__).with_name("gate-result-v1.schema.json").read_text(encoding="utf-8")
    return dict(json.loads(text))


def violations(value: Any, schema: dict[str, Any], where: str = "$") -> Iterator[str]:
    actual = (
        "integer" if type(value) is float and value.is_integer() else JSON_TYPES.get(type(value))
    )
    allowed = schema.get("type", [actual])
    allowed = [allowed] if isinstance(allowed, str) else allowed
    if actual not in allowed:
        yield f"{where} must be {' or '.join(allowed)}"
    elif "enum" in schema and value not in schema["enum"]:
        yield f"{where} must be one of {', '.join(schema['enum'])}"
    elif "minimum" in schema and value < schema["minimum"]:
        yield f"{where} must be at least {schema['minimum']}"
    elif "minLength" in schema and len(value) < schema["minLength"]:
        yield f"{where} must not be empty"
    elif actual == "array" and "items" in schema:
        for position, item in enumerate(value):
            yield from violations(item, schema["items"], f"{where}[{position}]")
    elif actual == "object":
        yield from (f"{where}.{k} is missing" for k in schema.get("required", ()) if k not in value)
        for key, item in value.items():
            if rule := schema.get("properties", {}).get(key, schema.get("additionalProperties")):
                yield from violations(item, rule, f"{where}.{key}")
