"""Each worktree's latest receipt of each kind: a report for people and programs, never trusted."""

# ruff: noqa: PTH118 - pathlib is slow.
import os
import time
from datetime import UTC, datetime
from typing import Any

from hermes_gate.engine.git import Repository
from hermes_gate.engine.outcome import Outcome
from hermes_gate.engine.scope import Scope
from hermes_gate.engine.storage import digest, read_json, write_json


def repository_facts(repo: Repository) -> dict[str, str]:
    remote = repo.ask("config", "--get", "remote.origin.url")
    scheme, separator, rest = remote.partition("://")
    if separator:  # A user name may be a token too, and so may a query.
        remote = f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"
    elif ":" in remote.rpartition("@")[0]:
        remote = remote.rpartition("@")[2]
    return {"root": repo.root, "head": repo.head or "UNBORN", "remote": remote or "NONE"}


def change_digest(repo: Repository, scope: Scope) -> str:
    return digest([repo.tree_id(scope.base), scope.content.identity])


def make_receipt(
    repo: Repository, kind: str, scope: Scope, outcome: Outcome, started: float, **fields: Any
) -> dict[str, Any]:
    return {
        "schema": "hermes-gate/receipt-v1",
        "kind": kind,
        "status": outcome.status,
        "reason": outcome.reason,
        "created_at": datetime.now(UTC).isoformat(),
        "repository": repository_facts(repo),
        "source": scope.content.source,
        "tree": scope.content.tree,
        "scope_base": scope.base if repo.head else "UNBORN",
        "diff_sha256": change_digest(repo, scope),
        "elapsed_ms": int((time.monotonic() - started) * 1000),
        "command_versions": outcome.versions,
        "checks": outcome.checks,
        "findings": outcome.findings,
        **fields,
    }


def save_latest(repo: Repository, receipt: dict[str, Any]) -> None:
    write_json(os.path.join(repo.state, "receipts", f"{receipt['kind']}.json"), receipt)


def load_latest(repo: Repository, kind: str) -> dict[str, Any]:
    return read_json(os.path.join(repo.state, "receipts", f"{kind}.json"))
