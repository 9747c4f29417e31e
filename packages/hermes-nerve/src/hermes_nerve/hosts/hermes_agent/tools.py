"""The tools that controllers get. A worker is sent none of their schemas."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from ...control import actions
from ...control.decisions import context, questions
from ...control.decisions.stats import stats
from ...errors import NerveError
from ...redaction import describe
from ...remote.actions import Remotes
from ...text import suggestion
from . import layout
from .services import Services

_CARD_TOOLS = {
    "nerve_supervise_card": actions.supervise_card,
    "nerve_work_event": actions.work_event,
    "nerve_work_status": actions.work_status,
}
_REMOTE_TOOLS = {
    "nerve_remote_delegate_task": Remotes.delegate,
    "nerve_remote_worker_status": Remotes.status,
    "nerve_remote_worker_result": Remotes.result,
    "nerve_remote_worker_cancel": Remotes.cancel,
    "nerve_remote_worker_control": Remotes.control,
}
_DECISION_TOOLS = {
    "nerve_decide": questions.decide,
    "nerve_rank": questions.rank,
    "nerve_verify": questions.verify,
    "nerve_assess": questions.assess,
    "nerve_context_curate": context.curate,
    "nerve_context_rehydrate": context.rehydrate,
}
_TYPES = {"string": str, "integer": int, "array": list, "object": dict, "boolean": bool}


@cache
def schemas() -> dict[str, Any]:
    files = sorted(Path(__file__).with_name("schemas").glob("*.json"))
    return {schema["name"]: schema for file in files for schema in json.loads(file.read_bytes())}


def register_tools(ctx: Any, services: Services) -> None:
    def for_controllers() -> bool:
        return not layout.in_worker()

    def with_remote_hosts() -> bool:
        try:
            return for_controllers() and bool(services.settings().remote_hosts)
        except NerveError:
            return True  # So that a call can say what is wrong.

    for name, schema in schemas().items():
        ctx.register_tool(
            name=name,
            toolset=layout.PLUGIN_ID,
            schema=schema,
            handler=partial(handle, services, name),
            check_fn=with_remote_hosts if name in _REMOTE_TOOLS else for_controllers,
            description=schema["description"],
        )


def handle(services: Services, name: str, args: Any, session_id: str = "", **_: Any) -> str:
    try:
        if layout.in_worker():
            raise NerveError("This tool is for controllers, not for a card's worker.")
        arguments = _checked(schemas()[name]["parameters"], args)
        return json.dumps(_call(services, name, arguments, session_id or ""))
    except Exception as error:
        return json.dumps({"error": describe(error)})


def _call(services: Services, name: str, arguments: dict[str, Any], session: str) -> object:
    board = arguments.get("board")
    if name in _CARD_TOOLS:
        supervisor = services.supervisor(arguments["task_id"], board)
        supervisor.card()
        return _CARD_TOOLS[name](supervisor, arguments)
    if name in _REMOTE_TOOLS:
        return _REMOTE_TOOLS[name](services.remotes(board), arguments)
    if name in _DECISION_TOOLS:
        return _DECISION_TOOLS[name](services.desk(board), arguments)
    if name == "nerve_stats":
        return stats(services.store(board))
    return services.nervous_system.report(services.desk(board), arguments, session)


def _checked(parameters: Mapping[str, Any], args: Mapping[str, Any]) -> dict[str, Any]:
    """The host passes on whatever the model wrote. Models send "" or null for "not given"."""
    given = {name: value for name, value in args.items() if value not in (None, "", [], {})}
    known = parameters["properties"]
    for name in parameters.get("required", ()):
        if name not in given:
            raise NerveError(f"This needs the argument {name!r}.")
    for name, value in given.items():
        if name not in known:
            raise NerveError(f"There is no argument {name!r}. {suggestion(name, known)}")
        rule = known[name]
        types = [option["type"] for option in rule.get("anyOf", [rule])]
        if type(value) not in [_TYPES[kind] for kind in types]:
            raise NerveError(f"{name} must be of type {' or '.join(types)}.")
        low, high = rule.get("minimum", 0), rule.get("maximum", 10**12)
        if isinstance(value, int) and not low <= value <= high:
            raise NerveError(f"{name} must be from {low} to {high:,}.")
        if value not in rule.get("enum", [value]):
            raise NerveError(f"{name} cannot be {value!r}. {suggestion(value, rule['enum'])}")
    return given
