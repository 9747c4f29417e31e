"""husky rewrites Git's hooks at every install, so the gate goes into the scripts that they run."""

import re
from pathlib import Path

from hermes_gate.engine.git import Repository
from hermes_gate.environments.files import start_of
from hermes_gate.judging.guarding import HOOKS
from hermes_gate.setup.editing import read_text, write_text
from hermes_gate.setup.wiring import hooks_folder, launcher_call

START = "# hermes-gate: start. It runs where `hermes-gate install-git-hooks` has been run."
END = "# hermes-gate: end"
BLOCK = re.compile(rf"(?s)# hermes-gate: start.*?{END}\n")
SHEBANG = "#!/usr/bin/env sh\n"


def scripts_folder(repo: Repository) -> Path | None:
    """Also where husky is declared and has not yet run, since it will then take the hooks over."""
    hooks, root = hooks_folder(repo), Path(repo.root)
    for folder in (hooks.parent if hooks.name == "_" else hooks, root / ".husky"):
        installed = any((folder / "_" / name).exists() for name in ("h", "husky.sh"))
        declared = folder.name == ".husky" and "husky" in start_of(f"{root}/package.json")
        if folder.resolve().is_relative_to(root) and (installed or (declared and folder.is_dir())):
            return folder
    return None


def wire(folder: Path) -> list[Path]:
    edited = []
    for name in HOOKS:
        before = read_text(folder / name)
        if (after := _with_gate(name, BLOCK.sub("", before) or SHEBANG)) != before:
            write_text(folder / name, after, 0o777)
            edited.append(folder / name)
    return edited


def _with_gate(name: str, script: str) -> str:
    lines, call = script.removesuffix("\n").split("\n"), f"({launcher_call(name)}) || exit"
    if name == "pre-push":  # First, and Git's list of refs is put back for what follows.
        ours = ["refs=$(cat)", f'echo "$refs" | {call}', "exec <<REFS", "$refs", "REFS"]
        preamble = (n + 1 for n, line in enumerate(lines) if re.match(r"#!|\. .*husky", line))
        position = max(preamble, default=0)
    else:  # Last, after the formatters, and without hiding the status of the command before.
        ours = ['status=$?; [ "$status" = 0 ] || exit "$status"', call]
        ends = (n for n, line in enumerate(lines) if re.match(r"exec \w|exit\b", line))
        position = next(ends, len(lines))
    return "\n".join([*lines[:position], START, *ours, END, *lines[position:], ""])


def unwire(folder: Path) -> list[Path]:
    edited = [folder / name for name in HOOKS if BLOCK.search(read_text(folder / name))]
    for path in edited:
        if (rest := BLOCK.sub("", read_text(path))) == SHEBANG:
            path.unlink()
        else:
            write_text(path, rest)
    return edited
