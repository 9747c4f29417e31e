"""The agents' model: a provider's, or a script that does as the operator's prompts say."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

from attrs import field, frozen

from hermes_operator.loopback import Reply, Request, json_reply, serving

_NAME = "scripted"


@frozen(kw_only=True)
class Model:
    url: str
    name: str
    api_key: str | None = field(default=None, repr=False)
    scripted: bool = False


@contextlib.contextmanager
def scripted_model() -> Iterator[Model]:
    with serving(_answer) as origin:
        yield Model(url=f"{origin}/v1", name=_NAME, scripted=True)


def asked_call(prompt: str) -> dict[str, Any]:
    """The aip_call that a prompt asks for. Of an objective: its first capability and context."""
    lines = re.findall(r"^(\w+): (.+)$", prompt, re.MULTILINE)
    given = {name: json.loads(text) for name, text in lines}
    if "arguments" in given:
        return dict(given["arguments"])
    return {
        "parent_action_id": given["parent_action_id"],
        "capability_id": given["capabilities"][0]["id"],
        "input": given["context"],
    }


def _turn(body: dict[str, Any]) -> dict[str, Any]:
    """It is told no facts, and its prose holds none."""
    names = [tool["function"]["name"] for tool in body.get("tools") or ()]
    tool = next((name for name in names if name.endswith("aip_call")), None)
    last = body["messages"][-1]
    if tool is None or last["role"] != "user":
        return {"role": "assistant", "content": "done"}
    function = {"name": tool, "arguments": json.dumps(asked_call(last["content"]))}
    call = {"index": 0, "id": "call_1", "type": "function", "function": function}
    return {"role": "assistant", "tool_calls": [call]}


def _answer(request: Request) -> Reply:
    if request.path != "/v1/chat/completions":
        return json_reply({"error": {"message": "not served"}}, 404)
    body = json.loads(request.body)
    message = _turn(body)
    choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    completion = {"id": _NAME, "created": 0, "model": _NAME}
    if not body.get("stream"):
        return json_reply(completion | {"choices": [choice | {"message": message}]})
    event = json.dumps(completion | {"choices": [choice | {"delta": message}]})
    return Reply(200, f"data: {event}\n\ndata: [DONE]\n\n", "text/event-stream")
