"""Test collision warning and emergency braking. Simulation only: no rating, no approval."""

from hermes_adas.controller import Adas, AdasConfig
from hermes_adas.demonstration import Demonstration, demo
from hermes_adas.oracle import Threat, find_threats
from hermes_adas.protocols.assessing import ProtocolAssessment, assess
from hermes_adas.protocols.model import Protocol, load_protocol

__version__ = "0.1.0+hermes"

__all__ = [
    "Adas",
    "AdasConfig",
    "Demonstration",
    "Protocol",
    "ProtocolAssessment",
    "Threat",
    "assess",
    "demo",
    "find_threats",
    "load_protocol",
]
