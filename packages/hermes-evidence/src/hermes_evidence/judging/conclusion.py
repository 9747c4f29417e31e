"""What sound evidence shows, in a form that cannot be changed."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from attrs import field, frozen

from hermes_evidence._kit.gates import GateInfo
from hermes_evidence.findings import Finding


def read_only(value: Any) -> Any:
    """A deep copy that cannot be changed."""
    if isinstance(value, Mapping):
        return MappingProxyType({key: read_only(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return tuple(read_only(item) for item in value)
    return value


@frozen(kw_only=True)
class Conclusion:
    """What sound evidence shows.

    Attributes:
        verdict: A Verdict, or a word of the kind's own, which exits 0 unless `exit_code` is set.
        reason: Why, in one sentence.
        findings: Every finding.
        metrics: Every metric, with None for one that was not measured.
        unavailable: Why each of those was not measured.
        gate: Which gate judged it.
        trace_sha256: The root of its chained log, if it has one.
        facts: Plain data about the evidence.
        notes: Sentences that a reader must see.
        unproved: What could not be derived, if anything. The review is then CONDITIONAL at best,
            unless a trusted key signed the bundle.
    """

    verdict: str
    reason: str
    exit_code: int | None = None
    findings: tuple[Finding, ...] = ()
    metrics: Mapping[str, float | None] = field(factory=dict, converter=read_only)
    unavailable: Mapping[str, str] = field(factory=dict, converter=read_only)
    gate: GateInfo | None = None
    trace_sha256: str | None = None
    facts: Mapping[str, Any] = field(factory=dict, converter=read_only)
    notes: tuple[str, ...] = ()
    unproved: str | None = None
