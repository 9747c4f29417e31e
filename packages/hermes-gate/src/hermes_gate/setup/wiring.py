"""Which hooks Git would run here, who wrote them, and whether they lead to the gate."""

import os
from pathlib import Path

from hermes_gate.engine.git import Repository, neutral_environment
from hermes_gate.engine.spawn import GitProcess
from hermes_gate.environments.files import start_of
from hermes_gate.judging.guarding import HOOKS

SIGNATURE = "# Written by `hermes-gate install-git-hooks`"
LEGACY = ".legacy"  # pre-commit and prek run a hook of this name before their own work.
LEFTHOOK_FILE = ".hermes/lefthook.yml"


def hooks_folder(repo: Repository) -> Path:
    # Not through `repo`, whose own Git calls have hooks turned off.
    query = ["-C", repo.root, "--git-dir", repo.git_dir, "rev-parse", "--git-path", "hooks"]
    _, answer, _ = GitProcess(query, neutral_environment()).finish()
    return Path(repo.root, os.fsdecode(answer).rstrip("\n")).resolve()


def launchers(repo: Repository) -> Path:
    """Tracked files start the gate through these, and so hold no path of this machine."""
    return Path(repo.shared_state, "hooks")


def launcher_call(name: str) -> str:
    """Shell text that does nothing in a clone where the hooks were never installed."""
    find = f'gate="$(git rev-parse --git-common-dir)/hermes-gate/hooks/{name}"'
    return f'{find}; [ ! -x "$gate" ] || "$gate"'


def is_ours(hook: Path) -> bool:
    return SIGNATURE in start_of(str(hook), 200)


def owner_of(hook: Path) -> str:
    """The hook manager that wrote the script; empty for any other."""
    text = start_of(str(hook))
    if "hook-impl" in text and "--hook-type" in text:
        return "pre-commit"
    return "lefthook" if "call_lefthook" in text else ""


def is_wired(repo: Repository, folder: Path, name: str) -> bool:
    hook = folder / name
    if not os.access(hook, os.X_OK):
        return False
    scripts = [hook, *[folder.parent / name] * (folder.name == "_")]  # The second is husky's.
    if owner_of(hook) == "pre-commit":
        scripts.append(folder / f"{name}{LEGACY}")
    elif owner_of(hook) == "lefthook":
        scripts.append(Path(repo.root, LEFTHOOK_FILE))
    text = "".join(start_of(str(script)) for script in scripts)
    launched = f"hermes-gate/hooks/{name}" in text and (launchers(repo) / name).exists()
    return launched or f"git-hook {name}" in text


def wired_hooks(repo: Repository) -> dict[str, bool]:
    folder = hooks_folder(repo)
    return {name: is_wired(repo, folder, name) for name in HOOKS}


def lost_hook_warnings(repo: Repository, wired: dict[str, bool]) -> list[str]:
    lost = [name for name in HOOKS if not wired[name]]
    if not lost or not (launchers(repo).exists() or any(wired.values())):
        return []
    remedy = "hermes-gate install-git-hooks"
    if (folder := hooks_folder(repo)).name == "_" and not folder.exists():
        remedy = "husky in this worktree, as your package manager's install does"
    return [f"Git does not run the gate here for {', '.join(lost)}; run {remedy}"]
