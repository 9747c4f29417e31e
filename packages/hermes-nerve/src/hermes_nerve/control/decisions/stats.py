"""A board's counters, from local records alone."""

from __future__ import annotations

from collections import Counter

from ... import durable
from ...remote.record import jobs
from ...supervision.store import Store
from . import calibration
from .context import EVIDENCE
from .events import EVENT
from .questions import Result

_RECENT = 5


def stats(store: Store) -> Result:
    receipts, events = store.receipts(), store.documents(EVENT)
    decided = [r for r in receipts if r["role"] == "authority" and "answers" in r]
    shown = ("decision_id", "purpose", "task_id")
    counters = {
        "backend_calls": len(receipts),
        "backend_errors": sum("error" in receipt for receipt in receipts),
        "supervisor_tokens": sum(receipt["tokens"] for receipt in receipts),
        **store.totals(),
        "evidence_stored": store.count(EVIDENCE),
        "remote_jobs": dict(Counter(job.state for job in jobs(store))),
        "nervous_events": len(events),
        "latest_events": events[-_RECENT:],
        "latest_decisions": [{name: r[name] for name in shown} for r in decided[-_RECENT:]],
    }
    return durable.document("nerve-stats", counters | calibration.report(store, receipts))
