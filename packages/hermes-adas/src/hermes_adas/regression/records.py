"""What is kept beside a draft, in `NAME.yaml.attachments/`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Literal

from attrs import frozen

from hermes_evidence._kit.cli import ExitCode
from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.layout import ATTACHMENTS
from hermes_evidence._kit.tables import html_table, printable, text_table
from hermes_evidence.judging import GateInfo
from hermes_evidence.portable import wrap_angle
from hermes_sim import ShieldConfig, Vehicle
from hermes_sim.policies import PolicyIdentity

StrPath = str | os.PathLike[str]

DEFAULT_REGRESSIONS = Path("scenarios/regressions")
DEFAULT_GATE = "adas-regression"
VALIDATION_FILE = "validation.json"
APPROVAL_FILE = "approval.json"
SIGNATURE_FILE = "approval.dsse.json"

_ALIKE_MPS = 1.5
_ALIKE_M = 1.0
_ALIKE_RAD = 0.5


def attachments_of(case: Path) -> Path:
    return case.with_name(case.name + ATTACHMENTS)


@frozen(kw_only=True)
class Situation:
    """The moment of a failure: the ego's speed, and the other actor as the ego would see it."""

    ego_speed_mps: float
    actor_kind: str | None = None
    actor_speed_mps: float = 0.0
    actor_heading_rad: float = 0.0
    actor_y_m: float = 0.0

    def is_like(self, other: Situation) -> bool:
        return (
            self.actor_kind == other.actor_kind
            and abs(self.ego_speed_mps - other.ego_speed_mps) <= _ALIKE_MPS
            and abs(self.actor_speed_mps - other.actor_speed_mps) <= _ALIKE_MPS
            and abs(wrap_angle(self.actor_heading_rad - other.actor_heading_rad)) <= _ALIKE_RAD
            and abs(self.actor_y_m - other.actor_y_m) <= _ALIKE_M
        )


@frozen
class Check:
    name: Literal["reproduces", "discriminates", "is_new"]
    passed: bool
    message: str


@frozen(kw_only=True)
class Validation:
    """`controller` provoked the failure in `run`, and `control` is one without its defect."""

    kind: Literal["hermes.regression-validation"] = "hermes.regression-validation"
    schema_version: Literal[1] = 1
    draft_sha256: str
    run: str
    bundle_sha256: str
    finding: str
    situation: Situation | None = None
    checks: tuple[Check, ...]
    gate: GateInfo
    simulator: str
    seed: int
    vehicle: Vehicle | None = None
    shield: ShieldConfig | None = None
    controller: PolicyIdentity
    control: PolicyIdentity

    @property
    def objection(self) -> str | None:
        """Why the draft may not be approved, if there is a reason."""
        if len({check.name for check in self.checks}) < 3:
            return "not every check was made"
        return next((check.message for check in self.checks if not check.passed), None)


@frozen
class Draft:
    """A scenario file that is proposed as a regression case."""

    path: Path
    validation: Validation

    @property
    def valid(self) -> bool:
        return self.validation.objection is None

    @property
    def exit_code(self) -> int:
        return ExitCode.PASS if self.valid else ExitCode.HOLD

    def to_rows(self) -> list[dict[str, Any]]:
        return [
            {"result": "ok" if c.passed else "FAIL", "check": c.name, "message": c.message}
            for c in self.validation.checks
        ]

    def to_dict(self) -> dict[str, Any]:
        head = {"kind": "hermes.regression-draft", "schema_version": 1, "valid": self.valid}
        return head | {"draft": str(self.path), "validation": to_plain(self.validation)}

    def to_text(self) -> str:
        table = text_table(self.to_rows(), header=False)
        return f"{self._headline()}\n{table}\n{printable(f'Draft: {self.path}')}"

    def _repr_html_(self) -> str:
        return html_table(self.to_rows(), self._headline())

    def _headline(self) -> str:
        if self.valid:
            return "VALID: a person may now read and approve this draft."
        return "NOT VALID: this draft cannot be approved."
