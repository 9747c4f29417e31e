"""One fixed HTTP route, called with the daemon's credentials. Redirects are not followed."""

from __future__ import annotations

import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote

import httpx2

from hermes_evidence import ConfigurationError
from hermes_operator.capabilities.capability import Job, interrupted
from hermes_operator.model.refusals import Refusal
from hermes_operator.model.schemas import MAX_OUTPUT_BYTES
from hermes_operator.settings import HttpSettings, expand
from hermes_operator.urls import fill, on_loopback, placeholders


class Upstream:
    """A server that we call, whose failures become refusals that hold no credential."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        expanded = {name: expand(value) for name, value in headers.items()}
        for name, value in expanded.items():
            if not ((name + value).isascii() and (name + value).isprintable()):
                raise ConfigurationError(f"cannot call {url}", f"{name} is not one line of ASCII")
        self._http = httpx2.AsyncClient(
            headers=expanded,
            timeout=httpx2.Timeout(None, connect=10),
            # A kept connection that the server has just closed would make an outcome unknown.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
            trust_env=not on_loopback(url),
        )

    @contextlib.asynccontextmanager
    async def open(
        self, method: str, url: str | httpx2.URL, *, read_only: bool, **options: Any
    ) -> AsyncIterator[httpx2.Response]:
        try:
            async with self._http.stream(method, url, **options) as response:
                yield response
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            raise Refusal("unreachable", "the server did not take the connection") from None
        except httpx2.HTTPError as error:
            why = f"the exchange broke off ({type(error).__name__})"
            raise interrupted(read_only, "connection_lost", why) from None


class HttpFailure(Refusal):
    def __init__(self, status: int, detail: str = "") -> None:
        super().__init__("http_error", f"the server answered HTTP {status} {detail}".strip())
        self.status = status


def require_success(response: httpx2.Response, *, read_only: bool, detail: str = "") -> None:
    failure = HttpFailure(response.status_code, detail)
    if response.is_server_error:  # It may have done the work first.
        raise interrupted(read_only, failure.code, failure.message)
    if not response.is_success:
        raise failure


async def read_body(response: httpx2.Response, *, read_only: bool) -> Any:
    """JSON where it parses, and otherwise the text."""
    body = bytearray()
    async for part in response.aiter_bytes():
        body += part
        if len(body) > MAX_OUTPUT_BYTES:
            why = f"the answer is over {MAX_OUTPUT_BYTES >> 20} MiB"
            raise interrupted(read_only, "too_large", why)
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return body.decode(response.encoding or "utf-8", errors="replace") or None


class HttpCapability:
    def __init__(self, settings: HttpSettings) -> None:
        self._settings = settings
        self._upstream = Upstream(settings.url, settings.headers)

    async def __call__(self, job: Job) -> Any:
        settings, action = self._settings, job.action
        url = httpx2.URL(fill(settings.url, action.input))
        used = placeholders(settings.url)
        rest = {name: value for name, value in action.input.items() if name not in used}
        body = None if settings.method in ("GET", "DELETE") else rest
        if body is None and rest:  # The URL's own parameters win over a caller's.
            url = url.copy_with(params=httpx2.QueryParams(rest).merge(url.params))
        headers = {"Idempotency-Key": action.id, "Hermes-Tenant": quote(action.caller.tenant)}
        async with self._upstream.open(
            settings.method, url, read_only=settings.read_only, json=body, headers=headers
        ) as response:
            require_success(response, read_only=settings.read_only)
            return await read_body(response, read_only=settings.read_only)
