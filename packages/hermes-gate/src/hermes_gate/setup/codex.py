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
from hermes_gate.setup.editing import read_text, write_text
from hermes_gate.setup.location import own_executable

# event: (the gate's name for it, matcher, timeout in seconds)
EVENTS = {
    "SessionStart": ("session-start", "startup|resume|clear|compact", 10),
    "PreToolUse": ("pre-tool-use", "^Bash$", 30),
    "Stop": ("stop", None, 900),
}
START, END = "<!-- hermes-gate:v0.1:start -->", "<!-- hermes-gate:v0.1:end -->"
BLOCK = re.compile(rf"(?s){re.escape(START)}.*?{re.escape(END)}\r?\n?")
OUR_COMMAND = re.compile(r"""(^|[/"'])hermes-gate["']? hook (session-start|pre-tool-use|stop)$""")


def _paths() -> tuple[Path, Path, Path]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return home / "hooks.json", home / "AGENTS.md", home / "AGENTS.override.md"


def _is_read(override: Path) -> bool:
    """Codex reads the override in place of AGENTS.md, unless it is empty."""
    return bool(BLOCK.sub("", _read_instructions(override)).strip())


def install() -> dict[str, Any]:
    hooks_path, agents_path, override = _paths()
    # Both get the block, so that it is still read once the override is taken away.
    targets = [agents_path, override] if _is_read(override) else [agents_path]
    document, texts = _read_hooks(hooks_path), list(map(_read_instructions, targets))
    executable = own_executable()
    _remove_our_hooks(document)
    for event, (name, matcher, timeout) in EVENTS.items():
        command = f"{shlex.quote(executable)} hook {name}"
        group = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
        matching = {"matcher": matcher} if matcher else {}
        document["hooks"].setdefault(event, []).append({**matching, **group})
    backups = _back_up(hooks_path, *targets)
    write_text(hooks_path, json.dumps(document, indent=2) + "\n", 0o600)
    for path, text in zip(targets, texts, strict=True):
        write_text(path, _with_block(text), 0o600)
    return {
        "schema": "hermes-gate/codex-install-v1",
        "status": "PASS",
        "executable": executable,
        "hooks_path": str(hooks_path),
        "hooks_sha256": file_digest(hooks_path),
        "agents_path": str(targets[-1]),
        "backup_dir": str(backups),
        "rollback": f"{shlex.quote(executable)} uninstall-codex",
        "trust_action": "Codex runs the three hooks once you have trusted them in /hooks.",
    }


def _with_block(text: str) -> str:
    block = f"{START}\n## Hermes Gate\n\n{INSTRUCTION}\n{END}\n"
    text, replaced = BLOCK.subn(lambda _: block, text)
    return text if replaced else text + ("\n" if text and not text.endswith("\n") else "") + block


def uninstall() -> dict[str, Any]:
    hooks_path, *targets = _paths()
    document, texts = _read_hooks(hooks_path), list(map(_read_instructions, targets))
    if removed := sum(_remove_our_hooks(document).values()):
        write_text(hooks_path, json.dumps(document, indent=2) + "\n", 0o600)
    for path, text in zip(targets, texts, strict=True):
        if BLOCK.search(text):
            write_text(path, BLOCK.sub("", text), 0o600)
    return {"status": "PASS", "removed_hook_groups": removed, "preserved_unrelated_hooks": True}


def describe() -> dict[str, Any]:
    hooks_path, agents_path, override = _paths()
    try:
        groups = _remove_our_hooks(_read_hooks(hooks_path))
        read = override if _read_instructions(override).strip() else agents_path
        instructed = bool(BLOCK.search(_read_instructions(read)))
    except (GateError, OSError) as error:
        none = dict.fromkeys(EVENTS, 0)
        return {"status": "ERROR", "detail": str(error), "hook_groups": none, "instruction": False}
    status = "PASS" if instructed and all(groups.values()) else "NOT_CONFIGURED"
    report = {"status": status, "hook_groups": groups, "instruction": instructed}
    if read == override and not instructed and any(groups.values()):
        report["detail"] = f"{override} hides the instruction; run hermes-gate install-codex again"
    return report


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
    text = read_text(path)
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
