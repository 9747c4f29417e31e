"""The names of the files and folders that belong to a bundle of any kind."""

MANIFEST = "manifest.json"
SEAL = "bundle.sha256"
PARTIAL = ".partial"
ATTACHMENTS = ".attachments"

GATE_FILE = "gate-config.resolved.yaml"
METRICS_FILE = "metrics.json"
FINDINGS_FILE = "findings.json"
VERDICT_FILE = "verdict.json"
