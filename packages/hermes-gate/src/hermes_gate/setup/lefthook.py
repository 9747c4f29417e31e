"""lefthook rewrites Git's hooks from its settings, so the gate goes into a file they extend."""

import json
import re
from pathlib import Path

from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.judging.guarding import HOOKS
from hermes_gate.setup.editing import read_text, write_text
from hermes_gate.setup.wiring import LEFTHOOK_FILE, launcher_call

SETTINGS_NAMES = tuple(
    f"{stem}.{ending}"
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
    for ending in ("yml", "yaml", "toml", "json", "jsonc")
)
QUOTED = json.dumps(LEFTHOOK_FILE)
# For each kind of file: where `extends` may stand, and what is put at the end of that match.
INSERTIONS = {
    "yaml": (
        (r"(?m)^extends:\s*\[", f"{LEFTHOOK_FILE}, "),
        (r"(?m)^extends:.*\n(?:\s*(?:#.*)?\n)*?(?=( *)- )", rf"\1- {LEFTHOOK_FILE}\n"),
        (r"\A(?![\s\S]*(?m:^extends:))[\s\S]*\Z", rf"extends:\n  - {LEFTHOOK_FILE}\n"),
    ),
    "toml": (
        (r"(?m)^extends\s*=\s*\[", f"{QUOTED}, "),
        (r"\A(?![\s\S]*(?m:^extends\b))", rf"extends = [{QUOTED}]\n"),
    ),
    "json": (
        (r'"extends"\s*:\s*\[(?!\s*\])', f"{QUOTED}, "),
        (r'\A(?![\s\S]*"extends")[^{]*\{(?!\s*\})', rf'\n  "extends": [{QUOTED}],'),
    ),
}
OUR_TEXT = (
    rf"(?m)^extends:\n  - {re.escape(LEFTHOOK_FILE)}\n(?!\s*- )|^ *- {re.escape(LEFTHOOK_FILE)}\n"
    rf'|^extends = \[{re.escape(QUOTED)}\]\n|\n  "extends": \[{re.escape(QUOTED)}\],'
    rf'|"?{re.escape(LEFTHOOK_FILE)}"?, '
)
HEADER = "# It runs where `hermes-gate install-git-hooks` has been run.\n"


def settings_file(repo: Repository) -> Path | None:
    return next(filter(Path.is_file, (Path(repo.root, name) for name in SETTINGS_NAMES)), None)


def wire(repo: Repository) -> list[Path]:
    if not (settings := settings_file(repo)):
        return []
    text = read_text(settings)
    wanted = {
        settings: text if LEFTHOOK_FILE in text else _extended(settings, text),
        Path(repo.root, LEFTHOOK_FILE): HEADER + "".join(map(_job, HOOKS)),
    }
    edited = [path for path in wanted if read_text(path) != wanted[path]]
    for path in edited:
        write_text(path, wanted[path])
    return edited


def _job(name: str) -> str:
    """lefthook skips a command that has no files, as when another branch is pushed: it gets one."""
    keys = [f"run: true {{files}}; {launcher_call(name)}", f"files: echo {LEFTHOOK_FILE}"]
    keys += ["use_stdin: true"] * (name == "pre-push")
    return f"{name}:\n  commands:\n    zz-hermes-gate:\n" + "".join(f"      {k}\n" for k in keys)


def _extended(settings: Path, text: str) -> str:
    kind = {".yml": "yaml", ".jsonc": "json"}.get(settings.suffix, settings.suffix[1:])
    text += "\n" * (kind == "yaml" and not text.endswith("\n"))
    for pattern, addition in INSERTIONS[kind]:
        if found := re.search(pattern, text):
            return text[: found.end()] + found.expand(addition) + text[found.end() :]
    reason = f"add {LEFTHOOK_FILE} to the list `extends` in {settings.name}, and run this again"
    raise GateError(reason, "PARKED")


def unwire(repo: Repository) -> list[Path]:
    settings, ours = settings_file(repo), Path(repo.root, LEFTHOOK_FILE)
    if not settings or not ours.exists():
        return []
    write_text(settings, re.sub(OUR_TEXT, "", read_text(settings)))
    ours.unlink()
    return [settings, ours]
