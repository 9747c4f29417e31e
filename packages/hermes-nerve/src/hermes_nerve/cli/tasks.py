"""What the commands do for Claude Code and Codex."""

from __future__ import annotations

import argparse
import contextlib
import getpass
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..contract.reading import DEFAULT_FILE, default_file
from ..errors import NerveError
from ..hosts.hooks import doctor, install, places
from ..hosts.hooks.task import Task, held, named, tasks_around
from ..proof.ruling import rule_on
from . import render

_RECENT_TASKS = 10
_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")
_NEXT_STEPS = {
    "claude-code": "New Claude Code sessions are supervised.",
    "codex": "Codex runs hooks only once you trust them: start it here, and open /hooks.",
}


def _project(arguments: argparse.Namespace) -> Path | None:
    return None if arguments.user else places.repository_top(Path.cwd()) or Path.cwd()


def install_hooks(arguments: argparse.Namespace) -> None:
    for client in arguments.clients:
        doctor.take_task_through(
            dict.fromkeys(["UserPromptSubmit", "Stop"], install.command(client))
        )
        path, backup = install.install(client, _project(arguments))
        print(f"Nerve's hooks are in {path}." + (f" Backup: {backup}" if backup else ""))
        print(_NEXT_STEPS[client])
    if not default_file(Path.cwd()):
        print(
            f"Write a list in {DEFAULT_FILE}, or end a prompt with 'Definition of Done:' and one."
        )


def uninstall_hooks(arguments: argparse.Namespace) -> None:
    for client in arguments.clients:
        path, backup = install.uninstall(client, _project(arguments))
        print(f"Nerve is out of {path}. Backup: {backup}" if backup else f"Nerve is not in {path}.")


def statuses(*, every: bool) -> list[dict[str, Any]]:
    """Of this folder's tasks, newest first."""
    found = itertools.islice(tasks_around(Path.cwd()), None if every else _RECENT_TASKS)
    return [task.status() for task in found]


def check_latest(arguments: argparse.Namespace) -> int:
    if latest := next(tasks_around(Path.cwd()), None):
        return show(latest.id, arguments)
    render.show(arguments.format, {"tasks": []}, f"No task was supervised in {Path.cwd()}.")
    return 1


def show(task_id: str, arguments: argparse.Namespace) -> int:
    task = Task.load(places.task_folder(task_id))  # Not held: its checks may be running.
    status = task.status() if task else {}
    render.show(arguments.format, status, render.task(status))
    return int(arguments.check and status["phase"] != "PROVED")


@contextlib.contextmanager
def _for_a_person(given: str) -> Iterator[Task]:
    if not (task_id := named(given)):
        raise NerveError(f"There is no task {given!r}. `hermes-nerve status` lists this folder's.")
    if task_id in map(os.environ.get, _SESSION_VARIABLES):
        raise NerveError("This is for people, and this shell is the task's own. Use another.")
    with held(task_id) as task:
        if task is None:
            raise NerveError(f"Task {task_id} is gone.")
        yield task


def accept(arguments: argparse.Namespace) -> int:
    with _for_a_person(arguments.task_id) as task:
        prover, person = task.prover(tuple(arguments.pass_env)), getpass.getuser()
        _, report = rule_on(
            prover, person, arguments.criteria, accept=not arguments.reject, note=arguments.note
        )
        phases = {"PASS": "PROVED", "NEEDS_REVIEW": "NEEDS_REVIEW", "FAIL": "UNPROVED"}
        task.enter(phases[report.verdict], f"{person} has judged it")
    status = task.status()
    render.show(arguments.format, status, render.task(status))
    return 0 if report.passed or arguments.reject else 1


def drop(arguments: argparse.Namespace) -> int:
    """Give up a Claude Code or Codex task, so that the next prompt starts afresh."""
    with _for_a_person(arguments.task_id) as task:
        task.enter("DROPPED", f"{getpass.getuser()} gave it up")
    print(f"Task {task.id} is dropped, and does not count as proved.")
    return 0
