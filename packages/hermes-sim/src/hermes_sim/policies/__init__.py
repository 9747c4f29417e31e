"""Policies propose actions. Register one in the `hermes.policies` entry-point group."""

from hermes_sim.policies.loading import ConfigLike, PolicyLike
from hermes_sim.trace.setup import PolicyIdentity

__all__ = ["ConfigLike", "PolicyIdentity", "PolicyLike"]
