"""Run a protocol against a controller."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Literal, Unpack

from attrs import evolve

from hermes_adas.protocols.contrast import contrast
from hermes_adas.protocols.general import with_general_conditions
from hermes_adas.protocols.loading import find_protocol, load_protocol
from hermes_adas.protocols.model import Protocol
from hermes_adas.protocols.planning import plan_suite, reference_config
from hermes_adas.protocols.repeats import MAX_REPEATS
from hermes_adas.protocols.results import ProtocolAssessment
from hermes_adas.protocols.verifier import ProtocolResult
from hermes_evidence import UsageError
from hermes_evidence._kit import documents
from hermes_sim import RunChoices, Runner, Vehicle
from hermes_sim.suites import DEFAULT_CASE_TIMEOUT_S, run_suite

StrPath = str | os.PathLike[str]

# Failures are kept first. It covers the standard's own cases in the shipped regulations.
DEFAULT_KEEP_LIMIT = 120


def assess(
    protocol: StrPath | Protocol,
    *,
    variant: str | None = None,
    scenarios: StrPath | None = None,
    sample: int | None = None,
    tests: Sequence[str] = (),
    repeat: int = 1,
    against: str | None = None,
    keep: Literal["all", "failures", "none"] = "all",
    keep_limit: int = DEFAULT_KEEP_LIMIT,
    jobs: int | None = None,
    executor: Executor | None = None,
    case_timeout_s: float | None = DEFAULT_CASE_TIMEOUT_S,
    resume: bool = False,
    run_id: str | None = None,
    artifact_root: StrPath = "artifacts",
    progress: Callable[[int, int], None] | None = None,
    **choices: Unpack[RunChoices],
) -> ProtocolAssessment:
    """Run a protocol to one sealed suite. Other arguments are those of `hermes_sim.run_suite`.

    Args:
        protocol: A shipped protocol's name, a protocol file or a `Protocol`.
        variant: One of the protocol's variants, such as un-r152's `n1`.
        scenarios: A folder with the protocol's external files, to run instead of its own.
        sample: Draws this many of the external cases, if they fill no grid.
        tests: The ids of the tests to run. By default all are run.
        repeat: Runs each cell under this many seeds, from `seed` upwards.
        against: A second policy, such as `careful-driver`, to run on the same cases.
        choices: The arguments of `Runner.load`. The policy is by default the reference controller.

    Returns:
        The verdict, with the worst value and the limit of each clause.

    Raises:
        HermesError: An input is wrong, or the bundle cannot be written.
    """
    folder = Path()
    if not isinstance(protocol, Protocol):
        folder, protocol = find_protocol(protocol).parent, load_protocol(protocol)
    protocol = with_general_conditions(protocol.variant(variant))
    vehicle = choices.get("vehicle")
    if isinstance(vehicle, str | os.PathLike):
        vehicle = choices["vehicle"] = documents.load(vehicle, Vehicle)
    policy = choices.setdefault("policy", "adas")
    if str(policy).lower() == "adas" and choices.get("policy_config") is None:
        choices["policy_config"] = reference_config(protocol, folder)
    external = protocol.external if scenarios is not None else None
    if sample is not None and not (external and external.cases):
        why, fix = "a grid is run whole", "sample an external set, such as un-r157's --scenarios"
        raise UsageError(f"cannot sample {protocol.name}", why, fix=fix)
    if not 1 <= repeat <= (most := 1 if external and external.cases else MAX_REPEATS):
        why = f"it takes 1 to {most} seeds" if most > 1 else "only the cells of a grid are repeated"
        raise UsageError(f"cannot repeat {protocol.name} {repeat} times", why)
    if external and external.max_time_s:
        choices.setdefault("max_time_s", external.max_time_s)
    if against is not None:
        Runner.load(policy=against)  # A wrong name should not wait for the first suite.
    spelt = {test.id.lower(): test.id for test in protocol.tests}
    tests = [tests] if isinstance(tests, str) else tests
    only = tuple(dict.fromkeys(spelt.get(name.lower(), name) for name in tests))
    verifier = ProtocolResult(
        protocol=protocol,
        external=scenarios is not None,
        only=only,
        senses_light=True if vehicle and vehicle.senses_light else None,
        repeat=repeat if repeat > 1 else None,
    )
    external_root = None if scenarios is None else Path(scenarios)
    run = functools.partial(
        run_suite,
        plan_suite(
            verifier, verifier.gate, folder, external_root, vehicle.box if vehicle else None
        ),
        sample=sample,
        jobs=jobs,
        executor=executor,
        case_timeout_s=case_timeout_s,
        artifact_root=artifact_root,
        progress=progress,
    )
    suite = run(keep=keep, keep_limit=keep_limit, resume=resume, run_id=run_id, **choices)
    result = ProtocolAssessment(suite=suite, scorecard=verifier.scorecard(suite.cases))
    if against is None:
        return result
    choices.update({"policy": against, "policy_config": None})
    return evolve(result, against=contrast(suite, run(keep="none", **choices), against))
