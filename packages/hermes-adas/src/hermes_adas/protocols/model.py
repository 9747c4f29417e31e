"""A protocol file: edition, source, test grid and limits."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from attrs import evolve, field, frozen

from hermes_adas.protocols.conditions import Onset, Validity
from hermes_adas.protocols.criteria import Criterion
from hermes_adas.protocols.repeats import Repeats
from hermes_adas.protocols.robustness import Layer, Robustness
from hermes_evidence import ConfigurationError
from hermes_evidence._kit.documents import FieldError, Scalar, limits
from hermes_evidence._kit.errors import suggest
from hermes_sim.scenario import Diversion

MAX_CELLS = 100_000

Choices = dict[str, Scalar | tuple[Scalar, ...]]


def _listed(values: Scalar | tuple[Scalar, ...]) -> tuple[Scalar, ...]:
    return values if isinstance(values, tuple) else (values,)


@frozen(kw_only=True)
class Block:
    """Every combination of `parameters`. A `band` is a set of rows with criteria of its own."""

    parameters: Choices
    band: str = ""
    criteria: tuple[str, ...] | None = None


@frozen(kw_only=True)
class Points:
    standard: float = field(validator=limits(ge=0))
    extended: float = field(default=0.0, validator=limits(ge=0))


@frozen(kw_only=True)
class ExternalFile:
    name: str
    band: str = ""
    set: dict[str, Scalar] = field(factory=dict)


@frozen(kw_only=True)
class Twin:
    """A test's scenario with the `target` kept out of the way, in which no braking is called for.

    It is run for every cell. `set` fixes the parameters that make no difference to it.
    """

    title: str
    target: Diversion
    set: dict[str, Scalar] = field(factory=dict)


class Cell(NamedTuple):
    """`case` is set for a case of an open external set, which has no row or column."""

    band: str
    row: tuple[Scalar, ...]
    column: tuple[Scalar, ...]
    parameters: dict[str, Scalar]
    criteria: tuple[str, ...]
    case: str | None = None

    def matches(self, choices: Choices) -> bool:
        own = {"band": self.band, **self.parameters}
        return all(own[name] in _listed(values) for name, values in choices.items())


@frozen(kw_only=True)
class Procedure:
    """One test. `rows` and `columns` name the parameters that tell its cells apart.

    Cells that one of `extended` selects are in the extended range. Those that `prerequisite`
    selects must be green, or the protocol gives no points at all. `validity` and `twins` name
    entries of the protocol's. `external_sha256` identifies the external files that it was written
    for.

    Each cell is run once in each of the `ways`, and the worst counts. A `dark` test is run only
    with a sensor that light affects. `box_parameters` take further sizes of the user's vehicle.
    """

    id: str
    title: str
    clause: str | None = None
    scenario: str | None = None
    set: dict[str, Scalar] = field(factory=dict)
    rows: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    grid: tuple[Block, ...]
    criteria: tuple[str, ...]
    points: Points | None = None
    extended: tuple[Choices, ...] = ()
    prerequisite: Choices | None = None
    validity: str | None = None
    twins: tuple[str, ...] | None = None
    external: tuple[ExternalFile, ...] = ()
    external_sha256: str | None = None
    ways: tuple[dict[str, Scalar], ...] | None = None
    dark: bool | None = None
    robustness: Robustness | None = None
    category: str | None = None
    box_parameters: dict[str, Literal["length_m", "front_m"]] | None = None

    def __attrs_post_init__(self) -> None:
        size = sum(math.prod(len(_listed(v)) for v in b.parameters.values()) for b in self.grid)
        if not 0 < size <= MAX_CELLS:
            raise FieldError(f"it has {size:,} cells", "grid", fix=f"use 1 to {MAX_CELLS:,}")
        if self.scenario is None and not self.external:
            raise FieldError("it is required", "scenario", fix="name a scenario file")
        selectors = (*self.extended, self.prerequisite or {})
        named = (*self.rows, *self.columns, *(n for s in selectors for n in s if n != "band"))
        for index, block in enumerate(self.grid):
            for name in named:
                if name not in block.parameters:
                    why = f"it does not set {name}, which the test lays out or selects by"
                    raise FieldError(why, "grid", index, fix=suggest(name, block.parameters))
        if len({cell[:3] for cell in self.cells()}) < size:
            fix = "name every parameter that varies in rows or columns"
            raise FieldError("two of its cases fall in one cell", "grid", fix=fix)
        if len({(cell.band, cell.criteria) for cell in self.cells()}) > len(self.bands):
            raise FieldError("one band has two sets of criteria", "grid", fix="name another band")
        for index, file in enumerate(self.external):
            if file.band not in self.bands:
                fix = suggest(file.band, self.bands)
                raise FieldError("the grid has no such band", "external", index, "band", fix=fix)

    @property
    def bands(self) -> dict[str, tuple[str, ...]]:
        """The names of each band's criteria."""
        return {block.band: block.criteria or self.criteria for block in self.grid}

    def cells(self) -> Iterator[Cell]:
        for block in self.grid:
            for values in itertools.product(*map(_listed, block.parameters.values())):
                own = dict(zip(block.parameters, values, strict=True))
                row, column = (tuple(own[n] for n in axis) for axis in (self.rows, self.columns))
                yield Cell(block.band, row, column, own, block.criteria or self.criteria)

    def twin_cells(self, twin: Twin) -> list[Cell]:
        """The cells that still differ once the twin's parameters are set."""
        cells = {}
        for cell in self.cells():
            own = cell.parameters | twin.set
            row, column = (tuple(own[n] for n in axis) for axis in (self.rows, self.columns))
            cells[cell.band, row, column] = Cell(cell.band, row, column, own, ())
        return list(cells.values())

    @property
    def layers(self) -> tuple[str, ...]:
        return self.robustness.layers if self.robustness else ()

    def is_extended(self, cell: Cell) -> bool:
        return any(map(cell.matches, self.extended))


@frozen(kw_only=True)
class Scoring:
    """Standard points go by `shares`. Extended ones by the cells not red, snapped down."""

    total_points: float = field(validator=limits(gt=0))
    shares: dict[str, float]
    extended_steps: tuple[float, ...] = (1.0,)


@frozen(kw_only=True)
class External:
    """Somebody else's variation files: their `folders`, and their names for our parameters.

    With `cases`, their number, they do not fill our grids: each is judged as it comes, and they
    can be sampled. `max_time_s` ends those that would run on.
    """

    source: str
    folders: tuple[str, ...]
    parameters: dict[str, str] = field(factory=dict)
    cases: int | None = field(default=None, validator=limits(ge=1))
    max_time_s: float | None = field(default=None, validator=limits(gt=0))


@frozen(kw_only=True)
class NotRun:
    what: str
    why: str
    points: float | None = None


@frozen(kw_only=True)
class Variant:
    """The same tests for another category or load: other `criteria`, and `grids` by test."""

    title: str
    edition: str
    criteria: dict[str, Criterion] = field(factory=dict)
    grids: dict[str, tuple[Block, ...]] = field(factory=dict)


@frozen(kw_only=True)
class Protocol:
    """`confirmed` grades the weakest source that a limit rests on, and `confirmation` explains.

    `width_parameter` is the scenario parameter that takes the width of the user's own vehicle.
    `reference_config` is the reference controller's configuration where the user gives none.
    """

    kind: Literal["hermes.protocol"] = "hermes.protocol"
    schema_version: Literal[1] = 1
    name: str
    title: str
    edition: str
    source: str
    confirmed: Literal["primary", "copy", "secondary", "unconfirmed"]
    confirmation: str | None = None
    labels: dict[str, str] = field(factory=dict)
    width_parameter: str | None = None
    reference_config: str | None = None
    scoring: Scoring | None = None
    external: External | None = None
    braking_onset: Onset = field(factory=Onset)
    validity: dict[str, Validity] = field(factory=dict)
    twins: dict[str, Twin] = field(factory=dict)
    layers: dict[str, Layer] | None = None
    repeats: Repeats | None = None
    criteria: dict[str, Criterion]
    tests: tuple[Procedure, ...]
    variants: dict[str, Variant] = field(factory=dict)
    not_run: tuple[NotRun, ...] = ()

    def __attrs_post_init__(self) -> None:
        ids = [test.id for test in self.tests]
        if not ids:
            raise FieldError("it needs a test", "tests", fix="add one")
        for index, test in enumerate(self.tests):
            if ids.index(test.id) != index:
                raise FieldError("another test has it", "tests", index, "id", fix="rename one")
            if why := self._mistake(test):
                raise FieldError(why[0], "tests", index, fix=why[1])
        colours = {bound.colour for c in self.criteria.values() for bound in c.bounds}
        if self.scoring and (missing := sorted(colours - self.scoring.shares.keys())):
            raise FieldError(f"{missing[0]} has no share", "scoring", "shares", fix="add it")
        if self.scoring and self.external and self.external.cases:
            fix = "remove it, or the scoring"
            raise FieldError("points need cases that fill a grid", "external", "cases", fix=fix)
        for name, variant in self.variants.items():
            for part, known in ("criteria", self.criteria), ("grids", ids):
                for key in getattr(variant, part):
                    if key not in known:
                        unknown, fix = "the protocol has none of this name", suggest(key, known)
                        raise FieldError(unknown, "variants", name, part, key, fix=fix)

    def variant(self, name: str | None) -> Protocol:
        """The protocol that a variant makes, or with None the plain one. It has no variants."""
        if name is None:
            return evolve(self, variants={})
        what, spelt = f"cannot use the variant {name}", {n.lower(): n for n in self.variants}
        if name.lower() not in spelt:
            fix = suggest(name, self.variants) if self.variants else "drop --variant"
            raise ConfigurationError(what, f"{self.name} has no such variant", fix=fix)
        chosen = self.variants[name := spelt[name.lower()]]
        try:
            return evolve(
                self,
                name=f"{self.name}-{name}",
                title=chosen.title,
                edition=chosen.edition,
                criteria=self.criteria | chosen.criteria,
                tests=tuple(evolve(t, grid=chosen.grids.get(t.id, t.grid)) for t in self.tests),
                variants={},
            )
        except FieldError as error:
            raise ConfigurationError(what, error.why, fix=error.fix) from None

    def layer(self, name: str) -> Layer:
        return (self.layers or {})[name]

    def _mistake(self, test: Procedure) -> tuple[str, str] | None:
        if (test.points is None) != (self.scoring is None):
            return "points and scoring go together", "give every test points, or drop scoring"
        if test.external and self.external is None:
            return "it names external files", "add the protocol's external section"
        if test.validity is not None and test.validity not in self.validity:
            return f"there is no validity {test.validity}", suggest(test.validity, self.validity)
        for name in test.twins or ():
            if name not in self.twins:
                return f"there is no twin {name}", suggest(name, self.twins)
        if test.robustness and self.scoring is None:
            return "robustness layers need points", "add scoring, or drop its robustness"
        for name in test.layers:
            if name not in (self.layers or {}):
                return f"there is no layer {name}", suggest(name, self.layers or {})
            for variation in self.layer(name).variations:
                if moved := variation.set.keys() & {*test.rows, *test.columns}:
                    why = f"the layer {name} sets {min(moved)}, which tells the cells apart"
                    return why, "let it set another parameter"
        categories = self.repeats.most_failed_percent if self.repeats else {}
        if test.category is not None and test.category not in categories:
            return f"repeats has no category {test.category}", suggest(test.category, categories)
        for cell in test.cells():
            if not cell.criteria or (self.scoring and len(cell.criteria) > 1):
                return "it needs a criterion, and only one if it is scored", "change its criteria"
            for name in cell.criteria:
                if name not in self.criteria:
                    return f"there is no criterion {name}", suggest(name, self.criteria)
                if not self.criteria[name].bounds_for(test.set | cell.parameters):
                    why = f"{name} sets no limit for {cell.parameters}"
                    return why, f"give {self.criteria[name].by} a plain number within its table"
        return None
