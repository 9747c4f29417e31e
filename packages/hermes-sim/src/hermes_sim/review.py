"""What a reviewer may read of a verified bundle. Nothing here runs a policy or writes a file."""

from __future__ import annotations

from hermes_evidence._kit.gates import stored_gate
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Assessment, Gate
from hermes_sim.runs.comparing import AXES
from hermes_sim.runs.replay import replay
from hermes_sim.runs.verifying import confirmed
from hermes_sim.suites.evidence.stored import StoredSuite
from hermes_sim.suites.rows import ROWS_FILE, SUITE_KIND, CaseRow, CaseRows
from hermes_sim.trace.files import RUN_KIND
from hermes_sim.trace.model import Step, Trace

__all__ = [
    "AXES",
    "RUN_KIND",
    "SUITE_KIND",
    "CaseRow",
    "Step",
    "Trace",
    "case_gates",
    "case_rows",
    "judged",
    "kept_cases",
    "trace_of",
]


def trace_of(bundle: Bundle, case: str | None = None) -> Trace:
    """Derive a trace from what is stored.

    Args:
        bundle: A run's bundle, or a suite's.
        case: For a suite, the id of a kept case.

    Raises:
        InvalidEvidenceError: The stored events do not follow from the stored inputs.
    """
    return replay(_run(bundle, case))


def judged(bundle: Bundle, case: str | None = None) -> tuple[Trace, Assessment]:
    """As `trace_of`, with the findings and metrics that the run's own gate gives it."""
    trace, assessment, _ = confirmed(_run(bundle, case))
    return trace, assessment


def case_rows(bundle: Bundle) -> CaseRows:
    """A suite's rows, one for each case, in the order in which they are stored."""
    return CaseRows.from_lines(bundle.read(ROWS_FILE))


def kept_cases(bundle: Bundle) -> list[str]:
    """The ids of a suite's cases that have a whole bundle, and so a trace."""
    return StoredSuite(bundle).kept


def case_gates(bundle: Bundle) -> dict[str, Gate]:
    """The gates of a suite's cases, by the `gate_sha256` of their rows."""
    suite = StoredSuite(bundle)
    return {key: stored_gate(data, suite.record.packages) for key, data in suite.gates.items()}


def _run(bundle: Bundle, case: str | None) -> Bundle:
    return bundle if case is None else bundle.nested(f"cases/{case}")
