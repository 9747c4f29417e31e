"""The routes of `hermes workbench`. Every one is a GET."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from hermes_evidence._kit.errors import UsageError
from hermes_evidence.review import ArtifactRoot, compare_examined
from hermes_sim.figures import NOT_PASSING, PRESETS, heat_map_data
from hermes_sim.review import AXES, overlaid
from hermes_workbench.review.cases import rebuild_command
from hermes_workbench.review.evidence import Evidence, kind_name
from hermes_workbench.review.library import Library, Verification
from hermes_workbench.review.scene import timeline_of
from hermes_workbench.web.application import Site, application, page, paged
from hermes_workbench.web.rendering import PLAYER, PLOTS, address

SITE = Site(
    "Workbench",
    (("/", "Review"), ("/compare", "Compare"), ("/limitations", "Evidence limitations")),
)
REPLAY = (*PLAYER, "driving.js")
MAX_SUGGESTIONS = 2000
RELOAD_S = 2


def create_app(artifact_root: str | os.PathLike[str]) -> Starlette:
    root = ArtifactRoot(artifact_root)
    root.listing()  # So that a missing root is refused at the start.
    routes = [
        Route("/", _select),
        Route("/verify", _verify),
        Route("/compare", _compare),
        Route("/limitations", _limitations),
        Route("/{view}/{selection:path}", _bundle),
    ]
    app = application(SITE, routes)
    app.state.library = Library(root)
    return app


def _library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


def _select(request: Request) -> Response:
    root, query = _library(request).root, request.query_params
    words, everything = query.get("q", "").casefold().split(), root.listing()
    found = [e for e in everything if all(word in e.selection.casefold() for word in words)]
    if query.get("order") == "newest":
        found.sort(key=lambda entry: -entry.modified_s)
    shown = paged(found, request)
    rows = [
        (
            entry.selection,
            kind_name(root.claimed_kind(entry.selection)),
            f"{datetime.fromtimestamp(entry.modified_s, UTC):%Y-%m-%d %H:%M}",
        )
        for entry in shown.items
    ]
    context = {"root": root.path, "shown": shown, "rows": rows, "total": len(everything)}
    return page(request, "review/select.html", **context)


def _verify(request: Request) -> Response:
    selection = request.query_params.get("bundle", "").strip()
    _library(request).root.claimed_kind(selection)  # Refuses `..` before a browser resolves it.
    return RedirectResponse(address("overview", selection), 303)


def _limitations(request: Request) -> Response:
    return page(request, "review/limitations.html")


def _bundle(request: Request) -> Response:
    view, library = request.path_params["view"], _library(request)
    known = ("overview", "evidence", "timeline", "cases", "case", "heat-map", "provenance")
    if view not in (*known, "limitations"):
        raise HTTPException(404)
    evidence = library.open(request.path_params["selection"])
    if isinstance(evidence, Verification):
        return _unverified(request, evidence)
    uses: tuple[str, ...] = ()
    context: dict[str, Any] = {}
    if evidence.bundle is None:
        view = "invalid"
    elif ("cases" if view == "case" else view) not in evidence.views:
        raise UsageError(f"cannot show {evidence.review.bundle}", f"it has no {view} page")
    elif view == "overview" and evidence.is_estimate:
        uses = PLOTS
    elif view == "timeline":
        uses, context = REPLAY, {"timeline": timeline_of(evidence.trace)}
    elif view == "cases":
        context = {"shown": paged(evidence.cases.matching(request.query_params), request)}
    elif view == "case":
        context = _case(evidence, request)
        uses = REPLAY if context["timeline"] else ()
    elif view == "heat-map":
        uses, context = PLOTS, _heat_map(evidence, request)
    context |= {"evidence": evidence, "view": view, "presets": PRESETS}
    return page(request, "review/bundle.html", uses, **context)


def _unverified(request: Request, *opened: Evidence | Verification) -> Response:
    under_way = dict.fromkeys(side for side in opened if isinstance(side, Verification))
    response = page(request, "review/verifying.html", under_way=list(under_way))
    response.headers["Refresh"] = str(RELOAD_S)
    return response


def _case(evidence: Evidence, request: Request) -> dict[str, Any]:
    cases, review = evidence.cases, evidence.review
    row = cases.row(request.query_params.get("id", ""))
    suite = str(_library(request).root.path / review.bundle)
    has_trace = cases.has_trace(row)
    return {
        "row": row,
        "timeline": timeline_of(cases.trace(row)) if has_trace else None,
        "rebuild": rebuild_command(suite, row.case, None if has_trace else review.facts["policy"]),
    }


def _heat_map(evidence: Evidence, request: Request) -> dict[str, Any]:
    cases, query = evidence.cases, request.query_params
    usual = next(iter(cases.pairs(among=12)), ("", ""))
    chosen = {"x": query.get("x") or usual[0], "y": query.get("y") or usual[1]}
    chosen["value"] = query.get("value") or NOT_PASSING
    try:
        figure = heat_map_data(cases.matching({"test": query.get("test", "")}), **chosen)
    except UsageError as error:
        return {"chosen": chosen, "figure": None, "why_not": error.problems[0].why}
    return {"chosen": chosen, "figure": figure}


def _compare(request: Request) -> Response:
    library, query = _library(request), request.query_params
    names = [query.get(side, "").strip() for side in ("baseline", "candidate")]
    context: dict[str, Any] = {"axes": AXES, "comparison": None, "timeline": None}
    context["choices"] = [entry.selection for entry in library.root.listing()[:MAX_SUGGESTIONS]]
    if all(names):
        old, new = map(library.open, names)
        if isinstance(old, Verification) or isinstance(new, Verification):
            return _unverified(request, old, new)
        axis = query.get("axis", AXES[0]) if old.is_run or old.is_suite else None
        sides = ((side.review, side.bundle) for side in (old, new))
        context["comparison"] = comparison = compare_examined(*sides, axis=axis)
        context["is_suite"] = new.is_suite
        if comparison.status == "COMPATIBLE" and (old.is_log or new.is_log):
            assert old.bundle is not None
            assert new.bundle is not None
            traces = overlaid(old.bundle, new.bundle)
            context["timeline"] = traces and timeline_of(traces[1], traces[0])
        elif comparison.status == "COMPATIBLE" and new.is_run:
            context["timeline"] = timeline_of(new.trace, old.trace)
    return page(request, "review/compare.html", REPLAY if context["timeline"] else (), **context)
