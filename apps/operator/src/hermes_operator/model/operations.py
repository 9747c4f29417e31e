"""The 27 operations, as routes of Hermes Agent 0.19.0."""

from __future__ import annotations

import enum

from attrs import frozen

PREFIX = "cap:hermes_agent:"


class Effect(enum.Enum):
    """READS can be repeated. ACTS starts a model or lets one go on, and so needs approval."""

    READS = enum.auto()
    WRITES = enum.auto()
    ACTS = enum.auto()


@frozen
class Operation:
    method: str
    path: str
    effect: Effect
    description: str
    body: bool = False
    streams: bool = False
    authenticated: bool = True


def capability_id(endpoint: str, operation: str) -> str:
    return f"{PREFIX}{endpoint}:{operation}"


_R, _W, _A = Effect.READS, Effect.WRITES, Effect.ACTS
_CHAT, _RESPONSE = "/v1/chat/completions", "/v1/responses/{response_id}"
_RUN, _SESSION = "/v1/runs/{run_id}", "/api/sessions/{session_id}"

OPERATIONS = {
    "health": Operation("GET", "/health", _R, "Say whether it is up", authenticated=False),
    "health_detailed": Operation("GET", "/health/detailed", _R, "Report its state"),
    "models": Operation("GET", "/v1/models", _R, "List its models"),
    "api_capabilities": Operation("GET", "/v1/capabilities", _R, "List its API's features"),
    "skills": Operation("GET", "/v1/skills", _R, "List its skills"),
    "toolsets": Operation("GET", "/v1/toolsets", _R, "List its toolsets"),
    "chat": Operation("POST", _CHAT, _A, "Complete a chat", body=True),
    "chat_stream": Operation("POST", _CHAT, _A, "Stream a chat", body=True, streams=True),
    "responses": Operation("POST", "/v1/responses", _A, "Create a response", body=True),
    "responses_stream": Operation(
        "POST", "/v1/responses", _A, "Stream a response", body=True, streams=True
    ),
    "response_get": Operation("GET", _RESPONSE, _R, "Read a response"),
    "response_delete": Operation("DELETE", _RESPONSE, _W, "Delete a response"),
    "run_start": Operation("POST", "/v1/runs", _A, "Start a run, without capabilities", body=True),
    "run_status": Operation("GET", _RUN, _R, "Read a run's state"),
    # The host hands out a run's events only once, so reading them is a write.
    "run_events": Operation("GET", f"{_RUN}/events", _W, "Take a run's events", streams=True),
    "run_approval": Operation("POST", f"{_RUN}/approval", _A, "Answer a run's prompt", body=True),
    "run_stop": Operation("POST", f"{_RUN}/stop", _W, "Stop a run"),
    "operator": Operation("POST", "/v1/runs", _A, "Work on an objective, governed", body=True),
    "sessions_list": Operation("GET", "/api/sessions", _R, "List its sessions"),
    "session_create": Operation("POST", "/api/sessions", _W, "Create a session", body=True),
    "session_get": Operation("GET", _SESSION, _R, "Read a session"),
    "session_patch": Operation("PATCH", _SESSION, _W, "Change a session", body=True),
    "session_delete": Operation("DELETE", _SESSION, _W, "Delete a session"),
    "session_messages": Operation("GET", f"{_SESSION}/messages", _R, "Read a session's messages"),
    "session_fork": Operation("POST", f"{_SESSION}/fork", _W, "Fork a session", body=True),
    "session_chat": Operation("POST", f"{_SESSION}/chat", _A, "Chat in a session", body=True),
    "session_chat_stream": Operation(
        "POST", f"{_SESSION}/chat/stream", _A, "Stream a session's chat", body=True, streams=True
    ),
}
