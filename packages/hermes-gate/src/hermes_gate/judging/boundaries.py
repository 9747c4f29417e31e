"""Whether a commit, a push or a pull request has the receipts it needs. Nothing is run."""

# ruff: noqa: PTH110, PTH118 - pathlib is slow.
import os
from typing import Any

from hermes_gate.engine.content import Content, commit_content, index_content
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.plan import plan_jobs
from hermes_gate.engine.profile import DEFAULT_EXCLUSIONS, PROFILE_PATH, Profile, load_profile
from hermes_gate.engine.scope import Scope, head_or_empty, named_commit, outgoing_base, scope_of
from hermes_gate.judging.exemption import is_prose, touches_code
from hermes_gate.receipts.identity import Keys, Surroundings
from hermes_gate.receipts.store import Store

BOUNDARIES = ("commit", "push", "pr-create", "pr-ready")
WORKFLOW_PATH = ".github/workflows/hermes-quality.yml"
UNINSTALLED_MARKER = "uninstalled"
DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master")


def manifest_path(repo: Repository) -> str | None:
    folders = (repo.state, repo.shared_state, os.path.join(repo.root, ".hermes"))
    paths = (os.path.join(folder, "install.json") for folder in folders)
    return next(filter(os.path.lexists, paths), None)


def is_adopted(repo: Repository) -> bool:
    if os.path.lexists(os.path.join(repo.root, PROFILE_PATH)) or manifest_path(repo):
        return True
    return not os.path.exists(os.path.join(repo.shared_state, UNINSTALLED_MARKER)) and bool(
        repo.ask("rev-parse", "--quiet", "--verify", f"HEAD:{PROFILE_PATH}")
    )


def run_boundary(repo: Repository, name: str, commit: str | None = None) -> dict[str, Any]:
    if name not in BOUNDARIES:
        raise GateError(f"there is no boundary {name!r}; choose from {', '.join(BOUNDARIES)}")
    if name == "commit" and commit is not None:
        raise GateError("the commit boundary judges the index and takes no --commit")
    if not is_adopted(repo):
        return _allowed("this repository has not adopted the gate")
    if name == "commit":
        return judge(repo, name, index_content(repo), head_or_empty(repo))
    if repo.head is None and commit is None:
        return _allowed("there is no commit to send")
    revision = "HEAD" if commit is None else commit
    tip = named_commit(repo, revision, "--commit")
    return judge(repo, name, commit_content(repo, tip), sent_base(repo, name, tip, revision))


def sent_base(repo: Repository, name: str, tip: str, revision: str = "HEAD") -> str:
    """A pull request holds the whole branch, also the part that was pushed before."""
    for branch in DEFAULT_BRANCHES if name != "push" else ():
        if base := repo.ask("merge-base", tip, f"refs/remotes/{branch}"):
            return base
    return outgoing_base(repo, tip, revision)


def judge(
    repo: Repository,
    name: str,
    content: Content,
    base: str,
    surroundings: Surroundings | None = None,
) -> dict[str, Any]:
    """Judge `content` against `base` in a repository that has adopted the gate."""
    try:
        profile = load_profile(repo.root)
    except GateError as error:
        if error.status != "NOT_CONFIGURED":
            raise
        return _without_profile(scope_of(repo, content, base, DEFAULT_EXCLUSIONS))
    scope = scope_of(repo, content, base, profile.exclusions)
    if not touches_code(profile, scope):
        return {**_allowed("non-code boundary is exempt"), "warnings": profile.warnings}
    required = ["fast"]
    if name != "commit":
        required += ["review"] * profile.review_required + ["full"] * profile.full_required
    keys = Keys(repo, surroundings or Surroundings.current(profile))
    missing = [kind for kind in required if not has_receipt(repo, profile, keys, kind, scope)]
    fields = {"required": required, "tree": content.tree, "warnings": profile.warnings}
    if not missing:
        return {"status": "PASS", "reason": "receipts match the content", **fields}
    advice = ", then ".join(_advice(repo, profile, kind, scope) for kind in missing)
    reason = f"{name} requires matching {', '.join(missing)} PASS receipt(s); {advice}"
    return {"status": "FAIL", "reason": reason, "missing": missing, **fields}


def has_receipt(repo: Repository, profile: Profile, keys: Keys, kind: str, scope: Scope) -> bool:
    if kind == "review":
        from hermes_gate.receipts.reviewed import is_reviewed

        return is_reviewed(repo, profile, keys, scope)
    store, stages = Store(repo), profile.checks(kind)
    return bool(stages) and all(
        store.passed(keys.of_stage(kind, job.stage, scope), job)
        for job in plan_jobs(repo, scope, kind, stages, profile.exclusions)
        if job.applies
    )


def _advice(repo: Repository, profile: Profile, kind: str, scope: Scope) -> str:
    if kind != "review" and not profile.checks(kind):
        return f"declare a [[{kind}]] stage in {PROFILE_PATH}"
    commit = scope.content.commit
    if commit is None:
        return f"run hermes-gate {kind} --staged"
    name = "HEAD" if commit == repo.head else commit[:12]
    base = "" if scope.base == outgoing_base(repo, commit, name) else f" --base {scope.base[:12]}"
    return f"run hermes-gate {kind} --commit {name}{base}"


def _without_profile(scope: Scope) -> dict[str, Any]:
    """Closed, except to prose and to the change that takes the gate's own files out."""
    for path, entry in scope.changes.items():
        if not (is_prose(path, entry.mode) or path in (PROFILE_PATH, WORKFLOW_PATH)):
            advice = "restore it, or run hermes-gate uninstall-repo"
            raise GateError(f"{PROFILE_PATH} is missing; {advice}", "NOT_CONFIGURED")
    return _allowed("non-code boundary is exempt")


def _allowed(reason: str) -> dict[str, Any]:
    return {"status": "PASS", "reason": reason, "required": []}
