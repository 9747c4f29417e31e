"""Assess a folder of logs against a protocol."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
from attrs import field, frozen

from hermes_adas.protocols.general import with_general_conditions
from hermes_adas.protocols.loading import find_protocol, load_protocol
from hermes_adas.protocols.model import Protocol
from hermes_adas.protocols.planning import plan_suite
from hermes_adas.protocols.scoring import Scorecard
from hermes_adas.protocols.tables import CONDITIONS_TITLE, limit_rows
from hermes_adas.recorded.evidence import store
from hermes_adas.recorded.index import read_index
from hermes_adas.recorded.scoring import LOGS_TITLE, conclusion_of, score_logs
from hermes_adas.recorded.verifier import ASSESSMENT_KIND, RecordedProtocol
from hermes_evidence import Review
from hermes_evidence._kit import documents
from hermes_evidence._kit.gates import built_gate
from hermes_evidence._kit.tables import html_table, printable, text_table
from hermes_evidence.bundle import BundleWriter, new_name, open_bundle
from hermes_evidence.review import review_of
from hermes_sim import Vehicle
from hermes_sim.drives import LogMap, LogSource

StrPath = str | os.PathLike[str]
_LISTED_ROWS = 60


@frozen(kw_only=True)
class DriveAssessment(Review):
    """The review of an assessment of logs. `scorecard` has every cell, and `report` is its page."""

    scorecard: Scorecard = field(repr=False, eq=False)
    report: Path | None = None

    @property
    def points(self) -> float | None:
        return self.scorecard.points

    @property
    def missing(self) -> list[dict[str, Any]]:
        """The cells that no log is a run of."""
        return [dict(row) for row in self.facts["missing"]]

    @property
    def void(self) -> list[dict[str, Any]]:
        """The cells whose every run broke the test's conditions."""
        return [dict(row) for row in self.facts["void"]]

    def to_rows(self) -> list[dict[str, Any]]:
        """For each test and clause, the worst value and its limit."""
        return limit_rows(self.scorecard)

    def to_dict(self) -> dict[str, Any]:
        own = {
            "report": self.report and str(self.report),
            "missing": self.missing,
            "void": self.void,
        }
        return super().to_dict() | {"kind": "hermes.protocol-assessment"} | own

    def _tables(self) -> list[Mapping[str, Any]]:
        tables = self.facts["tables"]
        return [t for t in tables if t["type"] == "table" and t["title"] != CONDITIONS_TITLE]

    def to_text(self) -> str:
        summary = self.facts["tables"][0]
        blocks = [printable(f"{summary['title']}, {summary['facts']['Edition']}")]
        for table in self._tables():
            title = table["title"]
            rows = [{k: v for k, v in row.items() if k != "worst at"} for row in table["rows"]]
            if title == LOGS_TITLE:
                title, rows = "Logs that do not pass", [r for r in rows if r["result"] != "pass"]
            more = len(rows) - _LISTED_ROWS
            rest = f"\n  and {more:,} more, which --format json lists" * (more > 0)
            blocks += [f"{title}\n{text_table(rows[:_LISTED_ROWS])}{rest}"] * bool(rows)
        ending = [f"{self.verdict}: {summary['headline']}"]
        ending += [f"Because: {self.reason}"] * (self.verdict != "PASS")
        ending += [self.facts["exam"]["statement"], *self.notes, summary["notice"]]
        ending += [f"Scope: {self.scope}", f"Bundle: {self.bundle}"]
        ending += [f"Report: {self.report}"] * bool(self.report)
        return "\n\n".join([*blocks, "\n".join(map(printable, ending))])

    def _repr_html_(self) -> str:
        head = html_table([], f"{self.verdict}: {self.facts['tables'][0]['headline']}")
        return head + "".join(html_table(table["rows"], table["title"]) for table in self._tables())


def assess_drives(
    protocol: StrPath | Protocol,
    drives: StrPath,
    *,
    variant: str | None = None,
    tests: Sequence[str] = (),
    ego: str | None = None,
    map: StrPath | LogMap | None = None,
    road: StrPath | None = None,
    vehicle: StrPath | Vehicle | None = None,
    run_id: str | None = None,
    artifact_root: StrPath = "artifacts",
    progress: Callable[[int, int], None] | None = None,
) -> DriveAssessment:
    """Match a folder's logs to a protocol's cells, score them, and seal all of it as one bundle.

    Args:
        protocol: A shipped protocol's name, a protocol file or a `Protocol`.
        drives: The folder, which may hold a `drives.yaml`.
        variant: One of the protocol's variants, such as un-r152's `n1`.
        tests: The ids of the tests to assess. By default all are.
        ego: As for `hermes_sim.drives.judge_log`, like `map`, `road` and `vehicle`.
        run_id: The bundle's name.
        artifact_root: The folder that gets the bundle.
        progress: Is called with the number of logs that are done, and their total.

    Returns:
        The verdict, with the cells that are missing or void.

    Raises:
        HermesError: A log or another input is wrong, or the bundle cannot be written.
    """
    beside, folder = Path(), Path(drives)
    if not isinstance(protocol, Protocol):
        beside, protocol = find_protocol(protocol).parent, load_protocol(protocol)
    protocol = with_general_conditions(protocol.variant(variant))
    spelt = {test.id.lower(): test.id for test in protocol.tests}
    only = (
        spelt.get(name.lower(), name) for name in ([tests] if isinstance(tests, str) else tests)
    )
    verifier = RecordedProtocol(protocol=protocol, only=tuple(dict.fromkeys(only)))
    entries = plan_suite(verifier, verifier.gate, beside, None, None).scenarios
    paths = {str(entry.labels["test"]): entry.path for entry in entries}
    scenarios = {id: documents.read_file(path) for id, path in paths.items()}
    writer = BundleWriter(artifact_root, run_id or new_name(protocol.name), kind=ASSESSMENT_KIND)
    writer.require_new()
    index, listings = read_index(folder)

    def chosen(own: str | None, given: Any, common: str | None) -> Any:
        return folder / own if own else given or (common and folder / common)

    logs = [
        (
            each,
            None
            if each.skip is not None
            else LogSource.at(
                folder / each.file,
                ego=each.ego or ego or index.ego,
                map=chosen(each.map, map, index.map),
                road=chosen(each.road, road, index.road),
                vehicle=vehicle,
                from_s=each.from_s,
                to_s=each.to_s,
            ),
        )
        for each in listings
    ]
    scored = score_logs(built_gate(verifier.gate, "gate"), scenarios, logs, progress)
    with writer:
        store(writer, scored, listings)
        writer.publish()
    review = review_of(open_bundle(writer.path), conclusion_of(scored))
    return DriveAssessment(**attrs.asdict(review, recurse=False), scorecard=scored.card)
