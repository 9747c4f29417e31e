"""Which gate judges a suite, and which judges each group of its cases."""

from __future__ import annotations

from pathlib import Path

from hermes_evidence import ConfigurationError
from hermes_evidence._kit.gates import built_gate
from hermes_evidence._kit.plugins import installed
from hermes_evidence.judging import Gate, load_gate
from hermes_sim.judging import DEFAULT_GATE
from hermes_sim.suites.plan.expansion import Expansion, GateChoice
from hermes_sim.suites.rows import SUITE_KIND
from hermes_sim.trace.files import RUN_KIND

DEFAULT_SUITE_GATE = "suite"


def judges_suites(gate: Gate) -> bool:
    return any(verifier.evidence_kind == SUITE_KIND for verifier in gate.verifiers)


def choose_gates(expansion: Expansion, given: Gate | None) -> tuple[Gate, list[Gate]]:
    """The caller's gate replaces the suite's: its own if it judges suites, or else the cases'."""
    for_suite, for_cases = (given, None) if given and judges_suites(given) else (None, given)
    suite_gate = for_suite or _suite_gate(expansion)
    case_gates = [for_cases] * len(expansion.groups) if for_cases else _case_gates(expansion)
    suite_gate.require_kind(SUITE_KIND)
    for gate in case_gates:
        gate.require_kind(RUN_KIND)
    return suite_gate, case_gates


def _suite_gate(expansion: Expansion) -> Gate:
    named = [GateChoice(s.suite_gate, origin) for origin, s in expansion.suites if s.suite_gate]
    if len(named) > 1:
        why = "more than one has a suite_gate"
        raise ConfigurationError("cannot join the suites", why, fix="run them apart")
    return _load(named[0]) if named else load_gate(DEFAULT_SUITE_GATE)


def _case_gates(expansion: Expansion) -> list[Gate]:
    choices = [group.gate for group in expansion.groups]
    # By identity: a gate written in place is not hashable, and many groups share one.
    distinct = {id(choice.gate): choice for choice in choices if choice}
    loaded = {key: _load(choice) for key, choice in distinct.items()}
    default = load_gate(DEFAULT_GATE)
    return [loaded[id(choice.gate)] if choice else default for choice in choices]


def _load(choice: GateChoice) -> Gate:
    if not isinstance(choice.gate, str):
        where = f"the gate {choice.gate.name} in {choice.origin or 'the suite'}"
        return built_gate(choice.gate, where)
    path = Path(choice.origin).parent / choice.gate
    is_shipped = choice.gate in installed("gates") and not path.is_file()
    return load_gate(choice.gate if is_shipped else path)
