"""`repair`, and formatting at commit: the only places where the gate edits a user's files."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hermes_gate.engine.content import tree_entries
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository, join_names
from hermes_gate.engine.outcome import Outcome, combine
from hermes_gate.engine.plan import plan_jobs
from hermes_gate.engine.profile import Profile, search_path
from hermes_gate.engine.scope import Scope, Target, resolve_scope
from hermes_gate.engine.stages import run_jobs
from hermes_gate.engine.storage import write_atomically
from hermes_gate.engine.workspace import Workspace
from hermes_gate.judging.checking import check
from hermes_gate.judging.earning import job_runner
from hermes_gate.receipts.identity import current_keys

LOCK_PATIENCE_SECONDS = 2.0


def most_rounds(profile: Profile) -> int:
    """Each formatter may need two passes, and the last round confirms."""
    return 2 * sum(stage.fixes for stage in profile.checks("fast")) + 2


def run_repair(repo: Repository, profile: Profile) -> dict[str, Any]:
    formatters = [stage for stage in profile.checks("fast") if stage.fixes]
    if not profile.stages["repair"] and not formatters:
        raise GateError("the profile declares no [[repair]] stage or formatter", "NOT_CONFIGURED")
    scope = resolve_scope(repo, Target(), profile.exclusions)
    jobs = plan_jobs(repo, scope, "repair", profile.stages["repair"], profile.exclusions)
    here = Workspace(
        repo, scope.content, profile, search_path(profile, repo.root, repo.main_checkout)
    )
    run = job_runner(repo, current_keys(repo, profile), "repair", scope)
    outcomes = run_jobs(jobs, lambda job, limit: run(job, here, limit), stop_at_failure=True)
    changed: set[str] = set()
    if formatters:
        only = profile._replace(stages={**profile.stages, "fast": formatters})
        outcomes.append(_format_working_files(repo, only, changed))
    status, reason, checks, _, _ = combine(outcomes)
    return {"status": status, "reason": reason, "checks": checks, "formatted": sorted(changed)}


def _format_working_files(repo: Repository, profile: Profile, changed: set[str]) -> Outcome:
    for _ in range(most_rounds(profile)):
        scope = resolve_scope(repo, Target(), profile.exclusions)
        run = check(repo, profile, "fast", scope)
        if not run.fixes:
            break
        _write_fixes(repo, scope, run.fixes)
        changed.update(run.fixes)
    return run.outcome


def restage(repo: Repository, scope: Scope, fixes: Mapping[str, bytes]) -> None:
    """Put the formatted bytes in the index that Git will commit, and in the working files."""
    entries, rows = tree_entries(repo, scope.content.tree), []
    for path, data in fixes.items():
        store = ("hash-object", "-w", "--stdin", f"--path={path}")
        blob = repo.start(*store, stdin=data, durable=True)().decode().strip()
        rows.append(f"{entries[path].mode} {blob}\t{path}")
    indexes = [repo.index]
    # `git commit PATH` commits from a temporary index, and holds the real one's next state aside.
    if Path(repo.index).name.startswith("next-index-"):
        indexes.append(f"{repo.git_dir}/index.lock")
    for index in indexes:
        deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
        while Path(f"{index}.lock").exists() and time.monotonic() < deadline:
            time.sleep(0.02)  # A hook that runs beside this one is staging too.
        update = ("update-index", "-z", "--index-info")
        repo.start(*update, index=index, stdin=join_names(rows), durable=True)()
    _write_fixes(repo, scope, fixes)


def _write_fixes(repo: Repository, scope: Scope, fixes: Mapping[str, bytes]) -> None:
    """Edits that the formatter did not see are merged in. Where they clash, the file is left."""
    entries = tree_entries(repo, scope.content.tree)
    for path, fixed in fixes.items():
        file = Path(repo.root, path)
        if file.resolve() != file or not file.is_file():
            continue
        now, blob = file.read_bytes(), entries[path].object_id
        if repo.run("hash-object", "--stdin", f"--path={path}", stdin=now).decode().strip() != blob:
            seen = repo.run("cat-file", "--filters", f"--path={path}", blob)
            merged = _merged(repo, now, seen, fixed)
        else:
            merged = fixed
        if merged is not None and file.read_bytes() == now:
            mode = file.stat().st_mode & 0o7777
            write_atomically(file, merged, mode)
            file.chmod(mode)  # Whatever the umask.


def _merged(repo: Repository, *versions: bytes) -> bytes | None:
    paths = [repo.scratch_path() for _ in versions]
    for path, data in zip(paths, versions, strict=True):
        Path(path).write_bytes(data)
    try:
        return repo.run("merge-file", "--stdout", "--quiet", *paths)
    except GateError:
        return None
