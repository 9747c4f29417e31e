"""Judge evidence by a gate, store the result, and confirm it later."""

from hermes_evidence._kit.gates import Gate, GateInfo, load_gate
from hermes_evidence.judging.assessment import (
    ASSESSMENT_FILES,
    Assessment,
    bundle_gate,
    stored_verdict,
)

__all__ = [
    "ASSESSMENT_FILES",
    "Assessment",
    "Gate",
    "GateInfo",
    "bundle_gate",
    "load_gate",
    "stored_verdict",
]
