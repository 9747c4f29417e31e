"""Phrases that the terminal and the page share."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from ..model.connections import Identities, bare

_WENT_WRONG = re.compile(r"fail|error|abort|crash|interrupt|timeout|timed_out|orphan|max_iter")


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 or not amount else f"${amount:.4f}"


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "d"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


def local_time(epoch: float | None) -> str:
    return "-" if epoch is None else f"{datetime.fromtimestamp(epoch):%Y-%m-%d %H:%M}"


def bad_ending(agent: Mapping[str, Any]) -> str | None:
    """How a session ended, unless that was in one of the ordinary ways."""
    reason: str = agent["end_reason"] or ""
    return reason if _WENT_WRONG.search(reason) else None


def connection(ends: Mapping[str, Any]) -> str:
    return f"{bare(ends['source'])} → {bare(ends['target'])}"


def kind(ends: Mapping[str, Any]) -> str:
    return "tool" if ends["kind"] == "uses" else str(ends["kind"])


def use(seen: Mapping[str, Any]) -> str:
    return f"{kind(seen)}, {counted(seen['count'], 'time')}"


def violation(found: Mapping[str, Any], identities: Identities) -> str:
    call, cause = found["call"], found["after"]
    order = "after" if found["certain"] else "and nothing shows that it was before"
    which = f"Call {call['call_id']}: " if call["call_id"] else ""
    return (
        f"{which}{bare(identities[call['session']])} called {call['tool']} {order} "
        f"{bare(identities[cause['session']])} called {cause['tool']}"
    )
