"""Real Git hooks. Git tells them what is committed or pushed, so they need not guess."""

import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hermes_gate.engine.content import (
    Content,
    changes_between,
    commit_content,
    index_content,
    working_content,
)
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository, neutral_environment
from hermes_gate.engine.profile import PROFILE_PATH, Profile, load_profile
from hermes_gate.engine.scope import Scope, head_or_empty, outgoing_base, scope_of
from hermes_gate.engine.storage import write_atomically
from hermes_gate.envelope import in_repository
from hermes_gate.judging.boundaries import is_adopted, judge
from hermes_gate.judging.checking import check

HOOKS = ("pre-commit", "pre-push")
SIGNATURE = b"# Written by `hermes-gate install-git-hooks`"
KEPT = ".before-hermes-gate"


def hooks_folder(repo: Repository) -> Path:
    # Not through `repo`, whose own Git calls have hooks turned off.
    query = ["git", "--git-dir", repo.git_dir, "rev-parse", "--git-path", "hooks"]
    answer = subprocess.run(query, cwd=repo.root, env=neutral_environment(), capture_output=True)
    return Path(repo.root, answer.stdout.decode(errors="surrogateescape").rstrip("\n")).resolve()


def is_ours(hook: Path) -> bool:
    return hook.is_file() and SIGNATURE in hook.read_bytes()[:200]


def install(repo: Repository) -> dict[str, Any]:
    from hermes_gate.setup.detection import template
    from hermes_gate.setup.location import own_executable

    folder = hooks_folder(repo)
    by_hand = "call `hermes-gate git-hook pre-commit` and `git-hook pre-push` from its hooks"
    if not folder.is_relative_to(repo.common_dir) and (
        not folder.is_relative_to(repo.root) or repo.ask("ls-files", "--", str(folder))
    ):
        raise GateError(f"the hooks folder {folder} is shared or tracked; {by_hand}", "PARKED")
    foreign = [name for name in HOOKS if _present(folder / name) and not is_ours(folder / name)]
    for name in foreign:
        if _present(folder / f"{name}{KEPT}"):
            reason = f"{folder / name} and {name}{KEPT} both exist; merge them or remove one"
            raise GateError(reason, "PARKED")
    script = template("git-hook.sh").replace("@GATE@", shlex.quote(own_executable()))
    for name in HOOKS:
        if name in foreign:
            (folder / name).rename(folder / f"{name}{KEPT}")
        text = script.replace("@NAME@", name).encode(errors="surrogateescape")
        write_atomically(folder / name, text, 0o777)
    kept = [f"{name}{KEPT}" for name in HOOKS if _present(folder / f"{name}{KEPT}")]
    return {"status": "PASS", "hooks_path": str(folder), "installed": list(HOOKS), "kept": kept}


def uninstall(repo: Repository) -> dict[str, Any]:
    folder = hooks_folder(repo)
    removed = [name for name in HOOKS if is_ours(folder / name)]
    restored = [name for name in removed if _present(folder / f"{name}{KEPT}")]
    for name in removed:
        if name in restored:
            (folder / f"{name}{KEPT}").replace(folder / name)
        else:
            (folder / name).unlink()
    return {"status": "PASS", "removed": removed, "restored": restored}


def _present(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def serve(name: str) -> int:
    """Run what `fast` still lacks, then judge the boundary. Silent if all is well."""
    result = in_repository(name, None, lambda repo: _guard(repo, name))
    if not result or result.get("warnings"):
        print(f"Hermes Gate\n{result}", file=sys.stderr)
    return result.exit_code


def _guard(repo: Repository, name: str) -> dict[str, Any]:
    if name not in HOOKS:
        raise GateError(f"there is no Git hook {name!r}; choose from {', '.join(HOOKS)}")
    verdict: dict[str, Any] = {"status": "PASS"}
    for content, base in _crossing(repo, name) if is_adopted(repo) else ():
        warnings: list[str] = []
        if Path(repo.root, PROFILE_PATH).exists():
            profile = load_profile(repo.root)
            if profile.checks("fast"):
                scope = scope_of(repo, content, base, profile.exclusions)
                outcome, _, warnings = check(repo, profile, "fast", scope)
                if outcome.status not in ("PASS", "NOT_APPLICABLE"):
                    fields = {"status": outcome.status, "reason": outcome.reason}
                    hints = _unstaged_hint(repo, profile, scope)
                    return {**fields, "checks": outcome.checks, "warnings": hints}
        verdict = judge(repo, name.removeprefix("pre-"), content, base)
        verdict["warnings"] = verdict.get("warnings", []) + warnings
        if verdict["status"] != "PASS":
            break
    return verdict


def _unstaged_hint(repo: Repository, profile: Profile, staged: Scope) -> list[str]:
    """A file that was mended and not staged again fails on lines that its author cannot find."""
    if staged.content.source != "index":
        return []
    working = working_content(repo, profile.exclusions)
    edited = sorted(staged.changes.keys() & changes_between(repo, staged.content.tree, working))
    return [
        f"the staged {path} was checked, not your later edits; git add it" for path in edited[:5]
    ]


def _crossing(repo: Repository, name: str) -> Iterator[tuple[Content, str]]:
    if name == "pre-commit":
        yield index_content(repo), head_or_empty(repo)
        return
    for line in sys.stdin.buffer.read().decode(errors="replace").splitlines():
        if len(fields := line.rsplit(" ", 3)) != 4:
            raise GateError("pre-push expects the lines that Git gives that hook on stdin")
        local_name, local, _, remote = fields
        if tip := repo.commit_id(local):  # Otherwise a deletion, or a tag of something else.
            known = repo.commit_id(remote) and repo.ask("merge-base", tip, remote)
            yield commit_content(repo, tip), known or outgoing_base(repo, tip, local_name)
