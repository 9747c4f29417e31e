"""Results go to stdout; errors and progress go to stderr."""

from __future__ import annotations

import contextlib
import enum
import json
import sys
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import attrs

from hermes_evidence._kit.errors import HermesError
from hermes_evidence._kit.tables import printable


class Format(enum.StrEnum):
    TEXT = "text"
    JSON = "json"


class Result(Protocol):
    def to_dict(self) -> dict[str, Any]: ...

    def to_text(self) -> str: ...


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def emit(result: Result, output: Format) -> None:
    if output is Format.JSON:
        print_json(result.to_dict())
    else:
        print(result.to_text())


def prints_to_stderr() -> contextlib.AbstractContextManager[object]:
    """For while the user's code runs, so that its prints cannot corrupt the result."""
    return contextlib.redirect_stdout(sys.stderr)


def report_error(error: HermesError, exit_code: int, output: Format) -> None:
    lines = [f"[{error.category}] {error.what}"]
    for problem in error.problems:
        lines.append(f"  {attrs.evolve(problem, fix=None)}")
        if problem.fix:
            lines.append(f"    fix: {problem.fix}")
    if error.details:
        lines += ["", *error.details.splitlines()]
    print("\n".join(map(printable, lines)), file=sys.stderr)
    if output is Format.JSON:
        body = {
            "category": error.category,
            "what": error.what,
            "problems": [attrs.asdict(problem) for problem in error.problems],
            "details": error.details,
        }
        print_json(
            {"kind": "hermes.error", "schema_version": 1, "error": body, "exit_code": exit_code}
        )


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A callback taking (done, total): a bar on a terminal, and a line per tenth in a log."""
    if not sys.stderr.isatty():
        shown = 0

        def log(done: int, total: int) -> None:
            nonlocal shown
            if total >= 100 and (tenths := done * 10 // total) > shown:
                shown = tenths
                print(f"{label}: {done}/{total}", file=sys.stderr, flush=True)

        yield log
        return
    from rich import console, progress

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
