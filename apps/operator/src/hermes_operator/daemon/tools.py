"""The tools: their arguments, and who gets which."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from attrs import frozen

from hermes_operator.daemon.desk import Answer, Desk
from hermes_operator.model.records import Principal, Scope, Status
from hermes_operator.model.refusals import Refusal
from hermes_operator.model.schemas import MAX_INPUT_BYTES, Schema, object_schema, require_storable
from hermes_operator.store.database import UNAVAILABLE

log = logging.getLogger(__name__)


@frozen
class Tool:
    scope: Scope
    description: str
    handler: Callable[..., Awaitable[Answer]]
    arguments: Schema
    for_models: bool = True
    over_mcp: bool = True


def _arguments(*required: str, **properties: Any) -> Schema:
    return Schema(object_schema(properties, *required))


_NAME = {"type": "string", "minLength": 1, "maxLength": 300, "pattern": r"^[^\x00-\x1f]*$"}
_WAIT = {"type": "number", "minimum": 0, "maximum": 60, "description": "Seconds to wait."}
_REQUEST = {
    "capability_id": _NAME,
    "input": {"type": "object", "description": "As the capability's input_schema describes."},
    "idempotency_key": _NAME | {"description": "A repeat with this key runs nothing again."},
    "wait_s": _WAIT,
}

TOOLS = {
    "aip_capabilities": Tool(
        Scope.READ, "List the capabilities that you may call.", Desk.capabilities, _arguments()
    ),
    "aip_call": Tool(
        Scope.WRITE,
        "Call a capability. Returns the action when it ends or needs approval, or after wait_s.",
        Desk.call,
        _arguments(
            "capability_id",
            **_REQUEST,
            parent_action_id=_NAME | {"description": "For agents: as the task gives it."},
            action_id=_NAME | {"description": "For agents: only if the task gives one."},
        ),
    ),
    "aip_action_status": Tool(
        Scope.READ, "Read an action.", Desk.status, _arguments("action_id", action_id=_NAME)
    ),
    "aip_action_result": Tool(
        Scope.READ,
        "Wait up to wait_s for an action to end, and read it.",
        Desk.result,
        _arguments("action_id", action_id=_NAME, wait_s=_WAIT),
    ),
    "aip_action_events": Tool(
        Scope.READ,
        "Read an action's numbered chunks, from `start` on.",
        Desk.events,
        _arguments(
            "action_id",
            action_id=_NAME,
            start={"type": "integer", "minimum": 0, "maximum": 2**31 - 1},
            wait_s=_WAIT,
        ),
    ),
    "aip_action_cancel": Tool(
        Scope.WRITE, "Cancel an action.", Desk.cancel, _arguments("action_id", action_id=_NAME)
    ),
    "aip_action_list": Tool(
        Scope.READ,
        "List the tenant's actions, newest first, without their outputs.",
        Desk.actions,
        _arguments(
            status={"enum": [status.value for status in Status]},
            limit={"type": "integer", "minimum": 1, "maximum": 500},
            before=_NAME,
        ),
        for_models=False,
    ),
    "aip_delegate": Tool(
        Scope.DELEGATE,
        "Have an agent make exactly this call, under an action id that is assigned first.",
        Desk.delegate,
        _arguments("endpoint", "capability_id", endpoint=_NAME, **_REQUEST),
        for_models=False,
    ),
    # Not over MCP, so that no assistant which holds an approver's token is offered it.
    "approval_decide": Tool(
        Scope.APPROVE,
        "Approve or deny an action.",
        Desk.decide,
        _arguments(
            *("action_id", "decision", "policy_hash"),
            action_id=_NAME,
            decision={"enum": ["approved", "denied"]},
            policy_hash=_NAME,
            reason={"type": "string", "maxLength": 2000, "pattern": r"^[^\x00]*$"},
        ),
        for_models=False,
        over_mcp=False,
    ),
}


def offered(desk: Desk, caller: Principal) -> dict[str, Tool]:
    """What MCP lists for this caller."""
    is_model = desk.catalogue.agent_of(caller) is not None
    return {
        name: tool
        for name, tool in TOOLS.items()
        if tool.over_mcp and tool.scope in caller.scopes and (tool.for_models or not is_model)
    }


async def use(
    desk: Desk, caller: Principal, name: str, arguments: Any, *, over_mcp: bool
) -> Answer:
    try:
        tool = _require_tool(desk, caller, name, over_mcp)
        require_storable(arguments, MAX_INPUT_BYTES, "invalid_input")
        if isinstance(arguments, dict):  # Models write null for what they mean to leave out.
            arguments = {key: value for key, value in arguments.items() if value is not None}
        tool.arguments.check(arguments, "invalid_input")
        return await tool.handler(desk, caller, **arguments)
    except Refusal as refusal:
        log.info("refused %.40r for %s: %s", name, caller.subject, refusal.code)
        raise
    except UNAVAILABLE as error:
        log.warning("the database is unavailable: %s", getattr(error, "orig", error))
        why = "the database did not answer; repeat the request with the same idempotency_key"
        raise Refusal("store_unavailable", why) from None


def _require_tool(desk: Desk, caller: Principal, name: str, over_mcp: bool) -> Tool:
    tool = TOOLS.get(name)
    if tool is None or (over_mcp and not tool.over_mcp):
        raise Refusal("unknown_tool", "there is no such tool")
    if not tool.for_models and desk.catalogue.agent_of(caller):
        raise Refusal("not_for_models", f"no agent gets {name}, whatever its token's scope")
    if tool.scope not in caller.scopes:
        raise Refusal("insufficient_scope", f"{name} needs the scope {tool.scope}")
    return tool
