"""Anthropic's Messages API and OpenAI's Responses API, to and from chat completions."""

import json


def _text(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""


def _stream(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _calls(message):
    for each in message.get("tool_calls", []):
        yield each["id"], each["function"]["name"], each["function"]["arguments"]


class Messages:
    """What Claude Code speaks."""

    @staticmethod
    def read(body):
        messages = []
        for message in body["messages"]:
            content = message["content"]
            for part in content if isinstance(content, list) else [{"text": content}]:
                if part.get("type") == "tool_result":
                    messages.append({"role": "tool", "content": _text(part.get("content"))})
                else:
                    messages.append({"role": message["role"], "content": part.get("text", "")})
        tools = [{"function": tool} for tool in body.get("tools", [])]
        return {"messages": messages, "tools": tools}

    @staticmethod
    def write(message, request, number):
        cached = request.cached_tokens
        usage = {"input_tokens": request.prompt_tokens - cached, "cache_read_input_tokens": cached}
        head = {"id": f"msg_{number:06}", "type": "message", "role": "assistant", "content": []}
        head |= {"model": "scripted", "usage": {**usage, "output_tokens": 1}}
        blocks = []
        if thought := message.get("reasoning_content"):
            delta = {"type": "thinking_delta", "thinking": thought}
            blocks.append(({"type": "thinking", "thinking": "", "signature": "none"}, delta))
        if text := message["content"]:
            blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": text}))
        for call_id, name, arguments in _calls(message):
            start = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
            blocks.append((start, {"type": "input_json_delta", "partial_json": arguments}))
        events = [{"type": "message_start", "message": head}]
        for index, (start, delta) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
            events.append({"type": "content_block_stop", "index": index})
        stop = {"stop_reason": "tool_use" if request.reply.calls else "end_turn"}
        output = {"output_tokens": request.completion_tokens}
        events.append({"type": "message_delta", "delta": stop, "usage": output})
        return _stream([*events, {"type": "message_stop"}])


class Responses:
    """What Codex speaks. A tool in a namespace is called as `NAMESPACE.NAME`."""

    @staticmethod
    def read(body):
        messages = [
            {"role": "tool", "content": _text(item["output"])}
            if "output" in item
            else {"role": item.get("role", "user"), "content": _text(item["content"])}
            for item in body["input"]
            if "output" in item or item.get("type", "message").endswith("message")
        ]
        tools = [
            {"function": {**tool, "name": ".".join(filter(None, [outer, tool.get("name")]))}}
            for given in body.get("tools", [])
            for outer in [given["name"] if "tools" in given else None]
            for tool in given.get("tools", [given])
        ]
        return {"messages": messages, "tools": tools}

    @staticmethod
    def write(message, request, number):
        items = []
        if thought := message.get("reasoning_content"):
            summary = [{"type": "summary_text", "text": thought}]
            items.append({"type": "reasoning", "id": f"rs_{number:06}", "summary": summary})
        if text := message["content"]:
            content = [{"type": "output_text", "text": text}]
            items.append({"type": "message", "role": "assistant", "content": content})
        for call_id, name, arguments in _calls(message):
            namespace, _, name = name.rpartition(".")
            item = {"type": "function_call", "arguments": arguments}
            if list(json.loads(arguments)) == ["input"]:
                item = {"type": "custom_tool_call", **json.loads(arguments)}
            items.append({**item, "call_id": call_id, "name": name, "namespace": namespace or None})
        usage = {
            "input_tokens": request.prompt_tokens,
            "input_tokens_details": {"cached_tokens": request.cached_tokens},
            "output_tokens": request.completion_tokens,
            "total_tokens": request.prompt_tokens + request.completion_tokens,
        }
        response = {"id": f"resp_{number:06}"}
        return _stream(
            [
                {"type": "response.created", "response": response},
                *({"type": "response.output_item.done", "item": item} for item in items),
                {"type": "response.completed", "response": {**response, "usage": usage}},
            ]
        )


DIALECTS = {"/v1/messages": Messages, "/v1/responses": Responses}
