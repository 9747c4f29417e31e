"""The verifiers that no gate can drop or soften."""

from __future__ import annotations

from typing import ClassVar

from attrs import frozen

from hermes_evidence import Finding, Severity, Status
from hermes_evidence._kit.errors import suggest
from hermes_evidence.findings import status_of
from hermes_evidence.judging import Assessment, Gate
from hermes_evidence.verifiers import Judgement
from hermes_sim.judging.domain import domain_finding
from hermes_sim.judging.monitors import monitor_findings
from hermes_sim.judging.omissions import omissions
from hermes_sim.judging.rules import red_light_findings
from hermes_sim.judging.tested import tested_finding
from hermes_sim.scenario.faults import combine
from hermes_sim.scenario.model import Requirement
from hermes_sim.trace.files import RUN_KIND
from hermes_sim.trace.model import Trace


class _Mandatory:
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = RUN_KIND
    finding_ids: ClassVar[tuple[str, ...]] = ()


class Integrity(_Mandatory):
    """A trace that fails this is INVALID_EVIDENCE and never judged; this records that it held."""

    id: ClassVar[str] = "trace.integrity"

    def judge(self, trace: Trace) -> Judgement:
        count = len(trace.steps)
        message = f"{count:,} events form one chain"
        finding = Finding(
            id=self.id,
            severity=Severity.HARD,
            status=Status.PASS,
            message=message,
            value=count,
            unit="events",
        )
        return Judgement([finding])


@frozen
class Completeness(_Mandatory):
    """No PASS for a run that is cut short, tests nothing, waives a part or leaves its domain."""

    id: ClassVar[str] = "episode.complete"
    version: ClassVar[int] = 3

    gate: Gate

    def judge(self, trace: Trace) -> Judgement:
        last = trace.steps[-1]
        severity, status = Severity.HARD, Status.PASS
        cause = {
            "contact": "ended at a contact",
            "stop_trigger": "reached the scenario's end",
            "road_end": "ran out of road",
            "max_time": "was ended by the time limit",
        }[trace.end]
        message = f"the run {cause} at {last.time_s:g} s"
        if trace.unresolved:
            status, message = Status.UNAVAILABLE, f"{message} while closing on {trace.unresolved}"
        elif trace.end in ("road_end", "max_time"):
            severity, status = Severity.SOFT, Status.FAIL
        tested = tested_finding(trace, self.gate)
        # A run that was cut short is one fault, so what it left untested is told with it.
        told = status is not Status.PASS and tested.status is not Status.PASS
        if told:
            message += f"; {tested.message}"
        findings = [
            Finding(
                id=self.id,
                severity=severity,
                status=status,
                message=message,
                value=last.time_s,
                unit="s",
                step=last.number,
            )
        ]
        if not told:
            findings.append(tested)
        if waived := omissions(trace):
            message = f"not simulated, and so waived: {'; '.join(waived)}"
            findings.append(
                Finding(
                    id="scenario.waived",
                    severity=Severity.SOFT,
                    status=Status.FAIL,
                    message=message,
                )
            )
        if domain := trace.stage.scenario.domain:
            findings.append(domain_finding(trace, domain))
        return Judgement([*findings, *monitor_findings(trace), *red_light_findings(trace)])


class FaultCoverage(_Mandatory):
    id: ClassVar[str] = "faults.coverage"

    def judge(self, trace: Trace) -> Judgement:
        faults = combine(trace.stage.scenario.faults, trace.setup.faults)
        if faults is None or not faults.names:
            return Judgement()
        fired = {name for step in trace.steps for name in step.faults}
        idle = [name for name in faults.names if name not in fired]
        finding = Finding(
            id=self.id,
            severity=Severity.HARD,
            status=status_of(not idle),
            message=f"configured faults never fired: {', '.join(idle)}"
            if idle
            else "every configured fault fired",
            value=len(faults.names) - len(idle),
            limit=len(faults.names),
            unit="faults",
        )
        return Judgement([finding])


@frozen
class Requirements(_Mandatory):
    id: ClassVar[str] = "requirements"

    requirements: tuple[Requirement, ...]

    def judge(self, assessment: Assessment) -> Judgement:
        return Judgement([_check(requirement, assessment) for requirement in self.requirements])


def _check(requirement: Requirement, assessment: Assessment) -> Finding:
    name, low, high = requirement.metric, requirement.at_least, requirement.at_most
    value = assessment.metrics.get(name)
    too_high = value is not None and high is not None and value > high
    too_low = value is not None and low is not None and value < low
    bounds = [
        f"{word} {limit:g}"
        for word, limit in (("at least", low), ("at most", high))
        if limit is not None
    ]
    if name not in assessment.metrics:
        message = f"there is no metric {name}; {suggest(name, assessment.metrics)}"
    elif value is None:
        message = f"{name} is not available: {assessment.unavailable[name]}"
    else:
        message = f"{name} is {value:g}, and must be {' and '.join(bounds)}"
    return Finding(
        id=requirement.id,
        severity=requirement.severity,
        status=status_of(None if value is None else not (too_high or too_low)),
        message=message,
        value=value,
        limit=high if too_high or low is None else low,
    )
