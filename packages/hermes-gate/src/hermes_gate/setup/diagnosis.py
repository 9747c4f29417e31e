"""`doctor`: looks, and changes nothing that a user or a boundary relies on."""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hermes_gate.engine.content import index_content, tree_entries, working_content
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository, neutral_environment
from hermes_gate.engine.globs import matcher
from hermes_gate.engine.outcome import no_real_check
from hermes_gate.engine.process import execute
from hermes_gate.engine.profile import (
    DIFF_CHECKS,
    RUNNER_PATH,
    Profile,
    build_profile,
    load_profile,
)
from hermes_gate.engine.redaction import redact
from hermes_gate.engine.scope import Since, scope_of
from hermes_gate.engine.storage import file_digest
from hermes_gate.judging.boundaries import has_receipt
from hermes_gate.receipts.identity import Keys, current_keys
from hermes_gate.receipts.latest import load_latest
from hermes_gate.setup import codex
from hermes_gate.setup.adoption import read_manifest
from hermes_gate.setup.bundling import runner_source
from hermes_gate.setup.proof import prove_commit_is_checked
from hermes_gate.setup.wiring import launchers, lost_hook_warnings, wired_hooks

OLDEST_GIT = (2, 31)


def diagnose(path: str | os.PathLike[str] | None) -> dict[str, Any]:
    report = {"schema": "hermes-gate/doctor-v1", "codex": codex.describe()}
    try:
        repo = Repository(path)
    except GateError as error:
        provider = _provider(".", "coderabbit", shutil.which("coderabbit"))
        outside = {"status": error.status, "reason": str(error), "repository": None}
        return {**report, **outside, "provider": provider}
    with repo:
        return {**report, **_diagnose_repository(repo)}


def _diagnose_repository(repo: Repository) -> dict[str, Any]:
    try:
        profile = load_profile(repo.root)
        described = {"status": "PASS", "adapter_status": profile.adapter_status}
    except GateError as error:
        profile = build_profile({})
        key, text = ("reason", str(error))
        if error.status == "NOT_CONFIGURED":
            key, text = ("next_action", "hermes-gate init")
        described = {"status": error.status, key: text}
    keys, program = current_keys(repo, profile), profile.review.argv[0]
    runner, wired = _runner(repo, profile), wired_hooks(repo)
    stages = (*profile.checks("fast"), *profile.checks("full"), *profile.stages["repair"])
    absent = sorted({stage.argv[0] for stage in stages if not keys.find(stage.argv[0])})
    report: dict[str, Any] = {
        "status": described["status"],
        "repository": repo.root,
        "profile": described,
        "runner": runner,
        "provider": _provider(repo.root, program, keys.find(program)),
        "git_hooks": wired,
        "receipts": {k: _receipt(repo, profile, keys, k) for k in ("fast", "review", "full")},
        "warnings": profile.warnings
        + [f"{name} is not on PATH or not executable" for name in absent]
        + lost_hook_warnings(repo, wired)
        + _blind_spots(repo, profile),
        "never_reused": {
            s.name: why for s in profile.checks("fast") if (why := keys.trace(s).unknown)
        },
        "commit_checked": {"status": "NOT_CONFIGURED", "detail": "run install-git-hooks"},
    }
    if report["status"] == "PASS" and runner["status"] == "NOT_CONFIGURED":
        report["status"] = "NOT_CONFIGURED"
    if report["status"] == "PASS" and not profile.has_real_check("fast"):
        report.update(status="NOT_CONFIGURED", reason=no_real_check("fast"))
    try:
        working_content(repo, profile.exclusions)
        if described["status"] == "PASS" and (any(wired.values()) or launchers(repo).exists()):
            proof = report["commit_checked"] = prove_commit_is_checked(repo, profile)
            if proof["status"] != "PASS":
                report.update(status="FAIL", reason=proof["detail"])
    except GateError as error:
        report.update(status="ERROR", input_error=str(error))
    return report


def _blind_spots(repo: Repository, profile: Profile) -> list[str]:
    """Profiles keep their meaning, so what one leaves unchecked is pointed out."""
    stages, warnings = profile.checks("fast"), []
    if stages and all(stage.sufficient and DIFF_CHECKS & {*stage.argv} for stage in stages):
        warnings.append("the profile checks only whitespace; init --force looks for real checks")
    hidden = filter(matcher(profile.exclusions), tree_entries(repo, repo.head_tree))
    if folders := sorted({path.partition("/")[0] for path in hidden} - {".hermes", "vendor"}):
        warnings.append(f"gate.exclusions hides tracked files in {', '.join(folders)}")
    return warnings if stages else []


def _runner(repo: Repository, profile: Profile) -> dict[str, str]:
    path, installed = Path(repo.root, RUNNER_PATH), read_manifest(repo).get("runner_sha256")
    if not path.is_file():
        used = any(RUNNER_PATH in s.argv for stages in profile.stages.values() for s in stages)
        if used or installed:
            return {"status": "NOT_CONFIGURED", "detail": "missing; run init --runner-only"}
        return {"status": "NOT_APPLICABLE", "detail": "no stage uses the runner"}
    found = file_digest(path)
    if installed is None:  # A clone has no manifest: what was committed is what was reviewed.
        committed = repo.start("cat-file", "blob", f"HEAD:{RUNNER_PATH}", accept=(0, 128))()
        installed = hashlib.sha256(committed).hexdigest()
    if found in (installed, hashlib.sha256(runner_source().encode()).hexdigest()):
        return {"status": "PASS", "detail": found}
    return {"status": "NOT_CONFIGURED", "detail": f"{found} is not the runner that was installed"}


def _provider(cwd: str, program: str, binary: str | None) -> dict[str, Any]:
    facts = {"name": "coderabbit", "argv0": program, "binary": binary}
    if binary is None:
        return {**facts, "status": "NOT_CONFIGURED", "detail": f"{program} was not found"}
    run = execute([binary, "auth", "status", "--agent"], cwd, neutral_environment(), 10.0)
    said = (run.stdout.text() + run.stderr.text()).strip()
    refused = re.search(r'(?i)"authenticated":\s*false|(not[ _]|un)authenticated|not logged', said)
    status = "AUTH_REQUIRED" if run.reason or refused else "AUTHENTICATED"
    return {**facts, "status": status, "detail": redact(said or run.reason)[:300]}


def _receipt(repo: Repository, profile: Profile, keys: Keys, kind: str) -> dict[str, Any]:
    """Stale means that the receipt no longer speaks for today's content and tools."""
    receipt = load_latest(repo, kind)
    if not receipt:
        return {"status": "MISSING", "stale": False}
    current = False
    with contextlib.suppress(GateError):
        staged = receipt.get("source") == "index"
        content = index_content(repo) if staged else working_content(repo, profile.exclusions)
        base = repo.commit_id(str(receipt.get("scope_base"))) or repo.empty_tree
        scope = scope_of(repo, content, Since(base), profile.exclusions)
        current = receipt.get("tree") == content.tree and (
            receipt.get("status") != "PASS" or has_receipt(repo, profile, keys, kind, scope)
        )
    return {"status": receipt.get("status", "ERROR"), "stale": not current}


def installation_checks() -> list[tuple[str, str, str]]:
    """For `hermes doctor`."""
    if shutil.which("git") is None:
        return [("gate: Git", "FAIL", "git is not on PATH; install Git 2.31 or newer")]
    said = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.strip()
    recent = tuple(map(int, re.findall(r"\d+", said)[:2])) >= OLDEST_GIT
    git = ("gate: Git", "PASS", said) if recent else ("gate: Git", "FAIL", f"{said}; needs 2.31")
    try:
        with Repository() as repo:
            warnings = load_profile(repo.root).warnings
    except GateError as error:
        return [
            git,
            ("gate: profile", "WARN" if error.status == "ERROR" else "NOT_AVAILABLE", str(error)),
        ]
    return [git, ("gate: profile", "WARN" if warnings else "PASS", "; ".join(warnings) or "valid")]
