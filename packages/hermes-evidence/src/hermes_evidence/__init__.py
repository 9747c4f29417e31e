"""Evidence that outlives the code: sealed bundles, verdicts, and ways to check both.

Authors of evidence kinds also use the submodules `assessment`, `bundle`, `chain`, `cli`,
`documents`, `draws`, `encoding`, `errors`, `exit_codes`, `exporting`, `findings`, `gates`, `kinds`,
`parallel`, `plugins`, `portable`, `review`, `signing`, `tables` and `trust`.
"""

from hermes_evidence.envelopes import Comparison, Reproduction, Review
from hermes_evidence.errors import (
    ConfigurationError,
    HermesError,
    IncompatibleEvidenceError,
    InvalidEvidenceError,
    OperationalError,
    UsageError,
)
from hermes_evidence.exporting import export
from hermes_evidence.findings import Finding, Severity, Status, Verdict
from hermes_evidence.reproduction import reproduce
from hermes_evidence.review import ArtifactRoot, compare, verify
from hermes_evidence.signing import sign
from hermes_evidence.starter import init

__version__ = "0.1.0+hermes"

__all__ = [
    "ArtifactRoot",
    "Comparison",
    "ConfigurationError",
    "Finding",
    "HermesError",
    "IncompatibleEvidenceError",
    "InvalidEvidenceError",
    "OperationalError",
    "Reproduction",
    "Review",
    "Severity",
    "Status",
    "UsageError",
    "Verdict",
    "compare",
    "export",
    "init",
    "reproduce",
    "sign",
    "verify",
]
