"""Run a bundle's own inputs again, and find the first step that differs."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from hermes_evidence._kit.encoding import decode
from hermes_evidence._kit.errors import UsageError
from hermes_evidence._kit.parallel import sharing_a_worker
from hermes_evidence.bundle import Bundle
from hermes_evidence.kinds import Rerun, RerunOptions
from hermes_sim.engine.loop import current_behaviour
from hermes_sim.evaluation.recalling import require_version
from hermes_sim.evaluation.runner import Runner
from hermes_sim.runs.replay import stored_events, stored_root
from hermes_sim.scenario.model import Scenario
from hermes_sim.trace.files import CONTEXT_FILE, EVENTS_FILE, SCENARIO_FILE, ExecutionContext
from hermes_sim.trace.setup import Setup

_WHAT = "cannot reproduce the bundle"


def repeating(setup: Setup, named: Sequence[str]) -> Runner:
    """Today's storyboard is tried on an older one's run, since most runs come out the same.

    The stored versions stay as its label, because the stored root covers them.
    """
    return Runner.recall(setup, *named).changed(behaviour=setup.behaviour)


def excuse_difference(setup: Setup, difference: str) -> None:
    """Raise IncompatibleEvidenceError if something other than the evidence may explain it."""
    setup.policy.require_complete(setup.policy.name, difference)
    require_version("storyboard", setup.behaviour.storyboard, current_behaviour().storyboard)


def rerun(bundle: Bundle, options: RerunOptions) -> Rerun:
    if options.cases or options.sample:
        raise UsageError(_WHAT, "--case and --sample are for suites", fix="leave them out")
    context = bundle.load(CONTEXT_FILE, ExecutionContext)
    with sharing_a_worker():
        again = repeating(context, options.policies)
        played = again.play(bundle.load(SCENARIO_FILE, Scenario), events=True)
    stored, fresh = stored_root(bundle), played.trace.sha256
    facts: dict[str, Any] = {
        "stored_trace_sha256": stored,
        "trace_sha256": fresh,
        "first_differing_step": None,
    }
    if fresh == stored:
        return Rerun(
            summary=f"all {len(played.trace.steps):,} steps gave the same trace root", facts=facts
        )
    lines = (played.events or b"").splitlines()
    events = (decode(line, file=EVENTS_FILE)["event"] for line in lines)
    facts["first_differing_step"], difference = _first_difference(stored_events(bundle), events)
    excuse_difference(context, difference)
    return Rerun(
        summary="running it again gave another trace", differences=(difference,), facts=facts
    )


def _first_difference(stored: Iterable[Any], fresh: Iterable[Any]) -> tuple[int | None, str]:
    for step, (old, new) in enumerate(itertools.zip_longest(stored, fresh)):
        if old != new:
            path = []
            while isinstance(old, dict) and isinstance(new, dict):
                path.append(next(key for key in {**old, **new} if old.get(key) != new.get(key)))
                old, new = old.get(path[-1]), new.get(path[-1])
            where = ".".join(path) or "the end of the run"
            values = f"stored {str(old)[:120]}, run again {str(new)[:120]}"
            return (
                step,
                f"step {step} is the first to differ, at {where}: {values}",
            )
    return None, "every step is the same, but the stored inputs are not those that this run records"
