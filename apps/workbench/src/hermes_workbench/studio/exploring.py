"""The Fleet day and Street lab pages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hermes_evidence import UsageError
from hermes_workbench.fleet.days import MAP, Replay, day_page
from hermes_workbench.studio import day_form
from hermes_workbench.studio.day_form import DayForm
from hermes_workbench.studio.regions import Region
from hermes_workbench.studio.state import FORMS, download, from_elsewhere, simulating, studio_of
from hermes_workbench.web.application import page

ROUTING = "travel.queues.routing"
_RULES = {
    "Free-flow routing": {ROUTING: "free_flow"},
    "Queue-aware routing": {ROUTING: "queue_aware"},
}


def _explore(
    request: Request, template: str, regions: Sequence[Region], sides: Mapping[str, dict[str, Any]]
) -> Response:
    """The address holds every setting. With a seed in it, the page shows that day."""
    query = request.query_params
    region = studio_of(request).regions[query.get("region") or regions[0].key]
    if region not in regions:
        raise UsageError(f"cannot open {region.key} here", "it has no street queues")
    form, job, replay = DayForm(region, query), None, None
    if "seed" in query and not form.errors and not from_elsewhere(request):
        job = simulating(
            request, [(region.changed(form.scenario, v), form.seed) for v in sides.values()]
        )
        replay = Replay(job.result, list(sides)) if job.state == "done" else None
    if replay and "download" in query:
        return download(day_page(replay))
    context = {"regions": regions, "form": form, "job": job, "replay": replay, "fields": day_form}
    return page(request, template, MAP if replay else FORMS, **context)


def _day(request: Request) -> Response:
    regions = list(studio_of(request).regions.values())
    return _explore(request, "studio/day.html", regions, {"": {}})


def _streets(request: Request) -> Response:
    return _explore(request, "studio/streets.html", studio_of(request).regions.with_streets, _RULES)


ROUTES = [Route("/", _day), Route("/streets", _streets)]
