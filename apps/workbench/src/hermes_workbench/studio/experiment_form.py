"""A form that writes the spec which `hermes fleet experiment run` reads."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

import hermes_fleet as fleet
from hermes_evidence._kit import documents
from hermes_fleet.metrics import Measure
from hermes_workbench.fleet.limits import check_size
from hermes_workbench.studio.forms import GENERAL, Form, parse_value, spelt
from hermes_workbench.studio.regions import Regions

MAX_SEEDS = 200
MAX_TOTAL_REQUESTS = 20_000_000
_SETTLING_DAYS = 28

_USUAL = {
    "primary_metric.name": "wait.p90_s",
    "primary_metric.margin": "30",
    "guardrails.0.name": "unserved.fraction",
    "guardrails.0.max_harm": "0.02",
    "seeds.first": "101",
    "seeds.count": "20",
    "interval.method": "paired_t",
    "interval.confidence": "0.95",
}
_EXAMPLE = {
    "name": "ten-more-cars",
    "question": "Do ten more cars shorten the longest waits?",
    "scenario": "bay-area",
    "axis.parameter": "vehicles.cars.count",
    "axis.baseline": "80",
    "axis.candidate": "90",
}
_OPTIONAL = ("presets", "set", "axis.demand", "primary_metric.better", "targets", "explored_seeds")
_GUARDRAIL = ("name", "max_harm", "better")


class ExperimentForm(Form):
    def __init__(self, regions: Regions, values: Mapping[str, str]) -> None:
        super().__init__(_USUAL | dict(values or _EXAMPLE))
        self.region = regions[self.text("scenario") or next(iter(regions))]
        self.guardrails = self._close_up_guardrails()
        self.spec: dict[str, Any] = {}

    def _close_up_guardrails(self) -> int:
        """Drop blank rows, so that a row's number is its place in the spec."""
        found = (re.fullmatch(r"guardrails\.(\d{1,2})\.\w+", name) for name in list(self.values))
        rows = [
            [self.values.pop(f"guardrails.{number}.{part}", "") for part in _GUARDRAIL]
            for number in sorted({int(match[1]) for match in found if match})
        ]
        rows = [row for row in rows if any(row)]
        for number, row in enumerate(rows):
            self.values |= {f"guardrails.{number}.{p}": row[n] for n, p in enumerate(_GUARDRAIL)}
        return len(rows)

    @property
    def parameters(self) -> dict[str, str]:
        """Suggestions for the axis, with each one's value in the scenario."""

        def leaves(node: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
            for key, value in node.items():
                if isinstance(value, Mapping):
                    yield from leaves(value, f"{prefix}{key}.")
                elif not isinstance(value, list):
                    yield prefix + key, spelt(value)

        data = self.region.scenario.to_dict()
        demand = {"demand": {"scale": data["demand"]["scale"]}}
        varied = ("vehicles", "depots", "cleaning", "service", "riders", "travel", "policies")
        return dict(leaves({key: data[key] for key in varied if key in data} | demand, ""))

    def _required(self, name: str) -> Any:
        if not self.text(name):
            self.refuse(name, "it is required")
        return self.value(name)

    def _measure(self, path: str, limit: str) -> dict[str, Any]:
        measure: dict[str, Any] = {}
        with self.blaming(f"{path}.name"):
            measure |= documents.to_plain(Measure.parse(self.text(f"{path}.name")))
        measure[limit] = self._required(f"{path}.{limit}")
        if better := self.text(f"{path}.better"):
            measure["better"] = better
        return measure

    def _lines(self, name: str) -> list[str]:
        return list(filter(None, map(str.strip, self.text(name).splitlines())))

    def _changes(self) -> dict[str, Any]:
        changes = {}
        for line in self._lines("set"):
            name, _, text = (part.strip() for part in line.partition("="))
            if not (name and text) or name in changes:
                self.refuse("set", f"{line!r} is not NAME=VALUE, or repeats a name")
            with self.blaming("set"):
                changes[name] = parse_value(text)
        return changes | ({"clock.opening": self.text("opening")} if self.text("opening") else {})

    def _write_spec(self) -> dict[str, Any]:
        if not self.text("axis.parameter"):
            self.refuse("axis.parameter", "it is required")
        axis: dict[str, Any] = {"parameter": self.text("axis.parameter")}
        axis |= {arm: self._required(f"axis.{arm}") for arm in ("baseline", "candidate")}
        guardrails = (f"guardrails.{number}" for number in range(self.guardrails))
        explored = self.text("explored_seeds").replace(",", " ").split()
        spec = {
            "kind": "hermes.fleet-experiment",
            "schema_version": 1,
            "name": self.text("name"),
            "question": self.text("question"),
            "scenario": self.region.source,
            "presets": self.text("presets").replace(",", " ").split(),
            "set": self._changes(),
            "axis": axis | ({"demand": True} if self.text("axis.demand") else {}),
            "primary_metric": self._measure("primary_metric", "margin"),
            "guardrails": [self._measure(path, "max_harm") for path in guardrails],
            "targets": self._lines("targets"),
            "interval": {p: self._required(f"interval.{p}") for p in ("method", "confidence")},
            "seeds": {part: self._required(f"seeds.{part}") for part in ("first", "count")},
            "explored_seeds": list(map(documents.parse_scalar, explored)),
        }
        return {key: value for key, value in spec.items() if value not in ([], {})}

    def _checked_scenario(self) -> tuple[fleet.Scenario, int]:
        """What both arms share, and the requests of a pair of days.

        Loading a spec would read any file that its values name, so they are tried here first.
        """
        scenario, axis, requests = self.region.scenario, self.spec["axis"], 0
        with self.blaming("presets"):
            scenario = scenario.with_presets(*self.spec.get("presets", ()), folder=None)
        with self.blaming("set"):
            scenario = self.region.changed(scenario, self.spec.get("set", {}))
            check_size(scenario)
        for arm in ("baseline", "candidate") if not self.errors else ():
            with self.blaming(f"axis.{arm}"):
                requests += check_size(
                    self.region.changed(scenario, {axis["parameter"]: axis[arm]})
                )
        if (why := self.errors.get("axis.baseline")) and why == self.errors.get("axis.candidate"):
            self.errors = {"axis.parameter": why}  # Neither value is to blame.
        return scenario, requests

    def freeze(self) -> tuple[fleet.Experiment, str] | None:
        """The experiment and its spec digest, or else None, with `errors` filled in."""
        self.spec = self._write_spec()
        if self.errors:
            return None
        scenario, requests = self._checked_scenario()
        if self.errors:
            return None
        rows = [f"guardrails.{n}.{p}" for n in range(self.guardrails + 1) for p in _GUARDRAIL]
        fields = [*rows, *_EXAMPLE, *_USUAL, *_OPTIONAL]
        with self.blaming(GENERAL, fields):
            resolved = self.spec | {"scenario": scenario, "presets": [], "set": {}}
            experiment = fleet.load_experiment(resolved)
            days = MAX_TOTAL_REQUESTS // max(requests, 1)
            if experiment.candidate.settings.clock.opening == "settled":
                days = max(days - _SETTLING_DAYS, 0) // 2  # Each seed runs the day before it too.
            most = min(MAX_SEEDS, days)
            if len(experiment.seeds) <= most:
                return experiment, experiment.validate().spec_digest
            why = f"Studio runs {most} seeds of this scenario at most"
            self.refuse("seeds.count", why, "use `hermes fleet experiment run` for more")
        return None
