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
from hermes_operator.model.records import Action, ActionList, Chunk, Status
from hermes_operator.model.refusals import Refusal
from hermes_operator.urls import on_loopback, url_problem

_LONG_POLL_S = 30.0
# Not the strict converter: a newer daemon may send fields that this client does not know.
_converter = cattrs.Converter()


class Client:
    """A connection to a daemon. Use it in a `with` block, or call `close`.

    A failed action is a result, with `action.error`. Every method that asks the daemon raises
    `Refusal` when it says no, and `hermes_evidence.OperationalError` when no daemon answers.

    Args:
        url: The daemon's address. Beyond loopback, it must use HTTPS.
        token: The caller's bearer token.

    Raises:
        hermes_evidence.UsageError: The URL or the token cannot be used.
    """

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
        """Close the connection. Actions that were started go on."""
        self._http.close()

    def capabilities(self) -> list[dict[str, Any]]:
        """The capabilities that this token may call, each with its id and its input schema."""
        return list(self.tool("aip_capabilities")["capabilities"])

    def call(
        self,
        capability_id: str,
        input: dict[str, Any] | None = None,
        *,
        idempotency_key: str | None = None,
        wait_s: float = _LONG_POLL_S,
    ) -> Action:
        """Run a capability.

        Args:
            capability_id: An id from `capabilities`.
            input: The values that its input schema asks for.
            idempotency_key: A repeat with this key gives the first action, and runs nothing again.
            wait_s: How long to wait, at most 60.

        Returns:
            The action when it ends or needs approval, or as it stands after `wait_s`.
        """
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
        """Have the agent named `endpoint` make exactly this call.

        The other arguments and the result are those of `call`.
        """
        request = {"capability_id": capability_id, "input": input, "wait_s": wait_s}
        return self._action(
            "aip_delegate", endpoint=endpoint, idempotency_key=idempotency_key, **request
        )

    def status(self, action_id: str) -> Action:
        """The action with this id, as it stands now."""
        return self._action("aip_action_status", action_id=action_id)

    def wait(self, action_id: str, timeout_s: float = math.inf) -> Action:
        """The action with this id once it has finished, or as it stands after `timeout_s`."""
        deadline = time.monotonic() + timeout_s
        while True:
            wait_s = max(0.0, min(_LONG_POLL_S, deadline - time.monotonic()))
            action = self._action("aip_action_result", action_id=action_id, wait_s=wait_s)
            if action.status.finished or time.monotonic() >= deadline:
                return action

    def events(self, action_id: str, *, start: int = 0, follow: bool = False) -> Iterator[Chunk]:
        """Yield an action's chunks from sequence `start` on; with `follow`, until it finishes."""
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
        """List the tenant's actions, newest first and without their outputs.

        Args:
            status: Only the actions that have this status.
            limit: How many, at most 500.
            before: The id of a page's last action, for the next page.
        """
        page = self.tool("aip_action_list", status=status, limit=limit, before=before)
        return _converter.structure(page, ActionList)

    def cancel(self, action_id: str) -> Action:
        """Ask for the action with this id to be cancelled, and return it as it stands."""
        return self._action("aip_action_cancel", action_id=action_id)

    def decide(
        self, action_id: str, policy_hash: str, *, approve: bool, reason: str | None = None
    ) -> Action:
        """Approve or deny an action, and return it.

        Args:
            action_id: The action that waits for approval.
            policy_hash: That of the approval which the approver has read.
            approve: True to let it run, False to deny it.
            reason: Stored with the decision.
        """
        decision = "approved" if approve else "denied"
        request = {"action_id": action_id, "policy_hash": policy_hash, "reason": reason}
        return self._action("approval_decide", decision=decision, **request)

    def tool(self, name: str, /, **arguments: Any) -> dict[str, Any]:
        """Call any tool by name, and return its plain answer. Arguments of None are left out."""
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
