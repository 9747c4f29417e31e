import shutil
from pathlib import Path

import pytest

import hermes_sim

SCENARIOS = Path(hermes_sim.__file__).with_name("starter") / "scenarios" / "sim"


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("artifacts")
    hermes_sim.run(SCENARIOS / "nominal.yaml", run_id="pass", artifact_root=root)
    hermes_sim.run_suite(
        SCENARIOS / "braking_suite.yaml", run_id="suite", artifact_root=root, jobs=1
    )
    events = shutil.copytree(root / "pass", root / "tampered") / "events.jsonl"
    events.chmod(0o644)
    events.write_bytes(events.read_bytes().replace(b'"step":1,', b'"step":2,'))
    return root
