"""The scenarios that a page may choose: the shipped ones, and those named on the command line."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import frozen

import hermes_fleet as fleet
from hermes_evidence import ConfigurationError, UsageError
from hermes_evidence._kit.errors import suggest
from hermes_workbench.fleet.limits import check_size

_SHIPPED = {
    "bay-area": "Bay Area",
    "four-areas": "Four areas",
    "san-francisco": "Downtown San Francisco",
    "depot-cell": "Depot cell",
    "five-zones": "Five zones",
    "three-zones": "Three zones",
    "grid-city": "Grid city",
}


@frozen(slots=False)
class Region:
    """`source` is how a spec or a command names it."""

    key: str
    title: str
    source: str

    @functools.cached_property
    def scenario(self) -> fleet.Scenario:
        return fleet.load_scenario(self.source)

    def changed(self, scenario: fleet.Scenario, values: Mapping[str, Any]) -> fleet.Scenario:
        """With values from a browser, which may name no new file and no code."""
        changed = scenario.with_values(values, folder=None)
        if foreign := set(changed.user_policies) - set(self.scenario.user_policies):
            why = f"{min(foreign)} is code, which a page cannot name"
            fix = "put it in a scenario file, and name that file when you start Studio"
            raise ConfigurationError("cannot use that policy", why, fix=fix)
        return changed


class Regions(dict[str, Region]):
    def __init__(self, files: Iterable[str | os.PathLike[str]] = ()) -> None:
        for number, file in enumerate(files, 1):
            source = str(Path(file).resolve() if Path(file).exists() else file)
            scenario = fleet.load_scenario(source)
            check_size(scenario)
            taken = scenario.name in self or scenario.name in _SHIPPED
            key = f"{scenario.name}-{number}" if taken else scenario.name
            self[key] = region = Region(key, key, source)
            vars(region)["scenario"] = scenario
        self.own = list(self.values())
        self |= {name: Region(name, title, name) for name, title in _SHIPPED.items()}

    def __missing__(self, key: str) -> Region:
        raise UsageError(f"cannot open {key}", "there is no such region", fix=suggest(key, self))

    @property
    def with_streets(self) -> list[Region]:
        own = [region for region in self.own if region.scenario.settings.travel.queues]
        return [*own, self["san-francisco"]]
