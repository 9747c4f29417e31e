"""A suite's bundle, opened: its plan, setup, gates, rows and kept cases."""

from __future__ import annotations

import functools
from typing import Literal

from attrs import frozen

from hermes_evidence._kit.errors import ConfigurationError, InvalidEvidenceError, invalid
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import ASSESSMENT_FILES
from hermes_sim.runs.replay import require_replayable
from hermes_sim.suites.plan.planning import Plan, PlanRecord
from hermes_sim.suites.rows import PLAN_FILE, ROWS_FILE, CaseRows
from hermes_sim.trace.files import CONTEXT_FILE
from hermes_sim.trace.setup import Setup


@frozen(kw_only=True)
class SuiteContext(Setup):
    kind: Literal["hermes.suite-context"] = "hermes.suite-context"
    schema_version: Literal[1] = 1


def gate_path(digest: str) -> str:
    return f"gates/{digest}.yaml"


class StoredSuite:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.context = bundle.load(CONTEXT_FILE, SuiteContext)
        require_replayable(self.context, bundle)
        self.record = bundle.load(PLAN_FILE, PlanRecord)
        own = [PLAN_FILE, CONTEXT_FILE, ROWS_FILE, *ASSESSMENT_FILES]
        bundle.require_layout(
            {*own, *self.record.sources.values(), *map(gate_path, self.record.gates)},
            folders=["cases"],
        )
        self.kept = sorted(
            {name.split("/")[1] for name in bundle.manifest.files if name.startswith("cases/")}
        )

    @functools.cached_property
    def rows(self) -> CaseRows:
        return CaseRows.from_lines(self.bundle.read(ROWS_FILE))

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
    def plan(self) -> Plan:
        try:
            plan = Plan.of(
                self.record,
                {name: self.bundle.read(path) for name, path in self.record.sources.items()},
            )
        except ConfigurationError as error:
            raise InvalidEvidenceError("the evidence is not valid", error.problems) from None
        if len(plan.expansion.groups) != len(self.record.gates):
            raise invalid("it does not have one gate for each group of cases", file=PLAN_FILE)
        return plan
