"""The start and the end of an agent's turn: the contract is locked, and stopping needs proof."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...errors import NerveError
from ...proof.report import Report
from ...redaction import describe
from ...text import printable
from . import locking, places, worktrees
from .task import UNFINISHED, Task, held

Event = Mapping[str, Any]
Answer = dict[str, Any]
# Claude Code overrides the eighth refusal in a row in silence, and Codex may never.
MAX_REFUSALS = 7
NO_WORK = "No files needed changing."
PASS_ENV_VARIABLE = "HERMES_NERVE_PASS_ENV"
_SENT_BY_THE_CLIENT = ("<task-notification", "<subagent_notification", "<hook_prompt")


def answer(client: str, event: Event) -> Answer:
    handle = {"SessionStart": _resumed, "UserPromptSubmit": _prompted, "Stop": _stopping}
    with held(event["session_id"]) as task:
        return handle[event["hook_event_name"]](task, client, event)


def _started_in(client: str, event: Event) -> Path:
    """Claude Code's `cwd` follows the agent's `cd`."""
    here = Path(event["cwd"]).resolve()
    if client == "claude-code" and (given := os.environ.get("CLAUDE_PROJECT_DIR")):
        project = Path(given).resolve()
        if (
            here.is_relative_to(project)
            and len({*map(places.repository_top, (here, project))}) == 1
        ):
            return project
    return here


def _resumed(task: Task | None, client: str, event: Event) -> Answer:
    if task is None and (
        task := locking.adopt(client, event["session_id"], _started_in(client, event))
    ):
        task.save()
    # A summary or a fork may have lost the briefing.
    forgotten = event["source"] in ("compact", "fork")
    return _briefing(task, event) if task and forgotten and task.phase in UNFINISHED else {}


def _prompted(earlier: Task | None, client: str, event: Event) -> Answer:
    prompt, session, here = event["prompt"], event["session_id"], _started_in(client, event)
    if prompt.lstrip().startswith(_SENT_BY_THE_CLIENT):
        return {}
    try:
        task = locking.lock(earlier, client, session, here, prompt)
    except NerveError as error:
        if not (earlier and earlier.phase in UNFINISHED):
            failed = Task(session, client, str(here), locking.title_of(prompt))
            failed.enter("INVALID_CONTRACT", describe(error))
        reason = f"Nerve cannot lock the Definition of Done, so no work starts. {describe(error)}"
        return {"decision": "block", "reason": reason}
    if task is None:
        return {}
    task.enter("OPEN")
    if earlier and earlier.contract == task.contract and earlier.phase in UNFINISHED:
        return {}
    return _briefing(task, event)


def _briefing(task: Task, event: Event) -> Answer:
    outline = printable(task.prover().report().outline())
    told = f"Nerve will not let you stop until this Definition of Done holds:\n{outline}"
    return {
        "systemMessage": f"Nerve locked this Definition of Done:\n{outline}",
        "hookSpecificOutput": {
            "hookEventName": event["hook_event_name"],
            "additionalContext": told + _way_out(task),
        },
    }


def _way_out(task: Task) -> str:
    """The repository's list covers every prompt, and some prompts are only questions."""
    hint = f'\nIf you were not asked for a change and made none, end your reply with "{NO_WORK}"'
    return "" if task.from_prompt else hint


def _stopping(task: Task | None, client: str, event: Event) -> Answer:
    if not task or task.phase not in (*UNFINISHED, "PROVED"):
        return {}
    if event.get("permission_mode") == "plan" or _is_waiting(event):
        return {}
    # First, so that a hook that is killed or overridden leaves the truth behind.
    task.enter("UNPROVED", "its checks did not finish")
    try:
        worktrees.follow(task, Path(event["cwd"]).resolve())
        return _judge(task, event)
    except NerveError as error:
        task.enter("UNPROVED", describe(error))
        raise


def _is_waiting(event: Event) -> bool:
    """For another agent, which will wake it. A shell in the background may never end."""
    return any(
        job.get("type") in ("subagent", "workflow") for job in event.get("background_tasks") or ()
    )


def _judge(task: Task, event: Event) -> Answer:
    prover = task.prover(tuple(os.environ.get(PASS_ENV_VARIABLE, "").replace(",", " ").split()))
    scene = prover.scene()
    untouched = scene.now.files == scene.start.snapshot.files and not task.from_prompt
    if untouched and NO_WORK.lower() in (event.get("last_assistant_message") or "").lower():
        task.enter("NO_CHANGE", "the agent changed nothing, and said that nothing was asked")
        return {"systemMessage": "Nerve: nothing was changed, and nothing was checked."}
    if not (report := prover.report(scene.now)).passed:
        prover.send_disputes_to_review()
        report = prover.prove()
        task.left_at = prover.scene().now.digest
    if report.passed:
        task.enter("PROVED")
        where = f" in {task.workspace}" if task.moved_from else ""
        return {"systemMessage": f"Nerve: proved{where} ({', '.join(report.verified)})."}
    if report.verdict == "NEEDS_REVIEW":
        task.enter("NEEDS_REVIEW", "what is left needs a person's judgement")
        return _tell_user(task, report, f"To settle it, run: hermes-nerve accept {task.id}")
    if task.refusals >= MAX_REFUSALS:
        task.enter("UNPROVED", f"the agent stopped after {task.refusals} refusals")
        return _tell_user(task, report, f"For the evidence, run: hermes-nerve status {task.id}")
    task.refusals += 1
    task.enter("UNPROVED", "its last attempt to stop was refused")
    return {"decision": "block", "reason": report.refusal() + _way_out(task) * untouched}


def _tell_user(task: Task, report: Report, advice: str) -> Answer:
    left = "".join(
        f"\n- {s.criterion.id} {s.state}: {s.criterion.description}" for s in report.missing
    )
    return {"systemMessage": printable(f"Nerve: {task.phase}; {task.note}.{left}\n{advice}")}
