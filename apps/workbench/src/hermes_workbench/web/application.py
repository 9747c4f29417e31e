"""A Starlette application with the shared assets, protections and error pages."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from attrs import frozen
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Route
from starlette.types import Lifespan

from hermes_evidence._kit.errors import HermesError, Problem, UsageError
from hermes_workbench.web.protection import Protection
from hermes_workbench.web.rendering import assets, render_page

T = TypeVar("T")

PAGE_SIZE = 50


@frozen
class Site:
    """The top bar: a product's name, and its pages as (address, label)."""

    name: str
    menu: tuple[tuple[str, str], ...]


@frozen
class Paged(Generic[T]):
    items: Sequence[T]
    number: int
    pages: int
    total: int


def paged(items: Sequence[T], request: Request) -> Paged[T]:
    asked, pages = request.query_params.get("page", ""), math.ceil(len(items) / PAGE_SIZE) or 1
    number = min(max(int(asked[:9]), 1), pages) if asked.isdecimal() else 1
    return Paged(items[(number - 1) * PAGE_SIZE : number * PAGE_SIZE], number, pages, len(items))


def page(request: Request, template: str, uses: Sequence[str] = (), /, **context: Any) -> Response:
    shared = {"site": request.app.state.site, "query": request.query_params}
    return HTMLResponse(render_page(template, uses, **shared, **context))


def _asset(request: Request) -> Response:
    if (path := assets().get(request.path_params["name"])) is None:
        raise HTTPException(404)
    response = FileResponse(path, stat_result=path.stat(), headers={"Cache-Control": "no-cache"})
    unchanged = request.headers.get("if-none-match") == response.headers["etag"]
    return Response(None, 304, {"Cache-Control": "no-cache"}) if unchanged else response


def _error_page(request: Request, error: Exception) -> Response:
    if isinstance(error, HermesError):
        what, why = error.what, error.problems
        status = 404 if isinstance(error, UsageError) else 422
    else:
        assert isinstance(error, HTTPException)
        what, status = error.detail, error.status_code
        why = (Problem("this server has no such page"),) if status == 404 else ()
    response = page(request, "error.html", what=what, why=why)
    response.status_code = status
    return response


def application(
    site: Site, routes: Sequence[Route], lifespan: Lifespan[Starlette] | None = None
) -> Starlette:
    app = Starlette(
        routes=[Route("/static/{name}", _asset), *routes],
        middleware=[Middleware(Protection)],
        exception_handlers={HermesError: _error_page, HTTPException: _error_page},
        lifespan=lifespan,
    )
    app.router.redirect_slashes = False
    app.state.site = site
    return app
