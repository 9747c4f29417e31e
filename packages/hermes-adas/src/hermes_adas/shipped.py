"""Where the files that this package ships are."""

from pathlib import Path

STARTER_FILES = Path(__file__).with_name("starter")
CONFIG = STARTER_FILES / "config" / "adas"
ADAS_GATE = CONFIG / "gate.yaml"
PROTOCOLS = CONFIG / "protocols"
TWINS = STARTER_FILES / "scenarios" / "adas" / "twins"
PROTOCOL_SCENARIOS = TWINS.with_name("protocols")
