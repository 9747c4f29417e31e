"""Make one operation's request to one Hermes Agent, and turn its events into chunks."""

from __future__ import annotations

import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

import httpx2

from hermes_operator.capabilities.capability import Job
from hermes_operator.capabilities.http import Upstream, read_body, require_success
from hermes_operator.model.operations import OPERATIONS, Effect
from hermes_operator.model.refusals import Refusal
from hermes_operator.model.schemas import MAX_INPUT_BYTES, require_storable
from hermes_operator.settings import Endpoint
from hermes_operator.urls import fill

_CHUNK_KINDS = {"tool": "tool", "reasoning": "thought", "approval": "progress", "run": "progress"}
# These routes serve both forms, and the table, not the caller, says which is wanted.
_STREAM_FLAGGED = ("chat", "chat_stream", "responses", "responses_stream")


class AgentApi:
    def __init__(self, endpoint: Endpoint) -> None:
        self._url = endpoint.url.rstrip("/")
        self._with_key = Upstream(self._url, {"Authorization": f"Bearer {endpoint.api_key}"})
        self._without_key = Upstream(self._url, {})

    async def request(self, name: str, input: dict[str, Any]) -> Any:
        async with self._open(name, input) as response:
            return await read_body(response, read_only=OPERATIONS[name].effect is Effect.READS)

    async def relay(self, name: str, input: dict[str, Any], job: Job) -> dict[str, Any]:
        """Store each event as it comes. Returns their count and the last one."""
        count, last = 0, None
        async with self._open(name, input) as response:
            async for event in httpx2.EventSource(response):
                if event.data != "[DONE]":
                    count, last = count + 1, _event_data(event)
                    family = str(last["event"]).partition(".")[0]
                    await job.emit(_CHUNK_KINDS.get(family, "data"), last)
        return {"event_count": count, "last_event": last}

    @contextlib.asynccontextmanager
    async def _open(self, name: str, input: dict[str, Any]) -> AsyncIterator[httpx2.Response]:
        operation = OPERATIONS[name]
        body = input.get("body", {}) if operation.body else None
        if body is not None and name in _STREAM_FLAGGED:
            body = {**body, "stream": operation.streams}
        upstream = self._with_key if operation.authenticated else self._without_key
        url, read_only = self._url + fill(operation.path, input), operation.effect is Effect.READS
        async with upstream.open(
            operation.method, url, read_only=read_only, json=body, params=input.get("query")
        ) as response:
            if not response.is_success:
                detail = json.dumps(await read_body(response, read_only=read_only))[:300]
                require_success(response, read_only=read_only, detail=detail)
            yield response


def _event_data(event: httpx2.ServerSentEvent) -> dict[str, Any]:
    try:
        data = {"event": event.event, **json.loads(event.data)}
        require_storable(data, MAX_INPUT_BYTES, "invalid_output")
    except (ValueError, TypeError, RecursionError, Refusal):
        return {"event": "event.unreadable"}
    return data
