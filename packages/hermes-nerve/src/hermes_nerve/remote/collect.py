"""Brings an ended job's work home, verifies it here, and only then moves the card."""

from __future__ import annotations

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..errors import NerveError
from ..proof.report import Report
from ..supervision.board import Review
from ..supervision.completion import Gate, close
from ..workspace.gitcopy import Tree
from .link import Link, is_commit
from .seed import text

RESULTS = "refs/hermes-kanban-labs/results"
FENCED = "refs/hermes-kanban-labs/fenced"
_LISTED_FILES = 200
_ENDINGS = {
    "FINISHED": "the worker ended without completing the card",
    "FAILED": "the worker failed",
    "RATE_LIMITED": "the worker's provider is rate limited",
    "TIMED_OUT": "the job reached its time limit",
    "CANCELLED": "the job was cancelled",
    "LOST": "the job was lost",
}


def collect(link: Link) -> None:
    job, supervisor = link.job, link.supervisor
    if job.result is None:
        job.result = _fetch(link)
        link.save()
    result = job.result
    if link.holds_card():
        _settle(link, result)
    elif "verdict" not in result:
        result["fenced"], job.tree = True, None
    elif supervisor.binding and supervisor.card().status == "done":
        close(supervisor, job.run_id)  # Records a transition that a kill kept from being recorded.
    result["card_status"] = supervisor.card().status
    job.collected = True
    link.save()


def _fetch(link: Link) -> dict[str, Any]:
    job, ending = link.job, link.job.ending
    exit_code = ending.get("exit_code")
    result: dict[str, Any] = {
        "exit_code": exit_code if type(exit_code) is int else None,
        "worker_says": text(ending.get("summary")),
        "remote_problem": text(ending.get("problem")),
        "ref": None,
    }
    tree, start = _download(link), Tree(**job.start)
    result["fenced"] = not link.holds_card()
    if tree:
        ref = f"{FENCED if result['fenced'] else RESULTS}/{job.task_id}/{job.job_id}"
        link.copy.publish(tree.work, Path(job.checkout), ref)
        changed = link.copy.changes(start, tree)
        result |= {"ref": ref, "commit": tree.work, "has_uncommitted": tree.work != tree.head}
        result |= {"changed_count": len(changed), "changed": changed[:_LISTED_FILES]}
        job.tree = None if result["fenced"] else asdict(tree)
    if result["fenced"]:
        link.supervisor.log(job.run_id, "FENCED", act="RESULT", job=job.job_id)
    return result


def _download(link: Link) -> Tree | None:
    named = link.job.ending.get("tree")
    if not named:
        return None
    if not (isinstance(named, dict) and all(is_commit(named.get(k)) for k in ("head", "work"))):
        raise NerveError(f"{link.job.host} named a result that is not a Git commit.")
    tree = Tree(named["head"], named["work"])
    with tempfile.TemporaryFile() as pack:
        link.ask("fetch", download=pack)
        link.copy.unpack(pack, trusted=False)
    link.copy.check(tree, Tree(**link.job.start))
    return tree


def _settle(link: Link, result: dict[str, Any]) -> None:
    job, supervisor = link.job, link.supervisor
    if job.tree:
        link.show(Tree(**job.tree))
        workspace = link.copy.root / job.prefix
        supervisor.store.note_card(job.task_id, workspace)
        supervisor.log(job.run_id, "REMOTE_RESULT", ref=result["ref"], workspace=str(workspace))
    proposed = bool(job.tree) and job.ending.get("proposed") is True and job.state == "FINISHED"
    report = _verify(link, result, proposed=proposed) if supervisor.binding else None
    if not link.holds_card():  # The checks took a while.
        result["fenced"], job.tree = True, None
    elif job.state == "RATE_LIMITED":  # No fault of the work's, so no failure is counted.
        link.board.release(job.task_id, f"Nerve: {_reason(link, result, None)}")
    elif report is None:
        _settle_unsupervised(link, result, proposed=proposed)
    elif not (proposed and report.passed and close(supervisor, job.run_id)):
        reason = _reason(link, result, report if proposed else None)
        supervisor.hand_off(job.run_id, reason, report)


def _verify(link: Link, result: dict[str, Any], *, proposed: bool) -> Report:
    job, supervisor = link.job, link.supervisor
    if proposed:
        report = Gate(supervisor).judge(job.run_id, {"summary": result["worker_says"]})
    else:
        report = supervisor.checkpoint(job.run_id, f"remote job {job.job_id}")
    result |= {"verdict": report.verdict, "progress": round(report.progress, 4)}
    result |= {"verified": report.verified, "frontier": report.frontier}
    result["missing"] = report.explain(report.missing)
    link.save()
    return report


def _reason(link: Link, result: dict[str, Any], proposed: Report | None) -> str:
    job = link.job
    if proposed and proposed.verdict == "NEEDS_REVIEW":
        return "what is left needs a person's judgement."
    if proposed:
        return f"the worker on {job.host} claimed completion, but the checks fail here."
    details = filter(None, [result["remote_problem"], result["worker_says"]])
    return ": ".join([f"on {job.host}, {_ENDINGS[job.state]}", *details])


def _settle_unsupervised(link: Link, result: dict[str, Any], *, proposed: bool) -> None:
    result["verdict"] = "UNSUPERVISED"
    link.save()
    where = f"\nThe work is at {result['ref']}." if result["ref"] else ""
    if proposed:
        summary = f"{result['worker_says']}\nNothing was verified: no Definition of Done.{where}"
        metadata = {"nerve": {"result_ref": result["ref"]}}
        link.board.complete(link.job.task_id, {"summary": summary, "metadata": metadata})
    else:
        reason = f"Nerve: {_reason(link, result, None)}{where}"
        link.board.request_review(link.job.task_id, reason, Review.UNFINISHED)
