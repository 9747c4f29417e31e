"""Follows an agent that has taken its work to another Git worktree of the task's repository."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ...workspace import git
from ...workspace.snapshots import differences
from . import places
from .task import Task


def follow(task: Task, here: Path) -> None:
    """Only while the first folder is untouched, or a clean worktree could hide what is there."""
    first = Path(task.moved_from or task.workspace)
    other = _counterpart(first, here) or Path(task.workspace)
    if other != first and other.is_dir() and _is_untouched(task, first, other):
        task.workspace, task.moved_from = str(other), str(first)
    else:
        task.workspace, task.moved_from = str(first), None


def _counterpart(folder: Path, here: Path) -> Path | None:
    """The same folder in the worktree that holds `here`, if that is another one."""
    top, other = places.repository_top(folder), places.repository_top(here)
    if not top or not other or top == other:
        return None
    question = ("rev-parse", "--path-format=absolute", "--git-common-dir")
    shared = git.answer(top, *question)
    is_same_repository = shared and shared == git.answer(other, *question)
    return other / folder.relative_to(top) if is_same_repository else None


def _is_untouched(task: Task, first: Path, other: Path) -> bool:
    start = task.baseline().snapshot.files
    now = replace(task, workspace=str(first)).files().snapshot(kept=start).files
    nested = other.is_relative_to(first)
    return all(nested and (first / path).is_relative_to(other) for path in differences(start, now))
