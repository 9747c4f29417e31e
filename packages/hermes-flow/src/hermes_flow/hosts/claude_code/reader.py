"""Read Claude Code's transcripts. Their format is internal, so little is taken on trust."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...model.values import count, mapping, moment, name, number, part, word
from ...sources.capture import Capture
from ...sources.threads import answered
from ...sources.transcripts import TranscriptReader, first_rows
from .conversations import Conversation, settle

Row = Mapping[str, Any]
_TOKENS = {
    "input_tokens": ("input_tokens", "inputTokens"),
    "output_tokens": ("output_tokens", "outputTokens"),
    "cache_read_tokens": ("cache_read_input_tokens", "cacheReadInputTokens"),
    "cache_write_tokens": ("cache_creation_input_tokens", "cacheCreationInputTokens"),
}
# Lines that hold no call of their own. The first four do not name their session.
_SESSIONLESS = ("summary", "file-history-snapshot", "file-history-delta", "attribution-snapshot")
_BOOKKEEPING = frozenset(
    {
        *(*_SESSIONLESS, "system", "attachment", "progress", "queue-operation", "last-prompt"),
        *("api-request", "api-request-route", "api-request-shape", "api-request-blob"),
        *("atis-latch", "tools-used", "mode", "permission-mode", "custom-title", "ai-title", "tag"),
        *("agent-name", "agent-color", "agent-setting", "pr-link", "worktree-state"),
        *("content-replacement", "fork-context-ref", "frame-link", "relocated"),
    }
)
_PROSE = (
    "text",
    "thinking",
    "redacted_thinking",
    "image",
    "document",
    "tool_reference",
    "fallback",
)
_LINES_LOOKED_AT = 500


class ClaudeCode(TranscriptReader):
    host = "claude-code"

    def __init__(self, capture: Capture) -> None:
        super().__init__(capture)
        self._conversations: dict[str, Conversation] = {}
        self._sidechains: dict[str | None, str] = {}  # A line's uuid, to its unnamed subagent.
        self._about: Row = {}  # What lies beside a subagent's file.
        self._folder_session: str | None = None  # The session in whose folder that file is.
        self._file_session: str | None = None  # For lines that name none.
        self._is_mine = False

    def places(self) -> list[Path]:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        given = os.environ.get("CLAUDE_CONFIG_DIR")
        homes = (
            [Path(given).expanduser()] if given else [Path.home() / ".claude", config / "claude"]
        )
        return [home / "projects" for home in homes if (home / "projects").is_dir()]

    def files(self, folder: Path) -> Iterable[Path]:
        """Other files there, such as the list of prompts, are no transcripts."""
        store = folder / "projects" if (folder / "projects").is_dir() else folder
        return (
            file
            for file in store.rglob("*.jsonl")
            if file.name.startswith("agent-") or "subagents" not in file.relative_to(store).parts
        )

    def ties(self, file: Path) -> set[str]:
        rows = first_rows(file, b'"sessionId"', _LINES_LOOKED_AT)
        if not (first := next((row for row in rows if "type" in row and "sessionId" in row), None)):
            return set()
        reply = next(
            (r for r in first_rows(file, b'"assistant"', None) if r.get("type") == "assistant"), {}
        )
        ids = [first["sessionId"], first.get("agentId"), reply.get("agentId"), file.stem]
        ids += [reply.get("requestSessionId"), part(reply, "forkedFrom").get("sessionId")]
        return set(filter(None, map(name, [*ids, part(reply, "message").get("id")])))

    def companions(self, file: Path) -> Iterable[Path]:
        """Its subagents: in a folder of the session's name, or in older versions beside it."""
        beside = (other for other in file.parent.glob("agent-*.jsonl") if other != file)
        below = (file.parent / file.stem / "subagents").rglob("agent-*.jsonl")
        return sorted([*below, *(other for other in beside if file.stem in self.ties(other))])

    def open_file(self, file: Path) -> None:
        about = file.with_name(f"{file.stem}.meta.json")
        self._about = mapping(about.read_bytes()) if about.is_file() else {}
        self._is_mine, self._file_session = False, name(file.stem)
        above = (folder.parent.name for folder in file.parents if folder.name == "subagents")
        self._folder_session = name(next(above, None))

    def read_row(self, row: Row, where: str) -> bool:
        kind, session = name(row.get("type")), name(row.get("sessionid"))
        if kind in ("user", "assistant") and part(row, "message") and "session_id" not in row:
            session = self._folder_session or session or self._file_session
        if not (kind and (session or kind in _SESSIONLESS)):
            if mine := self._is_mine and "session_id" not in row and "payload" not in row:
                self._read_other(kind, row, where)
            return mine
        self._is_mine = True
        if session and kind in ("user", "assistant"):
            self._read_message(self._conversation(session, row), row, where)
        elif session and kind == "call-started":
            self._conversation(session, row).started(name(row.get("tooluseid")), row.get("name"))
        elif session and kind == "cost-state":
            self._conversation(session, row).spent(_spent(part(row, "modelusage")))
        else:
            self._read_other(kind, row, where)
        if session in self._conversations and not (row.get("issidechain") or row.get("agentid")):
            self._conversations[session].saw(moment(row.get("timestamp")))
        return True

    def _read_other(self, kind: str | None, row: Row, where: str) -> None:
        if kind not in _BOOKKEEPING:
            self.unknown(kind, row, where)

    def _conversation(self, session: str, row: Row) -> Conversation:
        own = name(row.get("agentid"))
        if not own and row.get("issidechain"):  # Old versions mixed these into the parent's file.
            own = self._sidechains.get(name(row.get("parentuuid"))) or name(row.get("uuid"))
            self._sidechains[name(row.get("uuid"))] = own = own or f"{session}/sidechain"
        if (found := self._conversations.get(own or session)) is None:
            found = self.threads[own or session] = Conversation(own or session, session, self.host)
            self._conversations[own or session] = found
            if own:
                found.relation, agent, about = "delegation", found.agent, self._about
                agent["parent"] = name(about.get("parentAgentId")) or session
                agent["role"] = name(about.get("agentType"))
                agent["parent_call_id"] = name(about.get("toolUseId"))
        return found

    def _read_message(self, conversation: Conversation, row: Row, where: str) -> None:
        message, time = part(row, "message"), moment(row.get("timestamp"))
        reply = name(message.get("id")) or name(row.get("uuid")) or where
        origin = name(part(row, "forkedfrom").get("sessionId") or row.get("requestsessionid"))
        conversation.line(reply, time, origin)
        if row["type"] == "assistant":
            self._read_reply(conversation, row, reply)
        content = message.get("content")
        if not isinstance(content, list | str):
            self.capture.note("unreadable_row", f"{where}: a message with no content")
        for block in content if isinstance(content, list) else ():
            kind = str(block.get("type")) if isinstance(block, dict) else "text"
            if kind.endswith("tool_use"):
                if not (tool := _tool(block)):
                    self.capture.note("undecoded_call", where)
                conversation.asked(reply, name(block.get("id")), tool or "unknown", time)
            elif kind.endswith("tool_result"):
                self._read_result(conversation, block, part(row, "tooluseresult"), time)
            elif kind not in _PROSE:
                self.unknown(kind, block, where)

    def _read_reply(self, conversation: Conversation, row: Row, reply: str) -> None:
        message, agent = part(row, "message"), conversation.agent
        if row.get("isapierrormessage"):
            reasons = [word(row.get("error")), count(row.get("apierrorstatus"))]
            agent["end_reason"] = " ".join(map(str, filter(None, ["failed: API error", *reasons])))
        elif message.get("model") != "<synthetic>":
            agent["end_reason"], agent["model"] = None, name(message.get("model")) or agent["model"]
            usage = part(message, "usage")
            tokens = {field: count(usage.get(key)) for field, (key, _) in _TOKENS.items()}
            conversation.used(reply, tokens, number(row.get("costusd")))

    def _read_result(
        self, conversation: Conversation, block: Row, about: Row, time: float | None
    ) -> None:
        call_id = name(block.get("tool_use_id"))
        if not (call := conversation.latest.get(call_id)):
            call = conversation.unasked(call_id, time)
        failed = block.get("is_error") or str(part(block, "content").get("type")).endswith("error")
        answered(call, "error" if failed else "ok", time)
        if child := name(about.get("agentId")):
            call["child_session_id"] = child
            conversation.children[child] = word(about.get("agentType"))

    def finish(self) -> None:
        settle(self._conversations, self.capture)


def _tool(block: Row) -> str | None:
    tool, server = name(block.get("name")), name(block.get("server_name"))
    return name(f"mcp__{server}__{tool}") if tool and server else tool


def _spent(by_model: Row) -> dict[str, int]:
    return {
        field: sum(count(part(by_model, model).get(key)) or 0 for model in by_model)
        for field, (_, key) in _TOKENS.items()
    }
