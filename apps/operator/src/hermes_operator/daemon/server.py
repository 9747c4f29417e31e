"""Put the daemon together, and serve it over HTTP."""

from __future__ import annotations

import asyncio
import contextlib
import json
import logging
import os
import socket
from collections.abc import AsyncIterator
from pathlib import Path
from urllib.parse import urlsplit

import sqlalchemy as sa
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, request_response
from starlette.types import ASGIApp, Receive, Scope, Send

from hermes_evidence import ConfigurationError, OperationalError
from hermes_evidence._kit import documents
from hermes_operator import __version__
from hermes_operator.daemon import tools
from hermes_operator.daemon.catalogue import Catalogue
from hermes_operator.daemon.desk import Desk
from hermes_operator.daemon.mcp_server import mcp_transport
from hermes_operator.daemon.tokens import Introspector
from hermes_operator.daemon.workers import Workers
from hermes_operator.model.records import AGENT_SCOPES
from hermes_operator.model.records import Scope as TokenScope
from hermes_operator.model.refusals import Refusal
from hermes_operator.model.schemas import MAX_INPUT_BYTES
from hermes_operator.notices import Notices
from hermes_operator.settings import Settings, expand
from hermes_operator.store.database import UNAVAILABLE, Database, database_url
from hermes_operator.urls import is_loopback

log = logging.getLogger(__name__)
_MAX_REQUEST_BYTES = 4 * MAX_INPUT_BYTES
_METADATA = "/.well-known/oauth-protected-resource"


def serve(
    config: str | os.PathLike[str],
    *,
    port: int | None = None,
    trial_tokens: str | os.PathLike[str] | None = None,
) -> None:
    """Run a daemon until SIGINT or SIGTERM.

    Args:
        config: The settings file.
        port: Replaces the port in the settings.
        trial_tokens: A folder to keep tokens in, to try it with no authorization server.

    Raises:
        hermes_evidence.ConfigurationError: The settings cannot be used.
        hermes_evidence.OperationalError: It cannot open the database or listen on the port.
    """
    settings = documents.load(config, Settings)
    with contextlib.ExitStack() as held:
        if trial_tokens is not None:
            from hermes_operator.daemon.trial import on_trial  # Authlib is slow to import.

            settings = held.enter_context(on_trial(settings, Path(trial_tokens)))
            log.warning("on trial: whoever reads %s can both ask and approve", trial_tokens)
        daemon = Daemon(settings, Path(config).resolve().parent)
        listener = held.enter_context(_listen(settings.host, port or settings.port))
        if not is_loopback(settings.host):
            log.warning("this is plain HTTP beyond loopback: put a TLS proxy in front of it")
        log.info("listening on %s port %d", *listener.getsockname()[:2])
        daemon.server().run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
        fix = "change `host` or `port`, or pass --port"
        raise OperationalError(f"cannot listen on {host} port {port}", why, fix=fix) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Daemon:
    def __init__(self, settings: Settings, folder: Path) -> None:
        if settings.introspection is None:
            fix = "name your authorization server there, or try it with --trial-tokens DIR"
            raise ConfigurationError("cannot check tokens", "`introspection` is not set", fix=fix)
        self._introspection = settings.introspection
        self._nats_url = settings.nats and expand(settings.nats)
        if self._nats_url and not self._nats_url.startswith(("nats://", "tls://")):
            raise ConfigurationError("cannot use `nats`", "it must start with nats:// or tls://")
        self._introspector = Introspector(settings.introspection)
        catalogue = Catalogue(settings, folder)
        self._database = Database(database_url(expand(settings.database), folder))
        self._database.migrate()
        self._notices = Notices(settings.poll_s)
        self._desk = Desk(catalogue, self._database, self._notices, settings.approval_ttl_s)
        self._workers = Workers(catalogue.capabilities, self._database, self._notices, settings)
        self._mcp = mcp_transport(self._desk)

    def server(self) -> uvicorn.Server:
        def guarded(app: ASGIApp) -> ASGIApp:
            return _Authenticated(app, self._introspector, self._introspection.audience)

        routes = [
            Route("/health", self._health),
            Route(_METADATA + "{resource:path}", self._metadata),
            Route("/mcp", guarded(self._mcp.handle_request), methods=["POST"]),
            Route("/v1/tools/{name}", guarded(request_response(self._tool)), methods=["POST"]),
        ]
        config = uvicorn.Config(
            Starlette(routes=routes, lifespan=self._lifespan),
            log_config=None,
            access_log=False,
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=2,
        )
        return uvicorn.Server(config)

    @contextlib.asynccontextmanager
    async def _lifespan(self, _app: Starlette) -> AsyncIterator[None]:
        sharing = self._nats_url and asyncio.create_task(self._notices.share(self._nats_url))
        self._workers.start()
        async with self._mcp.run():
            yield
        await self._workers.stop()
        if sharing:
            sharing.cancel()
        await self._introspector.close()
        self._database.close()

    async def _tool(self, request: Request) -> Response:
        name = request.path_params["name"]
        try:
            arguments = await _json_body(request)
            answer = await tools.use(self._desk, request.user, name, arguments, over_mcp=False)
        except Refusal as refusal:
            return JSONResponse(refusal.to_dict(), refusal.http_status)
        return JSONResponse(answer)

    async def _health(self, _request: Request) -> Response:
        try:
            await self._database.read(lambda connection: connection.scalar(sa.select(1)))
            database = "up"
        except UNAVAILABLE:
            database = "down"
        nats = "unused" if not self._nats_url else "up" if self._notices.shared else "down"
        state = {"version": __version__, "database": database, "nats": nats}
        return JSONResponse(state, 200 if database == "up" else 503)

    async def _metadata(self, _request: Request) -> Response:
        """RFC 9728: where an MCP client gets its token."""
        return JSONResponse(
            {
                "resource": self._introspection.audience,
                "authorization_servers": [self._introspection.issuer],
                "scopes_supported": AGENT_SCOPES,
                "bearer_methods_supported": ["header"],
            }
        )


class _Authenticated:
    """Not the SDK's middleware, which gives one nameless 401 for any cause, even an outage."""

    def __init__(self, app: ASGIApp, introspector: Introspector, audience: str) -> None:
        self._app, self._introspector = app, introspector
        self._challenge = 'Bearer realm="hermes-operator"'
        if (url := urlsplit(audience)).scheme in ("http", "https"):
            metadata = url._replace(path=_METADATA + url.path.rstrip("/")).geturl()
            self._challenge += f', resource_metadata="{metadata}"'

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            header = Request(scope).headers.get("authorization")
            scope["user"] = caller = await self._introspector.authenticate(header)
            if set(TokenScope).isdisjoint(caller.scopes):
                raise Refusal("insufficient_scope", "the token has none of the operator's scopes")
        except Refusal as refusal:
            log.info("refused a token: %s", refusal.code)
            await self._response(refusal)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _response(self, refusal: Refusal) -> Response:
        error = {401: "invalid_token", 403: "insufficient_scope"}.get(refusal.http_status)
        named = "" if refusal.code == "token_missing" else f', error="{error}"'
        headers = {"WWW-Authenticate": self._challenge + named} if error else None
        return JSONResponse(refusal.to_dict(), refusal.http_status, headers)


async def _json_body(request: Request) -> object:
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > _MAX_REQUEST_BYTES:
            raise Refusal("too_large", f"the request is over {_MAX_REQUEST_BYTES >> 20} MiB")
    try:
        return json.loads(body or b"{}")
    except (ValueError, RecursionError) as error:
        raise Refusal("invalid_input", f"the body is not JSON: {error}") from None
