"""From a cell's rows, in each way and under each seed, to its one result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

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
from hermes_adas.protocols.model import Cell, Procedure, Protocol
from hermes_adas.protocols.repeats import Repeats, decide
from hermes_evidence import Finding, Severity
from hermes_sim.suites import CaseRow

_NOT_RUN = "no case was run for it"


@frozen(kw_only=True)
class CellResult:
    """A cell with a `problem` was not judged: it has no checks, never passes and earns nothing.

    Nor has one whose run was `void`. One that was `cut_short` was judged as far as it ran.
    `contact_kph` is the speed of the run's contact, even if it came `after_end` of the test.
    Of a repeated cell, `seeds` says which runs passed, and `counted` the same of those that the
    protocol's rule calls for. `variation` names the robustness layer's, if it was run with one.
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
    seeds: tuple[bool, ...] = ()
    counted: tuple[bool, ...] = ()
    variation: str | None = None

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


def rows_by_cell(
    test: Procedure, rows: list[CaseRow], names: dict[str, str]
) -> dict[object, list[CaseRow]]:
    by_cell: dict[object, list[CaseRow]] = defaultdict(list)
    for row in rows:
        values = in_own_names(row.parameters, names)
        place = (tuple(values.get(n) for n in axis) for axis in (test.rows, test.columns))
        by_cell[row.labels.get("band", ""), *place].append(row)
    return by_cell


def open_cell(test: Procedure, row: CaseRow, names: dict[str, str]) -> Cell:
    band = str(row.labels.get("band", ""))
    return Cell(band, (), (), in_own_names(row.parameters, names), test.bands[band], row.case)


def _failed(row: CaseRow, finding_id: str) -> str | None:
    return next((f.message for f in row.failed_findings if f.id == finding_id), None)


def _problem(row: CaseRow) -> str | None:
    other = (f.message for f in row.failed_findings if not f.id.startswith(FINDING_PREFIX))
    return row.error or next(other, None)


def judge_twin(name: str, cell: Cell, row: CaseRow) -> TwinResult:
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


def judge_open(
    protocol: Protocol, test: Procedure, row: CaseRow, names: dict[str, str]
) -> CellResult:
    """A case of an open set is a cell of its own. Such a set may hold cases that never end."""

    def cut_short(finding: Finding) -> bool:
        return finding.id == "episode.complete" and finding.severity is Severity.SOFT

    cell = open_cell(test, row, names)
    rest = tuple(finding for finding in row.failed_findings if not cut_short(finding))
    result = _worst(protocol, test, cell, [evolve(row, failed_findings=rest)], extended=False)
    return evolve(result, cut_short=rest != row.failed_findings)


def _worst(
    protocol: Protocol, test: Procedure, cell: Cell, rows: Sequence[CaseRow], *, extended: bool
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
    return min(results, key=_merit, default=missing)


def _merit(result: CellResult) -> tuple[bool, float]:
    return result.passed, result.checks[0].margin


def judge_cell(
    protocol: Protocol,
    test: Procedure,
    cell: Cell,
    rows: Sequence[CaseRow],
    repeat: int | None,
    rule: Repeats | None,
) -> CellResult:
    """No retry makes up for a void run, or for one that was not judged."""
    extended = test.is_extended(cell)
    if repeat is None:
        return _worst(protocol, test, cell, rows, extended=extended)
    by_seed = ([r for r in rows if r.labels.get("repeat") == n + 1] for n in range(repeat))
    runs = [_worst(protocol, test, cell, own, extended=extended) for own in by_seed]
    if lacking := next((run for run in runs if not run.checks), None):
        return evolve(lacking, seeds=tuple(run.passed for run in runs))
    standing, made = decide(runs, rule, _merit)
    seeds, counted = (tuple(run.passed for run in some) for some in (runs, made))
    return evolve(standing, seeds=seeds, counted=counted)


def judge_twins(name: str, cell: Cell, rows: Sequence[CaseRow]) -> TwinResult:
    judged = (judge_twin(name, cell, row) for row in rows)
    missing = TwinResult(twin=name, cell=cell, problem=_NOT_RUN)
    return min(judged, key=lambda twin: (twin.passed, not twin.warned), default=missing)
