"""One case against its protocol's criteria."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from attrs import field, frozen

from hermes_adas.oracle import find_threats
from hermes_adas.protocols.measures import MEASURES, measure, metric_of
from hermes_adas.protocols.model import Bound, Colour, Criterion
from hermes_evidence import Finding, Severity
from hermes_evidence.documents import Scalar
from hermes_evidence.findings import status_of
from hermes_evidence.gates import Judgement, Unavailable
from hermes_sim import Trace
from hermes_sim.toolkit import RUN_KIND

FINDING_PREFIX = "protocol."
AVOIDABLE = metric_of("contact_avoidable")


@frozen
class Check:
    """A measured value against a criterion. A value of None was not measured, and never passes."""

    name: str
    criterion: Criterion
    bounds: tuple[Bound, ...]
    value: float | None

    @property
    def passed(self) -> bool:
        return self.bounds[0].holds(self.value)

    @property
    def colour(self) -> Colour:
        return next((bound.colour for bound in self.bounds if bound.holds(self.value)), "red")

    @property
    def margin(self) -> float:
        return self.bounds[0].margin(self.value)

    @property
    def quantity(self) -> str:
        return MEASURES[self.criterion.measure][0]

    @property
    def unit(self) -> str:
        return MEASURES[self.criterion.measure][1]

    @property
    def value_text(self) -> str:
        return "none" if self.value is None else f"{self.value:.4g} {self.unit}".strip()

    @property
    def limit_text(self) -> str:
        bound = self.bounds[0]
        return f"{bound.rule.replace('_', ' ')} {bound.limit:g} {self.unit}".strip()

    def __str__(self) -> str:
        clause = self.criterion.clause
        return f"{self.quantity} {self.value_text}, where clause {clause} asks {self.limit_text}"

    def finding(self, name: str, severity: Severity, message: str) -> Finding:
        return Finding(
            id=FINDING_PREFIX + name,
            severity=severity,
            status=status_of(self.passed),
            message=message,
            value=self.value,
            limit=self.bounds[0].limit,
            unit=self.unit or None,
        )


def in_own_names(parameters: Mapping[str, Scalar], names: Mapping[str, str]) -> dict[str, Scalar]:
    """An external scenario's parameters, with ours added for those that `names` translates."""
    return {**parameters, **{own: parameters[n] for own, n in names.items() if n in parameters}}


@frozen(kw_only=True)
class CaseLimits:
    """Where a protocol gives points, a missed limit costs points and is only a soft finding."""

    id: ClassVar[str] = "adas.test"
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = RUN_KIND
    finding_ids: ClassVar[tuple[str, ...]] = ()

    criteria: dict[str, Criterion]
    scored: bool = False
    parameter_names: dict[str, str] = field(factory=dict)

    def judge(self, trace: Trace) -> Judgement:
        values = measure(trace, (criterion.measure for criterion in self.criteria.values()))
        parameters = in_own_names(trace.stage.scenario.parameters, self.parameter_names)
        severity, findings = Severity.SOFT if self.scored else Severity.HARD, []
        for name, criterion in self.criteria.items():
            value = values[criterion.measure]
            if bounds := criterion.bounds_for(parameters):
                known = None if isinstance(value, Unavailable) else value
                check = Check(name, criterion, bounds, known)
                findings.append(check.finding(name, severity, str(check)))
            else:
                findings.append(
                    Finding(
                        id=FINDING_PREFIX + name,
                        severity=severity,
                        status=status_of(None),
                        message=f"{criterion.clause} sets no limit for this {criterion.by}",
                    )
                )
        metrics = {metric_of(name): value for name, value in values.items()}
        metrics[AVOIDABLE] = (
            int(find_threats(trace)[-1].avoidable)
            if trace.contact
            else Unavailable("there was no contact")
        )
        return Judgement(findings, metrics)
