"""Run a bundle's own inputs again, and find the first step that differs."""

from __future__ import annotations

import io
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from hermes_evidence._kit.encoding import decode
from hermes_evidence._kit.errors import IncompatibleEvidenceError, UsageError
from hermes_evidence._kit.parallel import sharing_a_worker
from hermes_evidence._kit.plugins import installed
from hermes_evidence.bundle import Bundle
from hermes_evidence.kinds import Rerun, RerunOptions
from hermes_sim.policies.loading import PolicySpec, load_policy
from hermes_sim.runs.context import (
    CONTEXT_FILE,
    EVENTS_FILE,
    SCENARIO_FILE,
    ExecutionContext,
    PolicyIdentity,
    Setup,
)
from hermes_sim.runs.options import RunOptions
from hermes_sim.runs.playing import current_behaviour, play
from hermes_sim.runs.replay import stored_events, stored_root
from hermes_sim.scenario.model import Scenario
from hermes_sim.simulators import simulator_class

_WHAT = "cannot reproduce the bundle"


def options_for(setup: Setup, named: Sequence[str]) -> RunOptions:
    """A stored setup as options. Only `named`, from the caller, can load the user's code."""
    policy = _policy(setup.policy, named)
    simulator = setup.simulator
    versions = {
        f"simulator {simulator.name}": (simulator.version, simulator_class(simulator.name).version),
        f"policy {setup.policy.name}": (setup.policy.version, policy.identity.version),
    }
    for part, (stored, today) in versions.items():
        _require_version(part, stored, today)
    return RunOptions(
        policy=policy,
        simulator=simulator.name,
        vehicle=setup.vehicle,
        shield=setup.shield,
        faults=setup.faults,
        seed=setup.seed,
        max_time_s=setup.max_time_s,
    )


def options_to_repeat(setup: Setup, named: Sequence[str]) -> RunOptions:
    """Today's storyboard is tried on an older one's run, since most runs come out the same."""
    return attrs.evolve(options_for(setup, named), labelled_as=setup.behaviour)


def excuse_difference(setup: Setup, difference: str) -> None:
    """Raise IncompatibleEvidenceError if something other than the evidence may explain it."""
    setup.policy.require_complete(setup.policy.name, difference)
    _require_version("storyboard", setup.behaviour.storyboard, current_behaviour().storyboard)


def _require_version(part: str, stored: int | None, today: int | None) -> None:
    if stored != today:
        why = f"it was run with behaviour version {stored} of the {part}, and this is {today}"
        raise IncompatibleEvidenceError(
            _WHAT, why, fix="install the release that its manifest names"
        )


def _policy(stored: PolicyIdentity, named: Sequence[str]) -> PolicySpec:
    if len(named) > 1:
        raise UsageError(_WHAT, "a run has one policy", fix="give --policy once")
    if not named and stored.name not in installed("policies"):
        why = f"it was run with {stored.name}, and code that a bundle names is never run"
        raise UsageError(_WHAT, why, fix="if you trust that policy, name it with --policy")
    spec = load_policy(named[0] if named else stored.name, stored.config)
    found = spec.identity
    same_class = found.name.rpartition(":")[2] == stored.name.rpartition(":")[2]
    # An installed policy may have been recorded by its version alone.
    recorded = attrs.evolve(
        stored, sha256=stored.sha256 or (stored.version and found.sha256) or None
    )
    differences = list(recorded.differences(found))
    if differences or not (same_class or found.name.startswith(("exec:", "fmu:"))):
        why = f"it was run with {stored.name}, and this {found.name} is not the same policy"
        why += f": {'; '.join(differences[:5])}" if differences else ""
        raise IncompatibleEvidenceError(_WHAT, why, fix="name the policy exactly as it was then")
    return attrs.evolve(spec, identity=attrs.evolve(stored, version=found.version))


def rerun(bundle: Bundle, options: RerunOptions) -> Rerun:
    if options.cases or options.sample:
        raise UsageError(_WHAT, "--case and --sample are for suites", fix="leave them out")
    context = bundle.load(CONTEXT_FILE, ExecutionContext)
    log = io.BytesIO()
    with sharing_a_worker():
        again = options_to_repeat(context, options.policies)
        played = play(bundle.load(SCENARIO_FILE, Scenario), again, log.write)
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
    events = (decode(line, file=EVENTS_FILE)["event"] for line in log.getvalue().splitlines())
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
