"""From a suite's rows to each cell's result, each test's points and the protocol's total."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from attrs import evolve, frozen

from hermes_adas.protocols.cases import (
    AVOIDABLE,
    CONTACT_SPEED,
    FINDING_PREFIX,
    TWIN,
    VALIDITY,
    Check,
    in_own_names,
)
from hermes_adas.protocols.criteria import Colour
from hermes_adas.protocols.measures import metric_of
from hermes_adas.protocols.model import Cell, NotRun, Procedure, Protocol, Scoring
from hermes_adas.protocols.planning import Selection
from hermes_evidence import Finding, Severity
from hermes_evidence.portable import total
from hermes_sim.suites import CaseRow

_NOT_RUN = "no case was run for it"


@frozen(kw_only=True)
class CellResult:
    """A cell with a `problem` was not judged: it has no checks, never passes and earns nothing.

    Nor has one whose run was `void`. One that was `cut_short` was judged as far as it ran.
    `contact_kph` is the speed of the run's contact, even if it came `after_end` of the test.
    """

    cell: Cell
    extended: bool
    case: str | None = None
    checks: tuple[Check, ...] = ()
    contact_kph: float | None = None
    after_end: bool = False
    unavoidable: bool = False
    cut_short: bool = False
    problem: str | None = None
    void: str | None = None

    @property
    def contact(self) -> bool:
        return self.contact_kph is not None

    @property
    def passed(self) -> bool:
        return bool(self.checks) and all(check.passed for check in self.checks)

    @property
    def unmet(self) -> list[str]:
        lacks = self.void or self.problem
        return [lacks] if lacks else [str(check) for check in self.checks if not check.passed]

    @property
    def colour(self) -> Colour | None:
        return self.checks[0].colour if self.checks else None


@frozen(kw_only=True)
class TwinResult:
    """One run of a harmless twin. `braked`, `void` and `problem` each say why it fails."""

    twin: str
    cell: Cell
    case: str | None = None
    warned: bool = False
    braked: str | None = None
    void: str | None = None
    problem: str | None = None

    @property
    def passed(self) -> bool:
        return not self.unmet

    @property
    def unmet(self) -> list[str]:
        return [why for why in (self.braked, self.void, self.problem) if why]


def _badness(check: Check) -> tuple[bool, float, float]:
    """Lowest is worst. A contact that the limit allows is still worse than none."""
    hit = check.criterion.measure == "impact_speed_kph" and check.passed
    return check.passed, -(check.value or 0.0) if hit else 0.0, check.margin


@frozen(kw_only=True)
class ProcedureResult:
    test: Procedure
    cells: tuple[CellResult, ...]
    twins: tuple[TwinResult, ...] = ()
    standard_points: float = 0.0
    extended_points: float = 0.0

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
        return [*self.cells, *self.twins]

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


def score(selection: Selection, rows: Iterable[CaseRow]) -> Scorecard:
    protocol, external = selection.protocol, selection.external
    names = protocol.external.parameters if external and protocol.external else {}
    by_part: dict[object, list[CaseRow]] = defaultdict(list)
    is_open = bool(_open_cases(protocol, external))
    open_cells: dict[str, list[CellResult]] = defaultdict(list)
    open_twins: dict[object, list[TwinResult]] = defaultdict(list)
    tests: dict[object, Procedure] = {
        t.id: t for t in protocol.tests if not selection.why_not_run(t)
    }
    for row in rows:
        part = test_id, twin = row.labels.get("test"), row.labels.get("twin")
        if not is_open:
            by_part[part].append(row)
        # The rows of an open set would not fit memory, so each is judged as it is read.
        elif (own := tests.get(test_id)) and twin is None:
            open_cells[own.id].append(_judge_open(protocol, own, row, names))
        elif own and twin in (own.twins or ()):
            open_twins[part].append(_judge_twin(str(twin), _open_cell(own, row, names), row))
    results, not_run = [], []
    for test in protocol.tests:
        if why := selection.why_not_run(test):
            not_run.append(NotRun(what=f"{test.id}: {test.title}", why=why, points=_worth(test)))
            continue
        twins: list[TwinResult] = []
        for name in test.twins or ():
            if is_open:
                twins += open_twins[test.id, name]
                continue
            by_cell = _by_cell(test, by_part[test.id, name], names)
            for cell in test.twin_cells(protocol.twins[name]):
                judged = [_judge_twin(name, cell, row) for row in by_cell[cell[:3]]]
                missing = TwinResult(twin=name, cell=cell, problem=_NOT_RUN)
                twins.append(min(judged, key=lambda t: (t.passed, not t.warned), default=missing))
        if is_open:
            cells = tuple(open_cells[test.id])
        else:
            by_cell = _by_cell(test, by_part[test.id, None], names)
            cells = tuple(
                _judge(protocol, test, cell, by_cell[cell[:3]], extended=test.is_extended(cell))
                for cell in test.cells()
            )
        if not cells and not twins:
            why = "the sample has none of its cases"
            not_run.append(NotRun(what=f"{test.id}: {test.title}", why=why))
            continue
        standard, extended = points_for(test, cells, protocol.scoring)
        results.append(
            ProcedureResult(
                test=test,
                cells=cells,
                twins=tuple(twins),
                standard_points=standard,
                extended_points=extended,
            )
        )
    return Scorecard(
        protocol=protocol,
        external=external,
        tests=tuple(results),
        not_run=(*not_run, *protocol.not_run),
    )


def _by_cell(
    test: Procedure, rows: list[CaseRow], names: dict[str, str]
) -> dict[object, list[CaseRow]]:
    by_cell: dict[object, list[CaseRow]] = defaultdict(list)
    for row in rows:
        values = in_own_names(row.parameters, names)
        place = (tuple(values.get(n) for n in axis) for axis in (test.rows, test.columns))
        by_cell[row.labels.get("band", ""), *place].append(row)
    return by_cell


def _open_cell(test: Procedure, row: CaseRow, names: dict[str, str]) -> Cell:
    band = str(row.labels.get("band", ""))
    return Cell(band, (), (), in_own_names(row.parameters, names), test.bands[band], row.case)


def _failed(row: CaseRow, finding_id: str) -> str | None:
    return next((f.message for f in row.failed_findings if f.id == finding_id), None)


def _problem(row: CaseRow) -> str | None:
    other = (f.message for f in row.failed_findings if not f.id.startswith(FINDING_PREFIX))
    return row.error or next(other, None)


def _judge_twin(name: str, cell: Cell, row: CaseRow) -> TwinResult:
    braked, void = _failed(row, TWIN), _failed(row, VALIDITY)
    return TwinResult(
        twin=name,
        cell=cell,
        case=row.case,
        warned=bool(row.metrics.get(metric_of("warned"))),
        braked=braked,
        void=None if braked else void,
        problem=None if braked or void else _problem(row),
    )


def _judge_open(
    protocol: Protocol, test: Procedure, row: CaseRow, names: dict[str, str]
) -> CellResult:
    """A case of an open set is a cell of its own. Such a set may hold cases that never end."""

    def cut_short(finding: Finding) -> bool:
        return finding.id == "episode.complete" and finding.severity is Severity.SOFT

    cell = _open_cell(test, row, names)
    rest = tuple(finding for finding in row.failed_findings if not cut_short(finding))
    result = _judge(protocol, test, cell, [evolve(row, failed_findings=rest)], extended=False)
    return evolve(result, cut_short=rest != row.failed_findings)


def _judge(
    protocol: Protocol, test: Procedure, cell: Cell, rows: list[CaseRow], *, extended: bool
) -> CellResult:
    """Where a cell was run more than once, as from both sides, its worst run counts."""
    results = []
    for row in rows:
        avoided = not row.metrics.get(metric_of("contacts"))
        impact_kph = None if avoided else row.metrics.get(metric_of("impact_speed_kph"))
        contact_kph = row.metrics.get(CONTACT_SPEED, impact_kph)
        result = CellResult(
            cell=cell,
            extended=extended,
            case=row.case,
            contact_kph=contact_kph,
            after_end=avoided and contact_kph is not None,
        )
        if void := _failed(row, VALIDITY):
            return evolve(result, void=void)
        if problem := _problem(row):
            return evolve(result, problem=problem)
        checks = tuple(
            Check(
                name,
                criterion := protocol.criteria[name],
                criterion.bounds_for(test.set | cell.parameters, avoided=avoided),
                row.metrics.get(metric_of(criterion.measure)),
            )
            for name in cell.criteria
        )
        if unbounded := next((check.name for check in checks if not check.bounds), None):
            return evolve(result, problem=f"{unbounded} sets no limit for this case")
        results.append(evolve(result, checks=checks, unavoidable=row.metrics.get(AVOIDABLE) == 0))
    missing = CellResult(cell=cell, extended=extended, problem=_NOT_RUN)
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
