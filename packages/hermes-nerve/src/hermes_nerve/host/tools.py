"""The tools that controllers get. A worker is sent none of their schemas."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from .. import actions
from ..errors import NerveError
from ..text import suggestion
from . import layout
from .services import Services
from .worker import describe

_HANDLERS = {
    "nerve_supervise_card": actions.supervise_card,
    "nerve_work_event": actions.work_event,
    "nerve_work_status": actions.work_status,
}
_TYPES = {"string": str, "integer": int, "array": list}


def register_tools(ctx: Any, services: Services) -> None:
    schemas = Path(__file__).with_name("tool_schemas.json").read_text(encoding="utf-8")
    for schema in json.loads(schemas):
        ctx.register_tool(
            name=schema["name"],
            toolset=layout.PLUGIN_ID,
            schema=schema,
            handler=partial(_handle, services, schema),
            check_fn=lambda: not layout.in_worker(),
            description=schema["description"],
        )


def _handle(services: Services, schema: Mapping[str, Any], args: Any, **_: Any) -> str:
    try:
        if layout.in_worker():
            raise NerveError("This tool is for controllers, not for a card's worker.")
        arguments = _checked(schema["parameters"], args)
        supervisor = services.supervisor(arguments["task_id"], arguments.get("board"))
        supervisor.card()
        return json.dumps(_HANDLERS[schema["name"]](supervisor, arguments))
    except Exception as error:
        return json.dumps({"error": describe(error)})


def _checked(parameters: Mapping[str, Any], args: Mapping[str, Any]) -> dict[str, Any]:
    """The host passes on whatever the model wrote. Models send "" or null for "not given"."""
    given = {name: value for name, value in args.items() if value not in (None, "", [])}
    known = parameters["properties"]
    for name in parameters["required"]:
        if name not in given:
            raise NerveError(f"This needs the argument {name!r}.")
    for name, value in given.items():
        if name not in known:
            raise NerveError(f"There is no argument {name!r}. {suggestion(name, known)}")
        rule = known[name]
        if type(value) is not _TYPES[rule["type"]]:
            raise NerveError(f"{name} must be of type {rule['type']}.")
        if isinstance(value, int) and not 0 <= value <= 10**12:
            raise NerveError(f"{name} must be from 0 to 10^12.")
        if value not in rule.get("enum", [value]):
            raise NerveError(f"{name} cannot be {value!r}. {suggestion(value, rule['enum'])}")
    return given
