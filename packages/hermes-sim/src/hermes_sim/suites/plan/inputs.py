"""All that one case reads, in a form that can be sent to a worker."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping

from attrs import frozen

from hermes_evidence._kit.gates import parse_gate
from hermes_evidence._kit.layout import GATE_FILE
from hermes_evidence.judging import Gate
from hermes_sim.formats.files import StoredFiles
from hermes_sim.formats.reading import ReadOptions
from hermes_sim.scenario.model import Scenario
from hermes_sim.suites.plan.expansion import Additions, Case, build_case
from hermes_sim.suites.plan.planning import Plan
from hermes_sim.suites.rows import CaseRow


@functools.lru_cache(maxsize=64)
def gate_from(resolved: bytes) -> Gate:
    return parse_gate(resolved, GATE_FILE)


@frozen(kw_only=True)
class CaseInputs:
    """`row` is the case before it is judged."""

    row: CaseRow
    files: StoredFiles
    reading: ReadOptions
    additions: Additions
    gate: bytes
    seed_offset: int = 0

    def seed(self, of_suite: int) -> int:
        return (of_suite + self.seed_offset) % 2**63

    def scenario(self) -> Scenario:
        row = self.row
        return build_case(self.files, row.scenario, self.reading, row.parameters, self.additions)


def inputs_from(plan: Plan, gates: Mapping[str, bytes]) -> Callable[[Case], CaseInputs]:
    needed = functools.cache(plan.files.needed_by)

    def inputs(case: Case) -> CaseInputs:
        group, digest = plan.expansion.groups[case.group], plan.record.gates[case.group]
        row = CaseRow(
            case=case.id,
            source=group.source,
            scenario=group.scenario,
            parameters=case.values,
            labels=group.labels,
            gate_sha256=digest,
        )
        return CaseInputs(
            row=row,
            files=needed(group.scenario),
            reading=plan.record.reading,
            additions=group.additions,
            gate=gates[digest],
            seed_offset=group.seed_offset,
        )

    return inputs
