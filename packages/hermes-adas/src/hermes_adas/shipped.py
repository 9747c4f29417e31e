"""Where the files that this package ships are."""

from pathlib import Path

STARTER_FILES = Path(__file__).with_name("starter")
CONFIG = STARTER_FILES / "config" / "adas"
ADAS_GATE = CONFIG / "gate.yaml"
REGRESSION_GATE = CONFIG / "regression-gate.yaml"
PROTOCOLS = CONFIG / "protocols"
TWINS = STARTER_FILES / "scenarios" / "adas" / "twins"
PROTOCOL_SCENARIOS = TWINS.with_name("protocols")
ASSIST_CONFIG = CONFIG / "assist"
ASSIST_SCENARIOS = TWINS.with_name("assist")
ACC_GATE = ASSIST_CONFIG / "gate-acc.yaml"
LANE_GATE = ASSIST_CONFIG / "gate-lane.yaml"
ASSIST_GATE = ASSIST_CONFIG / "gate-assist.yaml"
RECORDED_GATE = ADAS_GATE.with_name("recorded-gate.yaml")
FOLLOWING_GATE = ADAS_GATE.with_name("following-gate.yaml")
