"""A day's settings: presets, then changed parameters, as `hermes fleet simulate` takes them."""

from __future__ import annotations

import functools
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import hermes_fleet as fleet
from hermes_workbench.fleet.limits import check_size
from hermes_workbench.studio.forms import GENERAL, Form, spelt
from hermes_workbench.studio.regions import Region
from hermes_workbench.web.rendering import address

DEPOT_FIELDS = {
    "cleaning_bays": "Cleaning bays",
    "service_bays": "Service bays",
    "chargers": "Chargers",
    "charger_kw": "Charger (kW)",
    "site_power_kw": "Site power (kW)",
    "parking": "Parking",
}
BATTERY_FIELDS = {
    "vehicles.*.battery.capacity_kwh": "Battery (kWh)",
    "vehicles.*.battery.kwh_per_km": "Use (kWh/km)",
    "vehicles.*.battery.max_power_kw": "Fastest charge (kW)",
}
LOSS = "disruptions.bottleneck"
NEW_DEPOT = "depots.added"
_MAX_SITES = 100

_presets = functools.cache(fleet.list_presets)


def _at(data: Any, path: str) -> Any:
    for part in path.split("."):
        data = next(iter(data.values())) if part == "*" else data.get(part)
    return data


class DayForm(Form):
    """A field that presets also change is blank by default, and has their value as its hint."""

    def __init__(self, region: Region, values: Mapping[str, str]) -> None:
        super().__init__(values)
        self.region, self.scenario = region, region.scenario
        self.changes: dict[str, Any] = {}
        chosen = {c: self.text(c) for c in ("vehicle", "demand", "weather") if self.text(c)}
        self.presets = list(chosen.values())
        self.seed = self._read_seed()
        for category, preset in chosen.items():
            with self.blaming(category):
                self.scenario = self.scenario.with_presets(preset, folder=None)
        if place := self.text(NEW_DEPOT):
            depot = {"place": place, "cleaning_bays": 1, "service_bays": 1, "chargers": 2}
            with self.blaming(NEW_DEPOT):
                self.scenario = region.changed(self.scenario, {NEW_DEPOT: depot})
                self.changes[NEW_DEPOT] = depot
        self.before = self.scenario.to_dict()
        self.hints = {name: spelt(_at(self.before, name)) for name in self._hinted()}
        edits = self._read_edits()
        self.changes |= edits
        with self.blaming(GENERAL, [*edits, "demand.scale"]):
            self.scenario = region.changed(self.scenario, edits)
            check_size(self.scenario)

    def _read_seed(self) -> int:
        text = self.values.setdefault("seed", "1")
        if text.isdecimal() and len(text) < 19:
            return int(text)
        self.refuse("seed", "it is not a whole number from 0 up")
        return 0

    def _hinted(self) -> list[str]:
        return ["demand.scale", *(BATTERY_FIELDS if self.is_electric else ())]

    def _filled(self) -> Iterator[str]:
        yield from (f"vehicles.{group}.count" for group in self.before["vehicles"])
        for depot in self.before["depots"]:
            if not self.text(f"depots.{depot}") or f"depots.{depot}" == NEW_DEPOT:
                yield from (f"depots.{depot}.{name}" for name in DEPOT_FIELDS)
        if self.streets:
            yield from (f"{LOSS}.streets", f"{LOSS}.fraction")

    def _read_edits(self) -> dict[str, Any]:
        edits = {name: self.value(name) for name in self.hints if self.text(name)}
        for name in self._filled():
            was = _at(self.before, name)
            self.values.setdefault(name, "" if was is None else spelt(was))
            if (value := self.value(name)) != was:
                edits[name] = value
        closed = (f"depots.{depot}" for depot in self.region.scenario.settings.depots)
        return edits | dict.fromkeys(filter(self.text, closed))

    @property
    def is_electric(self) -> bool:
        return all("battery" in group for group in self.before["vehicles"].values())

    @property
    def streets(self) -> dict[str, str]:
        """What the scenario's `bottleneck` could block."""
        loss, roads = self.before["disruptions"].get("bottleneck", {}), self._network.roads
        if roads is None or loss.get("type") != "capacity_loss":
            return {}
        own = {spelt(loss["streets"]): ", ".join(loss["streets"])} if "streets" in loss else {}
        return own | {spelt([name]): name for name in sorted(set(roads.name) - {""})[:500]}

    @property
    def _network(self) -> Any:
        return self.region.scenario.world.network

    @property
    def sites(self) -> dict[str, str]:
        """Where a depot could be added: any place or, on a large map, the middle of an area."""
        network = self._network
        if len(network.places) <= _MAX_SITES or network.positions_m is None:
            return {place: place for place in network.places}
        middles = {}
        for area, members in zip(network.areas, network.members, strict=True):
            points = network.positions_m[members]
            nearest = members[np.argmin(abs(points - points.mean(axis=0)).sum(axis=1))]
            middles[network.places[nearest]] = f"the middle of {area}"
        return middles

    @staticmethod
    def choices(category: str) -> dict[str, str]:
        changing = (preset for preset in _presets() if preset.set or preset.multiply)
        return {preset.name: preset.title for preset in changing if preset.category == category}

    @property
    def command(self) -> str:
        words = ["hermes", "fleet", "simulate", self.region.source, "--seed", str(self.seed)]
        words += [word for preset in self.presets for word in ("--preset", preset)]
        words += [word for line in _assignments(self.changes) for word in ("--set", line)]
        return shlex.join(words)

    @property
    def axes(self) -> list[tuple[str, Any, Any]]:
        """Each change that was made, as a parameter with its value before and after."""
        edits = ((name, value) for name, value in self.changes.items() if NEW_DEPOT not in name)
        axes = [(name, _at(self.before, name), value) for name, value in edits]
        if NEW_DEPOT in self.changes:
            axes.append((NEW_DEPOT, None, _at(self.scenario.to_dict(), NEW_DEPOT)))
        return axes

    def experiment(self, axis: tuple[str, Any, Any], metric: str = "wait.p90_s") -> str:
        """The address of a draft that tests one axis, on seeds that have not been looked at."""
        parameter, baseline, candidate = axis[0], spelt(axis[1]), spelt(axis[2])
        others = {n: v for n, v in self.changes.items() if not f"{n}.".startswith(f"{parameter}.")}
        change = f"with {parameter} at {candidate} than at {baseline}"
        draft = {
            "name": f"{self.region.key}-{parameter.rpartition('.')[2].replace('_', '-')}",
            "question": f"Is {metric} lower {change}?",
            "scenario": self.region.key,
            "presets": " ".join(self.presets),
            "set": "\n".join(_assignments(others)),
            "axis.parameter": parameter,
            "axis.baseline": baseline,
            "axis.candidate": candidate,
            "axis.demand": "on" if parameter.startswith("demand.") else "",
            "primary_metric.name": metric,
            "seeds.first": self.seed + 100,
            "explored_seeds": self.seed,
        }
        return address("experiment", **draft)


def _assignments(values: Mapping[str, Any]) -> list[str]:
    return [f"{name}={spelt(value)}" for name, value in values.items()]
