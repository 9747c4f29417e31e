"""What came of a tool call, from either client's event. Quick to import."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...supervision.pipes import hides_failure

_TRANSCRIPT_TAIL_BYTES = 1_000_000


def result_of(event: Mapping[str, Any]) -> tuple[str, str, bool]:
    """The action, its output and whether it failed."""
    given, response = event["tool_input"], event.get("tool_response")
    action = given.get("command") or f"{event['tool_name']} {given.get('file_path', '')}".strip()
    if "error" in event:
        # Without its "Exit code 1", a silent failure goes by its command.
        error = str(event["error"])
        return (action, error.partition("\n")[2] if error[:9] == "Exit code" else error, True)
    if isinstance(response, str):
        return (action, response, _codex_failed(event) or hides_failure(action, response))
    output = str(response.get("stdout", "")) if isinstance(response, dict) else ""
    return (action, output, hides_failure(action, output))


def _codex_failed(event: Mapping[str, Any]) -> bool:
    """Codex tells its hooks no exit code, but has just written it to the transcript."""
    call_id = str(event.get("tool_use_id"))
    with contextlib.suppress(OSError, TypeError), Path(event["transcript_path"]).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL_BYTES))
        for line in reversed(file.read().split(b"\n")):
            if call_id.encode() in line and b'"exit_code"' in line:
                with contextlib.suppress(ValueError, KeyError):
                    payload = json.loads(line)["payload"]
                    return bool(payload.get("item", payload)["exit_code"])
    return False
