"""The files that come with the package."""

from pathlib import Path

STARTER = Path(__file__).with_name("starter")
GATE = STARTER / "config" / "operator" / "gate.yaml"
