"""Check that what is installed, or named by the caller, is what a stored setup was run with."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from hermes_evidence._kit.errors import IncompatibleEvidenceError, UsageError
from hermes_evidence._kit.plugins import installed
from hermes_sim.policies.loading import PolicySpec, load_policy
from hermes_sim.trace.setup import PolicyIdentity

_WHAT = "cannot reproduce the bundle"


def require_version(part: str, stored: int | None, today: int | None) -> None:
    if stored != today:
        why = f"it was run with behaviour version {stored} of the {part}, and this is {today}"
        raise IncompatibleEvidenceError(
            _WHAT, why, fix="install the release that its manifest names"
        )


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
