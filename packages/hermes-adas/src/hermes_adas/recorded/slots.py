"""The runs that a protocol asks for, each with how it goes when nothing reacts."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from pathlib import Path

import attrs
from attrs import frozen

from hermes_adas.protocols.cases import CaseLimits
from hermes_adas.protocols.conditions import Start
from hermes_adas.protocols.model import Cell, Procedure, Protocol
from hermes_adas.protocols.planning import Selection, entries_of
from hermes_adas.protocols.tables import place_of
from hermes_evidence._kit.documents import Scalar
from hermes_evidence._kit.gates import GateFile, built_gate
from hermes_evidence.judging import Gate
from hermes_sim import Runner, Scenario, Trace
from hermes_sim.formats import parse_scenario
from hermes_sim.suites import Entry


@frozen(kw_only=True, eq=False, repr=False, slots=False)
class Slot:
    """A cell of a test, or of one of its twins."""

    protocol: Protocol
    test: Procedure
    entry: Entry
    parameters: Mapping[str, Scalar]
    gate: Gate
    source: bytes

    @property
    def twin(self) -> str | None:
        return None if (name := self.entry.labels.get("twin")) is None else str(name)

    @property
    def band(self) -> str:
        return str(self.entry.labels.get("band", ""))

    @property
    def title(self) -> str:
        cell = Cell(self.band, (), (), dict(self.parameters), ())
        twin = f", twin {self.twin}," if self.twin else ""
        return f"{self.test.id}{twin} at {place_of(self.protocol, self.test, cell)}"

    @property
    def limits(self) -> CaseLimits:
        return next(each for each in self.gate.verifiers if isinstance(each, CaseLimits))

    @property
    def begins(self) -> Start:
        assert self.limits.validity is not None
        return self.limits.validity.begins

    @functools.cached_property
    def scenario(self) -> Scenario:
        built = parse_scenario(self.source, Path(self.entry.path).name, self.parameters)
        return attrs.evolve(built, diversion=self.entry.diversion or built.diversion)

    @functools.cached_property
    def unassisted(self) -> Trace:
        return Runner.load(policy="cruise").play(self.scenario).trace


def slots_of(selection: Selection, scenarios: Mapping[str, bytes]) -> Iterator[Slot]:
    """`scenarios` has the scenario file of each test, by the test's id."""
    tests = {test.id: test for test in selection.tests}
    for entry in entries_of(selection, lambda test: Path(test.scenario or ""), None, None):
        assert isinstance(entry.gate, GateFile)
        test, gate = tests[str(entry.labels["test"])], built_gate(entry.gate, "gate")
        for parameters in entry.cases:
            yield Slot(
                protocol=selection.protocol,
                test=test,
                entry=entry,
                parameters=parameters,
                gate=gate,
                source=scenarios[test.id],
            )
