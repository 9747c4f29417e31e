"""What a stored suite was given, as a suite's verifier may read it."""

from __future__ import annotations

from hermes_evidence._kit.documents import Scalar
from hermes_sim.formats.reading import ReadOptions
from hermes_sim.suites.evidence.stored import StoredSuite
from hermes_sim.suites.plan.definition import Suite
from hermes_sim.trace.setup import Setup


class SuiteInputs:
    """The argument of a suite verifier's optional `exam(inputs)`.

    Attributes:
        setup: The policy, vehicle, faults and other choices that every case shared.
        suite: The suite as it was defined.
        gate_digests: The digest of the gate of each group of cases, in the suite's order.
        read_as_written: Whether the scenarios were read with no option such as `ego` or `ignore`.
    """

    def __init__(self, stored: StoredSuite) -> None:
        self._stored = stored
        self.setup: Setup = stored.context
        self.suite: Suite = stored.record.suite
        self.gate_digests: tuple[str, ...] = stored.record.gates
        self.read_as_written: bool = stored.record.reading == ReadOptions()

    def scenarios(self) -> dict[str, bytes]:
        """Each scenario file, by its name in the bundle."""
        plan = self._stored.plan
        return {group.scenario: plan.files.read(group.scenario) for group in plan.expansion.groups}

    def files(self, label: str, value: Scalar) -> dict[str, bytes]:
        """Every file that the cases with this label are built from, roads and catalogs included."""
        plan, names = self._stored.plan, set[str]()
        for group in plan.expansion.groups:
            if group.labels.get(label) == value:
                names |= {group.source, *plan.files.needed_by(group.scenario).contents}
        return {name: plan.files.read(name) for name in sorted(names)}
