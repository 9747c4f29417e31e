"""From a suite's rows to each cell's result, each test's points and the protocol's total."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve, frozen

from hermes_adas.protocols.cases import Check
from hermes_adas.protocols.cells import (
    CellResult,
    TwinResult,
    judge_cell,
    judge_open,
    judge_twin,
    judge_twins,
    open_cell,
    rows_by_cell,
)
from hermes_adas.protocols.model import NotRun, Procedure, Protocol, Scoring
from hermes_adas.protocols.planning import Selection
from hermes_evidence.portable import total
from hermes_sim.suites import CaseRow


@frozen(kw_only=True)
class LayerResult:
    """`missed` are the runs that do worse than the layer allows."""

    name: str
    runs: tuple[CellResult, ...]
    missed: tuple[CellResult, ...]


def _badness(check: Check) -> tuple[bool, float, float]:
    """Lowest is worst. A contact that the limit allows is still worse than none."""
    hit = check.criterion.measure == "impact_speed_kph" and check.passed
    return check.passed, -(check.value or 0.0) if hit else 0.0, check.margin


@frozen(kw_only=True)
class ProcedureResult:
    test: Procedure
    cells: tuple[CellResult, ...]
    twins: tuple[TwinResult, ...] = ()
    layers: tuple[LayerResult, ...] = ()
    standard_points: float = 0.0
    extended_points: float = 0.0

    @property
    def layers_count(self) -> bool:
        """Whether the standard range has earned enough for its layers to earn anything."""
        worth, rule = self.test.points, self.test.robustness
        return bool(worth and rule and self.standard_points >= rule.needs * worth.standard - 1e-9)

    @property
    def robustness_points(self) -> float:
        if not (self.test.robustness and self.layers_count):
            return 0.0
        return round(self.test.robustness.each * sum(not layer.missed for layer in self.layers), 9)

    @property
    def points(self) -> float:
        return self.standard_points + self.extended_points + self.robustness_points

    def worst(self) -> list[tuple[CellResult, Check, int, int]]:
        """For each criterion: its worst cell and check, and how many cells met it of how many."""
        by_name: dict[str, list[tuple[CellResult, Check]]] = defaultdict(list)
        for result in self.cells:
            for check in result.checks:
                by_name[check.name].append((result, check))
        return [
            (*min(pairs, key=lambda p: _badness(p[1])), sum(p[1].passed for p in pairs), len(pairs))
            for pairs in by_name.values()
        ]

    @property
    def runs(self) -> list[CellResult | TwinResult]:
        return [*self.cells, *(run for layer in self.layers for run in layer.runs), *self.twins]

    @property
    def prerequisites(self) -> list[CellResult]:
        wanted = self.test.prerequisite
        return [c for c in self.cells if wanted is not None and c.cell.matches(wanted)]


@frozen(kw_only=True)
class Scorecard:
    protocol: Protocol
    external: bool
    tests: tuple[ProcedureResult, ...]
    not_run: tuple[NotRun, ...]
    repeat: int | None = None

    @property
    def open_cases(self) -> int | None:
        """The size of the external set, if its cases were judged one by one instead of in grids."""
        return _open_cases(self.protocol, self.external)

    @property
    def cells(self) -> list[tuple[Procedure, CellResult]]:
        return [(result.test, cell) for result in self.tests for cell in result.cells]

    @property
    def twins(self) -> list[tuple[Procedure, TwinResult]]:
        return [(result.test, twin) for result in self.tests for twin in result.twins]

    @property
    def runs(self) -> list[tuple[Procedure, CellResult | TwinResult]]:
        return [(result.test, run) for result in self.tests for run in result.runs]

    @property
    def unmet_prerequisites(self) -> list[tuple[Procedure, CellResult]]:
        return [(t.test, cell) for t in self.tests for cell in t.prerequisites if not cell.passed]

    @property
    def points(self) -> float | None:
        """None if the protocol gives no points."""
        if self.protocol.scoring is None:
            return None
        earned = total(test.points for test in self.tests)
        return 0.0 if self.unmet_prerequisites else round(earned, 6)

    @property
    def available_points(self) -> float:
        """What the tests that were run are worth."""
        return round(total(_worth(t.test, len(t.layers)) or 0.0 for t in self.tests), 6)

    def counted_runs(self, category: str) -> list[bool]:
        """Whether each run passed, of those that the rule for repeats calls for."""
        return [
            ran for test, cell in self.cells if test.category == category for ran in cell.counted
        ]


def _open_cases(protocol: Protocol, external: bool) -> int | None:
    return protocol.external.cases if external and protocol.external else None


def _worth(test: Procedure, layers: int) -> float | None:
    if test.points is None:
        return None
    robustness = test.robustness.each * layers if test.robustness else 0.0
    return test.points.standard + test.points.extended + robustness


def score(selection: Selection, rows: Iterable[CaseRow]) -> Scorecard:
    protocol, external = selection.protocol, selection.external
    names = protocol.external.parameters if external and protocol.external else {}
    by_test: dict[object, list[CaseRow]] = defaultdict(list)
    is_open = bool(_open_cases(protocol, external))
    open_cells: dict[str, list[CellResult]] = defaultdict(list)
    open_twins: dict[object, list[TwinResult]] = defaultdict(list)
    tests: dict[object, Procedure] = {
        t.id: t for t in protocol.tests if not selection.why_not_run(t)
    }
    for row in rows:
        part = test_id, twin = row.labels.get("test"), row.labels.get("twin")
        if not is_open:
            by_test[test_id].append(row)
        # The rows of an open set would not fit memory, so each is judged as it is read.
        elif (own := tests.get(test_id)) and twin is None:
            open_cells[own.id].append(judge_open(protocol, own, row, names))
        elif own and twin in (own.twins or ()):
            open_twins[part].append(judge_twin(str(twin), open_cell(own, row, names), row))
    results, not_run = [], []
    for test in protocol.tests:
        if why := selection.why_not_run(test):
            worth = _worth(test, len(test.layers))
            points = worth and round(worth, 4)
            not_run.append(NotRun(what=f"{test.id}: {test.title}", why=why, points=points))
            continue
        if is_open:
            twins = tuple(t for name in test.twins or () for t in open_twins[test.id, name])
            result = ProcedureResult(test=test, cells=tuple(open_cells[test.id]), twins=twins)
        else:
            result = _judge_grid(selection, test, by_test[test.id], names)
        if result.runs:
            results.append(result)
        else:
            why = "the sample has none of its cases"
            not_run.append(NotRun(what=f"{test.id}: {test.title}", why=why))
    return Scorecard(
        protocol=protocol,
        external=external,
        tests=tuple(results),
        not_run=(*not_run, *_parts_not_run(selection), *protocol.not_run),
        repeat=selection.repeat,
    )


def _judge_grid(
    selection: Selection, test: Procedure, rows: list[CaseRow], names: dict[str, str]
) -> ProcedureResult:
    protocol, repeat = selection.protocol, selection.repeat

    def part(**labels: str) -> dict[object, list[CaseRow]]:
        keys = "twin", "layer", "variation"
        own = [row for row in rows if all(row.labels.get(key) == labels.get(key) for key in keys)]
        return rows_by_cell(test, own, names)

    rule = protocol.repeats if protocol.repeats and protocol.repeats.covers(test.category) else None
    by_cell = part()
    cells = [judge_cell(protocol, test, c, by_cell[c[:3]], repeat, rule) for c in test.cells()]
    twins: list[TwinResult] = []
    for name in test.twins or ():
        by_cell = part(twin=name)
        twins += (
            judge_twins(name, c, by_cell[c[:3]]) for c in test.twin_cells(protocol.twins[name])
        )
    layers = []
    for name in selection.layers_of(test):
        layer, runs, missed = protocol.layer(name), [], []
        for variation in layer.variations:
            by_cell = part(layer=name, variation=variation.title)
            for plain in (cell for cell in cells if not cell.extended):
                run = judge_cell(protocol, test, plain.cell, by_cell[plain.cell[:3]], repeat, None)
                runs.append(run := evolve(run, variation=f"{layer.title} {variation.title}"))
                if not variation.accepts(plain.colour, run.colour):
                    missed.append(run)
        layers.append(LayerResult(name=name, runs=tuple(runs), missed=tuple(missed)))
    standard, extended = points_for(test, cells, protocol.scoring)
    return ProcedureResult(
        test=test,
        cells=tuple(cells),
        twins=tuple(twins),
        layers=tuple(layers),
        standard_points=standard,
        extended_points=extended,
    )


def _parts_not_run(selection: Selection) -> Iterator[NotRun]:
    """The layers of the tests that were run, and the repeats."""
    protocol = selection.protocol
    left: dict[tuple[str, str], list[float]] = defaultdict(list)
    for test in selection.tests:
        for name in test.layers:
            if test.robustness and (why := selection.why_layer_not_run(name)):
                left[protocol.layer(name).title, why].append(test.robustness.each)
    for (title, why), points in left.items():
        yield NotRun(what=f"Robustness layer: {title}", why=why, points=round(total(points), 4))
    if (rule := protocol.repeats) and (selection.repeat or 1) < rule.seeds:
        why = f"its rule takes {rule.seeds} seeds: use --repeat {rule.seeds}"
        yield NotRun(what=f"Repeat runs ({rule.clause})", why=why)


def points_for(
    test: Procedure, cells: Sequence[CellResult], scoring: Scoring | None
) -> tuple[float, float]:
    """The standard and the extended points."""
    if test.points is None or scoring is None:
        return 0.0, 0.0
    shares = [scoring.shares.get(c.colour or "", 0.0) for c in cells if not c.extended]
    counted = [c.colour not in (None, "red") for c in cells if c.extended]
    reached = sum(counted) / len(counted) if counted else 0.0
    step = max((step for step in scoring.extended_steps if reached >= step - 1e-9), default=0.0)
    standard = test.points.standard * total(shares) / len(shares) if shares else 0.0
    return round(standard, 9), round(test.points.extended * step, 9)
