"""Reports and statuses as text for a terminal."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..hosts.hooks import places
from ..proof.report import CONTROLLER, RULE, Report
from ..text import listing, one_line, printable

Data = Mapping[str, Any]
_INDENT = " " * 4
_PHASES = {
    "NOT_CLAIMED": "No worker has started yet.",
    "UNSUPERVISED": "The card has no Definition of Done, or its profile does not load Nerve.",
    "COMPLETE_READY": "The work is proved, but the board has not closed the card yet.",
    "CLOSED_WITHOUT_PROOF": "The card was closed without Nerve's PASS.",
}


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def plan(unchecked: Report) -> str:
    lines, definition = [], unchecked.contract
    for standing in unchecked.standings:
        criterion = standing.criterion
        lines.append(f"{criterion.id}  {one_line(criterion.description, 400)}")
        lines.append(f"{_INDENT}{criterion.kind}: {standing.understood_as}")
    if definition.token_target:
        lines.append(f"Token target: {definition.token_target:,}")
    return "\n".join([*lines, f"Contract {definition.hash[:12]}"])


def _criteria(rows: Iterable[Data]) -> Iterator[str]:
    for row in rows:
        yield f"{row['state']:<13}  {row['id']}  {one_line(row['description'], 400)}"
        yield f"{_INDENT}{row['kind']}: {row['understood_as']}"
        yield from (f"{_INDENT}| {line}" for line in row["detail"].splitlines())
        notes = [f"last {key} {row[key]}" for key in ("claimed", "observed") if row.get(key)]
        notes += (
            [f"judged by {row['judge']}"] if row["judge"] not in (None, CONTROLLER, RULE) else []
        )
        if notes:
            yield _INDENT + ", ".join(notes)


def report(data: Data) -> str:
    frontier = f" Next: {', '.join(data['frontier'])}." if data["frontier"] else ""
    verdict = f"{data['verdict']}: {data['progress']:.0%} verified.{frontier}"
    base = [f"Compared with commit {data['base'][:12]}."] if data.get("base") else []
    return "\n".join([*_criteria(data["criteria"]), "", *base, verdict])


def status(data: Data) -> str:
    lines = [
        f"{data['task_id']}  {one_line(data['title'])}",
        f"{data['phase']} (on the board: {data['board_status']})",
        *filter(None, [data["problem"], _PHASES.get(data["phase"])]),
    ]
    if "contract" not in data:
        return "\n".join(lines)
    locked, tokens = data["contract"], data["tokens"]
    lines.append(
        f"Contract {locked['hash'][:12]}, revision {locked['revision']} ({locked['source']})"
    )
    if locked["card_edited_since"]:
        lines.append("The card's text has changed since. The locked contract still rules.")
    if data["result_ref"]:
        lines.append(f"The work is at {data['result_ref']}, and not in the card's workspace.")
    lines += ["", report(data), ""]
    if tokens["target"]:
        extension = f" + {tokens['extension']:,}" if tokens["extension"] else ""
        lines.append(
            f"Run {data['run_id']}: {tokens['this_run']:,} of "
            f"{tokens['target']:,}{extension} tokens"
        )
    lines.append(
        f"All runs: {tokens['worker']:,} worker tokens; {tokens['supervisor']:,} supervisor tokens "
        f"in {data['backend_calls']} backend call(s)"
    )
    for event in data["control"]:
        keys = ("decision", "concern", "reason", "error", "tokens")
        said = " ".join(str(event[key]) for key in keys if key in event)
        silent = event.get("directive") is False or event.get("applied") is False
        lines.append(f"{event['type']}{' (logged only)' * silent}: {one_line(said, 300)}")
    return "\n".join(lines)


def task(data: Data) -> str:
    lines = [
        f"{data['task_id']}  {data['title']}",
        f"{data['phase']}{': ' * bool(data['note'])}{data['note']}",
        f"{places.CLIENTS[data['client']]} in {data['workspace']}",
    ]
    if "criteria" in data:
        lines += [f"Contract {data['contract_hash'][:12]}", "", report(data), *data["directives"]]
    return "\n".join(lines)


def overview(cards: Sequence[Data], tasks: Sequence[Data]) -> str:
    rows = [
        (t["task_id"], t["client"], t["phase"], f"{t.get('progress', 0):.0%}", t["title"][:50])
        for t in tasks
    ]
    parts = [_cards(cards)] if cards else []
    parts += [table([("TASK", "CLIENT", "NERVE", "VERIFIED", "TITLE"), *rows])] if tasks else []
    return "\n\n".join(parts) or "There are no cards, and no tasks in this folder."


def _cards(statuses: Sequence[Data]) -> str:
    rows = [("CARD", "BOARD", "NERVE", "VERIFIED", "TOKENS", "TITLE")]
    for data in statuses:
        bound = "contract" in data
        verified = f"{data['progress']:.0%}" if bound else "-"
        tokens = f"{data['tokens']['combined']:,}" if bound else "-"
        title = one_line(data["title"], 50)
        rows.append((data["task_id"], data["board_status"], data["phase"], verified, tokens, title))
    return table(rows)


def show(form: str, data: object, text: str) -> None:
    if form == "json":
        text = json.dumps(data, indent=2)
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding))


def cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if type(value) is int else one_line(str(value), 60)


def _rows(rows: Sequence[Data], *columns: str) -> str:
    cells = ([cell(row[name]) for name in columns] for row in rows)
    return table([[name.upper() for name in columns], *cells])


def remote(data: Data) -> str:
    if "jobs" in data:
        listed = _rows(data["jobs"], "job_id", "task_id", "host", "state", "collected")
        return f"Hosts: {', '.join(data['hosts']) or 'none'}\n{listed}"
    lines = [f"{data['job_id']} for {data['task_id']} on {one_line(data['host'])}: {data['state']}"]
    if usage := data["usage"]:
        tokens = usage["input_tokens"] + usage["output_tokens"]
        lines.append(f"{tokens:,} worker tokens in {usage['model_calls']} model call(s)")
    for event in data.get("latest", ()):
        keys = ("decision", "action", "excerpt", "concern", "reason")
        said = " ".join(str(event[key]) for key in keys if key in event)
        lines.append(f"{event['type']}: {one_line(said, 300)}")
    labelled = {
        "Problem": data["problem"] or data.get("remote_problem"),
        "Not sent": listing(data["withheld"]),
        "Delivered": data.get("delivered") and data["control"],
        "The worker's account, unverified": data.get("worker_says"),
        "Work": data.get("ref"),
        "Changed": listing(data.get("changed", ())),
        "Fenced out": data.get("fenced") and "its run no longer held the card",
        "Verdict": data.get("verdict") and f"{data['verdict']}\n{data.get('missing', '')}".strip(),
        "The card is": data.get("card_status"),
    }
    return "\n".join(lines + [f"{label}: {text}" for label, text in labelled.items() if text])


def stats(data: Data) -> str:
    counters = ((k, v) for k, v in data.items() if type(v) is int and k != "schema_version")
    parts = [table([(name.replace("_", " "), cell(value)) for name, value in counters])]
    if rows := data["calibration"]:
        columns = ("backend", "role", "purpose", "calls", "errors", "labelled", "brier", "accuracy")
        few = any(row["labelled"] and not row["enough_labels"] for row in rows)
        parts.append(_rows(rows, *columns) + "\nA score from under 12 labels says little." * few)
    if rows := data["shadow_agreement"]:
        parts.append(_rows(rows, "authority", "shadow", "answers", "agreement"))
    if rows := data["latest_decisions"]:
        parts.append(_rows(rows, "decision_id", "purpose", "task_id"))
    return "\n\n".join(parts)
