"""Check that what is installed, or named by the caller, is what a stored setup was run with."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from hermes_evidence._kit.errors import IncompatibleEvidenceError, UsageError
from hermes_evidence._kit.plugins import installed
from hermes_sim.evaluation.simulating import SimulatorSpec, load_simulator, simulator_class
from hermes_sim.policies.loading import PolicySpec, load_policy
from hermes_sim.trace.setup import PolicyIdentity, SimulatorIdentity

_WHAT = "cannot reproduce the bundle"


def require_version(part: str, stored: int | None, today: int | None) -> None:
    if stored != today:
        why = f"it was run with behaviour version {stored} of the {part}, and this is {today}"
        raise IncompatibleEvidenceError(
            _WHAT, why, fix="install the release that its manifest names"
        )


def recalled_simulator(stored: SimulatorIdentity, named: str | None) -> SimulatorSpec:
    """A user's model is measured again, so that the stored figures are tested too."""
    unit = stored.unit
    if unit and not named:
        why = f"it was run on {stored.name}, and code that a bundle names is never run"
        raise UsageError(_WHAT, why, fix="if you trust that model, name it with --simulator")
    if named and not unit:
        why = f"it was run on {stored.name}, which needs no naming"
        raise UsageError(_WHAT, why, fix="leave out --simulator")
    if not unit:
        simulator_class(stored.name)  # It must be a bare name, and never that of a file to load.
    spec = load_simulator(named or stored.name, unit.config if unit else None)
    today = spec.identity
    if unit and not (today.unit and today.unit.sha256 == unit.sha256):
        why = f"it was run on {stored.name}, and this {today.name} is not the same file"
        raise IncompatibleEvidenceError(_WHAT, why, fix="name the model exactly as it was then")
    require_version(f"simulator {stored.name}", stored.version, today.version)
    return attrs.evolve(spec, identity=attrs.evolve(today, name=stored.name))


def recalled_policy(stored: PolicyIdentity, named: Sequence[str]) -> PolicySpec:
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
