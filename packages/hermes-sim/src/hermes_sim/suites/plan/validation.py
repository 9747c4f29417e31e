"""Check every scenario that some paths lead to, and list all their problems at once."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
from attrs import frozen

from hermes_evidence._kit.errors import ConfigurationError, Problem
from hermes_evidence._kit.exit_codes import ExitCode
from hermes_evidence._kit.tables import html_table, printable
from hermes_sim.evaluation.inspection import describe
from hermes_sim.formats import spaces
from hermes_sim.formats.files import EVERYTHING_IN, DiskFiles
from hermes_sim.formats.reading import ReadOptions, Values
from hermes_sim.scenario.model import Scenario
from hermes_sim.suites.plan.definition import Entry, Suite
from hermes_sim.suites.plan.expansion import TOP, Expansion, build_case, role_of


@frozen
class Validation:
    files: int
    problems: tuple[Problem, ...]
    ignored: tuple[str, ...]
    waived: tuple[str, ...]

    @property
    def exit_code(self) -> int:
        return ExitCode.ERROR if self.problems else ExitCode.PASS

    def to_rows(self) -> list[dict[str, Any]]:
        return [attrs.asdict(problem) for problem in self.problems]

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": "hermes.validation",
            "schema_version": 1,
            "valid": not self.problems,
            **attrs.asdict(self),
        }

    def to_text(self) -> str:
        lines = [self._headline(), *(f"  {problem}" for problem in self.problems)]
        lines += [f"Ignored, with no effect on motion: {', '.join(self.ignored)}"] * bool(
            self.ignored
        )
        lines += [f"Waived, capping the verdict at CONDITIONAL: {', '.join(self.waived)}"] * bool(
            self.waived
        )
        return "\n".join(map(printable, lines))

    def _repr_html_(self) -> str:
        return html_table(self.to_rows(), self._headline())

    def _headline(self) -> str:
        count, files = len(self.problems), f"{self.files} file{'s' * (self.files != 1)}"
        return f"{count} problem{'s' * (count != 1)} in {files}" if count else f"Valid: {files}"


def validate(
    paths: Sequence[str | os.PathLike[str]] | str | os.PathLike[str],
    *,
    parameters: Values | None = None,
    ego: str | None = None,
    catalog_paths: Sequence[str | os.PathLike[str]] = (),
    ignore: Sequence[str] = (),
) -> Validation:
    """Each scenario is read and its actors are placed; of a variation file, its first case."""
    disk, reading = DiskFiles(catalog_paths), ReadOptions(ego=ego, ignore=tuple(ignore))
    problems: dict[Problem, None] = {}
    count, ignored, waived = 0, set[str](), set[str]()
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = os.fspath(given)
        in_folder = os.path.isdir(path)  # noqa: PTH112
        for name in disk.follow(TOP, EVERYTHING_IN + path) or [path]:
            try:
                if in_folder and role_of(disk, name) is None:
                    continue
                for scenario in _first_cases(disk, name, reading, parameters or {}):
                    ignored.update(scenario.ignored)
                    waived.update(scenario.waived)
                    roads = scenario.road_map.roads if scenario.road_map else ()
                    waived.update(what for road in roads for what in road.unmodelled or ())
                    describe(scenario)
            except ConfigurationError as error:
                problems |= dict.fromkeys(
                    attrs.evolve(p, file=p.file or name) for p in error.problems
                )
            count += 1
    if not count:
        problems[Problem("no scenario was found", "check the paths")] = None
    return Validation(count, tuple(problems), tuple(sorted(ignored)), tuple(sorted(waived)))


def _first_cases(
    disk: DiskFiles, name: str, reading: ReadOptions, parameters: Values
) -> Iterator[Scenario]:
    expansion = Expansion(
        Suite(scenarios=(Entry(path=name, set=dict(parameters)),)), disk, reading, 0
    )
    for group in expansion.groups:
        # A lone case is built as it is, so that a broken constraint is reported with the rest.
        first = expansion.mask_of(group).find(1) if spaces.size_of(group.axes) > 1 else -1
        values = spaces.combination(group.axes, max(first, 0))
        yield build_case(disk, group.scenario, reading, values, group.additions)
