"""Join a scenario, a policy and a simulator, and give them to the engine."""

from __future__ import annotations

import contextlib

import attrs
from attrs import frozen

from hermes_evidence._kit.errors import ConfigurationError, suggest
from hermes_evidence._kit.user_code import PinnedCode, apart
from hermes_sim.engine.loop import drive
from hermes_sim.evaluation.simulating import SimulatorSpec
from hermes_sim.policies.hosting import Host
from hermes_sim.policies.loading import PolicySpec
from hermes_sim.scenario.faults import combine
from hermes_sim.scenario.model import Scenario
from hermes_sim.scenario.stage import Stage, set_stage
from hermes_sim.trace.model import Trace
from hermes_sim.trace.setup import MAX_STEPS, Setup


@frozen
class Played:
    """A trace, with two things that are not evidence.

    `log` is the start and end of an external controller's standard error, and `files_read` has the
    digests, by path, of the data files that a Python controller read.
    """

    trace: Trace
    log: bytes
    files_read: dict[str, str]


def play(scenario: Scenario, setup: Setup, policy: PolicySpec, physics: SimulatorSpec) -> Played:
    """Code that was named by its file or module runs in a worker process."""
    job = scenario, setup, policy, physics
    if isinstance(policy.code, PinnedCode):
        return apart(_play, job, what="the policy failed")
    return _play(job)


def _play(job: tuple[Scenario, Setup, PolicySpec, SimulatorSpec]) -> Played:
    scenario, setup, policy, physics = job
    stage = set_stage(scenario, setup.car)
    _check(stage, setup, policy)
    host = Host(policy)
    with contextlib.closing(physics.start(stage, setup.seed)) as simulator:
        identity = attrs.evolve(setup.simulator, settings=dict(simulator.settings))
        trace = drive(
            stage,
            attrs.evolve(setup, simulator=identity),
            host.running(stage, setup.seed, simulator),
            simulator,
        )
    return Played(trace, host.log, host.files_read)


def _check(stage: Stage, setup: Setup, policy: PolicySpec) -> None:
    what = "cannot run"
    if setup.max_time_s / stage.scenario.step_s > MAX_STEPS:
        why = f"{setup.max_time_s:g} s is more than {MAX_STEPS:,} steps"
        raise ConfigurationError(what, why, fix="lower --max-time")
    faults = combine(stage.scenario.faults, setup.faults)
    for missed in (faults.missed_objects if faults else None) or ():
        if missed.actor is not None and missed.actor not in stage.names[1:]:
            why = f"a fault names {missed.actor}, which is not another actor of this scenario"
            raise ConfigurationError(what, why, fix=suggest(missed.actor, stage.names[1:]))
    if native := policy.native_simulator:
        name = policy.identity.name
        if native != setup.simulator.name:
            raise ConfigurationError(
                what, f"{name} runs only on {native}", fix=f"add --simulator {native}"
            )
        if faults and faults.on_observations:
            unseen = ", ".join(faults.on_observations)
            why = f"{name} reads the simulator, so the observation faults {unseen} would miss it"
            raise ConfigurationError(what, why, fix="use action faults only, or another policy")
