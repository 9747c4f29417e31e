"""The compiled and the interpreted engine are one source, and a stale binary never runs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hermes_sim
from hermes_sim import _compiled
from hermes_sim.world.clock import time_at

TESTS = Path(__file__).parents[1]
PROBE = """
import hermes_sim
from hermes_sim.world.clock import time_at
print(type(time_at).__name__, time_at(1, 0.5), *next(hermes_sim._compiled.doctor_checks()))
"""


@pytest.fixture(autouse=True)
def compiled():
    if why := _compiled.library_of("hermes_sim").why_unused:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"nothing is compiled: {why}")


def python(*words, **variables):
    done = subprocess.run(
        [sys.executable, *words], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_step_is_native_and_is_known_by_its_source():
    assert type(time_at).__name__ == "builtin_function_or_method"
    assert hermes_sim.Action.__doc__.startswith("A policy's proposal")
    for name in _compiled.library_of("hermes_sim").modules.keys() & sys.modules.keys():
        assert Path(sys.modules[name].__file__).name == f"{name.rpartition('.')[2]}.py"


def test_an_edit_takes_effect_at_once(tmp_path):
    copy = tmp_path / "hermes_sim"
    shutil.copytree(Path(hermes_sim.__file__).parent, copy, symlinks=True)
    before = python("-c", PROBE, PYTHONPATH=str(tmp_path))
    clock = copy / "world" / "clock.py"
    clock.write_text(clock.read_text().replace("round(step * step_s", "round(step / step_s"))
    after = python("-c", PROBE, PYTHONPATH=str(tmp_path))
    assert before == "builtin_function_or_method 0.5 hermes-sim build PASS compiled\n"
    assert after.startswith("function 2.0 hermes-sim build WARN interpreted")
    assert "hermes_sim/world/clock.py has changed" in after


def test_a_sample_passes_interpreted():
    """It holds the golden roots, so the two builds give the same digests."""
    assert python("-c", PROBE, HERMES_INTERPRETED="1").startswith("function 0.5")
    golden = "runs/test_runs.py::test_one_trace_root_in_any_process_on_any_cpu"
    sample = ["world", "engine/test_storyboard.py", "engine/test_sight.py", golden]
    paths = [str(TESTS / name) for name in sample]
    python("-m", "pytest", "-q", "-p", "no:cacheprovider", *paths, HERMES_INTERPRETED="1")
