"""Derive one case of a stored suite from the suite's sources and the case's actions."""

from __future__ import annotations

import contextlib

import attrs
from attrs import frozen

from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.errors import ConfigurationError, InvalidEvidenceError, invalid
from hermes_evidence._kit.layout import GATE_FILE
from hermes_evidence.bundle import Bundle
from hermes_sim.judging import judge
from hermes_sim.runs.deriving import Underivable, derive
from hermes_sim.runs.verifying import Judged, confirmed
from hermes_sim.scenario.stage import Stage, set_stage
from hermes_sim.suites.evidence.contradictions import unmet_requirement
from hermes_sim.suites.plan.inputs import CaseInputs, gate_from
from hermes_sim.suites.recordings import file_of
from hermes_sim.suites.rows import ROWS_FILE, CaseRow
from hermes_sim.trace.files import RUN_KIND, SCENARIO_FILE, context_file, trace_files
from hermes_sim.trace.model import Trace
from hermes_sim.trace.recording import Recording
from hermes_sim.trace.setup import Setup


@frozen(kw_only=True)
class StoredCase:
    """A case that has a result, with all that the suite stores of it.

    Attributes:
        index: The place of its row, from 0.
        recording: Its packed actions. The first format has none.
        kept: Its whole bundle, if it has one.
        origin: Why today's engine need not agree with it. If this is empty, it must.
        same_verifiers: Whether today's verifiers are the ones that judged it.
    """

    index: int
    row: CaseRow
    inputs: CaseInputs
    setup: Setup
    recording: bytes | None
    kept: Bundle | None
    origin: str
    same_verifiers: bool

    def open(self) -> Judged | None:
        """The case as it is today, or None if it has neither a derived trace nor a stored one."""
        stage = self._stage()
        if stage and (why := unmet_requirement(self.row, stage.scenario.requirements)):
            raise self._refuse(why)
        derived = self._judged(self._from_recording(stage) if stage else None)
        must_agree = self.same_verifiers and not self.origin
        if derived and must_agree and (why := _difference(self.row, self.row_for(derived))):
            raise self._refuse(f"case {self.row.case} {why}")
        if self.kept is None or (derived and _is_as_written(self.kept, derived)):
            return derived
        stored = self._confirmed(self.kept)
        return derived or self._from_kept(stage, stored)

    def row_for(self, judged: Judged) -> CaseRow:
        row = self.row
        return row.judged(judged.assessment, row.scenario_sha256 or "", row.trace_sha256 or "")

    @property
    def why_unproved(self) -> str:
        if self.recording is None and self.kept is None:
            return "it was stored in format 1, which has no actions for a case that was not kept"
        return f"{self.origin}, and today's engine gives other states for the stored actions"

    @property
    def _seeded(self) -> Setup:
        return attrs.evolve(self.setup, seed=self.inputs.seed(self.setup.seed))

    def _refuse(self, why: str) -> InvalidEvidenceError:
        return invalid(why, file=ROWS_FILE, line=self.index + 1)

    def _stage(self) -> Stage | None:
        try:
            return set_stage(self.inputs.scenario(), self.setup.car)
        except ConfigurationError as error:
            if self.origin:
                return None
            raise InvalidEvidenceError("the evidence is not valid", error.problems) from None

    def _judged(self, trace: Trace | None) -> Judged | None:
        return Judged(trace, judge(trace, gate_from(self.inputs.gate))) if trace else None

    def _from_recording(self, stage: Stage) -> Trace | None:
        if self.recording is None:
            return None
        row, recording = self.row, Recording.unpack(self.recording, file_of(self.index))
        simulator = attrs.evolve(self.setup.simulator, settings=recording.settings)
        setup = attrs.evolve(self._seeded, simulator=simulator)
        try:
            if not self.origin and sha256(stage.resolved) != row.scenario_sha256:
                raise Underivable("its scenario is not the one that the suite's sources give")
            genesis = sha256(context_file(setup, row.scenario_sha256 or ""))
            trace = derive(stage, setup, recording, genesis)
            if trace.sha256 != row.trace_sha256:
                raise Underivable("its inputs and actions give another trace root")
        except Underivable as error:
            if self.origin:
                return None
            raise self._refuse(f"case {row.case}: {error}") from None
        return trace

    def _confirmed(self, kept: Bundle) -> Judged:
        row, folder = self.row, f"cases/{self.row.case}"
        try:
            version = 1 if self.recording is None else 2
            if (kept.manifest.evidence_kind, kept.manifest.evidence_version) != (RUN_KIND, version):
                raise invalid("it is not a driving run in the suite's format")
            stored = confirmed(kept)
        except InvalidEvidenceError as error:
            raise within(folder, error) from None
        # A simulator's settings depend on the scenario, so the suite's setup has none.
        simulator = attrs.evolve(stored.trace.setup.simulator, settings={})
        setup = attrs.evolve(stored.trace.setup, simulator=simulator)
        if (setup, kept.digest(GATE_FILE)) != (self._seeded, row.gate_sha256):
            raise invalid("it was not run with the suite's options and gate", file=folder)
        digests = kept.digest(SCENARIO_FILE), stored.trace.sha256
        if digests != (row.scenario_sha256, row.trace_sha256):
            raise invalid("it is not the run that its row names", file=folder)
        if not stored.history and self.row_for(stored) != row:
            raise self._refuse(f"the row of case {row.case} is not what its kept trace gives")
        return stored

    def _from_kept(self, stage: Stage | None, stored: Judged) -> Judged:
        """Its own scenario may not be the suite's, so the sources must give its states."""
        claimed = stored.trace
        if stage and stage.resolved == claimed.stage.resolved:
            return stored
        trace = None
        with contextlib.suppress(Underivable):
            if stage:
                trace = derive(stage, claimed.setup, Recording.of(claimed), claimed.sha256)
        if trace is None or trace.columns.bodies != claimed.columns.bodies:
            return attrs.evolve(stored, unproved=self.why_unproved)
        trace = attrs.evolve(trace, sha256=claimed.sha256)
        return Judged(trace, judge(trace, stored.assessment.gate), stored.history)


def within(folder: str, error: InvalidEvidenceError) -> InvalidEvidenceError:
    problems = [attrs.evolve(p, file=f"{folder}/{p.file or ''}") for p in error.problems]
    return InvalidEvidenceError(error.what, problems)


def _is_as_written(kept: Bundle, derived: Judged) -> bool:
    """Writing a bundle's files again is several times faster than reading them."""
    files = trace_files(derived.trace) | derived.assessment.files()
    found = {name: entry.sha256 for name, entry in kept.manifest.files.items()}
    is_run = (kept.manifest.evidence_kind, kept.manifest.evidence_version) == (RUN_KIND, 2)
    return is_run and found == {name: sha256(data) for name, data in files.items()}


def _difference(stored: CaseRow, derived: CaseRow) -> str | None:
    if stored == derived:
        return None
    if stored.verdict != derived.verdict:
        return f"is stored as {stored.verdict}, but its actions give {derived.verdict}"
    for name in stored.metrics | derived.metrics:
        if (old := stored.metrics.get(name)) != (new := derived.metrics.get(name)):
            return f"has {name} stored as {old}, but its actions give {new}"
    return "has other findings or metrics than its actions give"
