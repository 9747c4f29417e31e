"""What a verifier is, and what it returns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Protocol

from attrs import field, frozen

from hermes_evidence.findings import Finding

__all__ = ["Judgement", "Unavailable", "Verifier"]


@frozen
class Unavailable:
    """A metric that was not measured. It is stored as null with its reason, never as zero."""

    reason: str


@frozen
class Judgement:
    """What one verifier found.

    Attributes:
        findings: Its findings.
        metrics: Its measurements, by names that start with a namespace of its own.
    """

    findings: tuple[Finding, ...] = field(default=(), converter=tuple[Finding, ...])
    metrics: Mapping[str, float | Unavailable] = field(factory=dict)


class Verifier(Protocol):
    """A frozen attrs class whose fields are its parameters, registered in `hermes.verifiers`.

    Attributes:
        id: Its name in gate files, and the name of its entry point.
        version: Raise it whenever its results change.
        evidence_kind: The kind of evidence that it judges.
        finding_ids: The id of every finding that it can give.
    """

    id: ClassVar[str]
    version: ClassVar[int]
    evidence_kind: ClassVar[str]
    finding_ids: ClassVar[tuple[str, ...]]

    def judge(self, evidence: Any, /) -> Judgement:
        """Judge purely, with no clock, file or simulator.

        Args:
            evidence: What its kind of evidence gives to verifiers, such as a trace.

        Returns:
            The findings and metrics.
        """
        ...
