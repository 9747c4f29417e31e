"""A driving suite as a kind of evidence."""

from __future__ import annotations

from collections.abc import Sequence
from typing import BinaryIO

from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Gate
from hermes_evidence.kinds import Change, Conclusion, EvidenceKind, Rerun, RerunOptions
from hermes_sim.runs.exporting import export_run
from hermes_sim.runs.kind import LIMITATIONS
from hermes_sim.suites.evidence.comparing import compare_suites
from hermes_sim.suites.evidence.exporting import export_suite
from hermes_sim.suites.evidence.opening import opened_case
from hermes_sim.suites.evidence.rerunning import rerun
from hermes_sim.suites.evidence.stored import StoredSuite
from hermes_sim.suites.evidence.verifying import verify_suite
from hermes_sim.trace.files import FORMAT_VERSION


class DrivingSuite(EvidenceKind):
    version = FORMAT_VERSION
    limitations = LIMITATIONS

    def verify(self, bundle: Bundle, gate: Gate | None) -> Conclusion:
        return verify_suite(StoredSuite(bundle), gate, self.effort)

    def reproduce(self, bundle: Bundle, options: RerunOptions) -> Rerun:
        return rerun(StoredSuite(bundle), options)

    def compare(self, baseline: Bundle, candidate: Bundle, axis: str | None) -> Sequence[Change]:
        return compare_suites(StoredSuite(baseline), StoredSuite(candidate), axis)

    def export(self, bundle: Bundle, to: str, stream: BinaryIO) -> None:
        export_suite(StoredSuite(bundle), to, stream)

    def export_case(self, bundle: Bundle, case: str, to: str, stream: BinaryIO) -> None:
        export_run(opened_case(StoredSuite(bundle), case).trace, to, stream)
