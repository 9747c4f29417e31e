"""Run chosen cases of a suite, and store them as a suite's are."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import Generic, NamedTuple, TypeVar, Unpack

import attrs
from attrs import field, frozen

from hermes_evidence import Finding, HermesError, UsageError
from hermes_evidence._kit.documents import Scalar
from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.parallel import JobFailure, as_finished
from hermes_evidence.bundle import BundleWriter
from hermes_evidence.judging import Gate
from hermes_sim.evaluation.runner import Runner
from hermes_sim.formats import spaces
from hermes_sim.formats.loading import open_source
from hermes_sim.formats.reading import Values
from hermes_sim.formats.spaces import Axis, Law
from hermes_sim.runs.results import run_writer
from hermes_sim.runs.verifying import physics_notes, vehicle_notes
from hermes_sim.suites.evidence.cases import StoredCase
from hermes_sim.suites.execute.redaction import redacted
from hermes_sim.suites.plan.expansion import Case, Expansion, Group
from hermes_sim.suites.plan.inputs import CaseInputs, gate_from, inputs_from
from hermes_sim.suites.plan.planning import Plan, ReadChoices, Sources, StrPath, make_plan
from hermes_sim.suites.recordings import write_recordings
from hermes_sim.suites.rows import ROWS_FILE, CaseRow
from hermes_sim.suites.running import input_files
from hermes_sim.trace.files import FORMAT_VERSION, trace_files
from hermes_sim.trace.model import Trace
from hermes_sim.trace.recording import Recording
from hermes_sim.trace.setup import Setup

T = TypeVar("T")
Measure = Callable[[Trace, Sequence[Finding]], T]


@frozen
class Part:
    """One scenario's cases. `size` counts them as the suite lists them, rejected or not.

    Its values come from each of `axes` in turn, and the last wins.
    """

    source: str
    size: int
    axes: tuple[Axis, ...]


class Choice(NamedTuple):
    """A case: the place of its part, values that `Population.admit` gave, and its run's seed."""

    number: int
    part: int
    values: dict[str, Scalar]
    seed: int


@frozen
class Measured(Generic[T]):
    """A case's row, and what the caller's function made of its trace and findings.

    Attributes:
        value: None if there is no trace.
        error: What kept a new run from ending.
        unproved: Why a stored case could not be derived.
        built_in: For another simulator's stored case, the value on the built-in one.
    """

    row: CaseRow
    value: T | None = None
    error: HermesError | None = None
    unproved: str | None = None
    built_in: T | None = None
    _recording: bytes = field(default=b"", repr=False)
    _files_read: dict[str, str] = field(factory=dict, repr=False)


@frozen
class _Job(Generic[T]):
    place: int
    inputs: CaseInputs
    seed: int
    runner: Runner
    measure: Measure[T]


def _play(job: _Job[T]) -> Measured[T]:
    runner, inputs = job.runner.changed(seed=job.seed), job.inputs
    result = runner.evaluate(inputs.scenario(), gate_from(inputs.gate))
    trace = result.trace
    return Measured(
        inputs.row.judged(result.assessment, sha256(trace.stage.resolved), trace.sha256),
        job.measure(trace, result.findings),
        recording=Recording.of(trace).pack(),
        files_read=result.played.files_read,
    )


def _open_every_choice(expansion: Expansion) -> None:
    """A rare value may name a map or catalog that none of the suite's own cases needs."""
    for group, mask in zip(expansion.groups, expansion.masks, strict=True):
        source = open_source(expansion.files, group.scenario, expansion.options)
        usual = spaces.combination(group.axes, max(mask.find(1), 0)) if mask else {}
        for name, law in _laws(group).items():
            for value in law.values if law else ():
                source.admit(usual | {name: value})


def _laws(group: Group) -> dict[str, Law | None]:
    return {name: (axis.laws or {}).get(name) for axis in group.axes for name in sorted(axis.names)}


class Population:
    """The cases that a suite could draw. Make one with `load`.

    Attributes:
        setup: What its cases share. Each has a seed of its own.
        parts: One for each of its scenarios.
        run_format: The version of the format that its cases are stored in.
    """

    def __init__(self, plan: Plan, gates: Mapping[str, bytes], setup: Setup) -> None:
        self.setup, self.run_format = setup, FORMAT_VERSION
        self.name, self.description = plan.record.suite.name or "", plan.record.suite.description
        groups, self.skipped = plan.expansion.groups, tuple(plan.expansion.skipped)
        self.notes = physics_notes(setup) + vehicle_notes(setup)
        self.parts = tuple(Part(g.source, spaces.size_of(g.axes), g.axes) for g in groups)
        self.gates = tuple(map(gate_from, gates.values()))
        self._inputs_of = inputs_from(plan, gates)
        self._source = functools.cache(
            lambda part: open_source(plan.files, groups[part].scenario, plan.record.reading)
        )
        self._input_files: dict[str, bytes] = {}
        self._files_read: dict[str, str] = {}

    @staticmethod
    def load(
        sources: Sources,
        setup: Setup,
        gate: StrPath | Gate | None = None,
        **choices: Unpack[ReadChoices],
    ) -> Population:
        """Read a suite. The arguments and errors are those of `run_suite`."""
        planned = make_plan(
            sources, seed=setup.seed, gate=gate, read_more=_open_every_choice, **choices
        )
        gates = {digest: case_gate.resolved for digest, case_gate in planned.gates.items()}
        population = Population(planned.plan, gates, setup)
        population._input_files = input_files(planned, setup)
        return population

    def admit(self, part: int, values: Values) -> dict[str, Scalar] | None:
        """The values in their declared types, or None if they break a constraint."""
        return self._source(part).admit(values)

    def _inputs(self, choice: Choice) -> CaseInputs:
        """A choice has its own seed, so its entry's offset is not added."""
        inputs = self._inputs_of(Case(choice.number, choice.part, choice.values))
        return attrs.evolve(inputs, seed_offset=0)

    def play(
        self,
        choices: Sequence[Choice],
        runner: Runner,
        measure: Measure[T],
        executor: Executor | None = None,
        timeout_s: float | None = None,
    ) -> Iterator[tuple[int, Measured[T]]]:
        """Run cases, and give each with its place in `choices`, as it ends."""
        jobs = (_Job(n, self._inputs(c), c.seed, runner, measure) for n, c in enumerate(choices))
        for job, result in as_finished(_play, jobs, executor, timeout_s=timeout_s):
            if isinstance(result, JobFailure):
                message = redacted(str(result.error), runner.private_words)
                result = Measured(attrs.evolve(job.inputs.row, error=message), error=result.error)
            for path, digest in result._files_read.items():
                if self._files_read.setdefault(path, digest) != digest:
                    why = f"the policy reads {path}, which has changed since earlier cases read it"
                    raise UsageError("cannot go on", why, fix="leave it alone, and run again")
            yield job.place, result

    def write(
        self,
        writer: BundleWriter,
        played: Sequence[Measured[T]],
        kept: Collection[Choice],
    ) -> None:
        """Stage the inputs, each case's row and actions, and a whole bundle for each kept case."""
        writer.write(self._input_files)
        with writer.open(ROWS_FILE) as stream:
            stream.writelines(case.row.to_line() for case in played)
        write_recordings(writer, (case._recording for case in played))
        for choice in kept:
            case = played[choice.number]
            judged = StoredCase(
                index=choice.number,
                row=case.row,
                inputs=self._inputs(choice),
                setup=attrs.evolve(self.setup, seed=choice.seed),
                recording=case._recording,
                kept=None,
                origin="",
                same_verifiers=True,
            ).open()
            assert judged is not None
            with run_writer(writer.staging / "cases", case.row.case) as inner:
                inner.write(trace_files(judged.trace) | judged.assessment.files())
                inner.publish()
