"""A reviewer's output never raises, and passes only if it is whole and holds nothing serious."""

import json
import random

from mutators import NUMBERS, Change, json_lines, words

from hermes_gate.engine.profile import Review
from hermes_gate.providers.findings import read_events

FINDING = {"type": "finding", "fileName": "a.py", "codegenInstructions": "Mend it", "line": 3}
COMPLETE = {"type": "complete", "status": "review_completed", "findings": 1}
STREAMS = (
    [{"type": "status", "phase": "reviewing"}, FINDING | {"severity": "minor"}, COMPLETE],
    [FINDING | {"severity": "critical", "suggestions": ["x"], "comment": "Wrong"}, COMPLETE],
    [FINDING | {"severity": "major", "category": "style", "lineNumber": "7"}, COMPLETE],
    [{"type": "heartbeat"}, {"type": "completed"}],
)


def seeds() -> list[bytes]:
    return ["\n".join(map(json.dumps, stream)).encode() for stream in STREAMS]


def changer(seeds: list[bytes]) -> Change:
    by_word = words(seeds, *NUMBERS, "error", "review_skipped", "security", "\ufeff", "\r")

    def change(data: bytes, draw: random.Random) -> bytes:
        return draw.choice((by_word, json_lines))(data, draw)

    return change


def check(data: bytes) -> bool:
    text = data.decode(errors="replace")
    report = read_events(text, Review())
    json.dumps(report, allow_nan=False)
    if not report.problem and not report.findings:
        lines = text.removeprefix("\ufeff").split("\n")
        events = [json.loads(line) for line in lines if line.strip()]
        types = [event.get("type") for event in events]
        assert "error" not in types
        assert "complete" in types or "completed" in types
        for event, kind in zip(events, types, strict=True):
            serious = kind == "finding" and event.get("severity") in ("critical", "major")
            category = event.get("category") or event.get("typeName")
            assert not serious or (category and category not in Review().categories), event
    return not report.problem
