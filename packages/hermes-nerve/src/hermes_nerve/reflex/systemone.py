"""The one HTTP client behind the `jev`, `laya` and `openjev` backends."""

from __future__ import annotations

import contextlib
import http.client
import json
import time
import urllib.error
import urllib.request
from collections.abc import Mapping
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import Any

from ..errors import BackendError
from ..job import Job
from ..settings import Endpoint
from ..text import one_line
from .protocol import Question, Reply, read_answers

_MAX_REPLY_BYTES = 2_000_000
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 20


class _Transient(BackendError):
    def __init__(self, message: str, pause: float = 0) -> None:
        super().__init__(message)
        self.pause = pause


def _asked_pause(headers: Message) -> float:
    """Seconds, from `retry-after-ms`, or else from `Retry-After` as seconds or as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("Retry-After", 1)):
        with contextlib.suppress(ValueError):
            if (pause := float(headers.get(name, "")) * unit) >= 0:
                return pause
    with contextlib.suppress(ValueError, OverflowError):
        return parsedate_to_datetime(headers.get("Retry-After", "")).timestamp() - time.time()
    return 0


def _was_truncated(reply: Mapping[str, Any]) -> bool:
    """Servers say so beside the usage or the answers: `truncated`, `state_tokens_dropped`."""
    answers = reply.get("answers")
    parts = [reply, reply.get("usage"), *(answers.values() if isinstance(answers, dict) else ())]
    return any(
        value and ("truncat" in key or key.endswith("_dropped"))
        for part in parts
        if isinstance(part, dict)
        for key, value in part.items()
    )


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the key to an address that nobody configured."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class SystemOneClient:
    def __init__(self, name: str, endpoint: Endpoint, key: str | None) -> None:
        self.name = name
        self.scope = (
            "HOSTED" if name == "jev" else "LOCAL_ONLY" if endpoint.is_loopback else "REMOTE"
        )
        self.max_state_chars = endpoint.max_state_chars
        self._endpoint = endpoint
        self._key = (key or "").strip()
        proxies = urllib.request.ProxyHandler({} if endpoint.is_loopback else None)
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)

    def ask(self, state: str, questions: Mapping[str, Question]) -> Reply:
        endpoint = self._endpoint
        if self.name == "jev" and not self._key:
            raise BackendError(f"{endpoint.api_key_env} is not set")
        if not (self._key.isascii() and self._key.isprintable()):
            raise BackendError(f"{endpoint.api_key_env} holds characters that a key cannot")
        body = json.dumps(
            {"model": endpoint.model, "state": state, "questions": questions}
        ).encode()
        for retry in range(endpoint.retries):
            try:
                return self._attempt(body, questions)
            except _Transient as error:
                if error.pause > _LONGEST_PAUSE_SECONDS:  # Asking sooner would disobey it.
                    raise BackendError(f"{error}, with a wait of {error.pause:g} s") from None
                time.sleep(max(error.pause, _FIRST_PAUSE_SECONDS * 2**retry))
        return self._attempt(body, questions)

    def _attempt(self, body: bytes, questions: Mapping[str, Question]) -> Reply:
        # A socket's timeout restarts with each byte, so the whole exchange is timed from outside.
        exchange = Job(lambda: self._post(body))
        if not exchange.wait(self._endpoint.timeout_seconds):
            raise _Transient(f"no reply within {self._endpoint.timeout_seconds:g} s")
        data, request_id = exchange.result()
        try:
            reply = json.loads(data)
            model, usage = self._quote(reply["model"]), reply.get("usage") or {}
            tokens = sum(int(usage.get(key) or 0) for key in ("input_tokens", "output_tokens"))
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
            raise BackendError("the reply is not a /v1/systemone response") from None
        if self._endpoint.expected_model not in ("", model):
            raise BackendError(f"it serves {model!r}, not {self._endpoint.expected_model!r}")
        if _was_truncated(reply):
            raise BackendError("it read only a part of the input; lower max_state_chars")
        answers = read_answers(reply.get("answers"), questions)
        return Reply(model, answers, min(max(tokens, 0), 10**9), self._quote(request_id) or None)

    def _post(self, body: bytes) -> tuple[bytes, str]:
        url = self._endpoint.base_url.rstrip("/").removesuffix("/v1/systemone").removesuffix("/v1")
        headers = {"Content-Type": "application/json", "User-Agent": "hermes-nerve"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        request = urllib.request.Request(f"{url}/v1/systemone", body, headers)
        try:
            with self._opener.open(request, timeout=self._endpoint.timeout_seconds + 1) as response:
                data = response.read(_MAX_REPLY_BYTES + 1)
                request_id = response.headers.get("x-typesafe-request-id", "")
        except urllib.error.HTTPError as error:
            with error:  # Its body is not kept: servers echo keys and requests.
                if error.code in (408, 429) or error.code >= 500:
                    raise _Transient(f"HTTP {error.code}", _asked_pause(error.headers)) from None
                raise BackendError(f"HTTP {error.code}") from None
        except (OSError, http.client.HTTPException) as error:
            raise _Transient(f"no reply: {self._quote(error)}") from None
        if len(data) > _MAX_REPLY_BYTES:
            raise BackendError(f"the reply is larger than {_MAX_REPLY_BYTES:,} bytes")
        return data, request_id

    def _quote(self, said: object) -> str:
        return one_line(str(said).replace(self._key, "[redacted]") if self._key else str(said))
