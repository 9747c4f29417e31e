"""Start the user's code as it would start alone, at a fraction of the cost of a new process."""

from __future__ import annotations

import contextlib
import gc
import itertools
import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from attrs import define, field

from hermes_evidence._kit.documents import parse_scalar
from hermes_evidence._kit.errors import ConfigurationError, HermesError, OperationalError
from hermes_evidence._kit.parallel import run_apart
from hermes_evidence._kit.parallel.worker import in_worker, report_progress, retire_worker
from hermes_evidence._kit.user_code.in_memory import InMemoryCode
from hermes_evidence._kit.user_code.pinned import Importer, PinnedCode
from hermes_evidence._kit.user_code.places import file_digest
from hermes_evidence._kit.user_code.scanning import NATIVE_FILE
from hermes_evidence._kit.user_code.surroundings import own_log_handlers, seeded_surroundings
from hermes_evidence._kit.user_code.watching import Watch, watching

Code = PinnedCode | InMemoryCode
Job = TypeVar("Job")
Result = TypeVar("Result")

DEADLINE_VARIABLE = "HERMES_CONTROLLER_DEADLINE_S"
_LOAD_DEADLINE_S, _ANSWER_DEADLINE_S = 300.0, 60.0
# Libraries remember each class that they have met, so a worker is replaced now and then.
_MAX_LOADS = 10_000

_loads = itertools.count()
_one_at_a_time = threading.RLock()


class _UsedProcessError(BaseException):
    """Code that has failed to load here may load in a new process."""


def _deadline_s(default_s: float) -> float | None:
    text = os.environ.get(DEADLINE_VARIABLE)
    value = parse_scalar(text) if text else default_s
    if value is None or (isinstance(value, int | float) and 0 < value < math.inf):
        return value
    raise ConfigurationError(f"cannot use {DEADLINE_VARIABLE}", "it is not null, or above 0")


def apart(function: Callable[[Job], Result], job: Job, *, what: str) -> Result:
    """Call a function that starts pinned code, in a process whose death or hang is an error."""
    return run_apart(
        _in_any_process,
        (function, job, what),
        what=what,
        timeout_s=_deadline_s(_LOAD_DEADLINE_S),
        timeout_fix=f"if it is only slow, set {DEADLINE_VARIABLE} to more seconds, or to null",
    )


def _in_any_process(call: tuple[Callable[[Job], Result], Job, str]) -> Result:
    function, job, what = call
    try:
        return function(job)
    except _UsedProcessError:
        retire_worker()
    return apart(function, job, what=what)


def load(code: PinnedCode) -> Any:
    earlier = next(_loads) if in_worker() else 0
    if code.is_native or earlier >= _MAX_LOADS:
        retire_worker()
    try:
        return code.load()
    except HermesError:
        if earlier:  # Some libraries refuse to register one name twice.
            raise _UsedProcessError from None
        raise


def watching_files(codes: Sequence[PinnedCode]) -> contextlib.AbstractContextManager[Watch]:
    mains = (code.modules.get(code.module) for code in codes)
    folders = [str(Path(main.path).parent) for main in mains if main and main.path]
    return watching([*folders, str(Path.cwd())])


@define
class Started:
    """`files_read` is filled when the block ends: digests, by path, of the data that it read."""

    classes: list[Any] = field(factory=list)
    files_read: dict[str, str] = field(factory=dict)
    deadline_s: float | None = None

    def answered(self) -> None:
        """Call it as the work goes on, so that slow code is not taken for hung."""
        report_progress(self.deadline_s)


@contextlib.contextmanager
def started(codes: Sequence[Code], seed: int, *, timed: bool) -> Iterator[Started]:
    """Classes that hold nothing from any earlier start. With pinned code, call it under `apart`.

    If the work is `timed`, it must call `answered` often.
    """
    pinned = [code for code in codes if isinstance(code, PinnedCode)]
    with _one_at_a_time, seeded_surroundings(seed), contextlib.ExitStack() as stack:
        result = Started(deadline_s=_deadline_s(_ANSWER_DEADLINE_S) if timed else None)
        if pinned:
            stack.enter_context(_only_pinned_code(pinned, result.files_read))
        for code in codes:
            if isinstance(code, PinnedCode):
                result.classes.append(load(code))
            else:
                result.classes.append(stack.enter_context(code.as_it_was()))
        result.answered()
        yield result


@contextlib.contextmanager
def _only_pinned_code(codes: Sequence[PinnedCode], read: dict[str, str]) -> Iterator[None]:
    what = f"cannot run {' with '.join(code.name for code in codes)}"
    files = {path: digest for code in codes for path, digest in code.files.items()}
    for path, digest in files.items():
        if file_digest(path) not in (digest, None):
            why = f"{Path(path).name} has changed since it was loaded"
            raise OperationalError(what, why, fix="leave its files alone while it runs")
    gc.collect(0)  # The classes of the start before this one.
    importer, threads = Importer(codes), set(threading.enumerate())
    with importer.installed(), own_log_handlers(), watching_files(codes) as watch:
        try:
            yield
        finally:
            started_here = set(threading.enumerate()) - threads
            bodies = (getattr(each, "_target", None) or each for each in started_here)
            lingering = any(getattr(body, "__module__", "") in importer.modules for body in bodies)
            if lingering or any(map(NATIVE_FILE.fullmatch, watch.code)):
                retire_worker()
    known = {os.path.realpath(each.path) for each in importer.modules.values() if each.path}
    by_path = [Path(path).name for path in watch.code - known - files.keys()]
    for name in [*importer.unpinned, *by_path]:
        raise OperationalError(
            what,
            f"it loaded {name} while it ran, by a name that could not be foreseen, so the evidence "
            "would not say which code ran",
            fix="load it at the top of the file",
        )
    read |= {path: digest for path, digest in watch.data.items() if path not in files}
