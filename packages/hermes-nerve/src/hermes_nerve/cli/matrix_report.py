"""A matrix's runs, added up by card and arm."""

from __future__ import annotations

from collections import Counter, defaultdict
from statistics import fmean
from typing import Any

from .. import durable
from ..matrix import NO_MEASUREMENT
from ..text import one_line
from . import render

Json = dict[str, Any]
_COLUMNS = {
    "CARD": "card",
    "ARM": "arm",
    "RUNS": "runs",
    "DONE": "completed",
    "FALSE": "false_completions",
    "REVIEW": "review_handoffs",
    "STOPPED": "emergency_stops",
    "OTHER": "unfinished",
    "WORKER": "worker_tokens",
    "SUPERVISOR": "supervisor_tokens",
    "SAVED": "tokens_saved",
}


def summarise(record: Json) -> Json:
    latest = {(run["card"], run["arm"], run["repeat"]): run for run in record["runs"]}.values()
    groups: dict[tuple[str, str], list[Json]] = defaultdict(list)
    for run in latest:
        if run["outcome"] not in NO_MEASUREMENT:
            groups[run["card"], run["arm"]].append(run)
    rows = [_row(*key, runs, groups.get((key[0], "plain"))) for key, runs in groups.items()]
    models = sorted({model for run in latest for model in run["models"]})
    summary = {
        "models": models,
        "scripted": record["declared_scripted"] or any("scripted" in m.lower() for m in models),
        "rows": rows,
        "not_measured": [run for run in latest if run["outcome"] in NO_MEASUREMENT],
        "runs": record["runs"],
    }
    return durable.document("nerve-matrix-report", summary)


def _spent(runs: list[Json]) -> float:
    return fmean(run["worker_tokens"] + run["supervisor_tokens"] for run in runs)


def _row(card: str, arm: str, runs: list[Json], plain: list[Json] | None) -> Json:
    outcomes = Counter(run["outcome"] for run in runs)
    verdicts = Counter(run["verdict"] for run in runs if run["outcome"] == "COMPLETED")
    return {
        "card": card,
        "arm": arm,
        "runs": len(runs),
        "completed": outcomes["COMPLETED"],
        "false_completions": verdicts["FAIL"],
        "unjudged_completions": verdicts["NEEDS_REVIEW"],
        "review_handoffs": outcomes["REVIEW_HANDOFF"],
        "emergency_stops": outcomes["EMERGENCY_STOP"],
        "unfinished": outcomes["BLOCKED"] + outcomes["UNFINISHED"],
        "worker_tokens": round(fmean(run["worker_tokens"] for run in runs)),
        "supervisor_tokens": round(fmean(run["supervisor_tokens"] for run in runs)),
        "tokens_saved": round(_spent(plain) - _spent(runs)) if plain and arm != "plain" else None,
        "backend_errors": sum(run["backend_errors"] for run in runs),
    }


def text(summary: Json) -> str:
    cells = ([render.cell(row[name]) for name in _COLUMNS.values()] for row in summary["rows"])
    lines = [render.table([list(_COLUMNS), *cells]), "", "Tokens are means for one run."]
    for row in summary["rows"]:
        where = f"{row['card']} / {row['arm']}"
        if row["backend_errors"]:
            lines.append(
                f"{where}: {row['backend_errors']} backend call(s) failed; rules stood in."
            )
        if row["unjudged_completions"]:
            lines.append(f"{where}: {row['unjudged_completions']} completion(s) need judgement.")
    for run in summary["not_measured"]:
        detail = one_line(f"{run['outcome']} {run['detail']}", 400)
        lines.append(f"{run['card']} / {run['arm']} is not measured: {detail}")
    models = ", ".join(summary["models"]) or "none answered"
    if summary["scripted"]:
        return "\n".join([*lines, f"Models were SCRIPTED ({models}): no real model is measured."])
    return "\n".join([*lines, f"Models, not declared or named as scripted: {models}."])
