"""A run that was judged, and is not stored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen

from hermes_evidence import Finding, Verdict
from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.tables import html_table
from hermes_evidence.judging import Assessment
from hermes_sim.evaluation.playing import Played
from hermes_sim.trace.files import trace_files
from hermes_sim.trace.model import Trace


@frozen(repr=False)
class Evaluation:
    """A verdict with its findings, metrics and trace. With no bundle, it is not evidence."""

    played: Played
    assessment: Assessment

    @property
    def trace(self) -> Trace:
        return self.played.trace

    @property
    def verdict(self) -> Verdict:
        return self.assessment.verdict

    @property
    def findings(self) -> Sequence[Finding]:
        return self.assessment.findings

    @property
    def metrics(self) -> Mapping[str, float | None]:
        """None stands for a metric that could not be measured."""
        return self.assessment.metrics

    def files(self) -> dict[str, bytes]:
        """What the run's bundle would hold."""
        return trace_files(self.trace) | self.assessment.files()

    def to_rows(self) -> list[dict[str, Any]]:
        """One row for each finding."""
        return [to_plain(finding) for finding in self.findings]

    def _repr_html_(self) -> str:
        return html_table(self.to_rows(), f"{self.verdict}, not stored")
