"""Read Codex's rollouts: lines of `{timestamp, type, payload}`, or flat ones from old versions."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ...model.values import moment, name, part, word
from ...sources.capture import Capture
from ...sources.transcripts import TranscriptReader, first_rows
from .rollout import BUILT_IN_CALLS, RUN_TOOLS, Rollout, parent_of

Row = Mapping[str, Any]
_STORES = ("sessions", "archived_sessions")
# Lines, events and items that hold no call, or only repeat one.
_BOOKKEEPING = frozenset(
    {
        *("message", "reasoning", "compacted", "compaction", "world_state", "ghost_snapshot"),
        *("task_started", "user_message", "agent_message", "agent_reasoning", "context_compacted"),
        *("agent_reasoning_raw_content", "thread_settings_applied", "thread_rolled_back"),
        *("thread_name_updated", "thread_goal_updated", "entered_review_mode"),
        *("exited_review_mode", "web_search_end", "image_generation_end", "state"),
        *("collab_agent_spawn_end", "collab_waiting_end", "collab_close_end", "undo_completed"),
        *("sub_agent_activity", "inter_agent_communication_metadata", "guardian_assessment"),
        *("collab_agent_interaction_end", "collab_resume_end", "dynamic_tool_call_request"),
        *("UserMessage", "AgentMessage", "Reasoning", "Plan", "HookPrompt", "ContextCompaction"),
        *("WebSearch", "ImageGeneration", "EnteredReviewMode", "ExitedReviewMode"),
    }
)


def _meta(row: Row) -> Row:
    """A thread's first line, or nothing."""
    if row.get("type") == "session_meta":
        return part(row, "payload")
    return row if row.keys() >= {"id", "timestamp", "instructions"} else {}


def _first_meta(file: Path) -> Row:
    rows = (
        row for mark in (b'"session_meta"', b'"instructions"') for row in first_rows(file, mark, 5)
    )
    return next(filter(None, map(_meta, rows)), {})


class Codex(TranscriptReader):
    host = "codex"

    def __init__(self, capture: Capture) -> None:
        super().__init__(capture)
        self._rollouts: dict[str, Rollout] = {}
        self._current: Rollout | None = None
        self._just_began = False

    def places(self) -> list[Path]:
        home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").expanduser()
        return [home / store for store in _STORES if (home / store).is_dir()]

    def files(self, folder: Path) -> Iterable[Path]:
        """Compressed ones too, so that they are reported as unread."""
        stores = [folder / store for store in _STORES if (folder / store).is_dir()] or [folder]
        return (file for store in stores for file in store.rglob("*.jsonl*"))

    def ties(self, file: Path) -> set[str]:
        meta = _first_meta(file)
        return set(filter(None, [name(meta.get("id")), parent_of(meta)]))

    def companions(self, file: Path) -> Iterator[Path]:
        """Its subagents, which may have started on a later day."""
        if not (own := name(_first_meta(file).get("id"))):
            return
        store = next((folder for folder in file.resolve().parents if folder.name in _STORES), None)
        others = self.files(store.parent) if store else file.parent.glob("*.jsonl")
        waiting = {other: _first_meta(other) for other in sorted(others)}
        known = {own}
        while children := [
            other
            for other, meta in waiting.items()
            if parent_of(meta) in known and "subagent" in part(meta, "source")
        ]:
            known.update(name(waiting.pop(child).get("id")) or own for child in children)
            yield from children

    def open_file(self, file: Path) -> None:
        self._current, self._just_began = None, False

    def read_row(self, row: Row, where: str) -> bool:
        if meta := _meta(row):
            if not self._just_began:  # Or this is the copy of its parent's first line.
                fresh = Rollout(meta, self.host)
                self._current = self._rollouts.setdefault(fresh.agent["id"], fresh)
                self._current.active(moment(row.get("timestamp")))
                self.threads[fresh.agent["id"]] = self._current
            self._just_began = True
            return True
        if not self._current or row.keys() & {"session_id", "sessionid", "resourcespans"}:
            return False
        self._just_began = False
        time = moment(row.get("timestamp"))
        self._current.active(time)
        body = part(row, "payload") if "payload" in row else row
        wrapped = row.get("type") in ("response_item", "event_msg")
        kind = (
            body.get("type", "role" in body and "message")
            if wrapped
            else row.get("type", row.get("record_type"))
        )
        self._read(self._current, name(kind) or "", body, time, where)
        return True

    def _read(self, thread: Rollout, kind: str, body: Row, time: float | None, where: str) -> None:
        item = part(body, "item") if kind == "item_completed" else body
        kind = str(item.get("type")) if kind == "item_completed" else kind
        if kind in ("function_call", "custom_tool_call", *BUILT_IN_CALLS):
            if not thread.asked(item, time):
                self.capture.note("undecoded_call", where)
        elif kind.endswith("_output"):
            if not thread.returned(item, time):
                self.capture.note("undecoded_call", where)
        elif kind in RUN_TOOLS:
            thread.ran(item, body, time)
        elif kind == "token_usage_record":
            thread.recorded_usage(body)
        elif kind == "token_count":
            thread.counted_usage(part(body, "info"))
        elif kind == "turn_context":
            thread.agent["model"] = name(body.get("model")) or thread.agent["model"]
        elif kind in ("task_complete", "turn_aborted", "error"):
            thread.agent["end_reason"] = _ending(kind, body)
        elif kind not in _BOOKKEEPING:
            self.unknown(kind, item, where)

    def finish(self) -> None:
        rollouts = self._rollouts
        made = {key: (set(each.calls), set(each.usage)) for key, each in rollouts.items()}
        for own, thread in rollouts.items():
            if thread.scripted_tools - {call["tool"] for call in thread.calls.values()}:
                self.capture.note("undecoded_call", f"a script in session {own}")
            for ancestor in _ancestors(thread, rollouts):
                thread.drop_copies(*made[ancestor])
            for call in thread.calls.values():
                if child := rollouts.get(call["child_session_id"] or ""):
                    child.agent["parent_call_id"] = call["call_id"]
                elif call["child_session_id"]:
                    self.capture.note("missing_subagent", call["child_session_id"])
            self.capture.add(thread.session())


def _ancestors(thread: Rollout, rollouts: Mapping[str, Rollout]) -> list[str]:
    found = [thread.agent["id"]]
    while (parent := rollouts[found[-1]].agent["parent"]) in rollouts and parent not in found:
        found.append(parent or "")
    return found[1:]


def _ending(kind: str, body: Row) -> str | None:
    """An error's message may quote the conversation, so only its code is kept."""
    if kind == "turn_aborted":
        return f"aborted: {word(body.get('reason')) or 'no reason'}"
    if not (error := body if kind == "error" else part(body, "error")):
        return None
    info = error.get("codex_error_info")
    code = word(next(iter(info), None) if isinstance(info, dict) else info)
    return "failed: API error" + ("" if code in (None, "other") else f" {code}")
