"""Run a bundle's own inputs again, and find the first step that differs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs

from hermes_evidence._kit.errors import UsageError
from hermes_evidence._kit.parallel import sharing_a_worker
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import bundle_gate
from hermes_evidence.kinds import Rerun, RerunOptions
from hermes_sim.engine.loop import current_behaviour
from hermes_sim.evaluation.recalling import require_version
from hermes_sim.evaluation.runner import Runner
from hermes_sim.judging import judge
from hermes_sim.runs.event_log import EventLog, first_difference
from hermes_sim.runs.verifying import Judged, conclude
from hermes_sim.scenario.model import Scenario
from hermes_sim.trace.events import events_of
from hermes_sim.trace.files import CONTEXT_FILE, SCENARIO_FILE, ExecutionContext, root_in
from hermes_sim.trace.setup import Setup

_WHAT = "cannot reproduce the bundle"


def repeating(setup: Setup, named: Sequence[str], simulator: str | None) -> Runner:
    """Today's engine is tried on an older one's run, since most runs come out the same.

    The stored versions stay as its label, because the stored root covers them.
    """
    return Runner.recall(setup, *named, simulator=simulator).changed(behaviour=setup.behaviour)


def excuse_difference(setup: Setup, difference: str) -> None:
    """Raise IncompatibleEvidenceError if something other than the evidence may explain it."""
    setup.policy.require_complete(setup.policy.name, difference)
    for part, today in attrs.asdict(current_behaviour()).items():
        require_version(part, getattr(setup.behaviour, part), today)


def rerun(bundle: Bundle, options: RerunOptions) -> Rerun:
    if options.cases or options.sample:
        raise UsageError(_WHAT, "--case and --sample are for suites", fix="leave them out")
    context, log = bundle.load(CONTEXT_FILE, ExecutionContext), EventLog(bundle)
    with sharing_a_worker():
        again = repeating(context, options.policies, options.simulator)
        trace = again.play(bundle.load(SCENARIO_FILE, Scenario)).trace
    fresh = root_in(log.version, trace)
    facts: dict[str, Any] = {
        "stored_trace_sha256": log.root,
        "trace_sha256": fresh,
        "first_differing_step": None,
    }
    if fresh == log.root:
        proved = Judged(attrs.evolve(trace, sha256=fresh), judge(trace, bundle_gate(bundle)))
        summary = f"all {len(trace.steps):,} steps gave the same trace root"
        return Rerun(summary=summary, facts=facts, proves=conclude(proved))
    difference = "every step is the same, but the stored inputs are not those that this run records"
    if found := first_difference(log, events_of(trace, log.version)):
        facts["first_differing_step"], where = found
        difference = f"step {found[0]} is the first to differ, at {where} when run again"
    excuse_difference(context, difference)
    return Rerun(
        summary="running it again gave another trace", differences=(difference,), facts=facts
    )
