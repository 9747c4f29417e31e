"""Keep a loopback server to its own user's browser tab."""

from __future__ import annotations

import ipaddress
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hermes_workbench.web.rendering import content_policy

_HEADERS = {
    "Content-Security-Policy": content_policy(
        "'self'", "'self'", "connect-src 'self'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_HOST = re.compile(r"(?:\[([0-9a-f:]+)\]|([0-9.]+|localhost))(?::[0-9]{1,5})?")


def is_loopback(address: str) -> bool:
    """Whether this is a numeric loopback address. A name could resolve to anything."""
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def _refusal(method: str, headers: Headers) -> str | None:
    # Any port will do, since a tunnel changes it. Another name is how DNS rebinding arrives.
    host = headers.get("host", "").lower()
    found = _HOST.fullmatch(host)
    if not found or not (found[2] == "localhost" or is_loopback(found[1] or found[2])):
        return "This server answers only to a loopback address, such as 127.0.0.1."
    if method not in ("GET", "HEAD") and headers.get("origin", "").lower() != f"http://{host}":
        return "Only this server's own pages may send this request."
    elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if elsewhere and headers.get("sec-fetch-dest") != "document":
        return "Another site may link to these pages, but not load them."
    return None


class Protection:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (why := _refusal(scope["method"], Headers(scope=scope))):
            app = PlainTextResponse(why, 403)
        await app(scope, receive, with_headers)
