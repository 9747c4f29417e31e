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
    tools = {tool["function"]["name"]: tool["function"] for tool in body.get("tools") or ()}
    said = body["messages"]
    start = max(place for place, message in enumerate(said) if message["role"] == "user")
    prompt, results = (
        said[start]["content"],
        [m["content"] for m in said[start:] if m["role"] == "tool"],
    )
    if not (step := next_call(prompt, results, tools)):
        return {"role": "assistant", "content": "done"}
    function = {"name": step[0], "arguments": json.dumps(step[1])}
    call = {"index": 0, "id": f"call_{len(results) + 1}", "type": "function", "function": function}
    return {"role": "assistant", "tool_calls": [call]}


def next_call(
    prompt: str, results: list[str], tools: dict[str, Any]
) -> tuple[str, dict[str, Any]] | None:
    """The tool and its arguments. It looks for a deferred tool only if the prompt says how."""
    if direct := next((name for name in tools if name.endswith("aip_call")), None):
        return None if results else (direct, asked_call(prompt))
    if not all(name in tools and name in prompt for name in ("tool_search", "tool_call")):
        return None
    if not results:
        many = "queries" in tools["tool_search"]["parameters"]["properties"]
        return "tool_search", {"queries": ["aip_call"]} if many else {"query": "aip_call"}
    if len(results) > 1 or not (found := re.search(r"\w+aip_call\b", results[0])):
        return None
    one = {"name": found[0], "arguments": asked_call(prompt)}
    many = "calls" in tools["tool_call"]["parameters"]["properties"]
    return "tool_call", {"calls": [one]} if many else one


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
