"""Run jobs in a folder that holds exactly the content to check, and watch it meanwhile."""

# ruff: noqa: PTH112, PTH113, PTH118, PTH123, PTH208 - pathlib is slow.
import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hermes_gate.engine.content import DELETED, REGULAR, Content, changes_between, working_content
from hermes_gate.engine.export import export_folder, open_export, stage_as_change, write_export
from hermes_gate.engine.git import Repository, neutral_environment
from hermes_gate.engine.lending import Lender
from hermes_gate.engine.outcome import Outcome
from hermes_gate.engine.plan import Job
from hermes_gate.engine.profile import PROFILE_PATH, RUNNER_PATH, Profile, Stage, search_path
from hermes_gate.engine.scope import Scope
from hermes_gate.engine.stages import run_jobs
from hermes_gate.engine.stopping import stop_reason
from hermes_gate.engine.storage import remove
from hermes_gate.engine.watch import changes_since

BY_PRODUCT_ADVICE = "if a check writes them, list them in .gitignore or gate.exclusions"


class Workspace(NamedTuple):
    repo: Repository  # The user's, or the export's.
    seen: Content
    profile: Profile
    path: str
    export_home: str = ""  # Empty for the working tree.
    left_out: tuple[str, ...] = ()  # Ignored paths that were too large for an export.

    @property
    def root(self) -> str:
        return self.repo.root

    def environment(self, stage: Stage) -> dict[str, str]:
        env = {**neutral_environment(), "PATH": self.path, "PWD": self.root}
        if not self.export_home:
            return env
        # Left alone, these would point the user's installation at the export.
        env["pnpm_config_verify_deps_before_run"] = "false"
        installed = os.path.join(self.root, env.get("UV_PROJECT_ENVIRONMENT", ".venv"), "bin")
        tools = (word for word in stage.argv[2:] if os.path.isfile(f"{installed}/{word}"))
        if os.path.isdir(installed) and (stage.argv[0] != "uv" or any(tools)):
            return {**env, "UV_NO_SYNC": "1"}
        return {**env, "UV_PROJECT_ENVIRONMENT": f"{self.export_home}/uv-environment"}

    def disturbance(self) -> tuple[Outcome | None, list[str]]:
        """An error if the run cannot be believed; and the files that appeared."""
        if stop_reason():
            return Outcome("ERROR", stop_reason(), [], [], {}), []
        written, new = changes_since(self.repo, self.seen, self.profile.exclusions)
        if not written:
            return None, new
        reason = f"content changed during the run: {some_of(written)}; run it again, or mark a"
        reason += f" stage that formats with fixes = true, or {BY_PRODUCT_ADVICE}"
        return Outcome("ERROR", reason, [], [], {}), []


class Needs(NamedTuple):
    """What the stages ask of their workspace."""

    paths: tuple[str, ...] = ()  # Files outside the tree, to be lent to an export.
    export: bool = False


class Ran(NamedTuple):
    outcomes: list[Outcome | None]
    spoilt: Outcome | None
    appeared: list[str]
    exported: bool
    fixes: dict[str, bytes]  # What the first formatter that changed files made of them.
    left_out: list[str]


RunJob = Callable[[Job, Workspace, float], Outcome]


def some_of(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")


def run_in_workspaces(
    repo: Repository,
    profile: Profile,
    kind: str,
    scope: Scope,
    jobs: list[Job],
    run: RunJob,
    needs: Needs,
) -> Ran:
    """Formatters go first, in an export, since what they write is only a proposal."""
    outcomes: dict[int, Outcome | None] = {}
    fixes: dict[str, bytes] = {}
    spoilt, exported, is_fast = None, False, kind == "fast"
    appeared, left_out = list[str](), list[str]()
    budget = profile.fast_budget if is_fast else float("inf")
    for formatting in (True, False):
        group = {n: j for n, j in enumerate(jobs) if (j.stage.fixes and j.applies) == formatting}
        if not group or (is_fast and any(o and o.status != "PASS" for o in outcomes.values())):
            continue
        wanted = needs._replace(export=needs.export or formatting)
        with open_workspace(repo, profile, scope, wanted) as workspace:

            def attempt(job: Job, timeout: float, workspace: Workspace = workspace) -> Outcome:
                if not job.stage.fixes:
                    return run(job, workspace, timeout)
                outcome, changed = run_formatter(job, workspace, scope, run, timeout)
                fixes.update({} if fixes else changed)
                return outcome

            started, workers = time.monotonic(), 1 if formatting else profile.jobs
            found = run_jobs(
                [*group.values()], attempt, workers=workers, budget=budget, stop_at_failure=is_fast
            )
            budget -= time.monotonic() - started
            outcomes.update(zip(group, found, strict=True))
            left_out, exported = list(workspace.left_out), bool(workspace.export_home)
            if not formatting or stop_reason():
                spoilt, appeared = workspace.disturbance()
    in_order = [outcomes.get(n) for n in range(len(jobs))]
    return Ran(in_order, spoilt, appeared, exported, fixes, left_out)


def run_formatter(
    job: Job, workspace: Workspace, scope: Scope, run: RunJob, timeout: float
) -> tuple[Outcome, dict[str, bytes]]:
    """It passes if it exits with 0 and leaves the job's files as they are."""
    export, tree = workspace.repo, scope.content.tree
    with open_export(
        export.root
    ) as staging:  # Its objects must be where the tool's Git finds them.
        stage_as_change(staging, tree, scope.base, job.files)
    outcome = run(job, workspace, timeout)
    export.run("read-tree", "--reset", tree)
    after = changes_between(export, tree, working_content(export, ()))
    changed = {}
    for path in job.files if outcome.checks[0].get("returncode") is not None else ():
        if path in after and after[path].mode in REGULAR:
            with open(os.path.join(export.root, path), "rb") as stream:
                changed[path] = stream.read()
    export.run("read-tree", "--reset", "-u", tree)
    if changed:
        reason = f"it would change {some_of(sorted(changed))}"
        checks = [{**check, "status": "FAIL", "reason": reason} for check in outcome.checks]
        outcome = Outcome("FAIL", "not formatted; run hermes-gate repair", checks, [], {})
    return outcome, changed


@contextlib.contextmanager
def open_workspace(
    repo: Repository, profile: Profile, scope: Scope, needs: Needs
) -> Iterator[Workspace]:
    """The working tree if it is the content, and otherwise an export."""
    if not needs.export and (seen := _checked_out(repo, profile, scope)):
        yield Workspace(repo, seen, profile, search_path(profile, repo.root, repo.main_checkout))
        return
    with export_folder(repo) as top:
        mirror = f"{top}/files"
        root = mirror + repo.root
        _clear_around(root, mirror)
        nested = write_export(repo, scope.content, root)
        lender = Lender(mirror, profile.dependency_dirs)
        lender.lend(repo, nested, (PROFILE_PATH, RUNNER_PATH, *needs.paths))
        with open_export(root) as export:
            path = search_path(profile, root, repo.root, repo.main_checkout)
            seen = working_content(export, profile.exclusions)
            yield Workspace(export, seen, profile, path, top, tuple(lender.left_out))


def _checked_out(repo: Repository, profile: Profile, scope: Scope) -> Content | None:
    if scope.content.source == "working":
        return scope.content
    present = (path for path, entry in scope.changes.items() if entry.mode != DELETED)
    if scope.content.commit not in (None, repo.head):
        return None
    if not all(os.path.lexists(f"{repo.root}/{path}") for path in present):  # It is sparse.
        return None
    seen = working_content(repo, profile.exclusions)
    return seen if seen.identity == scope.content.identity else None


def _clear_around(root: str, mirror: str) -> None:
    """Take back what an earlier run was lent from outside the repository."""
    while root != mirror:
        root, name = os.path.split(root)
        for other in set(os.listdir(root)) - {name} if os.path.isdir(root) else ():
            remove(f"{root}/{other}")
