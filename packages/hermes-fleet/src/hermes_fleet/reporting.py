"""Wording and layout that every result shares."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from hermes_evidence._kit.system import write_new_file
from hermes_evidence._kit.tables import Row, show, text_table, write_csv
from hermes_fleet.events import Reason
from hermes_fleet.loading.scenarios import Scenario
from hermes_fleet.metrics.registry import reason_metric

ABSENT = "there was nothing to measure"


def labels(scenario: Scenario) -> dict[str, Any]:
    """What every result says about how far it can be trusted."""
    return {
        "scope": "SIMULATION_ONLY",
        "calibration": scenario.calibration,
        "demand": "FIXED_TRACE" if scenario.has_fixed_trace else "DRAWN_PER_SEED",
        "deployment_permission": "NONE",
    }


def unserved_in_words(metrics: Mapping[str, float | None]) -> str:
    """Such as `4.1% of requests (no car 12, range 3)`, from a day's metrics or their means."""
    if not (unserved := metrics.get("requests.unserved")):
        return "none"
    if not (total := metrics.get("requests.total")):
        return show(unserved)
    share = unserved / total  # A mean of daily shares would flatter: busy days lose the riders.
    counts = {r.name.lower().replace("_", " "): metrics.get(reason_metric(r)) for r in Reason}
    reasons = ", ".join(f"{reason} {show(count)}" for reason, count in counts.items() if count)
    return f"{100 * share:.3g}% of requests" + f" ({reasons})" * bool(reasons)


def observed_days_note(scenario: Scenario, dates: Collection[str]) -> str | None:
    """What the days that the seeds met can tell about other days."""
    if dates and (pool := scenario.world.pool) and len(dates) < pool.turns:
        what = "runs of observed days" if pool.turns < len(pool.dates) else "observed days"
        met = f"The seeds meet only {len(dates)} of the {pool.turns} {what}"
        if len(dates) < pool.turns_to_judge:
            return f"{met}. It takes {pool.turns_to_judge} of them to show that a target is met."
        return f"{met}, and intervals are taken over those. {pool.turns} seeds would meet them all."
    if len(dates) > 1:
        return (
            f"Intervals are taken over the {len(dates)} observed days that were met, not over "
            "seeds. More days would narrow them."
        )
    if dates:
        about = "that day" if scenario.settings.clock.cycle_days == 1 else "the days from then"
        return (
            f"Every seed meets the observed trips of {min(dates)}, so the result is about {about} "
            "alone. Import more days to learn about others."
        )
    if scenario.has_fixed_trace:
        return (
            "Every seed meets one fixed trace, so the result is about that day alone: its interval "
            "leaves out how demand varies from day to day."
        )
    return None


def provenance(scenario: Scenario) -> dict[str, str]:
    """Whose map it is, and how well the travel times were shown to fit."""
    world = scenario.world
    error = world.calibration.held_out_error if world.calibration else None
    lines = {"Map": world.network.attribution, "Held-out error": error}
    return {label: str(value) for label, value in lines.items() if value}


def labelled(lines: Mapping[str, Any]) -> str:
    """Aligned `Label: value` lines. Those with no value are left out."""
    rows = [
        {"label": f"{label[:1].upper()}{label[1:].replace('_', ' ')}:", "value": value}
        for label, value in lines.items()
        if value is not None
    ]
    return text_table(rows, header=False, indent="")


def percent(share: float) -> str:
    """Rounded down, so that only all is 100%."""
    return f"{math.floor(round(1000 * share, 6)) / 10:g}%"


def signed(value: float | None) -> str:
    return f"+{show(value)}" if value and value > 0 else show(value)


def write_rows(path: Path, rows: Iterable[Row]) -> Path:
    """A new CSV file with the columns of the first row."""
    rows = iter(rows)
    first = list(itertools.islice(rows, 1))
    with write_new_file(path) as stream:
        write_csv(stream, list(first[0]) if first else [], itertools.chain(first, rows))
    return path
