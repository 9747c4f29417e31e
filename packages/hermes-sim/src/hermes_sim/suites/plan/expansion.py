"""From a suite's entries to groups of cases, and from groups to cases, lazily."""

from __future__ import annotations

import contextlib
import functools
import itertools
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

import attrs
from attrs import field, frozen

from hermes_evidence._kit.documents import Document, FieldError, Scalar, structure
from hermes_evidence._kit.errors import ConfigurationError
from hermes_evidence._kit.gates import GateFile
from hermes_sim.formats import spaces
from hermes_sim.formats.admission import admitted_mask
from hermes_sim.formats.files import EVERYTHING_IN, Files, as_unicode
from hermes_sim.formats.loading import is_suite, is_xml, open_source, parse_document
from hermes_sim.formats.openscenario.source import is_scenario, is_variation
from hermes_sim.formats.openscenario.variations import read_variation
from hermes_sim.formats.openscenario.xml import parse_xml
from hermes_sim.formats.reading import ReadOptions
from hermes_sim.formats.spaces import Axis
from hermes_sim.scenario.diversion import Diversion
from hermes_sim.scenario.model import Requirement, Scenario
from hermes_sim.scenario.references import mistakes
from hermes_sim.suites.plan.axes import axes_of
from hermes_sim.suites.plan.definition import MAX_COMBINATIONS, Entry, Suite

TOP = ""
MAX_GROUPS = 100_000
MAX_NESTING = 8


class GateChoice(NamedTuple):
    """A gate as a suite names it. A relative path starts at the file `origin`."""

    gate: str | GateFile
    origin: str


class Additions(NamedTuple):
    """What a suite adds to a scenario."""

    requirements: tuple[Requirement, ...] = ()
    diversion: Diversion | None = None


@frozen
class Group:
    """The cases of one scenario. `source` is the variation file, or else the scenario."""

    source: str
    scenario: str
    axes: tuple[Axis, ...] = ()
    additions: Additions = field(factory=Additions)
    labels: dict[str, Scalar] = field(factory=dict)
    gate: GateChoice | None = None
    seed_offset: int = 0


class Case(NamedTuple):
    """`number` counts the admitted cases of the whole suite, sampled or not."""

    number: int
    group: int
    values: dict[str, Scalar]

    @property
    def id(self) -> str:
        return case_id(self.number)


def case_id(number: int) -> str:
    return f"{number:06d}"


def role_of(files: Files, name: str) -> str | None:
    """Either "scenario", "cases" for a variation file or suite, or None for anything else."""
    if is_xml(name):
        root = parse_xml(files.read(name), name)
        return "cases" if is_variation(root) else "scenario" if is_scenario(root) else None
    document = parse_document(files.read(name), name)
    if is_suite(document):
        return "cases"
    data = document.data if isinstance(document.data, dict) else {}
    looks_like_one = (
        data.get("kind") == "hermes.scenario" or {"actors", "events", "duration_s"} & data.keys()
    )
    return "scenario" if looks_like_one else None


def _last_part(path: str) -> str:
    return PurePath(path.replace("\\", "/")).name.lower()


class Expansion:
    """Of a folder's files, `skipped` look like scenarios but were left out; `unrelated` do not."""

    def __init__(self, suite: Suite, files: Files, options: ReadOptions, seed: int) -> None:
        self.files, self.options = files, options
        self.skipped: list[str] = []
        self.unrelated: set[str] = set()
        self.suites: list[tuple[str, Suite]] = []
        self._seed = seed
        self._open: list[str] = []
        self.groups = self._of_suite(suite, Document(None), TOP)
        if (total := sum(spaces.size_of(group.axes) for group in self.groups)) > MAX_COMBINATIONS:
            why = f"it has {total:,} combinations, and the limit is {MAX_COMBINATIONS:,}"
            raise ConfigurationError(
                "cannot expand the suite", why, fix="use coarser steps, or random draws"
            )

    def _of_suite(self, suite: Suite, document: Document, origin: str) -> list[Group]:
        self.suites.append((origin, suite))
        groups = []
        for index, entry in enumerate(suite.scenarios):
            try:
                axes = axes_of(entry, self._seed, f"{as_unicode(PurePath(origin).name)}:{index}")
                found = self._of_entry(entry, origin)
            except FieldError as error:
                problem = document.problem(("scenarios", index, *error.path), error.why, error.fix)
                problem = problem if origin else attrs.evolve(problem, field=None)
                raise ConfigurationError("cannot expand the suite", [problem]) from None
            gate = entry.gate or suite.gate
            for group in found:
                groups.append(
                    attrs.evolve(
                        group,
                        axes=spaces.overlay(group.axes, axes),
                        additions=Additions(
                            group.additions.requirements + entry.requirements + suite.requirements,
                            entry.diversion or group.additions.diversion,
                        ),
                        labels=group.labels | entry.labels,
                        gate=group.gate or (GateChoice(gate, origin) if gate else None),
                        seed_offset=group.seed_offset + (entry.seed_offset or 0),
                    )
                )
            if len(groups) > MAX_GROUPS:
                raise ConfigurationError(
                    "cannot expand the suite", f"it has over {MAX_GROUPS:,} entries"
                )
        return groups

    def _of_entry(self, entry: Entry, origin: str) -> list[Group]:
        names = self.files.follow(origin, EVERYTHING_IN + entry.path)
        if len(names) == 1 and _last_part(names[0]) == _last_part(entry.path):
            return self._of_file(names[0])
        if not (groups := self._of_folder([name for name in names if name not in self._open])):
            raise FieldError(f"no scenario is at {entry.path}", "path", fix="check the path")
        return groups

    def _of_file(self, name: str) -> list[Group]:
        if role_of(self.files, name) != "cases":
            return [Group(name, name)]
        if is_xml(name):
            scenario, axes = read_variation(
                parse_xml(self.files.read(name), name), self.files, self._seed
            )
            return [Group(name, scenario, tuple(axes))]
        if name in self._open or len(self._open) >= MAX_NESTING:
            raise FieldError(
                f"suites include each other, or nest more than {MAX_NESTING} deep", "path"
            )
        document = parse_document(self.files.read(name), name)
        self._open.append(name)
        groups = self._of_suite(structure(document, Suite), document, name)
        self._open.pop()
        return groups

    def _of_folder(self, names: Sequence[str]) -> list[Group]:
        """A scenario that a variation file or suite there uses is not also run by itself."""
        roles = {name: role_of(self.files, name) for name in names}
        self.unrelated.update(name for name in names if roles[name] is None)
        varied = {name: self._of_file(name) for name in names if roles[name] == "cases"}
        used = {
            part
            for groups in varied.values()
            for group in groups
            for part in (group.source, group.scenario)
        }
        included = {g.source for name, groups in varied.items() for g in groups if g.source != name}
        # A folder of bases, with their variation files elsewhere, holds templates.
        templates = {
            PurePath(name).parent for name in used if is_xml(name) and roles.get(name) == "scenario"
        }
        templates -= {PurePath(name).parent for name in varied}
        groups = []
        for name in names:
            if name in varied and name not in included:
                groups += varied[name]
            elif roles[name] == "scenario" and name not in used:
                if is_xml(name) and PurePath(name).parent in templates:
                    self.skipped.append(name)
                else:
                    groups.append(Group(name, name))
        return groups

    @functools.cached_property
    def masks(self) -> list[bytes]:
        """For each group, a byte for each combination: 1 if it breaks no constraint."""
        return [self.mask_of(group) for group in self.groups]

    @property
    def admitted(self) -> int:
        return sum(mask.count(1) for mask in self.masks)

    @property
    def rejected(self) -> int:
        return sum(mask.count(0) for mask in self.masks)

    def mask_of(self, group: Group) -> bytes:
        """Finding it opens every file that a case of the group needs."""
        with _expanding(group):
            return admitted_mask(open_source(self.files, group.scenario, self.options), group.axes)

    def values(self, group: Group, positions: Iterable[int]) -> Iterator[dict[str, Scalar]]:
        """The typed values of admitted combinations."""
        source = open_source(self.files, group.scenario, self.options)
        with _expanding(group):
            for position in positions:
                values = source.admit(spaces.combination(group.axes, position))
                assert values is not None
                yield values

    def cases(self, numbers: Sequence[int]) -> Iterator[Case]:
        """The admitted cases with these numbers, which rise. No other case is worked out."""
        first = 0
        for index, (group, mask) in enumerate(zip(self.groups, self.masks, strict=True)):
            end = first + mask.count(1)
            if wanted := numbers[bisect_left(numbers, first) : bisect_left(numbers, end)]:
                found = self.values(group, _places_of_ones(mask, wanted, first))
                yield from map(Case, wanted, itertools.repeat(index), found)
            first = end


def _places_of_ones(mask: bytes, numbers: Iterable[int], first: int) -> Iterator[int]:
    """The mask's first 1 has the number `first`."""
    places = itertools.compress(itertools.count(), mask)
    for number in numbers:
        yield next(itertools.islice(places, number - first, None))
        first = number + 1


@contextlib.contextmanager
def _expanding(group: Group) -> Iterator[None]:
    try:
        yield
    except FieldError as error:
        what = f"cannot expand {group.source}"
        raise ConfigurationError(what, error.why, fix=error.fix) from None


def build_case(
    files: Files,
    name: str,
    options: ReadOptions,
    values: dict[str, Scalar],
    additions: Additions,
) -> Scenario:
    scenario = open_source(files, name, options).build(values)
    if not any(additions):
        return scenario
    scenario = attrs.evolve(
        scenario,
        requirements=scenario.requirements + additions.requirements,
        diversion=additions.diversion or scenario.diversion,
    )
    for mistake in mistakes(scenario):
        raise ConfigurationError(
            f"cannot make the suite's additions to {name}", mistake.why, fix=mistake.fix
        )
    return scenario
