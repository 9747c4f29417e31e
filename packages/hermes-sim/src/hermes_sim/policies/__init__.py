"""Policies propose actions. Register one in the `hermes.policies` entry-point group."""

from hermes_sim.policies.interface import Policy, PolicyContext

__all__ = ["Policy", "PolicyContext"]
