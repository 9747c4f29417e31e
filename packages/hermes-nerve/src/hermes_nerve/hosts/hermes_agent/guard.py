"""Spots a worker's ways around the gate: the host's CLI, its Python API and the databases.

This reads text, so it stops shortcuts, not a program that sets out to hide what it does.
"""

from __future__ import annotations

import re
from pathlib import Path

_HOST = r"(?:\bhermes(?:[-_]lab|_cli(?:\.main)?)?|\bHERMES_BIN)\b"
_OPTIONS = r"(?: -\S+(?: [^-\s]\S*)?){0,6}"
_MOVES = "complete|edit|archive|(?:un)?block|promote|schedule|(?:re)?(?:claim|assign)|specify"
_FOR_PEOPLE = "accept|(?:un)?install|remote|matrix|label|call"
_COMMANDS = re.compile(
    rf"{_HOST}{_OPTIONS} (?:kanban{_OPTIONS} (?:{_MOVES})\b"
    rf"|plugins (?:disable|remove|rm|uninstall){_OPTIONS} nerve\b|config (?:set|unset) plugins\b)"
    rf"|(?:{_HOST}{_OPTIONS} |\bhermes[-_])nerve(?:\.cli)? (?:{_FOR_PEOPLE})\b",
    re.I,
)
# Another agent inherits the worker's claim, but perhaps not Nerve.
_AGENTS = re.compile(rf"(?<![\w.-]){_HOST}{_OPTIONS} (?:chat|-z|--oneshot)(?!\S)")
_API = re.compile(
    r"\b(?:hermes_cli(?:\.| import )kanban\w*|tools(?:\.| import )kanban_tools"
    r"|hermes_nerve(?:\.| import )(?:supervision|hosts|matrix|plugin|cli))\b"
    r"|/api/plugins/kanban\b"
)
_DATABASES = re.compile(r"(?<![\w-])(?:kanban|nerve)\.db\b|\bHERMES_KANBAN_DB\b")
_WRITES_SQL = re.compile(
    r"\b(?:update \S+ set|(?:insert|replace)(?: or \w+)? into|delete from)\b", re.I
)
# Commands that only search for their arguments or store them.
_QUOTING = re.compile(
    r"""(?:^|(?<=[;&|\n]))[ \t]*(?:git (?:commit|log|grep)|grep|rg)\b"""
    r"""(?:'[^']*'|"[^"`$]*"|[^;&|\n'"`$<>])*"""
)
_PROSE = (".md", ".rst", ".txt")
_TAIL = "Finish through kanban_complete, and read the board with kanban_show."


def _plain(text: str) -> str:
    """The words, whether they came as a shell line or as a list of strings."""
    return " ".join(re.sub(r"[,\[\](){}]", " ", re.sub(r"""\\\n|["'\\]""", "", text)).split())


class Guard:
    def __init__(self, *protected: Path) -> None:
        self._protected = tuple(str(path.resolve()) for path in protected)

    def check_code(self, code: str) -> str | None:
        """Why a command or a script must not run, or None."""
        lowered = code.lower()
        if not any(word in lowered for word in ("kanban", "nerve", "hermes", *self._protected)):
            return None
        text = _plain(_QUOTING.sub("", code))
        if _COMMANDS.search(text) or _API.search(text):
            return f"Nerve: a worker may not change cards or Nerve this way. {_TAIL}"
        if _AGENTS.search(text):
            return "Nerve: a worker may not start another agent from a shell. Use delegate_task."
        if _DATABASES.search(text) or any(path in text for path in self._protected):
            return f"Nerve: a worker may not open the board's or Nerve's files. {_TAIL}"
        return None

    def check_file(self, path: Path, content: str) -> str | None:
        """Why a file must not be written, or None."""
        if str(path.resolve()).startswith(self._protected):
            return f"Nerve: a worker may not write to {path}. {_TAIL}"
        lowered = content.lower()
        if path.suffix in _PROSE or not any(w in lowered for w in ("kanban", "nerve")):
            return None
        text = _plain(content)
        mutates = _DATABASES.search(text) and _WRITES_SQL.search(text)
        if mutates or _COMMANDS.search(text) or (_API.search(text) and "complete" in text):
            return f"Nerve: this file would change cards behind the board's tools. {_TAIL}"
        return None
