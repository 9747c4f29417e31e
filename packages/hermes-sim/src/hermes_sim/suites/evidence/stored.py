"""A suite's bundle, opened: its plan, setup, gates, rows, actions and kept cases."""

from __future__ import annotations

import bisect
import contextlib
import functools
import itertools
from collections.abc import Collection, Iterator
from typing import Literal

from attrs import frozen

from hermes_evidence._kit.errors import (
    ConfigurationError,
    InvalidEvidenceError,
    UsageError,
    invalid,
)
from hermes_evidence._kit.gates import stored_gate
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import ASSESSMENT_FILES, Gate
from hermes_sim.judging import verifier_versions
from hermes_sim.runs.deriving import origin_of
from hermes_sim.suites import recordings
from hermes_sim.suites.evidence.cases import StoredCase, within
from hermes_sim.suites.evidence.contradictions import contradiction
from hermes_sim.suites.plan.expansion import Case, case_id
from hermes_sim.suites.plan.inputs import CaseInputs, inputs_from
from hermes_sim.suites.plan.planning import Plan, PlanRecord
from hermes_sim.suites.rows import PLAN_FILE, ROWS_FILE, CaseRow, CaseRows, row_at, stored_rows
from hermes_sim.trace.files import CONTEXT_FILE
from hermes_sim.trace.setup import Setup

_IDENTITY = ("case", "source", "scenario", "parameters", "labels", "gate_sha256")


@frozen(kw_only=True)
class SuiteContext(Setup):
    kind: Literal["hermes.suite-context"] = "hermes.suite-context"
    schema_version: Literal[1] = 1


def gate_path(digest: str) -> str:
    return f"gates/{digest}.yaml"


def full_id(case: str) -> str:
    """A case may be named without its leading zeros."""
    return case_id(int(case)) if _is_number(case) else case


def _is_number(case: str) -> bool:
    return case.isascii() and case.isdigit() and len(case) < 20


@contextlib.contextmanager
def _blaming_the_evidence() -> Iterator[None]:
    try:
        yield
    except ConfigurationError as error:
        raise InvalidEvidenceError("the evidence is not valid", error.problems) from None


class StoredSuite:
    """The keywords are for another kind of bundle that stores `count` cases as a suite does."""

    def __init__(
        self, bundle: Bundle, *, version: int = 0, count: int = 0, more: Collection[str] = ()
    ) -> None:
        self.bundle, self.version = bundle, version or bundle.manifest.evidence_version
        self.context = bundle.load(CONTEXT_FILE, SuiteContext)
        self._setup = Setup.of(self.context)
        self.record = record = bundle.load(PLAN_FILE, PlanRecord)
        self.origin = origin_of(self.context, self.version)
        own = {PLAN_FILE, CONTEXT_FILE, ROWS_FILE, *ASSESSMENT_FILES, *more}
        if self.version > 1:
            names = recordings.files_for(count or record.case_count)
            own.update(itertools.islice(names, len(bundle.manifest.files)))
        bundle.require_layout(
            {*own, *record.sources.values(), *map(gate_path, record.gates)}, folders=["cases"]
        )
        self.kept = sorted(
            {name.split("/")[1] for name in bundle.manifest.files if name.startswith("cases/")}
        )

    @functools.cached_property
    def rows(self) -> CaseRows:
        return stored_rows(self.bundle)

    @functools.cached_property
    def gates(self) -> dict[str, bytes]:
        for digest in self.record.gates:
            if self.bundle.digest(gate_path(digest)) != digest:
                raise invalid("it is not the gate that its name says", file=gate_path(digest))
        return {
            digest: self.bundle.read(gate_path(digest))
            for digest in dict.fromkeys(self.record.gates)
        }

    @functools.cached_property
    def case_gates(self) -> dict[str, Gate]:
        return {key: stored_gate(data, self.record.packages) for key, data in self.gates.items()}

    @functools.cached_property
    def same_verifiers(self) -> bool:
        """Whether each verifier that judged the cases still has the version that it had."""
        return all(
            self.record.verifiers.get(name) == version
            for gate in self.case_gates.values()
            for name, version in verifier_versions(gate).items()
        )

    @functools.cached_property
    def plan(self) -> Plan:
        with _blaming_the_evidence():
            plan = Plan.of(
                self.record,
                {name: self.bundle.read(path) for name, path in self.record.sources.items()},
            )
        if len(plan.expansion.groups) != len(self.record.gates):
            raise invalid("it does not have one gate for each group of cases", file=PLAN_FILE)
        return plan

    def cases(self) -> Iterator[StoredCase]:
        """Every case that has a result. The rows must be those of the sources' cases, in order."""
        record, unseen, count = self.record, set(self.kept), 0
        inputs_of, packed = inputs_from(self.plan, self.gates), self._recordings(0)
        for index, (case, row) in enumerate(itertools.zip_longest(self._planned(), self.rows)):
            if case is None or row is None:
                missing = case and f"the row of case {case.id} is missing"
                why = missing or "the sources give no case for this row"
                raise invalid(why, file=ROWS_FILE, line=index + 1)
            count += 1
            if stored := self.checked_case(index, row, inputs_of(case), next(packed, b"")):
                unseen.discard(row.case)
                yield stored
        counted = self.plan.expansion.admitted, self.plan.expansion.rejected, count
        if counted != (record.admitted, record.rejected, record.case_count):
            why = "its sources expand to another number of cases than it says"
            raise invalid(why, file=PLAN_FILE)
        if unseen:
            raise invalid("no row is for this case", file=f"cases/{min(unseen)}")

    def case(self, name: str) -> StoredCase | None:
        """One case, or None if it was an error. No other is checked."""
        wanted = full_id(name)
        with _blaming_the_evidence():
            numbers = self.plan.numbers
            index = bisect.bisect_left(numbers, int(wanted) if _is_number(wanted) else -1)
            if index == len(numbers) or case_id(numbers[index]) != wanted:
                raise no_such_case(wanted)
            (case,) = self.plan.cases([numbers[index]])
        inputs, row = inputs_from(self.plan, self.gates)(case), row_at(self.bundle, index)
        return self.checked_case(index, row, inputs, next(self._recordings(index), b""))

    def _planned(self) -> Iterator[Case]:
        with _blaming_the_evidence():
            yield from self.plan.cases()

    def _recordings(self, first: int) -> Iterator[bytes | None]:
        if self.version == 1:
            return itertools.repeat(None)
        return recordings.read_recordings(self.bundle, self.record.case_count, first)

    def checked_case(
        self, index: int, row: CaseRow, inputs: CaseInputs, recording: bytes | None
    ) -> StoredCase | None:
        blank = inputs.row
        if any(getattr(row, name) != getattr(blank, name) for name in _IDENTITY):
            why: str | None = f"it is not the row of case {blank.title}"
        elif row.verdict == "ERROR" and recording:
            why = "a case that was an error has actions"
        else:
            why = contradiction(row, blank, self.case_gates[blank.gate_sha256])
        if why:
            raise invalid(why, file=ROWS_FILE, line=index + 1)
        if row.verdict == "ERROR":
            return None
        return StoredCase(
            index=index,
            row=row,
            inputs=inputs,
            setup=self._setup,
            recording=recording,
            kept=self.kept_bundle(row.case),
            origin=self.origin,
            same_verifiers=self.same_verifiers,
        )

    def kept_bundle(self, case: str) -> Bundle | None:
        folder = f"cases/{case}"
        if case not in self._kept:
            return None
        try:
            return self.bundle.nested(folder)
        except InvalidEvidenceError as error:
            raise within(folder, error) from None

    @functools.cached_property
    def _kept(self) -> frozenset[str]:
        return frozenset(self.kept)


def no_such_case(case: str) -> UsageError:
    why = "the suite has no such row"
    return UsageError(f"cannot find case {case}", why, fix="see its cases.jsonl")
