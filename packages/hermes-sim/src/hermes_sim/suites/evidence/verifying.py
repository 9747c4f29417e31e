"""Check a suite's rows against its sources, and derive those of its kept cases again."""

from __future__ import annotations

import itertools

import attrs
from attrs import field, frozen

from hermes_evidence import Verdict
from hermes_evidence._kit.errors import ConfigurationError, InvalidEvidenceError, Problem, invalid
from hermes_evidence._kit.gates import stored_gate
from hermes_evidence._kit.layout import GATE_FILE
from hermes_evidence.findings import Status, decide
from hermes_evidence.judging import Gate
from hermes_sim.judging import judge, verifier_versions
from hermes_sim.runs.verifying import confirmed
from hermes_sim.scenario.model import Scenario
from hermes_sim.scenario.monitors import has_unread_monitors, without_monitors
from hermes_sim.suites.evidence.stored import StoredSuite
from hermes_sim.suites.execute.jobs import blank_row
from hermes_sim.suites.plan.expansion import Case, build_case
from hermes_sim.suites.rows import PLAN_FILE, ROWS_FILE, CaseRow
from hermes_sim.trace.files import RUN_KIND, SCENARIO_FILE
from hermes_sim.trace.setup import Setup


@frozen
class RowCheck:
    """`rejudged` are kept cases whose row is different today, or under the reviewer's gate.

    The rest cannot be judged again, since their traces were not kept: `other_gate` counts those
    that the reviewer's gate has not judged, and `outdated` those that an older verifier judged.
    """

    gates: dict[str, Gate]
    rejudged: dict[str, CaseRow] = field(factory=dict)
    other_gate: int = 0
    outdated: int = 0


def check_rows(suite: StoredSuite, reviewer: Gate | None) -> RowCheck:
    record = suite.record
    gates = {digest: stored_gate(data, record.packages) for digest, data in suite.gates.items()}
    outdated = {
        digest
        for digest, gate in gates.items()
        if any(
            record.verifiers.get(name) != version
            for name, version in verifier_versions(gate).items()
        )
    }
    unseen, rejudged, other_gate, old, admitted = set(suite.kept), {}, 0, 0, 0
    try:
        for line, (case, row) in enumerate(
            itertools.zip_longest(suite.plan.cases(), suite.rows), 1
        ):
            _check_row(suite, case, row, line)
            admitted += 1
            if row.case in unseen:
                unseen.remove(row.case)
                if (today := _rederive(suite, case, row, reviewer)) != row:
                    rejudged[row.case] = today
            elif row.verdict != "ERROR":
                other_gate += (
                    reviewer is not None and reviewer.resolved != gates[row.gate_sha256].resolved
                )
                old += row.gate_sha256 in outdated
    except ConfigurationError as error:
        raise InvalidEvidenceError("the evidence is not valid", error.problems) from None
    expansion = suite.plan.expansion
    if (expansion.admitted, expansion.rejected, admitted) != (
        record.admitted,
        record.rejected,
        record.case_count,
    ):
        raise invalid("its sources expand to another number of cases than it says", file=PLAN_FILE)
    if unseen:
        raise invalid("no row is for this case", file=f"cases/{min(unseen)}")
    return RowCheck(gates, rejudged, other_gate, old)


def _check_row(suite: StoredSuite, case: Case | None, row: CaseRow | None, line: int) -> None:
    def refuse(why: str) -> InvalidEvidenceError:
        return invalid(why, file=ROWS_FILE, line=line)

    if case is None:
        raise refuse("the sources give no case for this row")
    if row is None:
        raise refuse(f"the row of case {case.id} is missing")
    blank = blank_row(suite.plan, case)
    if any(
        getattr(row, name) != getattr(blank, name)
        for name in ("case", "source", "scenario", "parameters", "labels", "gate_sha256")
    ):
        raise refuse(f"it is not the row of case {blank.title}")
    if row.verdict == "ERROR":
        if row != attrs.evolve(blank, error=row.error) or not row.error:
            raise refuse("a case that was an error has a result, or no reason")
        return
    follows = decide(row.failed_findings) if row.failed_findings else Verdict.PASS
    passing = any(finding.status is Status.PASS for finding in row.failed_findings)
    if (
        row.verdict != follows
        or passing
        or row.error
        or not (row.trace_sha256 and row.scenario_sha256)
    ):
        raise refuse("its verdict does not follow from its findings")


def _same_setup(case: Setup, suite: Setup) -> bool:
    """A simulator's settings depend on the scenario, so the suite does not store them."""
    case = attrs.evolve(case, simulator=attrs.evolve(case.simulator, settings={}))
    return case == Setup.of(suite)


def _same_scenario(built: Scenario, stored: Scenario) -> bool:
    """A case whose monitors were left unread can match, and is then CONDITIONAL at best."""
    if has_unread_monitors(stored):
        return without_monitors(built) == without_monitors(stored)
    return built == stored


def _rederive(suite: StoredSuite, case: Case, row: CaseRow, reviewer: Gate | None) -> CaseRow:
    folder, plan = f"cases/{row.case}", suite.plan
    additions = plan.expansion.groups[case.group].additions
    built = build_case(plan.files, row.scenario, plan.record.reading, case.values, additions)
    try:
        bundle = suite.bundle.nested(folder)
        if (bundle.manifest.evidence_kind, bundle.manifest.evidence_version) != (RUN_KIND, 1):
            raise invalid("it is not a driving run")
        trace, assessment, history = confirmed(bundle, built)
    except InvalidEvidenceError as error:
        problems: list[Problem] = [
            attrs.evolve(p, file=f"{folder}/{p.file or ''}") for p in error.problems
        ]
        raise InvalidEvidenceError(error.what, problems) from None
    if not _same_setup(trace.setup, suite.context) or bundle.digest(GATE_FILE) != row.gate_sha256:
        raise invalid("it was not run with the suite's options and gate", file=folder)
    if not _same_scenario(built, trace.stage.scenario):
        raise invalid("its scenario is not the one that the suite's sources give", file=folder)
    today = row.judged(assessment, bundle.digest(SCENARIO_FILE), trace.sha256)
    same_run = (today.trace_sha256, today.scenario_sha256) == (
        row.trace_sha256,
        row.scenario_sha256,
    )
    if not same_run or (today != row and not history):
        raise invalid(
            f"the row of case {row.case} is not what its kept trace gives", file=ROWS_FILE
        )
    if reviewer is None:
        return today
    return row.judged(judge(trace, reviewer), bundle.digest(SCENARIO_FILE), trace.sha256)
