"""What a reviewer may read of a verified bundle. Nothing here runs a policy or writes a file."""

from __future__ import annotations

from hermes_evidence.bundle import Bundle
from hermes_sim.runs.comparing import AXES
from hermes_sim.runs.replay import replay
from hermes_sim.suites.rows import ROWS_FILE, SUITE_KIND, CaseRow, CaseRows
from hermes_sim.trace.files import RUN_KIND
from hermes_sim.trace.model import Step, Trace
from hermes_sim.world.roads import Road

__all__ = [
    "AXES",
    "RUN_KIND",
    "SUITE_KIND",
    "CaseRow",
    "Road",
    "Step",
    "Trace",
    "case_rows",
    "trace_of",
]


def trace_of(bundle: Bundle, case: str | None = None) -> Trace:
    """A run's trace, or that of one of a suite's kept cases."""
    return replay(bundle if case is None else bundle.nested(f"cases/{case}"))


def case_rows(bundle: Bundle) -> CaseRows:
    return CaseRows.from_lines(bundle.read(ROWS_FILE))
