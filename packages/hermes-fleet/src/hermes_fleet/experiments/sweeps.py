"""A grid of settings on shared tapes. It explores, and drafts the experiment that would confirm."""

from __future__ import annotations

import importlib.util
import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

from attrs import frozen

from hermes_evidence import UsageError
from hermes_evidence._kit.documents import dump_yaml, to_plain
from hermes_evidence._kit.encoding import digest_of
from hermes_evidence._kit.system import write_new_file
from hermes_evidence._kit.tables import html_table, printable, show, text_table
from hermes_fleet import figures
from hermes_fleet.days.day import resolve
from hermes_fleet.experiments.decision import Attainment, attainment_of
from hermes_fleet.experiments.design import DEFAULT_SEEDS, MAX_SEEDS
from hermes_fleet.experiments.replication import Progress, explored, replicate
from hermes_fleet.experiments.spec import changes_demand, why_not_comparable
from hermes_fleet.experiments.statistics import Estimate, t_interval
from hermes_fleet.loading.scenarios import (
    Scenario,
    Source,
    describe_values,
    load_scenario,
    show_value,
)
from hermes_fleet.loading.sources import respelt
from hermes_fleet.metrics.measures import Measure, Target
from hermes_fleet.metrics.registry import counts_survivors_only
from hermes_fleet.reporting import labelled, labels, write_rows

MAX_CELLS = 500
FIRST_SWEEP_SEED = 8_000_001
_FIRST_DRAFT_SEED = 10_000_001
_BAR_WIDTH = 40
_DRAFT_HEADER = b"# Drafted from a sweep. Check the margin and guardrails, then run it once.\n"


@frozen
class Cell:
    """One setting of the grid: a 95% interval for each metric, and how it meets each target."""

    values: dict[str, Any]
    scenario: Scenario
    estimates: dict[str, Estimate | None]
    attainments: dict[str, Attainment]

    @property
    def position(self) -> str:
        """Its value of the first varied parameter."""
        return show_value(next(iter(self.values.values())))

    @property
    def line(self) -> str:
        """Its values of the others."""
        return describe_values(dict(list(self.values.items())[1:]))


@frozen(repr=False)
class Sweep:
    """A grid of settings, each run on the same days: exploration, not evidence.

    Attributes:
        scenario: What was varied.
        seeds: The days that every setting met.
        targets: The limits that a setting had to meet.
    """

    scenario: Scenario
    seeds: tuple[int, ...]
    targets: tuple[Target, ...]
    cells: tuple[Cell, ...]

    def __repr__(self) -> str:
        return f"<Sweep of {self.scenario.name!r}: {self.answer}>"

    @property
    def metrics(self) -> list[str]:
        return list(self.cells[0].estimates)

    @property
    def choice(self) -> Cell | None:
        """The first cell, in the order given, whose whole intervals meet every target."""
        return next((c for c in self.cells if set(c.attainments.values()) == {"MET"}), None)

    @property
    def answer(self) -> str:
        """A sentence that names the first setting to meet every target, if one does."""
        if not self.targets:
            return "No target was given."
        if self.choice is None:
            return "No setting meets every target with its whole interval."
        return (
            f"The first setting that meets every target is {describe_values(self.choice.values)}."
        )

    @property
    def notes(self) -> list[str]:
        """A wait target can be met by stranding riders, so the choice must own up to them."""
        return [
            f"It leaves {found.mean:.2%} unserved ({key}), and waits count served riders only."
            for key, found in (self.choice.estimates.items() if self.choice else ())
            if key.startswith("unserved.fraction") and found and found.mean > 0
        ]

    def draft(self) -> dict[str, Any] | None:
        """Draft the experiment that sets the choice against its neighbour, on fresh seeds.

        Returns:
            A mapping for `run_experiment`, or None if no setting met every target.
        """
        if (chosen := self.choice) is None:
            return None
        line = [cell for cell in self.cells if cell.line == chosen.line]
        index = line.index(chosen)
        other = line[index - 1 if index else 1]
        (parameter, value), *fixed = chosen.values.items()
        target, measure = self.targets[0], self.targets[0].measure
        primary = to_plain(measure) | {"margin": float(f"{abs(target.limit) / 50:.2g}")}
        if measure.metric.direction == "neutral":
            primary["better"] = "lower" if target.is_ceiling else "higher"
        scope = measure.scoping if counts_survivors_only(measure.name) else {}
        meets = " and ".join(map(str, self.targets))
        # Another draft gets other seeds, so that a second try does not meet the first one's days.
        first_seed = (
            _FIRST_DRAFT_SEED + int(digest_of([chosen.scenario.digest, meets])[:6], 16) * 100
        )
        return {
            "kind": "hermes.fleet-experiment",
            "schema_version": 1,
            "name": f"{self.scenario.name}-confirmation",
            "question": f"Does {describe_values(chosen.values)} meet {meets}, "
            f"and differ from {parameter}={other.position}?",
            "axis": {
                "parameter": parameter,
                "baseline": other.values[parameter],
                "candidate": value,
                "demand": changes_demand(other.scenario, chosen.scenario),
            },
            "primary_metric": primary,
            "guardrails": [{"name": "unserved.fraction", **scope, "max_harm": 0.01}],
            "targets": [str(target) for target in self.targets],
            "seeds": {"first": first_seed, "count": DEFAULT_SEEDS},
            "explored_seeds": {"first": self.seeds[0], "count": len(self.seeds)},
            "set": dict(fixed),
            "scenario": self.scenario.to_dict(),
        }

    def export(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write sweep.csv, the draft as confirm.yaml and, with Plotly, sweep.html."""
        folder, files = Path(folder), {}
        if importlib.util.find_spec("plotly"):
            files["sweep.html"] = self.plot().to_html(config={"displayModeBar": False}).encode()
        if draft := self.draft():
            names: dict[str, str] = {}
            for cell in self.cells:
                names |= cell.scenario.sources.seen_from(folder)
            files["confirm.yaml"] = _DRAFT_HEADER + dump_yaml(respelt(draft, names))
        table = write_rows(folder / "sweep.csv", self.to_rows())
        for name, data in files.items():
            with write_new_file(folder / name) as stream:
                stream.write(data)
        return [table, *(folder / name for name in files)]

    def plot(self) -> Any:
        """Plot the intervals and targets.

        Returns:
            A Plotly figure with a panel for each metric.

        Raises:
            hermes_evidence.OperationalError: Plotly is not installed.
        """
        return figures.sweep_figure(
            [figures.Point(cell.position, cell.line, cell.estimates) for cell in self.cells],
            self.targets,
            title=f"EXPLORATION: {self.scenario.name}, {len(self.seeds)} seeds, 95% intervals",
            axis=next(iter(self.cells[0].values)),
            answer=self.answer,
        )

    def to_rows(self) -> list[dict[str, Any]]:
        """A row for each setting, with its intervals and how it meets each target."""
        rows = []
        for cell in self.cells:
            row = {
                k: show_value(v) if isinstance(v, dict | list) else v
                for k, v in cell.values.items()
            }
            for key, estimate in cell.estimates.items():
                names = key, f"{key} ci_low", f"{key} ci_high"
                row |= dict(zip(names, estimate or (None, None, None), strict=True))
            rows.append(row | cell.attainments)
        return rows

    def to_dict(self) -> dict[str, Any]:
        def interval(estimate: Estimate | None) -> dict[str, float] | None:
            return (
                dict(zip(("mean", "ci_low", "ci_high"), estimate, strict=True))
                if estimate
                else None
            )

        return {
            "kind": "hermes.fleet-sweep",
            "schema_version": 1,
            "label": "EXPLORATION",
            "scenario": self.scenario.name,
            "seeds": list(self.seeds),
            **labels(self.scenario),
            "cells": [
                {
                    "values": cell.values,
                    "metrics": {key: interval(found) for key, found in cell.estimates.items()},
                    "targets": cell.attainments,
                }
                for cell in self.cells
            ],
            "choice": self.choice.values if self.choice else None,
            "notes": self.notes,
        }

    def to_text(self) -> str:
        charts = [f"{printable(key)}\n{text_table(self._chart(key))}" for key in self.metrics]
        closing = [printable(" ".join([self.answer, *self.notes])), labelled(labels(self.scenario))]
        return "\n\n".join([printable(self._title()), *charts, *closing])

    def _chart(self, key: str) -> list[dict[str, Any]]:
        targets = [target for target in self.targets if target.measure.key == key]
        points = [x for cell in self.cells for x in cell.estimates[key] or ()]
        points += [target.limit for target in targets]
        least, most = min(points, default=0), max(points, default=0)

        def column(value: float) -> int:
            return round((value - least) / ((most - least) or 1) * (_BAR_WIDTH - 1))

        rows = []
        for cell in self.cells:
            bar, found = [" "] * _BAR_WIDTH, cell.estimates[key]
            for at in range(column(found.low), column(found.high) + 1) if found else ():
                bar[at] = "-"
            for target in targets:
                bar[column(target.limit)] = "|"
            if found:
                bar[column(found.mean)] = "o"
            rows.append(
                {path: show_value(value) for path, value in cell.values.items()}
                | {"mean": found.mean if found else "NOT_AVAILABLE"}
                | {"95% CI": f"[{show(found.low)}, {show(found.high)}]" if found else ""}
                | {"": "".join(bar)}
                | {str(target): cell.attainments[str(target)] for target in targets}
            )
        return rows

    def _repr_html_(self) -> str:
        return html_table(self.to_rows(), " ".join([f"{self._title()}.", self.answer, *self.notes]))

    def _title(self) -> str:
        return f"EXPLORATION, not evidence: {self.scenario.name} on {len(self.seeds)} shared seeds"


def sweep(
    scenario: Source | Scenario,
    vary: Mapping[str, Iterable[Any]],
    *,
    targets: Sequence[str] | str = (),
    metrics: Sequence[str] = (),
    seeds: int = 10,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Run every combination of some values on the same days.

    Args:
        scenario: A Scenario, or anything that `load_scenario` reads.
        vary: The values to try for each dotted path, those that you prefer first.
        targets: Limits such as `wait.p90_s<=300`.
        metrics: Others to measure.
        seeds: How many days each setting meets.
        executor: Runs the seeds. With none, they run one after another.
        progress: Called with the seeds done and their total. It may raise to cancel the work.

    Returns:
        The intervals of every setting, and the first that meets every target.

    Raises:
        hermes_evidence.ConfigurationError: A setting, target or metric is not valid.
        hermes_evidence.UsageError: The grid is empty or too large, or its settings cannot share
            days.
        hermes_evidence.OperationalError: One of your policies failed.
        InvariantError: A day broke an invariant.
    """
    scenario = load_scenario(scenario)
    goals = tuple(map(Target.parse, [targets] if isinstance(targets, str) else targets))
    measures = [*(goal.measure for goal in goals), *map(Measure.parse, metrics)]
    measures = measures or [Measure(name="wait.p90_s")]
    for wait in [measure for measure in measures if counts_survivors_only(measure.name)]:
        measures.append(Measure.parse(wait.key.replace(wait.name, "unserved.fraction", 1)))
    grid = _grid(vary, seeds)
    arms = {describe_values(values): scenario.with_values(values) for values in grid}
    for arm in arms.values():
        if why := why_not_comparable(next(iter(arms.values())), arm):
            raise UsageError("cannot sweep", why, fix="vary something else")
        for measure in measures:
            resolve(measure, arm)
    numbers = tuple(range(FIRST_SWEEP_SEED, FIRST_SWEEP_SEED + seeds))
    results = explored(replicate(arms, numbers, measures, executor, progress))
    cells = []
    for values, (name, arm) in zip(grid, arms.items(), strict=True):
        columns = {measure.key: results.values(name, measure.key) for measure in measures}
        found = {
            key: t_interval(column, 0.95) if column else None for key, column in columns.items()
        }
        attainments = {str(goal): attainment_of(found[goal.measure.key], goal) for goal in goals}
        cells.append(Cell(values, arm, found, attainments))
    return Sweep(scenario, numbers, goals, tuple(cells))


def _grid(vary: Mapping[str, Iterable[Any]], seeds: int) -> list[dict[str, Any]]:
    what = "cannot sweep"
    axes = {
        path: [
            v.item() if hasattr(v, "item") else v for v in itertools.islice(values, MAX_CELLS + 1)
        ]
        for path, values in vary.items()
    }
    for path, values in axes.items():
        if not 2 <= len(values) == len(set(map(show_value, values))):
            raise UsageError(what, f"{path} needs two or more values, each once")
    if not axes or math.prod(map(len, axes.values())) > MAX_CELLS:
        raise UsageError(
            what, "the grid is empty or too large", fix=f"use 2 to {MAX_CELLS} settings"
        )
    if not 2 <= seeds <= MAX_SEEDS:
        raise UsageError(what, f"{seeds} seeds is out of range", fix=f"use 2 to {MAX_SEEDS}")
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
