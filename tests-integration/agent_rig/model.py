"""A scripted stand-in for a model provider, on loopback. It thinks in chat completions."""

import contextlib
import itertools
import json
import math
import socket
import threading
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .dialects import DIALECTS
from .network import LOOPBACK

MODEL_NAME = "scripted"


@dataclass(frozen=True)
class Reply:
    """One model turn. Use `dataclasses.replace` to add reasoning or to claim a prompt size."""

    text: str = ""
    calls: tuple[tuple[str, dict[str, Any]], ...] = ()
    reasoning: str = ""
    status: int = 200
    prompt_tokens: int | None = None


def say(text: str) -> Reply:
    return Reply(text=text)


def call(tool: str, /, **arguments: Any) -> Reply:
    return Reply(calls=((tool, arguments),))


def together(*replies: Reply) -> Reply:
    """Several tool calls in one turn."""
    return Reply(calls=tuple(one for reply in replies for one in reply.calls))


def fail(status: int) -> Reply:
    return Reply(text=f"scripted HTTP {status}", status=status)


@dataclass
class Request:
    """One request from the host, and what was answered."""

    body: dict[str, Any]
    script: str | None = None  # None for the host's side requests: summaries, titles, judges.
    reply: Reply = field(default_factory=Reply)
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def cached_tokens(self) -> int:
        """The part of the prompt that the other dialects report as read from a cache."""
        return self.prompt_tokens // 4

    @property
    def tools(self) -> list[str]:
        return [tool["function"]["name"] for tool in self.body.get("tools") or []]

    def texts(self, role: str | None = None) -> list[str]:
        """The text of each message, or of one role's: `texts("tool")[-1]` is the last result."""
        messages = self.body["messages"]
        contents = [m.get("content") or "" for m in messages if role in (None, m["role"])]
        return [text if isinstance(text, str) else json.dumps(text) for text in contents]


Step = Reply | Callable[[Request], Reply]


def count_tokens(*parts: Any) -> int:
    """One token per four bytes of compact JSON: no real tokenizer, but the same for every run."""
    return math.ceil(len(json.dumps(parts, ensure_ascii=False, separators=(",", ":")).encode()) / 4)


class ScriptedModel:
    def __init__(self, listener: socket.socket) -> None:
        self.requests: list[Request] = []
        self.outside_fetches: list[str] = []  # Refused, as the host's HTTP proxy.
        self.errors: list[str] = []  # Tracebacks of steps that raised.
        self.spans: list[bytes] = []  # What was posted to it as an OTLP collector.
        self.reply_ids = itertools.count(1)
        self.when_finished: Step = say("Done.")
        self.side_reply: Step = self._summary
        self._scripts: dict[str, deque[Step]] = {}
        self._call_ids = itertools.count(1)
        self._lock = threading.Lock()
        listener.bind((LOOPBACK, 0))
        listener.listen(128)
        self.origin = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        self.url = f"{self.origin}/v1"
        self._server = ThreadingHTTPServer((LOOPBACK, 0), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket, self._server.model = listener, self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, trigger: str, *steps: Step) -> None:
        """Queue steps for conversations whose prompt holds `trigger`; each request takes one."""
        with self._lock:
            self._scripts.setdefault(trigger, deque()).extend(steps)

    def requests_for(self, trigger: str) -> list[Request]:
        return [request for request in self.requests if request.script == trigger]

    def unplayed(self) -> dict[str, int]:
        """How many steps each unfinished script has left."""
        return {trigger: len(steps) for trigger, steps in self._scripts.items() if steps}

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _trigger(self, request: Request) -> str | None:
        # The earliest wins, because later messages quote the goals of delegated children.
        for text in request.texts("user"):
            if found := [trigger for trigger in list(self._scripts) if trigger in text]:
                return min(found, key=lambda trigger: (text.index(trigger), -len(trigger)))
        return None

    def _summary(self, request: Request) -> Reply:
        # Naming the trigger keeps a compressed conversation on its script.
        return say(f"Summary of the work so far. {self._trigger(request) or ''}")

    def answer(self, request: Request) -> dict[str, Any]:
        """Play the next step, record it, and return the assistant message."""
        with self._lock:
            request.script = self._trigger(request) if request.tools else None
            steps = self._scripts.get(request.script)
            step = steps.popleft() if steps else self.when_finished
            self.requests.append(request)
        if not request.tools:
            step = self.side_reply
        try:
            reply = request.reply = step if isinstance(step, Reply) else step(request)
        except Exception:
            self.errors.append(traceback.format_exc())
            reply = request.reply = fail(400)
        measured = count_tokens(request.body["messages"], request.body.get("tools"))
        request.prompt_tokens = reply.prompt_tokens or measured
        request.completion_tokens = count_tokens(reply.text, reply.reasoning, reply.calls)
        message: dict[str, Any] = {"role": "assistant", "content": reply.text or None}
        if reply.reasoning:
            message["reasoning_content"] = reply.reasoning
        if reply.calls:
            message["tool_calls"] = [
                {
                    "index": index,
                    "id": f"call_{next(self._call_ids):06}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for index, (name, arguments) in enumerate(reply.calls)
            ]
        return message


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass

    def do_CONNECT(self) -> None:
        self.server.model.outside_fetches.append(self.path)
        self._error(403, "the test rig allows no outside fetch")

    def do_GET(self) -> None:
        if not self.path.startswith("/"):
            self.do_CONNECT()
        elif self.path == "/v1/models":
            self._send(200, json.dumps({"object": "list", "data": [{"id": MODEL_NAME}]}))
        else:
            self._error(404, "not served")

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        dialect = DIALECTS.get(self.path.partition("?")[0])
        if self.path == "/v1/traces":
            self.server.model.spans.append(body)
            self._send(200, "{}")
            return
        if not dialect and self.path != "/v1/chat/completions":
            self.do_GET()
            return
        request = Request(dialect.read(json.loads(body)) if dialect else json.loads(body))
        message = self.server.model.answer(request)
        if request.reply.status != 200:
            self._error(request.reply.status, request.reply.text)
        elif dialect:
            number = next(self.server.model.reply_ids)
            self._send(200, dialect.write(message, request, number), "text/event-stream")
        else:
            self._complete(message, request)

    def _complete(self, message: dict[str, Any], request: Request) -> None:
        finish = "tool_calls" if request.reply.calls else "stop"
        head = {"id": "chatcmpl-scripted", "created": 0, "model": MODEL_NAME}
        usage = {
            "prompt_tokens": request.prompt_tokens,
            "completion_tokens": request.completion_tokens,
            "total_tokens": request.prompt_tokens + request.completion_tokens,
        }
        if not request.body.get("stream"):
            choice = {"index": 0, "message": message, "finish_reason": finish}
            whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
            self._send(200, json.dumps(whole))
            return
        chunks = [
            {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
            {"choices": [], "usage": usage},
        ]
        lines = [json.dumps({**head, "object": "chat.completion.chunk", **c}) for c in chunks]
        self._send(200, "".join(f"data: {x}\n\n" for x in [*lines, "[DONE]"]), "text/event-stream")

    def _error(self, status: int, text: str) -> None:
        self._send(status, json.dumps({"error": {"message": text}}))

    def _send(self, status: int, text: str, content_type: str = "application/json") -> None:
        payload = text.encode()
        with contextlib.suppress(ConnectionError):  # Tests kill hosts in mid-request.
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)
