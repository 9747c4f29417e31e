"""The independent oracle. It reads the true state, and shares no code with the controller."""

from hermes_adas.oracle.threats import Threat, find_threats

__all__ = ["Threat", "find_threats"]
