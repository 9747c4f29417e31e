"""Call a daemon from a program or a notebook."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Iterator
from typing import Any, Self

import cattrs
import httpx2

from hermes_evidence import OperationalError, UsageError
from hermes_operator.records import Action, ActionList, Chunk, Status
from hermes_operator.refusals import Refusal
from hermes_operator.urls import on_loopback, url_problem

_LONG_POLL_S = 30.0
# Not the strict converter: a newer daemon may send fields that this client does not know.
_converter = cattrs.Converter()


class Client:
    """Every method raises Refusal when the daemon says no. A failed action is a result."""

    def __init__(self, url: str, token: str) -> None:
        if why := url_problem(url, private=True):
            raise UsageError(f"cannot use {url}", why)
        token = token.strip()
        if not (token and token.isascii() and token.isprintable()):
            raise UsageError("cannot use the token", "it is not one line of ASCII")
        self.url = url.rstrip("/").removesuffix("/mcp")
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            timeout=120,
            trust_env=not on_loopback(url),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def capabilities(self) -> list[dict[str, Any]]:
        return list(self.tool("aip_capabilities")["capabilities"])

    def call(
        self,
        capability_id: str,
        input: dict[str, Any] | None = None,
        *,
        idempotency_key: str | None = None,
        wait_s: float = _LONG_POLL_S,
    ) -> Action:
        """Returns when the action ends or needs approval, or after `wait_s` (at most 60)."""
        request = {"capability_id": capability_id, "input": input, "wait_s": wait_s}
        return self._action("aip_call", idempotency_key=idempotency_key, **request)

    def delegate(
        self,
        endpoint: str,
        capability_id: str,
        input: dict[str, Any] | None = None,
        *,
        idempotency_key: str | None = None,
        wait_s: float = _LONG_POLL_S,
    ) -> Action:
        """Have an agent make exactly this call. Returns as `call` does."""
        request = {"capability_id": capability_id, "input": input, "wait_s": wait_s}
        return self._action(
            "aip_delegate", endpoint=endpoint, idempotency_key=idempotency_key, **request
        )

    def status(self, action_id: str) -> Action:
        return self._action("aip_action_status", action_id=action_id)

    def wait(self, action_id: str, timeout_s: float = math.inf) -> Action:
        """The finished action, or the unfinished one when the time is up."""
        deadline = time.monotonic() + timeout_s
        while True:
            wait_s = max(0.0, min(_LONG_POLL_S, deadline - time.monotonic()))
            action = self._action("aip_action_result", action_id=action_id, wait_s=wait_s)
            if action.status.finished or time.monotonic() >= deadline:
                return action

    def events(self, action_id: str, *, start: int = 0, follow: bool = False) -> Iterator[Chunk]:
        """The stored chunks from `start` on; with `follow`, also those to come."""
        wait_s = _LONG_POLL_S if follow else 0
        while True:
            page = self.tool("aip_action_events", action_id=action_id, start=start, wait_s=wait_s)
            yield from _converter.structure(page["chunks"], list[Chunk])
            start += len(page["chunks"])
            if not page["chunks"] and (page["finished"] or not follow):
                return

    def actions(
        self, *, status: Status | str | None = None, limit: int = 50, before: str | None = None
    ) -> ActionList:
        """The tenant's actions. Pass the last one's id as `before` for the next page."""
        page = self.tool("aip_action_list", status=status, limit=limit, before=before)
        return _converter.structure(page, ActionList)

    def cancel(self, action_id: str) -> Action:
        return self._action("aip_action_cancel", action_id=action_id)

    def decide(
        self, action_id: str, policy_hash: str, *, approve: bool, reason: str | None = None
    ) -> Action:
        """Approve or deny. `policy_hash` is that of the approval which the approver has read."""
        decision = "approved" if approve else "denied"
        request = {"action_id": action_id, "policy_hash": policy_hash, "reason": reason}
        return self._action("approval_decide", decision=decision, **request)

    def tool(self, name: str, /, **arguments: Any) -> dict[str, Any]:
        """Any tool's plain answer. Arguments that are None are left out."""
        body = json.dumps({key: value for key, value in arguments.items() if value is not None})
        try:
            response = self._http.post(f"{self.url}/v1/tools/{name}", content=body)
        except httpx2.HTTPError as error:
            why, fix = str(error) or type(error).__name__, "is `hermes operator serve` running?"
            raise OperationalError(f"no answer from {self.url}", why, fix=fix) from None
        try:
            answer = dict(response.json())
            if not response.is_success:
                raise Refusal(answer["refused"]["code"], answer["refused"]["message"])
        except (ValueError, TypeError, KeyError):
            why = f"it gave HTTP {response.status_code}, and not an operator's answer"
            raise OperationalError(f"cannot use {self.url}", why, fix="check the URL") from None
        return answer

    def _action(self, name: str, /, **arguments: Any) -> Action:
        return _converter.structure(self.tool(name, **arguments), Action)
