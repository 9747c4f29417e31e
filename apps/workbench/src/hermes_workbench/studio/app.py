"""The application of `hermes fleet studio`, and the routes that watch its jobs."""

from __future__ import annotations

import contextlib
import os
from collections.abc import AsyncIterator, Iterable

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from hermes_evidence import UsageError
from hermes_evidence.review import ArtifactRoot
from hermes_workbench.studio import experimenting, exploring, registry
from hermes_workbench.studio.jobs import Job, Lane
from hermes_workbench.studio.regions import Regions
from hermes_workbench.studio.state import FORMS, Studio, posted, studio_of, warm_up
from hermes_workbench.web.application import Site, application, page
from hermes_workbench.web.rendering import address

StrPath = str | os.PathLike[str]

SITE = Site(
    "FleetLab Studio",
    (
        ("/", "Fleet day"),
        ("/streets", "Street lab"),
        ("/experiment", "Experiment"),
        ("/casebook", "Casebook"),
        ("/registry", "Registry"),
    ),
)


def create_studio(
    artifact_root: StrPath, scenarios: Iterable[StrPath] = (), jobs: int | None = None
) -> Starlette:
    days, experiments = Lane(min(jobs or 2, 2), warm_up), Lane(jobs, None)
    studio = Studio(ArtifactRoot(artifact_root), Regions(scenarios), days, experiments)

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        with contextlib.closing(days), contextlib.closing(experiments):
            days.open()
            experiments.open()
            yield

    routes = [*exploring.ROUTES, *experimenting.ROUTES, *registry.ROUTES]
    routes += [Route("/job/{id}", _job), Route("/job/{id}/progress", _progress)]
    app = application(SITE, [*routes, posted("/job/{id}/cancel", _cancel)], lifespan)
    app.state.studio = studio
    return app


def _find(request: Request) -> tuple[Lane, Job]:
    studio = studio_of(request)
    for lane in (studio.days, studio.experiments):
        if job := lane.find(request.path_params["id"]):
            return lane, job
    fix = "the Registry lists every experiment"
    raise UsageError("cannot show that run", "Studio no longer knows it", fix=fix)


def _job(request: Request) -> Response:
    job = _find(request)[1]
    if job.state == "done":
        return RedirectResponse(job.target, 303)
    return page(request, "studio/job.html", FORMS, job=job)


def _progress(request: Request) -> Response:
    job = _find(request)[1]
    return JSONResponse({"state": job.state, "done": job.done, "total": job.total})


def _cancel(request: Request, _: dict[str, str]) -> Response:
    lane, job = _find(request)
    lane.cancel(job)
    return RedirectResponse(address("job", job.id), 303)
