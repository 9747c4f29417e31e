"""Wording and layout that every result shares."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hermes_evidence._kit.system import write_new_file
from hermes_evidence._kit.tables import Row, show, text_table, write_csv
from hermes_fleet.loading.scenarios import Scenario

ABSENT = "there was nothing to measure"


def labels(scenario: Scenario) -> dict[str, Any]:
    """What every result says about how far it can be trusted."""
    return {
        "scope": "SIMULATION_ONLY",
        "calibration": scenario.calibration,
        "demand": "FIXED_TRACE" if scenario.has_fixed_trace else "DRAWN_PER_SEED",
        "deployment_permission": "NONE",
    }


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


def signed(value: float | None) -> str:
    return f"+{show(value)}" if value and value > 0 else show(value)


def write_rows(path: Path, rows: Iterable[Row]) -> Path:
    """A new CSV file with the columns of the first row."""
    rows = iter(rows)
    first = list(itertools.islice(rows, 1))
    with write_new_file(path) as stream:
        write_csv(stream, list(first[0]) if first else [], itertools.chain(first, rows))
    return path
