"""The whole loop, from a failed run to a case that catches its defect."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from attrs import frozen

import hermes_sim
from hermes_adas.errors import RefusedError
from hermes_adas.failure_triage.categories import Category
from hermes_adas.failure_triage.records import check_citations, triage
from hermes_adas.regression.approval import approve
from hermes_adas.regression.drafting import draft
from hermes_adas.regression.promotion import promote
from hermes_adas.regression.records import DEFAULT_GATE, StrPath
from hermes_adas.shipped import CONFIG, TWINS
from hermes_evidence._kit.cli import ExitCode
from hermes_evidence._kit.tables import html_table, printable, text_table
from hermes_evidence.bundle import new_name

_DEFECT = "defect_no_aeb"


class Stage(NamedTuple):
    name: str
    result: str
    as_expected: bool


@frozen
class Flywheel:
    stages: tuple[Stage, ...]
    folder: Path

    @property
    def as_expected(self) -> bool:
        return all(stage.as_expected for stage in self.stages)

    @property
    def exit_code(self) -> int:
        return ExitCode.PASS if self.as_expected else ExitCode.HOLD

    def to_rows(self) -> list[dict[str, Any]]:
        return [
            {"stage": s.name, "result": s.result + " UNEXPECTED" * (not s.as_expected)}
            for s in self.stages
        ]

    def to_dict(self) -> dict[str, Any]:
        head = {"kind": "hermes.flywheel-demo", "schema_version": 1}
        return head | {"as_expected": self.as_expected, "stages": self.to_rows()}

    def to_text(self) -> str:
        return f"{text_table(self.to_rows())}\n\n{printable(f'Everything is in: {self.folder}')}"

    def _repr_html_(self) -> str:
        return html_table(self.to_rows())


def flywheel(artifact_root: StrPath = "artifacts") -> Flywheel:
    """It works in a new folder of its own, where the demo itself stands in for the approver."""
    folder = Path(artifact_root) / new_name("flywheel")
    regressions = folder / "regressions"

    def run(scenario: Path, controller: str, run_id: str, gate: str) -> hermes_sim.Run:
        config = CONFIG / f"{controller}.yaml"
        return hermes_sim.run(
            scenario,
            policy="adas",
            policy_config=config,
            gate=gate,
            run_id=run_id,
            artifact_root=folder,
        )

    failed = run(TWINS / "lead_brakes_hard.yaml", _DEFECT, "failed", "adas")
    stages = [Stage("run", f"{failed.verdict} for {_DEFECT}", failed.verdict == "HOLD")]
    cause, cited = triage(failed.path).category, check_citations(failed.path)
    stages.append(Stage("triage", cause, cause is Category.MISSED_INTERVENTION))
    stages.append(Stage("check-citations", cited.to_text(), cited.valid))
    drafted = draft(failed.path, regressions=regressions, artifact_root=folder)
    stages += [Stage(f"draft {c.name}", c.message, c.passed) for c in drafted.validation.checks]
    try:
        outcome = promote(drafted.path, execute=True, regressions=regressions).outcome
        stages.append(Stage("promote too soon", outcome, False))
    except RefusedError as error:
        stages.append(Stage("promote too soon", f"REFUSED: {error.problems[0].why}", True))
    why = "It shows the loop; no person has read this draft."
    approval = approve(drafted.path, approver="the demo", rationale=why, regressions=regressions)
    digest = approval.validation.draft_sha256
    stages.append(Stage("approve", f"by the demo, for sha256 {digest[:12]}", True))
    for execute in False, True:
        done = promote(drafted.path, execute=execute, regressions=regressions)
        name = "promote --execute" if execute else "promote"
        stages.append(Stage(name, done.outcome, done.case.exists() == execute))
    for controller, expected in (_DEFECT, "HOLD"), ("reference", "PASS"):
        verdict = run(done.case, controller, f"rerun-{controller}", DEFAULT_GATE).verdict
        stages.append(Stage("rerun", f"{verdict} for {controller}", verdict == expected))
    return Flywheel(tuple(stages), folder)
