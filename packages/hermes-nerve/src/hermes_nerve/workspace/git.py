"""Running Git, with none of a repository's hooks."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from ..errors import NerveError
from ..text import one_line

_TIMEOUT_SECONDS = 120
_SETTINGS = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
# Set when Nerve runs under a Git hook; they would point every question at another repository.
REDIRECTING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitError(NerveError):
    pass


def run(
    folder: Path,
    *arguments: str,
    feed: bytes | IO[bytes] = b"",
    into: IO[bytes] | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = _TIMEOUT_SECONDS,
) -> bytes:
    own = {name: value for name, value in os.environ.items() if name not in REDIRECTING_VARIABLES}
    stdin: dict[str, Any] = {"input" if isinstance(feed, bytes) else "stdin": feed}
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *_SETTINGS, *arguments],
            cwd=folder,
            env={**own, **(env or {})},
            stdout=into or subprocess.PIPE,
            stderr=subprocess.PIPE,
            timeout=timeout,
            **stdin,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git {arguments[0]} did not run in {folder}: {error}") from None
    if done.returncode:
        reason = one_line(done.stderr.decode(errors="replace"), 300)
        raise GitError(f"git {arguments[0]} failed in {folder}: {reason}")
    return done.stdout or b""


def names(folder: Path, command: str, *arguments: str) -> list[str]:
    return [os.fsdecode(name) for name in run(folder, command, "-z", *arguments).split(b"\0")[:-1]]


def answer(folder: Path, *arguments: str) -> str | None:
    try:
        return run(folder, *arguments).decode(errors="replace").strip()
    except GitError:
        return None


def manages(folder: Path) -> bool:
    """Whether Git sees this folder's files. It does not where an outer repository ignores it."""
    if not shutil.which("git") or answer(folder, "rev-parse", "--is-inside-work-tree") != "true":
        return False
    return (folder / ".git").exists() or answer(folder, "check-ignore", "--no-index", ".") is None


def commit_of(folder: Path, revision: str = "HEAD") -> str | None:
    return answer(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def changed_since(folder: Path, commit: str, *options: str) -> list[str]:
    """Tracked paths whose working copy differs from the commit."""
    return names(
        folder, "diff", "--name-only", "--no-renames", "--relative", *options, commit, "--"
    )
