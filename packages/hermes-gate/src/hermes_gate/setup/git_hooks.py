"""Put the gate into Git's hooks, beside whatever manages them, and take it out again."""

import shlex
from pathlib import Path
from typing import Any

from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.storage import remove, write_atomically
from hermes_gate.judging.guarding import HOOKS
from hermes_gate.setup import husky, lefthook, simple_git_hooks
from hermes_gate.setup.editing import read_text
from hermes_gate.setup.location import own_executable, template
from hermes_gate.setup.wiring import (
    LEGACY,
    hooks_folder,
    is_ours,
    launcher_call,
    launchers,
    owner_of,
)

KEPT = ".before-hermes-gate"


def install(repo: Repository) -> dict[str, Any]:
    folder, scripts = hooks_folder(repo), husky.scripts_folder(repo)
    by_husky = scripts in (folder, folder.parent)
    if not by_husky:
        _refuse_if_taken(repo, folder)
    edited = lefthook.wire(repo) + simple_git_hooks.wire(repo)
    edited += husky.wire(scripts) if scripts else []
    script = template("git-hook.sh").replace("@GATE@", shlex.quote(own_executable()))
    for name in HOOKS:
        text = script.replace("@NAME@", name).encode(errors="surrogateescape")
        write_atomically(launchers(repo) / name, text, 0o777)
        if not by_husky:
            _place(repo, folder, name, text)
    changed = [str(path.relative_to(repo.root)) for path in edited]
    return {
        "status": "PASS",
        "reason": "commit the edited files; they do nothing in other clones" if changed else "",
        "hooks_path": str(folder),
        "installed": list(HOOKS),
        "kept": [f"{name}{KEPT}" for name in HOOKS if _present(folder / f"{name}{KEPT}")],
        "edited": changed,
    }


def _refuse_if_taken(repo: Repository, folder: Path) -> None:
    if not folder.is_relative_to(repo.common_dir) and (
        not folder.is_relative_to(repo.root) or repo.ask("ls-files", "--", str(folder))
    ):
        by_hand = f"call `hermes-gate git-hook NAME` from its {', '.join(HOOKS)}"
        raise GateError(f"the hooks folder {folder} is shared or tracked; {by_hand}", "PARKED")
    for name in HOOKS:
        slot, kept = _slot(repo, folder, name), folder / f"{name}{KEPT}"
        if not slot or not _present(slot) or is_ours(slot) or not _present(kept) or owner_of(kept):
            continue
        if read_text(slot) != read_text(kept):  # Or its installer has only run again.
            reason = f"{slot} and {kept.name} both exist; merge them or remove one"
            raise GateError(reason, "PARKED")


def _slot(repo: Repository, folder: Path, name: str) -> Path | None:
    """Where our script belongs; nowhere if a manager starts the gate from its settings."""
    owner = owner_of(folder / name)
    by_lefthook = owner == "lefthook" and lefthook.settings_file(repo)
    if by_lefthook or launcher_call(name) in read_text(folder / name):
        return None
    return folder / f"{name}{LEGACY}" if owner == "pre-commit" else folder / name


def _place(repo: Repository, folder: Path, name: str, text: bytes) -> None:
    hook, kept = folder / name, folder / f"{name}{KEPT}"
    if owner_of(kept):  # A manager must own the hook itself, or its next install breaks the chain.
        if owner_of(hook):
            kept.unlink()
        elif is_ours(hook):
            kept.replace(hook)
    if slot := _slot(repo, folder, name):
        if _present(slot) and not is_ours(slot):
            slot.replace(kept)
        write_atomically(slot, text, 0o777)


def uninstall(repo: Repository) -> dict[str, Any]:
    scripts = husky.scripts_folder(repo)
    removed = {name for name in HOOKS if (launchers(repo) / name).exists()}
    restored = set()
    for folder in {hooks_folder(repo), Path(repo.common_dir, "hooks")}:
        for name in HOOKS:
            # lefthook sets a hook that it replaces aside as `.old`.
            for slot in filter(is_ours, (folder / f"{name}{end}" for end in ("", LEGACY, ".old"))):
                removed.add(name)
                slot.unlink()
                if _present(kept := folder / f"{name}{KEPT}"):
                    kept.replace(slot)
                    restored.add(name)
    remove(str(launchers(repo)))
    edited = lefthook.unwire(repo) + simple_git_hooks.unwire(repo)
    edited += husky.unwire(scripts) if scripts else []
    return {
        "status": "PASS",
        "removed": sorted(removed),
        "restored": sorted(restored),
        "edited": [str(path.relative_to(repo.root)) for path in edited],
    }


def _present(path: Path) -> bool:
    return path.is_symlink() or path.exists()
