"""Serve an application on a loopback address until the user stops it."""

from __future__ import annotations

import contextlib
import os
import socket
import threading
import webbrowser

import uvicorn
from starlette.types import ASGIApp

from hermes_evidence import OperationalError, UsageError
from hermes_workbench.web.protection import is_loopback


def listen(host: str, port: int) -> socket.socket:
    what = f"cannot serve on {host} port {port}"
    if not is_loopback(host):
        fix = "use 127.0.0.1 or ::1, and an SSH tunnel to reach it from another machine"
        raise UsageError(what, "it is not a numeric loopback address", fix=fix)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        why = os.strerror(error.errno).lower() if error.errno else str(error)
        raise OperationalError(what, why, fix="choose another --port, or 0 for any") from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def server_for(app: ASGIApp) -> uvicorn.Server:
    quiet = uvicorn.Config(
        app,
        log_level="warning",
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(quiet)


def serve(app: ASGIApp, name: str, host: str, port: int, *, browser: bool) -> None:
    with listen(host, port) as listener, contextlib.suppress(KeyboardInterrupt):
        print(f"{name}: {url_of(listener)} (Ctrl-C stops it)", flush=True)
        if browser:
            threading.Thread(target=webbrowser.open, args=[url_of(listener)], daemon=True).start()
        server_for(app).run([listener])
