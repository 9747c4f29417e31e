import os
from pathlib import Path

import pytest

from hermes_evidence._kit.documents import dump_yaml
from hermes_evidence.judging import load_gate
from hermes_sim import Runner, load_scenario
from hermes_sim.judging import judge


@pytest.fixture(scope="session")
def drive(tmp_path_factory):
    """Play a scenario file, or one given as a mapping, and return its trace."""
    file = tmp_path_factory.mktemp("scenarios") / "scenario.yaml"

    def drive(scenario, parameters=None, *, policy="adas", **choices):
        if isinstance(scenario, dict):
            file.write_bytes(dump_yaml(scenario))
            scenario = file
        if isinstance(scenario, Path):
            scenario = load_scenario(scenario, parameters)
        return Runner.load(policy=policy, **choices).play(scenario).trace

    return drive


@pytest.fixture(scope="session")
def findings():
    """A trace's findings under the ADAS gate, by the last part of their id."""
    gate = load_gate("adas")
    return lambda trace: {f.id.rpartition(".")[2]: f for f in judge(trace, gate).findings}


@pytest.fixture(scope="session")
def public_ncap():
    default = Path(__file__).resolve().parents[4] / "shared" / "data"
    folder = Path(os.environ.get("HERMES_PUBLIC_DATA", default)) / "driving" / "ncap"
    if not folder.is_dir():
        pytest.skip("set HERMES_PUBLIC_DATA to a folder that holds driving/ncap")
    return folder
