"""`review`: one bounded, independent review of content that has passed `fast`."""

import time
from typing import Any

from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.outcome import Outcome
from hermes_gate.engine.profile import Profile
from hermes_gate.engine.scope import Scope, Since, Target, resolve_scope, scope_of, unsent
from hermes_gate.engine.workspace import open_workspace
from hermes_gate.judging.boundaries import has_receipt
from hermes_gate.judging.checking import check
from hermes_gate.judging.earning import appearance_warnings, needs_of
from hermes_gate.providers.reviewers import Request, ask_reviewers
from hermes_gate.receipts.budget import Budget
from hermes_gate.receipts.identity import Keys, current_keys
from hermes_gate.receipts.latest import change_digest, make_receipt, save_latest
from hermes_gate.receipts.reviewed import first_commit, review_key, review_stages
from hermes_gate.receipts.store import Store
from hermes_gate.receipts.versions import tool_version

REVIEWS_PER_CHANGE = 2


def run_review(repo: Repository, profile: Profile, target: Target) -> dict[str, Any]:
    scope = resolve_scope(repo, target, profile.exclusions)
    keys = current_keys(repo, profile)
    if scope.changes and not has_receipt(repo, profile, keys, "fast", scope):
        raise GateError("matching fast PASS required; run hermes-gate fast", "PARKED")
    if target == Target() and not scope.dirty:
        scope = _widened_to_outgoing(repo, profile, scope)
    if not scope.changes:
        raise GateError("there is no change to review", "NOT_APPLICABLE")
    tip = scope.content.commit or repo.head
    if scope.base == repo.empty_tree and tip and (first := first_commit(repo, tip)) != tip:
        since_first = scope_of(repo, scope.content, Since(first), profile.exclusions)
        scope = since_first._replace(dirty=scope.dirty)
    key, base_tree = review_key(profile, keys, scope.content.identity), repo.tree_id(scope.base)
    if receipt := Store(repo).read(key).get(base_tree):
        fields: dict[str, Any] = {"cached": True}
    else:
        receipt, warnings = _review(repo, profile, scope, keys)
        fields = {"reason": receipt["reason"], "warnings": warnings}
        if receipt["status"] == "PASS" and not warnings:
            with Store(repo).editing(key) as record:
                record[base_tree] = receipt
        elif receipt["status"] == "FAIL":  # It outweighs what narrower reviews said.
            Store(repo).revoke(key)
    save_latest(repo, receipt)
    return {
        "status": receipt["status"],
        "receipt": receipt,
        "findings": receipt["findings"],
        **fields,
    }


def _widened_to_outgoing(repo: Repository, profile: Profile, scope: Scope) -> Scope:
    """A review of committed work prepares a push, so it covers all that the push would send."""
    if repo.head is None or (since := unsent(repo, repo.head)).base in (scope.base, repo.head):
        return scope
    wider = scope_of(repo, scope.content, since, profile.exclusions)
    if check(repo, profile, "fast", wider).outcome.status not in ("PASS", "NOT_APPLICABLE"):
        advice = "see hermes-gate fast --commit HEAD"
        raise GateError(f"matching fast PASS required for every unsent commit; {advice}", "PARKED")
    return wider


def _review(
    repo: Repository, profile: Profile, scope: Scope, keys: Keys
) -> tuple[dict[str, Any], list[str]]:
    started = time.monotonic()
    budget, change = Budget(repo, "review"), change_digest(repo, scope)
    if budget.used(change) >= REVIEWS_PER_CHANGE:
        reason = f"this change has had its {REVIEWS_PER_CHANGE} reviews; fix it, or run full"
        raise GateError(reason, "PARKED")
    stages = review_stages(profile)
    with open_workspace(repo, profile, scope, needs_of(repo, keys, scope, stages)) as workspace:
        request = Request(
            root=workspace.root,
            base=None if scope.base == repo.empty_tree else scope.base,
            dirty=scope.dirty,
            output_dir=f"{repo.state}/providers/hermes-pr-review/{change}",
        )
        report, checks, provenance = ask_reviewers(profile.review, request, keys.find)
        spoilt, appeared = workspace.disturbance()
    warnings = appearance_warnings(appeared, bool(workspace.export_home))
    if report.problem:
        status, reason = "REVIEW_UNAVAILABLE", report.problem
        if checks[0]["timed_out"]:
            warnings.append("a review can take 30 minutes; raise review.timeout_seconds")
        if checks[0]["unavailable"]:
            warnings.append("install the reviewer, or set review.required = false in the profile")
    elif report.findings:
        status, reason = "FAIL", f"{len(report.findings)} material finding(s)"
    else:
        status, reason = "PASS", ""
    if spoilt:
        status, reason = spoilt.status, spoilt.reason
    elif not report.problem:
        budget.spend(change)
    asked = {ran["argv"][0] for ran in checks}
    versions = {s.argv[0]: tool_version(repo, keys, s) for s in stages if s.argv[0] in asked}
    outcome = Outcome(status, reason, checks, report.findings, versions)
    fields = {"reviewed_paths": list(scope.changes), "suppressed_count": report.suppressed}
    return make_receipt(repo, "review", scope, outcome, started, **fields, **provenance), warnings
