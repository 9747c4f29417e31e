"""Run planned stages: files in batches, stages in turn or side by side."""

import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping

from hermes_gate.engine.outcome import Outcome
from hermes_gate.engine.plan import Job
from hermes_gate.engine.process import Capture, execute
from hermes_gate.engine.profile import FILES
from hermes_gate.engine.redaction import redact
from hermes_gate.engine.stopping import stop_reason, stop_requests

# Below Linux's 128 KiB for one argument, since npm joins them all into one for its shell.
BATCH_BYTES = 96 * 1024
MOST_FILES_SHOWN = 100


def as_argument(path: str) -> str:
    """A path that no tool takes for an option (`-x`), a response file (`@x`) or a setting."""
    return path if re.match(r"[\w.][^=]*\Z", path) else f"./{path}"


def batches(files: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for path in files:
        cost = len(os.fsencode(path)) + 9  # Its terminator and its pointer.
        if batch and size + cost > BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(path)
        size += cost
    yield batch


def run_stage(job: Job, cwd: str, env: Mapping[str, str], timeout: float) -> Outcome:
    """Run every batch within the one timeout, up to the first that fails."""
    stage, files = job.stage, [as_argument(path) for path in job.files]

    def expanded(paths: list[str]) -> list[str]:
        return [part for word in stage.argv for part in (paths if word == FILES else [word])]

    # The `python3` of the project's environment may be too old for the runner.
    program = sys.executable if stage.starts_runner else stage.argv[0]
    stdout, stderr, started = Capture(), Capture(), time.monotonic()
    for batch in batches(files if FILES in stage.argv else []):
        left = timeout - (time.monotonic() - started)
        run = execute([program, *expanded(batch)[1:]], cwd, env, left, stdout, stderr)
        if run.reason:
            break
    reason = f"timeout after {timeout:.3g} s" if run.reason.startswith("timeout") else run.reason
    whole = run._replace(reason=reason, elapsed_ms=int((time.monotonic() - started) * 1000))
    shown = expanded(files) if len(files) <= MOST_FILES_SHOWN else stage.argv
    check = {**whole.as_check(stage.name, shown), "file_count": len(files)}
    summary = "check failed" if run.returncode else reason
    return Outcome(check["status"], summary, [redact(check, stage.argv)], [], {})


def run_jobs(
    jobs: list[Job],
    run: Callable[[Job, float], Outcome],
    *,
    workers: int = 1,
    budget: float = float("inf"),
    stop_at_failure: bool = False,
) -> list[Outcome | None]:
    """Each job's outcome, in order; None for one that was never started."""
    deadline = time.monotonic() + budget
    failures: list[Outcome] = []

    def attempt(job: Job) -> Outcome | None:
        if failures and (stop_at_failure or stop_reason()):
            return None
        if not job.applies:
            return unstarted(job, "NOT_APPLICABLE", "no matching files")
        if stop_reason():
            outcome = unstarted(job, "FAIL", stop_reason())
        elif (left := deadline - time.monotonic()) <= 0:
            outcome = unstarted(job, "FAIL", "fast budget exhausted")
        else:
            outcome = run(job, min(job.stage.timeout, left))
        if outcome.status != "PASS":
            failures.append(outcome)
        return outcome

    if workers == 1:
        return [attempt(job) for job in jobs]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers) as pool:
        try:
            return list(pool.map(attempt, jobs))
        except KeyboardInterrupt:  # Only this thread hears of it.
            stop_requests.append(signal.SIGINT)
            pool.shutdown()
            stop_requests.clear()
            raise


def unstarted(job: Job, status: str, reason: str) -> Outcome:
    stage = job.stage
    check = {"name": stage.name, "argv": list(stage.argv), "status": status, "reason": reason}
    return Outcome(status, reason, [redact(check, stage.argv)], [], {})
