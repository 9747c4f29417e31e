"""Whether a commit, a push or a pull request has the receipts it needs. Nothing is run."""

from typing import Any

from hermes_gate.engine.content import Content, commit_content, index_content
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.outcome import no_real_check
from hermes_gate.engine.plan import plan_jobs
from hermes_gate.engine.profile import DEFAULT_EXCLUSIONS, PROFILE_PATH, Profile
from hermes_gate.engine.scope import Scope, Since, named_commit, scope_of, uncommitted, unsent
from hermes_gate.environments.surroundings import Surroundings
from hermes_gate.judging.exemption import is_prose, touches_code
from hermes_gate.judging.governing import is_adopted, profile_for
from hermes_gate.receipts.identity import Keys
from hermes_gate.receipts.store import Store

BOUNDARIES = ("commit", "push", "pr-create", "pr-ready")
WORKFLOW_PATH = ".github/workflows/hermes-quality.yml"
DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master")
# A boundary runs nothing, so it takes the latest run of a stage that is never reused, if recent.
UNTRACED_PASS_SECONDS = 3600


def run_boundary(repo: Repository, name: str, commit: str | None = None) -> dict[str, Any]:
    if name not in BOUNDARIES:
        raise GateError(f"there is no boundary {name!r}; choose from {', '.join(BOUNDARIES)}")
    if name == "commit" and commit is not None:
        raise GateError("the commit boundary judges the index and takes no --commit")
    tip = repo.head if commit is None else named_commit(repo, commit, "--commit")
    if not is_adopted(repo, tip):
        return _allowed("this repository or branch has not adopted the gate")
    if name == "commit":
        return judge(repo, name, index_content(repo), uncommitted(repo))
    if tip is None:
        return _allowed("there is no commit to send")
    return judge(repo, name, commit_content(repo, tip), sent_since(repo, name, tip))


def sent_since(repo: Repository, name: str, tip: str) -> Since:
    """A pull request holds the whole branch, also the part that was pushed before."""
    for branch in DEFAULT_BRANCHES if name != "push" else ():
        if base := repo.ask("merge-base", tip, f"refs/remotes/{branch}"):
            return Since(base)
    return unsent(repo, tip)


def judge(
    repo: Repository,
    name: str,
    content: Content,
    since: Since,
    surroundings: Surroundings | None = None,
) -> dict[str, Any]:
    """Judge `content` in a repository that has adopted the gate."""
    try:
        profile = profile_for(repo, content.commit)
    except GateError as error:
        if error.status != "NOT_CONFIGURED":
            raise
        return _without_profile(scope_of(repo, content, since, DEFAULT_EXCLUSIONS))
    scope = scope_of(repo, content, since, profile.exclusions)
    if not touches_code(profile, scope):
        return {**_allowed("non-code boundary is exempt"), "warnings": profile.warnings}
    required = ["fast"]
    if name != "commit":
        required += ["review"] * profile.review_required + ["full"] * profile.full_required
    keys = Keys(repo, surroundings or Surroundings.current(repo, profile), profile.exclusions)
    missing = [kind for kind in required if not has_receipt(repo, profile, keys, kind, scope)]
    fields = {"required": required, "tree": content.tree, "warnings": profile.warnings}
    if not missing and not profile.has_real_check("fast"):
        return {
            "status": "NOT_CONFIGURED",
            "reason": no_real_check("fast"),
            **fields,
            "missing": [],
        }
    if not missing:
        return {"status": "PASS", "reason": "receipts match the content", **fields}
    advice = ", then ".join(_advice(repo, profile, kind, scope) for kind in missing)
    reason = f"{name} requires matching {', '.join(missing)} PASS receipt(s); {advice}"
    if "review" in missing and not keys.find(profile.review.argv[0]):
        absent = f"{profile.review.argv[0]} is not installed; to do without a reviewer"
        fields["warnings"] = [*profile.warnings, f"{absent}, set review.required = false"]
    return {"status": "FAIL", "reason": reason, "missing": missing, **fields}


def has_receipt(repo: Repository, profile: Profile, keys: Keys, kind: str, scope: Scope) -> bool:
    if kind == "review":
        from hermes_gate.receipts.reviewed import is_reviewed

        return not scope.changes or is_reviewed(repo, profile, keys, scope)
    store, stages = Store(repo), profile.checks(kind)
    return _is_declared(profile, kind) and all(
        store.passed(
            keys.of_stage(kind, job.stage, scope),
            job,
            UNTRACED_PASS_SECONDS if keys.trace(job.stage).unknown else None,
        )
        for job in plan_jobs(repo, scope, kind, stages, profile.exclusions)
        if job.applies
    )


def _is_declared(profile: Profile, kind: str) -> bool:
    return bool(profile.checks(kind)) if kind == "fast" else profile.has_real_check(kind)


def _advice(repo: Repository, profile: Profile, kind: str, scope: Scope) -> str:
    if kind != "review" and not _is_declared(profile, kind):
        return f"declare a [[{kind}]] stage in {PROFILE_PATH}"
    commit = scope.content.commit
    if commit is None:
        return f"run hermes-gate {kind} --staged"
    name = "HEAD" if commit == repo.head else commit[:12]
    base = "" if scope.base == unsent(repo, commit).base else f" --base {scope.base[:12]}"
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
