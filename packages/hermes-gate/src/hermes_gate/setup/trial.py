"""Run a check once on every file, in an export, to learn what it says of the project as it is."""

import glob
import re
import sys
from typing import Any, NamedTuple

from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.plan import Job, plan_jobs
from hermes_gate.engine.profile import Profile, Stage
from hermes_gate.engine.scope import Scope
from hermes_gate.engine.stopping import stop_reason
from hermes_gate.engine.workspace import Ran, run_in_workspaces
from hermes_gate.judging.earning import job_runner, needs_of
from hermes_gate.receipts.identity import current_keys

TRIAL_SECONDS = 120.0
PATH_WORD = r"[^\s:'\"(),]+"
MOST_FAILING_FILES, MOST_NARROWINGS = 100, 4


class Trial(NamedTuple):
    verdict: str  # "passes", "fails", "cannot start", "unfinished", "writes" or "not tried".
    check: dict[str, Any] | None = None  # Of the first run.
    failing: tuple[str, ...] = ()  # It passes only without these files.
    unformatted: tuple[str, ...] = ()
    by_products: tuple[str, ...] = ()

    @property
    def works(self) -> bool:
        return self.verdict in ("passes", "not tried")

    @property
    def seconds(self) -> float:
        return float((self.check or {}).get("elapsed_ms", 0)) / 1000


def try_out(repo: Repository, profile: Profile, scope: Scope, stage: Stage) -> Trial:
    if sys.stderr.isatty():
        print(f"Trying {stage.name} ...", file=sys.stderr)
    trial = stage._replace(timeout=TRIAL_SECONDS)
    (job,) = plan_jobs(repo, scope, "full", [trial], profile.exclusions)
    if not job.applies:
        return Trial("passes")
    ran, check = _run(repo, profile, scope, job)
    if check["unavailable"] or check["returncode"] == 127:
        return Trial("cannot start", check)
    if check["timed_out"] or ran.spoilt:
        return Trial("unfinished" if check["timed_out"] else "writes", check)
    first = Trial("passes", check, by_products=tuple(ran.appeared))
    failing: set[str] = set()
    unformatted: set[str] = set()
    for _ in range(MOST_NARROWINGS):
        unformatted |= ran.fixes.keys()
        if check["returncode"] == 0:
            return first._replace(failing=(*sorted(failing),), unformatted=(*sorted(unformatted),))
        # A manager exits with an error when it has formatted, so that alone is not a failure.
        blamed = set() if ran.fixes else _files_named(check, job.files)
        failing |= blamed
        rest = sorted(set(job.files) - failing - unformatted)
        if not (blamed or ran.fixes) or len(failing) > MOST_FAILING_FILES:
            break
        if not rest:
            return first._replace(failing=(*sorted(failing),), unformatted=(*sorted(unformatted),))
        ran, check = _run(repo, profile, scope, job := job._replace(files=rest))
    return first._replace(verdict="fails")


def _run(repo: Repository, profile: Profile, scope: Scope, job: Job) -> tuple[Ran, dict[str, Any]]:
    keys = current_keys(repo, profile)
    needs = needs_of(repo, keys, scope, [job.stage])._replace(export=True)
    run = job_runner(repo, keys, "trial", scope)
    ran = run_in_workspaces(repo, profile, "full", scope, [job], run, needs)
    if stop_reason():
        raise GateError(f"{stop_reason()}; nothing was written")
    (outcome,) = ran.outcomes
    assert outcome is not None
    return ran, outcome.checks[0]


def _files_named(check: dict[str, Any], files: list[str]) -> set[str]:
    """Those of `files` that the output names as a place, by a relative or an absolute path."""
    output = re.sub(r"\x1b\[[0-9;]*m", "", f"{check['stdout']}\n{check['stderr']}")
    known, named = set(files), set[str]()
    awkward = [path for path in files if not re.fullmatch(PATH_WORD, path)]
    for line in output.splitlines():
        words = (word.split("/") for word in re.findall(PATH_WORD, line))
        endings = (["/".join(parts[n:]) for n in range(len(parts))] for parts in words)
        found = {path for path in awkward if path in line}
        found = found or {next((end for end in ends if end in known), "") for ends in endings} - {
            ""
        }
        if len(found) == 1:  # A hook manager repeats its command, with every file, on one line.
            named |= found
    return named


def as_globs(paths: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(glob.escape, paths))
