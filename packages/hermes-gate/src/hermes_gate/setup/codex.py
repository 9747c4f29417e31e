"""Add the gate's hooks and instruction to Codex, leaving everything else as it was."""

import json
import os
import re
import shlex
import tempfile
import time
from pathlib import Path
from typing import Any

from hermes_gate.agents.lifecycle import INSTRUCTION
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.storage import file_digest, write_atomically
from hermes_gate.setup.location import own_executable

# event: (the gate's name for it, matcher, timeout in seconds)
EVENTS = {
    "SessionStart": ("session-start", "startup|resume|clear|compact", 3),
    "PreToolUse": ("pre-tool-use", "^Bash$", 5),
    "Stop": ("stop", None, 10),
}
START, END = "<!-- hermes-gate:v0.1:start -->", "<!-- hermes-gate:v0.1:end -->"
BLOCK = re.compile(rf"(?s){re.escape(START)}.*?{re.escape(END)}\r?\n?")
OUR_COMMAND = re.compile(r"""(^|[/"'])hermes-gate["']? hook (session-start|pre-tool-use|stop)$""")


def _paths() -> tuple[Path, Path]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return home / "hooks.json", home / "AGENTS.md"


def install() -> dict[str, Any]:
    hooks_path, agents_path = _paths()
    document, instructions = _read_hooks(hooks_path), _read_instructions(agents_path)
    executable = own_executable()
    _remove_our_hooks(document)
    for event, (name, matcher, timeout) in EVENTS.items():
        command = f"{shlex.quote(executable)} hook {name}"
        group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
        matching = {"matcher": matcher} if matcher else {}
        document["hooks"].setdefault(event, []).append({**matching, **group})
    block = f"{START}\n## Hermes Gate\n\n{INSTRUCTION}\n{END}\n"
    instructions, replaced = BLOCK.subn(lambda _: block, instructions)
    if not replaced:
        instructions += ("\n" if instructions and not instructions.endswith("\n") else "") + block
    backups = _back_up(hooks_path, agents_path)
    _write(hooks_path, json.dumps(document, indent=2) + "\n")
    _write(agents_path, instructions)
    return {
        "schema": "hermes-gate/codex-install-v1",
        "status": "PASS",
        "executable": executable,
        "hooks_path": str(hooks_path),
        "hooks_sha256": file_digest(hooks_path),
        "agents_path": str(agents_path),
        "backup_dir": str(backups),
        "rollback": f"{shlex.quote(executable)} uninstall-codex",
        "trust_action": "Codex runs the three hooks once you have trusted them in /hooks.",
    }


def uninstall() -> dict[str, Any]:
    hooks_path, agents_path = _paths()
    document, instructions = _read_hooks(hooks_path), _read_instructions(agents_path)
    if removed := sum(_remove_our_hooks(document).values()):
        _write(hooks_path, json.dumps(document, indent=2) + "\n")
    if BLOCK.search(instructions):
        _write(agents_path, BLOCK.sub("", instructions))
    return {"status": "PASS", "removed_hook_groups": removed, "preserved_unrelated_hooks": True}


def describe() -> dict[str, Any]:
    hooks_path, agents_path = _paths()
    try:
        groups = _remove_our_hooks(_read_hooks(hooks_path))
        instructed = bool(BLOCK.search(_read_instructions(agents_path)))
    except (GateError, OSError) as error:
        none = dict.fromkeys(EVENTS, 0)
        return {"status": "ERROR", "detail": str(error), "hook_groups": none, "instruction": False}
    status = "PASS" if instructed and all(groups.values()) else "NOT_CONFIGURED"
    return {"status": status, "hook_groups": groups, "instruction": instructed}


def _remove_our_hooks(document: dict[str, Any]) -> dict[str, int]:
    """Returns how many groups of each event held one."""
    counts = dict.fromkeys(EVENTS, 0)
    for event in EVENTS.keys() & document["hooks"].keys():
        groups = []
        for group in document["hooks"][event]:
            hooks = group.get("hooks", [])
            others = [h for h in hooks if not OUR_COMMAND.search(str(h.get("command")))]
            counts[event] += others != hooks
            if others == hooks:
                groups.append(group)
            elif others:
                groups.append({**group, "hooks": others})
        document["hooks"][event] = groups
        if counts[event] and not groups:
            del document["hooks"][event]
    return counts


def _read_hooks(path: Path) -> dict[str, Any]:
    def objects(value: Any) -> bool:
        return isinstance(value, list) and all(isinstance(item, dict) for item in value)

    data = path.read_bytes() if path.exists() else b""
    try:
        document = json.loads(data) if data.strip() else {}
    except (ValueError, RecursionError) as error:
        raise GateError(f"{path} is not JSON ({error}); it was left as it is") from None
    events = document.setdefault("hooks", {}) if isinstance(document, dict) else None
    if not isinstance(events, dict) or not all(
        objects(groups) and all(objects(group.get("hooks", [])) for group in groups)
        for groups in (events.get(event, []) for event in EVENTS)
    ):
        raise GateError(f"{path} does not have the shape of a hooks file; it was left as it is")
    return dict(document)


def _read_instructions(path: Path) -> str:
    text = path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
    if not text.count(START) == text.count(END) == len(BLOCK.findall(text)):
        raise GateError(f"{path} has an unpaired hermes-gate marker; remove it by hand")
    return text


def _back_up(*paths: Path) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    parent = state / "hermes-gate" / "codex-backups"
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(
        tempfile.mkdtemp(prefix=time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime()), dir=parent)
    )
    for path in filter(Path.exists, paths):
        write_atomically(folder / path.name, path.read_bytes())
    return folder


def _write(path: Path, text: str) -> None:
    """Through a link, as a dotfiles manager would make, and with the file's own mode."""
    mode = path.stat().st_mode & 0o777 if path.exists() else 0o600
    write_atomically(path.resolve(), text.encode(errors="surrogateescape"), mode)
