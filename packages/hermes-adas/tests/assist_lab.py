"""What the tests of ACC, lane support and the combined assist share."""

import itertools

from hermes_adas.shipped import ASSIST_CONFIG, ASSIST_SCENARIOS
from hermes_evidence import Status
from hermes_evidence.judging import load_gate
from hermes_sim import Action
from hermes_sim.judging import judge

REFERENCE = ASSIST_CONFIG / "reference.yaml"
ASSIST = {"acc": {}, "lane": {}, "combined": {}}


def shipped(name):
    return ASSIST_SCENARIOS / f"{name}.yaml"


def judged(trace, gate="adas-assist"):
    """Findings by the last part of their id."""
    return {f.id.rpartition(".")[2]: f for f in judge(trace, load_gate(gate)).findings}


def unmet(trace, gate="adas-assist"):
    found = judged(trace, gate)
    return {name for name, f in found.items() if f.status is not Status.PASS} - {"domain"}


def modes(trace):
    """When each mode began."""
    groups = itertools.groupby(trace.steps[:-1], lambda step: step.executed.signals["mode"])
    return [(mode, next(steps).time_s) for mode, steps in groups]


def at(time_s, *actions):
    return {"when": {"type": "time", "value_s": time_s}, "actions": list(actions)}


def scripted(decide):
    """A policy whose action has the fields that `decide(observation)` returns."""

    class Scripted:
        def reset(self, context):
            pass

        def act(self, observation):
            return Action(**decide(observation))

    return Scripted
