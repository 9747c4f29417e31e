"""From a suite's rows to each cell's result, each test's points and the protocol's total."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from attrs import evolve, frozen

from hermes_adas.protocols.cases import AVOIDABLE, FINDING_PREFIX, Check, in_own_names
from hermes_adas.protocols.measures import metric_of
from hermes_adas.protocols.model import Cell, Colour, NotRun, Procedure, Protocol, Scoring
from hermes_evidence import Finding, Severity
from hermes_evidence.portable import total
from hermes_sim.suites import CaseRow


@frozen(kw_only=True)
class CellResult:
    """A cell with a `problem` was not judged: it has no checks, never passes and earns nothing.

    One that was `cut_short` was judged as far as it ran.
    """

    cell: Cell
    extended: bool
    case: str | None = None
    checks: tuple[Check, ...] = ()
    contact: bool = False
    unavoidable: bool = False
    cut_short: bool = False
    problem: str | None = None

    @property
    def passed(self) -> bool:
        return bool(self.checks) and all(check.passed for check in self.checks)

    @property
    def colour(self) -> Colour | None:
        return self.checks[0].colour if self.checks else None


@frozen(kw_only=True)
class ProcedureResult:
    test: Procedure
    cells: tuple[CellResult, ...]
    standard_points: float = 0.0
    extended_points: float = 0.0

    def worst(self) -> list[tuple[CellResult, Check, int, int]]:
        """For each criterion: its worst cell and check, and how many cells met it of how many."""
        by_name: dict[str, list[tuple[CellResult, Check]]] = defaultdict(list)
        for result in self.cells:
            for check in result.checks:
                by_name[check.name].append((result, check))
        return [
            (*min(pairs, key=lambda p: p[1].margin), sum(p[1].passed for p in pairs), len(pairs))
            for pairs in by_name.values()
        ]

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

    @property
    def open_cases(self) -> int | None:
        """The size of the external set, if its cases were judged one by one instead of in grids."""
        return _open_cases(self.protocol, self.external)

    @property
    def unmet_prerequisites(self) -> list[tuple[Procedure, CellResult]]:
        return [(t.test, cell) for t in self.tests for cell in t.prerequisites if not cell.passed]

    @property
    def points(self) -> float | None:
        """None if the protocol gives no points."""
        if self.protocol.scoring is None:
            return None
        earned = total(test.standard_points + test.extended_points for test in self.tests)
        return 0.0 if self.unmet_prerequisites else round(earned, 6)

    @property
    def available_points(self) -> float:
        """What the tests that were run are worth."""
        return round(total(_worth(result.test) or 0.0 for result in self.tests), 6)


def _open_cases(protocol: Protocol, external: bool) -> int | None:
    return protocol.external.cases if external and protocol.external else None


def _worth(test: Procedure) -> float | None:
    return test.points.standard + test.points.extended if test.points else None


def why_not_run(test: Procedure, *, external: bool, only: Sequence[str]) -> str | None:
    if only and test.id not in only:
        return "it was not selected"
    if external:
        return None if test.external else "the external files do not have it"
    return None if test.scenario else "it needs the external files: use --scenarios"


def score(
    protocol: Protocol, rows: Iterable[CaseRow], *, external: bool, only: Sequence[str] = ()
) -> Scorecard:
    names = protocol.external.parameters if external and protocol.external else {}
    by_test: dict[object, list[CaseRow]] = defaultdict(list)
    for row in rows:
        by_test[row.labels.get("test")].append(row)
    results, not_run = [], []
    for test in protocol.tests:
        if why := why_not_run(test, external=external, only=only):
            not_run.append(NotRun(what=f"{test.id}: {test.title}", why=why, points=_worth(test)))
            continue
        if _open_cases(protocol, external):
            if listed := tuple(_judge_open(protocol, test, row, names) for row in by_test[test.id]):
                results.append(ProcedureResult(test=test, cells=listed))
            else:
                why = "the sample has none of its cases"
                not_run.append(NotRun(what=f"{test.id}: {test.title}", why=why))
            continue
        by_cell: dict[object, list[CaseRow]] = defaultdict(list)
        for row in by_test[test.id]:
            values = in_own_names(row.parameters, names)
            place = (tuple(values.get(n) for n in axis) for axis in (test.rows, test.columns))
            by_cell[row.labels.get("band", ""), *place].append(row)
        cells = tuple(
            _judge(protocol, test, cell, by_cell[cell[:3]], extended=test.is_extended(cell))
            for cell in test.cells()
        )
        standard, extended = points_for(test, cells, protocol.scoring)
        results.append(
            ProcedureResult(
                test=test, cells=cells, standard_points=standard, extended_points=extended
            )
        )
    return Scorecard(
        protocol=protocol,
        external=external,
        tests=tuple(results),
        not_run=(*not_run, *protocol.not_run),
    )


def _judge_open(
    protocol: Protocol, test: Procedure, row: CaseRow, names: dict[str, str]
) -> CellResult:
    """A case of an open set is a cell of its own. Such a set may hold cases that never end."""

    def cut_short(finding: Finding) -> bool:
        return finding.id == "episode.complete" and finding.severity is Severity.SOFT

    band = str(row.labels.get("band", ""))
    cell = Cell(band, (), (), in_own_names(row.parameters, names), test.bands[band], row.case)
    rest = tuple(finding for finding in row.failed_findings if not cut_short(finding))
    result = _judge(protocol, test, cell, [evolve(row, failed_findings=rest)], extended=False)
    return evolve(result, cut_short=rest != row.failed_findings)


def _judge(
    protocol: Protocol, test: Procedure, cell: Cell, rows: list[CaseRow], *, extended: bool
) -> CellResult:
    """Where a cell was run more than once, as from both sides, its worst run counts."""
    results = []
    for row in rows:
        other = (f.message for f in row.failed_findings if not f.id.startswith(FINDING_PREFIX))
        if problem := row.error or next(other, None):
            return CellResult(cell=cell, extended=extended, case=row.case, problem=problem)
        checks = tuple(
            Check(
                name,
                criterion := protocol.criteria[name],
                criterion.bounds_for(test.set | cell.parameters),
                row.metrics.get(metric_of(criterion.measure)),
            )
            for name in cell.criteria
        )
        if unbounded := next((check.name for check in checks if not check.bounds), None):
            problem = f"{unbounded} sets no limit for this case"
            return CellResult(cell=cell, extended=extended, case=row.case, problem=problem)
        unavoidable = row.metrics.get(AVOIDABLE) == 0
        results.append(
            CellResult(
                cell=cell,
                extended=extended,
                case=row.case,
                checks=checks,
                contact=bool(row.metrics.get(metric_of("contacts"))),
                unavoidable=unavoidable,
            )
        )
    missing = CellResult(cell=cell, extended=extended, problem="no case was run for it")
    return min(results, key=lambda r: (r.passed, r.checks[0].margin), default=missing)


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
