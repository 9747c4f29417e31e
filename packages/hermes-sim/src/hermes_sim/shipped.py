"""Where the files that this package ships are."""

from pathlib import Path

STARTER_FILES = Path(__file__).with_name("starter")
DRIVING_GATE = STARTER_FILES / "config" / "sim" / "gate.yaml"
SUITE_GATE = DRIVING_GATE.with_name("suite-gate.yaml")
RECORDED_GATE = DRIVING_GATE.with_name("recorded-gate.yaml")
RECORDED_ROAD_GATE = DRIVING_GATE.with_name("recorded-road-gate.yaml")
