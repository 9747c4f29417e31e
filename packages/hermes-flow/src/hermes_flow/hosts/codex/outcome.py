"""Tell from a call's output whether it worked. The output goes no further."""

import re
from typing import Any

from ...model.values import mapping, part

_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.M)
_REFUSED = re.compile(
    r"unsupported (?:custom tool )?call|failed to |aborted|Script failed|err(?:or)?: |\w+ failed"
    r"|apply_patch verification failed|(?:exec command|patch) rejected|.* blocked by PreToolUse"
)
_HEAD_CHARACTERS = 400


def outcome(output: Any) -> str:
    """`ok` or `error` where the client's own words say so, and `returned` where they do not."""
    if isinstance(output, list):
        output = mapping(output[0]).get("text") if output else None
    if isinstance(output, dict) and isinstance(output.get("success"), bool):
        return "ok" if output["success"] else "error"
    if not isinstance(output, str):
        return "returned"
    # What follows "Output:" is the command's, which may print anything.
    head = output[:_HEAD_CHARACTERS].partition("Output:")[0]
    if stated := _EXIT_CODE.search(head):
        return "error" if int(stated[1]) else "ok"
    if output.startswith('{"output"') and "exit_code" in (
        about := part(mapping(output), "metadata")
    ):
        return "error" if about["exit_code"] else "ok"
    return "error" if _REFUSED.match(head) else "returned"
