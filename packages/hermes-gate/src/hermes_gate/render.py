"""Results as text, for people."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

SHOWN_ELSEWHERE = frozenset(
    ("schema", "command", "status", "reason", "elapsed_ms", "receipt", "checks", "findings")
) | {"warnings", "cached", "tree", "found", "never_reused"}


def as_text(result: Mapping[str, Any], checks: list[dict[str, Any]]) -> str:
    lines = [line for check in checks for line in _check_lines(check)]
    lines += (line for row in result.get("found", []) for line in _found_lines(row))
    lines += map(_finding_line, result.get("receipt", {}).get("findings", []))
    for key, value in result.items():
        if key not in SHOWN_ELSEWHERE and value not in (None, "", [], {}):
            lines.append(f"{key}: {_plain(value)}")
    lines += (
        f"never_reused: {name} (the gate cannot tell what {cause} depends on)"
        for name, cause in result.get("never_reused", {}).items()
    )
    lines += (f"warning: {warning}" for warning in result.get("warnings", []))
    summary = " ".join(filter(None, (result.get("command"), result["status"])))
    cached, reason = bool(result.get("cached")), str(result.get("reason", ""))
    lines.append(summary + (" (cached)" * cached) + (reason and f": {reason}"))
    return _harmless("\n".join(lines))


def _check_lines(check: dict[str, Any]) -> Iterator[str]:
    status, files = check["status"].upper(), check.get("file_count")
    notes = [f"{files} file{'s' * (files != 1)}"] if files else []
    if check.get("cached"):
        notes.append("cached")
    elif "elapsed_ms" in check:
        notes.append(f"{check['elapsed_ms'] / 1000:.2f} s")
    notes += filter(None, [check.get("reason")])
    yield f"{status:<5} {check['name']} ({', '.join(map(str, notes))})"
    if status != "PASS":
        for stream in ("stdout", "stderr"):
            yield from (f"    {line}".rstrip() for line in str(check.get(stream, "")).splitlines())


def _found_lines(row: dict[str, Any]) -> Iterator[str]:
    used = f"used by {' and '.join(row['used'])}" if row["used"] else "not used"
    yield f"{row['status']:<5} {row['name']} (from {row['source']}; {used})"
    yield from (f"    {line}".rstrip() for line in row.get("output", "").splitlines()[-8:])


def _finding_line(finding: dict[str, Any]) -> str:
    place = ":".join(str(finding[key]) for key in ("path", "line") if finding.get(key))
    message = finding.get("message") or finding.get("summary", "")
    return " ".join(filter(None, (f"[{finding.get('severity', 'finding')}]", place, str(message))))


def _plain(value: Any, nested: bool = False) -> str:
    if isinstance(value, Mapping):
        parts = [
            _plain(item) if key == "status" else f"{key} {_plain(item, nested=True)}"
            for key, item in sorted(value.items(), key=lambda pair: pair[0] != "status")
            if item not in (None, "")
        ]
        return f"({', '.join(parts)})" if nested else ", ".join(parts)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _harmless(text: str) -> str:
    """Colours are dropped, and other control characters shown, so that none drives the terminal."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", text)
    unsafe = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"
    return re.sub(unsafe, lambda found: ascii(found[0])[1:-1], text)
