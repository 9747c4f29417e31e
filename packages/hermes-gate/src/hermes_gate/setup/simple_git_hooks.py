"""simple-git-hooks rewrites Git's hooks from `package.json`, so the gate goes into its commands."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hermes_gate.engine.git import Repository
from hermes_gate.judging.guarding import HOOKS
from hermes_gate.setup.editing import read_text, write_text
from hermes_gate.setup.wiring import launcher_call

SECTION = re.compile(r'(?m)^([ \t]+)"simple-git-hooks"\s*:\s*(?=\{)')


def wire(repo: Repository) -> list[Path]:
    return _edit(repo, lambda name, command: _with_gate(name, _without_gate(name, command)))


def unwire(repo: Repository) -> list[Path]:
    return _edit(repo, _without_gate)


def _with_gate(name: str, command: str) -> str:
    """After the formatters; but at a push first, before anything else reads Git's list of refs."""
    steps = [command, f"({launcher_call(name)})"]
    return " && ".join(filter(None, reversed(steps) if name == "pre-push" else steps))


def _without_gate(name: str, command: str) -> str:
    ours = re.escape(f"({launcher_call(name)})")
    return re.sub(f" && {ours}|{ours}( && )?", "", command)


def _edit(repo: Repository, change: Callable[[str, str], str]) -> list[Path]:
    path = Path(repo.root, "package.json")
    text = read_text(path)
    if not (found := SECTION.search(text)):
        return []
    try:
        before, end = json.JSONDecoder().raw_decode(text, found.end())
    except ValueError:
        return []
    after: dict[str, Any] = before | {n: change(n, str(before.get(n, ""))) for n in HOOKS}
    after = {key: value for key, value in after.items() if value != ""}
    if after == before:
        return []
    newline = ("\r\n" if "\r\n" in text else "\n") + found[1]
    section = json.dumps(after, indent=found[1], ensure_ascii=False).replace("\n", newline)
    write_text(path, text[: found.end()] + section + text[end:])
    return [path]
