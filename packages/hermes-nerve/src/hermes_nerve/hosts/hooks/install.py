"""Adds Nerve's hooks to a client's settings, or takes them out. All else in the file stays."""

from __future__ import annotations

import json
import re
import shlex
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from ... import durable
from ...errors import NerveError
from ...workspace import git
from . import places

Json = dict[str, Any]
_OURS = re.compile(r"-m hermes_nerve hook [\w-]+$")
# Each event's matcher, and its time limit in seconds.
_EVENTS = {
    "SessionStart": ("compact|fork", 600),
    "UserPromptSubmit": (None, 600),
    "PreToolUse": ("Bash|Write|Edit|MultiEdit|apply_patch", 30),
    "PostToolUse": ("Bash|Write|Edit|MultiEdit", 30),
    "PostToolUseFailure": (None, 30),
    "Stop": (None, 7200),
}


def command(client: str) -> str:
    """With -P, no file in the workspace can stand in for Nerve."""
    return shlex.join([sys.executable, "-P", "-m", "hermes_nerve", "hook", client])


def install(client: str, project: Path | None) -> tuple[Path, Path | None]:
    """Returns the settings file, and its backup if there was a file to change."""
    path = places.hooks_file(client, project)
    before = _read(path)
    hooks = _without_ours(before)
    for event, (matcher, timeout) in _EVENTS.items():
        if (client, event) != ("codex", "PostToolUseFailure"):
            hook = {"type": "command", "command": command(client), "timeout": timeout}
            entry = {**({"matcher": matcher} if matcher else {}), "hooks": [hook]}
            # In the place that it had, since Codex knows a trusted hook by its position.
            old = before.get("hooks", {}).get(event, [])
            place = next((n for n, group in enumerate(old) if _commands([group])), len(old))
            hooks.setdefault(event, []).insert(place, entry)
    backup = _write(path, before, {**before, "hooks": hooks})
    if project:
        _keep_out_of_git(project, path)
    return path, backup


def uninstall(client: str, project: Path | None) -> tuple[Path, Path | None]:
    """Returns the settings file, and its backup if it held Nerve's hooks."""
    path = places.hooks_file(client, project)
    if not installed(path):
        return path, None
    before = _read(path)
    after = {**before, "hooks": _without_ours(before)}
    return path, _write(path, before, {k: v for k, v in after.items() if v or k != "hooks"})


def installed(path: Path) -> dict[str, str]:
    """Nerve's command in that file, by event."""
    hooks = _read(path).get("hooks", {})
    return {event: line for event, groups in hooks.items() for line in _commands(groups)}


def switched_off_by(project: Path) -> Path | None:
    """The settings file with which Claude Code runs no hook here. The nearest one decides."""
    local = places.hooks_file("claude-code", project)
    for path in (local, local.with_name("settings.json"), places.hooks_file("claude-code", None)):
        if (off := _read(path).get("disableAllHooks")) is not None:
            return path if off else None
    return None


def _commands(groups: list[Json]) -> list[str]:
    return [
        hook["command"] for group in groups for hook in group.get("hooks", []) if _is_ours(hook)
    ]


def _is_ours(hook: Json) -> bool:
    return _OURS.search(str(hook.get("command"))) is not None


def _without_ours(settings: Json) -> dict[str, list[Json]]:
    kept = {}
    for event, groups in settings.get("hooks", {}).items():
        others = []
        for group in groups:
            if not _commands([group]):
                others.append(group)
            elif rest := [hook for hook in group["hooks"] if not _is_ours(hook)]:
                others.append({**group, "hooks": rest})
        if others or not groups:
            kept[event] = others
    return kept


def _read(path: Path) -> Json:
    try:
        settings: Json = json.loads((path.read_bytes().strip() if path.exists() else b"") or b"{}")
        for groups in settings.get("hooks", {}).values():
            if not isinstance(groups, list):
                raise TypeError
            _commands(groups)
    except (ValueError, RecursionError) as error:
        raise NerveError(f"{path} is not valid JSON ({error}), so it is left alone.") from None
    except (AttributeError, TypeError, KeyError):
        raise NerveError(f"{path} does not hold lists of hooks, so it is left alone.") from None
    return settings


def _write(path: Path, before: Json, after: Json) -> Path | None:
    if after == before:
        return None
    path, backup = path.resolve(), None
    if path.exists():
        backups = places.state_folder() / "backups"
        backups.mkdir(parents=True, exist_ok=True)
        stamp = time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime())
        backup = Path(shutil.copy2(path, tempfile.mkdtemp(prefix=stamp, dir=backups)))
    path.parent.mkdir(parents=True, exist_ok=True)
    durable.write_bytes(path, (json.dumps(after, indent=2, ensure_ascii=False) + "\n").encode())
    if backup:
        shutil.copymode(backup, path)
    return backup


def _keep_out_of_git(project: Path, path: Path) -> None:
    """The file names this machine's Python, and would count as an uncommitted change."""
    exclude = git.answer(project, "rev-parse", "--git-path", "info/exclude")
    rule = f"/{path.relative_to(project).as_posix()}"
    if exclude and git.answer(project, "check-ignore", "--no-index", str(path)) is None:
        (project / exclude).parent.mkdir(exist_ok=True)
        with (project / exclude).open("a", encoding="utf-8") as file:
            file.write(f"\n{rule}\n")
