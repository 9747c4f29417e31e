"""Run a protocol against a controller, and show the result."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal, Unpack

from attrs import evolve, field, frozen

from hermes_adas.protocols.contrast import Contrast, contrast
from hermes_adas.protocols.model import Protocol, find_protocol, load_protocol
from hermes_adas.protocols.planning import plan_suite, reference_config
from hermes_adas.protocols.scoring import Scorecard
from hermes_adas.protocols.tables import limit_rows, score_line
from hermes_adas.protocols.verifier import ProtocolResult
from hermes_evidence import UsageError, documents
from hermes_evidence.tables import html_table, printable, text_table
from hermes_sim import Vehicle
from hermes_sim.suites import SuiteResult, run_suite
from hermes_sim.toolkit import DEFAULT_CASE_TIMEOUT_S, RunChoices, load_policy

StrPath = str | os.PathLike[str]

# Failures are kept first. It covers every case of the shipped regulations.
DEFAULT_KEEP_LIMIT = 120
_LEGEND = "G green, Y yellow, O orange, B brown, R red, ? not judged; lower case: extended range"


@frozen(kw_only=True)
class ProtocolAssessment:
    """`suite` is the sealed evidence, and `scorecard` has every cell. `report` is its page.

    `against` sets its contacts beside another policy's, and has no part in the verdict.
    """

    suite: SuiteResult = field(repr=False)
    scorecard: Scorecard = field(repr=False)
    report: Path | None = None
    against: Contrast | None = None

    @property
    def verdict(self) -> str:
        return self.suite.verdict

    @property
    def exit_code(self) -> int:
        return self.suite.exit_code

    @property
    def points(self) -> float | None:
        return self.scorecard.points

    def to_rows(self) -> list[dict[str, Any]]:
        """For each test and clause, the worst value and its limit."""
        return limit_rows(self.scorecard)

    def to_dict(self) -> dict[str, Any]:
        report = str(self.report) if self.report else None
        against = self.against.to_dict() if self.against else None
        own = {"kind": "hermes.protocol-assessment", "report": report, "against": against}
        return self.suite.to_dict() | own

    def to_text(self) -> str:
        summary, scored = self._tables("summary")[0], self.points is not None
        facts = [f"{label}: {text}" for label, text in summary["facts"].items()]
        blocks = ["\n".join(map(printable, [summary["title"], *facts]))]
        if scored:
            blocks += [*map(_grid_text, self._tables("grid")), _LEGEND]
        for table in self._tables("table"):
            rows = [{k: v for k, v in row.items() if k != "worst at"} for row in table["rows"]]
            blocks.append(f"{table['title']}\n{text_table(rows)}")
        if self.against:
            blocks.append(self.against.to_text())
        ending = [self._headline()]
        if self.verdict != "PASS":
            ending.append(f"Because: {self.suite.reason}")
        ending += [summary["notice"], f"Bundle: {self.suite.bundle}"]
        if self.report:
            ending.append(f"Report: {self.report}")
        return "\n\n".join([*blocks, "\n".join(map(printable, ending))])

    def _repr_html_(self) -> str:
        summary = self._tables("summary")[0]
        facts = [{"": label, " ": text} for label, text in summary["facts"].items()]
        head = html_table(facts, f"{summary['title']}. {self._headline()}. {summary['notice']}")
        if self.against:
            head += html_table(self.against.to_rows(), self.against.headline)
        return head + "".join(html_table(t["rows"], t["title"]) for t in self._tables("table"))

    def _headline(self) -> str:
        return f"{self.verdict}: {score_line(self.scorecard)}"

    def _tables(self, kind: str) -> list[Mapping[str, Any]]:
        return [table for table in self.suite.facts["tables"] if table["type"] == kind]


def _grid_text(grid: Mapping[str, Any]) -> str:
    def letter(cell: Mapping[str, Any] | None) -> str:
        if cell is None:
            return ""
        mark = "?" if cell["outcome"] == "not judged" else str(cell["outcome"][0])
        return mark if cell["extended"] else mark.upper()

    corner = f"{grid['row_axis']} \\ {grid['column_axis']}"
    rows = [
        {corner: row["label"], **dict(zip(grid["columns"], map(letter, row["cells"]), strict=True))}
        for row in grid["rows"]
    ]
    return printable(f"{grid['id']}: {grid['title']}") + "\n" + text_table(rows)


def assess(
    protocol: StrPath | Protocol,
    *,
    scenarios: StrPath | None = None,
    sample: int | None = None,
    tests: Sequence[str] = (),
    against: str | None = None,
    keep: Literal["all", "failures", "none"] = "all",
    keep_limit: int = DEFAULT_KEEP_LIMIT,
    jobs: int | None = None,
    executor: Executor | None = None,
    case_timeout_s: float | None = DEFAULT_CASE_TIMEOUT_S,
    resume: bool = False,
    run_id: str | None = None,
    artifact_root: StrPath = "artifacts",
    progress: Callable[[int, int], None] | None = None,
    **choices: Unpack[RunChoices],
) -> ProtocolAssessment:
    """Run a shipped protocol, a protocol file or a `Protocol` to one sealed suite.

    `scenarios` is a folder with the protocol's external files, to run instead of its own.
    `sample` draws that many of them, if they fill no grid. `tests` selects tests by id. `against`
    is a second policy, such as `careful-driver`, to run on the same cases. `choices` are those of
    `hermes_sim.run`; the policy is by default the reference controller. The rest are those of
    `hermes_sim.run_suite`.
    """
    folder = Path()
    if not isinstance(protocol, Protocol):
        folder, protocol = find_protocol(protocol).parent, load_protocol(protocol)
    vehicle = choices.get("vehicle")
    if isinstance(vehicle, str | os.PathLike):
        vehicle = choices["vehicle"] = documents.load(vehicle, Vehicle)
    policy = choices.setdefault("policy", "adas")
    if str(policy).lower() == "adas" and choices.get("policy_config") is None:
        choices["policy_config"] = reference_config(protocol, folder)
    external = protocol.external if scenarios is not None else None
    if sample is not None and not (external and external.cases):
        why, fix = "a grid is run whole", "sample an external set, such as un-r157's --scenarios"
        raise UsageError(f"cannot sample {protocol.name}", why, fix=fix)
    if external and external.max_time_s:
        choices.setdefault("max_time_s", external.max_time_s)
    if against is not None:
        load_policy(against)  # A wrong name should not wait for the first suite.
    spelt = {test.id.lower(): test.id for test in protocol.tests}
    only = tuple(dict.fromkeys(spelt.get(name.lower(), name) for name in tests))
    verifier = ProtocolResult(protocol=protocol, external=scenarios is not None, only=only)
    width_m = vehicle.box.width_m if vehicle and vehicle.box else None
    run = functools.partial(
        run_suite,
        plan_suite(verifier, folder, None if scenarios is None else Path(scenarios), width_m),
        sample=sample,
        jobs=jobs,
        executor=executor,
        case_timeout_s=case_timeout_s,
        artifact_root=artifact_root,
        progress=progress,
    )
    suite = run(keep=keep, keep_limit=keep_limit, resume=resume, run_id=run_id, **choices)
    result = ProtocolAssessment(suite=suite, scorecard=verifier.scorecard(suite.cases))
    if against is None:
        return result
    choices.update({"policy": against, "policy_config": None})
    return evolve(result, against=contrast(suite, run(keep="none", **choices), against))
