"""The READ tools. Each verifies a bundle before it says anything about it."""

from __future__ import annotations

import fnmatch
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import field, frozen

import hermes_sim
from hermes_adas.agent.catalogue import Json, Tool, about
from hermes_adas.agent.workspace import Workspace, contained
from hermes_adas.failure_triage.citations import Sources
from hermes_adas.failure_triage.records import check_citations, triage
from hermes_adas.failure_triage.results import Triage
from hermes_adas.protocols.loading import load_protocol
from hermes_evidence import Review, Status, UsageError
from hermes_evidence._kit.documents import Scalar, limits, to_plain
from hermes_evidence._kit.layout import FINDINGS_FILE
from hermes_evidence.review import verified_bundle
from hermes_sim.formats import scenario_files

RUN = "A run id that a tool gave. A case of an assessment is ID/cases/CASE."
SCENARIO = "A YAML or OpenSCENARIO file, relative to the root."
PARAMETERS = 'Values for the scenario\'s parameters, such as {"speed": "60 km/h"}.'

PAGE = 200
CASES_PER_CAUSE = 12


def page(items: Sequence[Any], offset: int, key: str) -> Json:
    more = {"next_offset": offset + PAGE} if offset + PAGE < len(items) else {}
    return {key: list(items[offset : offset + PAGE]), "total": len(items), **more}


def summary_of(review: Review, workspace: Workspace) -> Json:
    return {
        "run": workspace.run_id(review.bundle),
        "verdict": str(review.verdict),
        "reason": review.reason,
        "bundle_sha256": review.bundle_sha256,
        "gate": to_plain(review.gate),
        "scope": review.scope,
        "deployment_permission": review.deployment_permission,
    }


def causes_of(result: Triage) -> list[Json]:
    """Short enough for a model to read: a suite's citations are left to its cases' own triage."""
    return [
        {
            "category": category.value,
            "count": len(group),
            "examples": [
                {k: v for k, v in to_plain(each).items() if k != "citations" or not each.case}
                for each in group[:CASES_PER_CAUSE]
            ],
        }
        for category, group in result.groups.items()
    ]


def triage_of(result: Triage) -> Json:
    return {
        "category": result.category.value,
        "causes": causes_of(result),
        "proposals": result.to_dict()["proposals"],
    }


@frozen(kw_only=True)
class ListControllers(Tool):
    """The controllers that the owner listed. Only these can be run, and only by name."""

    name = "list_controllers"

    def use(self, workspace: Workspace) -> Json:
        return {"controllers": to_plain(workspace.controllers)}


@frozen(kw_only=True)
class ListProtocols(Tool):
    """The protocols that assess_protocol can run, with the ids of their tests."""

    name = "list_protocols"

    def use(self, workspace: Workspace) -> Json:
        loaded = {name: load_protocol(file) for name, file in workspace.protocols.items()}
        return {
            "protocols": {
                name: {"title": each.title, "tests": {test.id: test.title for test in each.tests}}
                for name, each in loaded.items()
            }
        }


@frozen(kw_only=True)
class ListScenarios(Tool):
    """The YAML and OpenSCENARIO files in a folder and below it."""

    name = "list_scenarios"
    folder: str = field(metadata=about("Relative to the root."), default="scenarios")
    offset: int = field(
        metadata=about("The next_offset of the last page."), default=0, validator=limits(ge=0)
    )

    def use(self, workspace: Workspace) -> Json:
        folder = contained(self.folder, workspace.root)
        if not folder.is_dir():
            fix = "name another; the owner can add examples with hermes init"
            raise UsageError(f"cannot list {self.folder}", "there is no such folder", fix=fix)
        found = map(Path, scenario_files(folder, ".yaml", ".yml", ".xosc", deep=True))
        inside = [workspace.shown(p) for p in found if p.resolve().is_relative_to(workspace.root)]
        return page(inside, self.offset, "scenarios")


@frozen(kw_only=True)
class GetScenario(Tool):
    """A scenario as it would be run, with its parameters. An OpenDRIVE road map is left out."""

    name = "get_scenario"
    scenario: str = field(metadata=about(SCENARIO))
    parameters: dict[str, Scalar] = field(metadata=about(PARAMETERS), factory=dict)

    def use(self, workspace: Workspace) -> Json:
        plain = to_plain(workspace.scenario(self.scenario).build(self.parameters))
        return {"scenario": {key: value for key, value in plain.items() if key != "road_map"}}


@frozen(kw_only=True)
class _OfRun(Tool):
    run: str = field(metadata=about(RUN))


@frozen(kw_only=True)
class QueryRun(_OfRun):
    """Verify a run or an assessment, and give its verdict, the reason, and what was run."""

    name = "query_run"

    def use(self, workspace: Workspace) -> Json:
        review, _ = verified_bundle(workspace.run(self.run))
        facts = {key: to_plain(value) for key, value in review.facts.items() if key in _FACTS}
        return summary_of(review, workspace) | facts | {"notes": list(review.notes)}


_FACTS = ("scenario", "description", "parameters", "policy", "simulator", "vehicle", "seed", "end")


@frozen(kw_only=True)
class GetFindings(_OfRun):
    """A run's findings, those that did not pass first, each with a citation of its message."""

    name = "get_findings"

    def use(self, workspace: Workspace) -> Json:
        review, bundle = verified_bundle(workspace.run(self.run))
        sources = Sources(bundle)
        citations = {
            stored["id"]: sources.cite(FINDINGS_FILE, "verifiers", v, "findings", f, "message")
            for v, verifier in enumerate(sources.resolve(FINDINGS_FILE, "/verifiers"))
            for f, stored in enumerate(verifier["findings"])
        }
        ordered = sorted(review.findings, key=lambda finding: finding.status is Status.PASS)
        findings = [to_plain(f) | {"citation": to_plain(citations.get(f.id))} for f in ordered]
        return summary_of(review, workspace) | {"findings": findings}


@frozen(kw_only=True)
class GetMetrics(_OfRun):
    """A run's metrics. One that was not measured is null, with its reason under unavailable.
    To cite one, use the file metrics.json and the locator /metrics/NAME.
    """

    name = "get_metrics"

    def use(self, workspace: Workspace) -> Json:
        review, _ = verified_bundle(workspace.run(self.run))
        measured = {"metrics": dict(review.metrics), "unavailable": dict(review.unavailable)}
        return summary_of(review, workspace) | measured


@frozen(kw_only=True)
class GetEvents(_OfRun):
    """One run's steps as flat rows, at most 200: the true state, what the controller was shown,
    and what it did. Numbers are rounded; available_fields lists every column.
    """

    name = "get_events"
    start_s: float = field(metadata=about("The first time."), default=0.0, validator=limits(ge=0))
    end_s: float | None = field(
        metadata=about("The last time; by default the run's end."), default=None
    )
    every_s: float = field(
        metadata=about("The time between rows."), default=0.2, validator=limits(ge=0, le=1e6)
    )
    fields: tuple[str, ...] = field(
        metadata=about(
            "Column names or patterns, such as actor.*; by default speed, gap and action."
        ),
        default=("ego.speed_mps", "lead.gap_m", "lead.ttc_s", "executed.*"),
    )

    def use(self, workspace: Workspace) -> Json:
        run = hermes_sim.open_run(workspace.run(self.run))
        rows = run.step_rows()
        columns = list(dict.fromkeys(name for row in rows for name in row))
        chosen = [c for c in columns if any(fnmatch.fnmatchcase(c, p) for p in self.fields)]
        if not chosen:
            why, fix = "no column has such a name", f"use some of: {', '.join(columns)}"
            raise UsageError("cannot give these fields", why, fix=fix)
        end_s = rows[-1]["time_s"] if self.end_s is None else self.end_s
        within = [row for row in rows if self.start_s <= row["time_s"] <= end_s]
        within = within[:: max(round(self.every_s / run.trace.stage.scenario.step_s), 1)]
        events = [
            {name: _rounded(row[name]) for name in ("step", "time_s", *chosen) if name in row}
            for row in within[:PAGE]
        ]
        more = {"next_start_s": within[PAGE]["time_s"]} if len(within) > PAGE else {}
        return {
            "run": workspace.run_id(run.path),
            "events": events,
            **more,
            "available_fields": columns,
        }


def _rounded(value: object) -> object:
    return round(value, 3) if isinstance(value, float) else value


@frozen(kw_only=True)
class TriageRun(_OfRun):
    """Why a run failed, by fixed rules, with citations. An assessment's failures are grouped by
    cause; triage one of its cases for that case's citations.
    """

    name = "triage_run"

    def use(self, workspace: Workspace) -> Json:
        return triage_of(triage(workspace.run(self.run), record=False))


@frozen(kw_only=True)
class CheckCitations(_OfRun):
    """Resolve every citation that is recorded for a run again, and list those that do not hold."""

    name = "check_citations"

    def use(self, workspace: Workspace) -> Json:
        return check_citations(workspace.run(self.run)).to_dict()


READING = (
    ListControllers,
    ListProtocols,
    ListScenarios,
    GetScenario,
    QueryRun,
    GetFindings,
    GetMetrics,
    GetEvents,
    TriageRun,
    CheckCitations,
)
