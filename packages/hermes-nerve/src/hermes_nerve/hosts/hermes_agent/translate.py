"""Between Hermes Agent's shapes of calls, results and replies, and the core's."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ...supervision.pipes import hides_failure
from ...supervision.session import Act, Call
from ...supervision.signals import Step
from .guard import Guard

_ACTS = {
    "kanban_complete": Act.COMPLETE,
    "kanban_block": Act.BLOCK,
    "kanban_request_review": Act.BLOCK,
    "terminal": Act.COMMAND,
    **dict.fromkeys(("read_file", "search_files", "todo", "kanban_show"), Act.LOOK),
    **dict.fromkeys(("todo_list", "tool_search", "tool_describe"), Act.LOOK),
    **dict.fromkeys(("kanban_comment", "kanban_heartbeat", "kanban_attach"), Act.LOOK),
}
_CODE = {"terminal": "command", "execute_code": "code", "process": "data", "process_manage": "data"}
_PATCHED_FILES = re.compile(r"^\*\*\* \w+ File: *(.+)", re.M)


def is_transition(tool: str) -> bool:
    return _ACTS.get(tool) in (Act.COMPLETE, Act.BLOCK)


def to_call(tool: str, arguments: Mapping[str, Any], *, delegated: bool) -> Call:
    text = arguments.get("command") or arguments.get("reason") or arguments.get("summary") or ""
    return Call(_ACTS.get(tool, Act.CHANGE), str(text), arguments, delegated)


def guarded(guard: Guard, tool: str, arguments: Mapping[str, Any], workspace: Path) -> str | None:
    if tool in _CODE:
        return guard.check_code(str(arguments.get(_CODE[tool]) or ""))
    if tool not in ("write_file", "patch"):
        return None
    content = "\n".join(str(arguments.get(key) or "") for key in ("content", "new_string", "patch"))
    paths = [arguments.get("path"), *_PATCHED_FILES.findall(str(arguments.get("patch") or ""))]
    files = (workspace / Path(str(path).strip()).expanduser() for path in paths if path)
    return next(filter(None, (guard.check_file(file, content) for file in files)), None)


def to_step(
    tool: str, arguments: Mapping[str, Any], result: Any, status: str
) -> tuple[Step, int | None]:
    """The step, and a command's exit code: the host calls a command "ok" whatever it returned."""
    text = result if isinstance(result, str) else ""
    if tool != "terminal":
        about = arguments.get("path") or arguments.get("pattern") or ""
        return Step(f"{tool} {about}".strip(), text, status == "error"), None
    try:
        fields, _ = json.JSONDecoder().raw_decode(text)
        code, output = (
            fields.get("exit_code"),
            str(fields.get("output") or fields.get("error") or ""),
        )
    except (ValueError, AttributeError):
        fields, code, output = {}, None, text
    command = str(arguments.get("command", ""))
    # `grep` exits 1 for "no match", which the host explains.
    failed = bool(code) and not fields.get("exit_code_meaning")
    return Step(command, output, failed or hides_failure(command, output)), code


class _Shape(SimpleNamespace):
    """An SDK object whose optional fields are all None."""

    def __getattr__(self, name: str) -> None:
        if name.startswith("_") or name in ("model_dump", "dict", "to_dict"):
            raise AttributeError(name)


def local_reply(text: str, api_mode: str, model: str) -> object:
    """A final answer in the provider's shape, so that the turn ends without calling it."""
    if api_mode == "anthropic_messages":
        return _Shape(content=[_Shape(type="text", text=text)], stop_reason="end_turn", model=model)
    if api_mode == "codex_responses":
        content = [_Shape(type="output_text", text=text)]
        item = _Shape(type="message", role="assistant", status="completed", content=content)
        return _Shape(output=[item], output_text=text, status="completed", model=model)
    message = _Shape(role="assistant", content=text)
    return _Shape(choices=[_Shape(index=0, message=message, finish_reason="stop")], model=model)
