"""The local router: tells healthy work from a loop, with no model and no I/O."""

from __future__ import annotations

import re
from collections import Counter, deque
from dataclasses import dataclass

from ..redaction import redact
from ..text import digest, one_line

WINDOW = 10
REPLAN_ADVICE = "Drop this approach; name another cause and test that instead."
_TAIL_CHARS = 2000
# What differs between two runs of the same failure: times, addresses, temporary names, lines.
_NOISE = re.compile(
    r"\b\d+(?:\.\d+)? ?(?:[mnu]?s|sec(?:ond)?s?)\b|\b0x[0-9a-f]+|\d\d:\d\d:\d\d[\d.,]*"
    r"|\d{4}-\d\d-\d\d|/(?:tmp|var/folders)/\S+|\b[0-9a-f-]{12,}\b|\b(?:line|pid|seed)[ =:]+\d+"
    r"|(?<=[a-z]):\d+(?::\d+)?",
    re.I,
)
_TELLING = re.compile(r"^ *(?:E {2,}|[\w.]*Error\b|error\b).*", re.M)


@dataclass(frozen=True)
class Step:
    """One tool call and what came of it."""

    action: str
    output: str
    failed: bool


def fingerprint(step: Step) -> str:
    """The same for the same failure, however it was provoked. A silent one goes by its action."""
    tail = " ".join(_NOISE.sub("#", step.output[-_TAIL_CHARS:]).split())
    return digest(tail or step.action)[:16]


@dataclass
class Failure:
    key: str
    action: str
    excerpt: str
    count: int = 0

    def __str__(self) -> str:
        said = f": {self.excerpt}" if self.excerpt else ""
        return f"`{self.action}` failed the same way {self.count} times{said}"


class Signals:
    def __init__(self) -> None:
        self.failures: dict[str, Failure] = {}
        self._recent: deque[tuple[int, bool]] = deque(maxlen=WINDOW)
        self._labels: deque[str] = deque(maxlen=WINDOW)

    def observe(self, step: Step) -> Failure | None:
        action = redact(one_line(step.action, 80))
        self._recent.append((hash((step.action, step.output)), step.failed))
        self._labels.append(f"{'FAILED' if step.failed else 'ok'} {action}")
        if not step.failed:  # What failed works now, so a later failure is a new one.
            self.failures = {k: f for k, f in self.failures.items() if f.action != action}
            return None
        key = fingerprint(step)
        if key not in self.failures:
            tail = step.output[-_TAIL_CHARS:].strip()
            line = telling[0] if (telling := _TELLING.search(tail)) else tail.rpartition("\n")[2]
            self.failures[key] = Failure(key, action, redact(one_line(line, 100)))
        self.failures[key].count += 1
        return self.failures[key]

    def concern(self) -> str | None:
        """Why the recent work looks unhealthy, or None."""
        repeated = [f for f in self.failures.values() if f.count > 1]
        recent = [f for f in repeated if f"FAILED {f.action}" in self._labels]
        if recent:
            return str(max(recent, key=lambda failure: failure.count))
        failed = sum(failed for _, failed in self._recent)
        if failed * 2 >= WINDOW:
            return f"{failed} of the last {len(self._recent)} tool calls failed"
        same = max(Counter(self._recent).values(), default=0)
        if same * 2 >= WINDOW:
            return (
                f"{same} of the last {len(self._recent)} tool calls were the same, result and all"
            )
        return None

    def history(self) -> str:
        return "\n".join(self._labels)
