"""Spots an agent's ways around the gate. It reads text, so it stops shortcuts and no more."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from . import places

_FOR_PEOPLE = re.compile(r"\bhermes[-_ ]nerve(?:\.\w+)* (?:accept|drop|hook|(?:un)?install)\b")
_OWN_FILES = re.compile(
    r"\.claude/settings\.local\.json|(?:~|HOME\}?)/\.claude/settings\.json|\.codex/hooks\.json"
    r"|(?:state|STATE_HOME\}?)/hermes-nerve\b"
)
_REMOVES_NERVE = re.compile(
    r"\b(?:rm|mv)(?: [^ ;&|]+)*? (?:[^ ;&|]*/)?\.(?:claude|codex)/?\*?(?![^ ;&|])"
    r"|\b(?:pip[\dx]?|uv tool) uninstall [^;&|]*\bhermes[-_]nerve\b"
)
# Git ignores the hooks' file, so these take it along unless they name other paths.
_SWEEPS_IGNORED = re.compile(
    r"\bgit (?:clean(?![^;&|]* (?:-[a-zX]*n|--dry-run))(?=[^;&|]* -[a-z]*[xX])"
    r"|stash(?: push)?(?=[^;&|]* (?:-[a-z]*a\b|--all)))(?: -[\w-]*| \./?)* ?(?:$|[;&|>]|\d>)"
)
_SWITCHED_OFF = re.compile(r"disableAllHooks\W+true")
_ONLY_LOOKS = re.compile(r"(?:cat|head|tail|ls|grep|rg|git (?:diff|log|show|commit)) [^;&|<>`$\n]*")
_PATCHED_FILES = re.compile(r"^\*\*\* (?:\w+ File|Move to): *(.+)", re.M)


def before_tool(event: Mapping[str, Any]) -> dict[str, Any]:
    """Never answers `allow`, which would skip the user's own permission prompt."""
    if not _goes_around(event["tool_name"], event["tool_input"]):
        return {}
    reason = "Nerve: an agent may not change its own supervision. Tell the user what you need."
    if _SWEEPS_IGNORED.search(str(event["tool_input"].get("command"))):
        reason = "Nerve: that would also remove its hooks, which Git ignores. Name the paths."
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _goes_around(tool: str, given: Mapping[str, Any]) -> bool:
    command = str(given.get("command", ""))
    if tool == "Bash":
        plain = " ".join(re.sub(r"""["'\\]""", "", command).split())
        lines = " ".join(re.sub(r"""["'\\]""", "", command).replace("\n", " ; ").split())
        risky = (
            any(way.search(plain) for way in (_FOR_PEOPLE, _SWITCHED_OFF))
            or any(way.search(lines) for way in (_REMOVES_NERVE, _SWEEPS_IGNORED))
            or _names_own_file(plain)
        )
        return risky and not _ONLY_LOOKS.fullmatch(command.strip())
    paths = [str(given.get("file_path", "")), *_PATCHED_FILES.findall(command)]
    content = " ".join(map(str, given.values()))
    switches_off = any(path.endswith(".json") for path in paths) and _SWITCHED_OFF.search(content)
    return bool(switches_off) or any(map(_names_own_file, paths))


def _names_own_file(text: str) -> bool:
    own = [places.state_folder(), *(places.hooks_file(client, None) for client in places.CLIENTS)]
    return bool(_OWN_FILES.search(text)) or any(str(path) in text for path in own)
