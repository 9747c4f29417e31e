"""One point of a search: its outcome, and how near it came to each hard finding."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Literal

from attrs import field, frozen

from hermes_adas.failure_triage.categories import ABOUT_THE_TEST
from hermes_adas.oracle import verifiers
from hermes_adas.oracle.threats import INTERVENTION_MPS2, analyse
from hermes_evidence import Finding, Severity, Status
from hermes_evidence._kit.gates import parse_gate
from hermes_evidence._kit.layout import GATE_FILE
from hermes_evidence.portable import hypot
from hermes_sim import Runner, Scenario, Trace
from hermes_sim.world import clearance

Outcome = Literal["pass", "fail", "unavoidable", "rejected", "not judged"]
Phase = Literal["sobol", "optimiser", "shrink", "boundary"]

_NO_TEST = (*ABOUT_THE_TEST, "scenario.waived", "scenario.domain")
_gate = functools.lru_cache(maxsize=4)(parse_gate)


@frozen(kw_only=True)
class Judged:
    """`finding` is the hard one that failed. A margin reaches 0 where its finding fails."""

    outcome: Outcome
    finding: str | None = None
    message: str | None = None
    margins: dict[str, float] = field(factory=dict)


@frozen(kw_only=True)
class Trial(Judged):
    """`values` are in the order of the search's axes."""

    phase: Phase
    values: tuple[float, ...]


@frozen
class TrialJob:
    scenario: Scenario
    runner: Runner
    gate: bytes


def run_trial(job: TrialJob) -> Judged:
    result = job.runner.evaluate(job.scenario, _gate(job.gate, GATE_FILE))
    trace, findings = result.trace, result.findings
    hard = [finding for finding in findings if finding.severity is Severity.HARD]
    unmet = [finding for finding in hard if finding.status is not Status.PASS]
    failed = [f for f in unmet if f.status is Status.FAIL and f.id not in ABOUT_THE_TEST]
    if trace.contact and not analyse(trace).threats[-1].avoidable:
        # Whatever else failed followed from the contact, unless it was needless braking before it.
        failed = [finding for finding in failed if finding.id == verifiers.NO_FALSE_INTERVENTION]
        if not failed:
            return Judged(outcome="unavoidable")
    if failed:
        return Judged(outcome="fail", finding=failed[0].id, message=failed[0].message)
    untested = (f for f in findings if f.id in _NO_TEST and f.status is not Status.PASS)
    if doubts := [*unmet, *untested]:
        return Judged(outcome="not judged", message=doubts[0].message)
    margins = {name: round(value, 6) for name, value in margins_of(trace, hard) if value < math.inf}
    return Judged(outcome="pass", margins=margins)


def margins_of(trace: Trace, hard: Sequence[Finding]) -> Iterator[tuple[str, float]]:
    for finding in hard:
        if finding.id == "collision":
            # In seconds of travel: a metre to spare is much at walking pace, and little at speed.
            top_mps = max(abs(step.ego.speed_mps) for step in trace.steps)
            yield finding.id, _least_clearance_m(trace) / max(top_mps, 1.0)
        elif finding.id == verifiers.THREAT_RESPONSE:
            reserves_s = (
                threat.last_chance_s - threat.braked_s
                for threat in analyse(trace).threats
                if threat.last_chance_s is not None and threat.braked_s is not None
            )
            yield finding.id, max(min(reserves_s, default=math.inf), 0.0)
        elif finding.id == verifiers.NO_FALSE_INTERVENTION:
            if not analyse(trace).interventions:
                yield finding.id, INTERVENTION_MPS2 - _most_braking_mps2(trace)
        elif finding.value is not None and finding.limit is not None:
            yield finding.id, abs(finding.value - finding.limit)


def _least_clearance_m(trace: Trace) -> float:
    own, least = trace.outline_of(0), math.inf
    pairs = sorted(
        (
            hypot(body.x_m - step.ego.x_m, body.y_m - step.ego.y_m)
            - (own.reach_m + trace.outline_of(seen.id).reach_m),
            step.number,
            seen.id,
        )
        for step in trace.steps
        for seen in step.objects
        if (body := trace.body_of(seen.id, step))
    )
    for at_least, number, actor in pairs:
        if at_least >= least:
            break
        step = trace.steps[number]
        if body := trace.body_of(actor, step):
            least = min(least, clearance(step.ego, own, body, trace.outline_of(actor)))
    return least


def _most_braking_mps2(trace: Trace) -> float:
    beyond_driver = (
        min(step.raw.driver.accel_mps2, 0.0) - step.executed.accel_mps2
        for step in trace.steps
        if step.executed.accel_mps2 is not None
    )
    return max(max(beyond_driver, default=0.0), 0.0)
