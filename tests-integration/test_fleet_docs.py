"""The fleet pages are run as a reader would run them, through the composed command."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hermes_fleet as fleet
from hermes_fleet.metrics import METRICS

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    text = (DOCS / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, flags=re.MULTILINE | re.DOTALL)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_guides_commands_print_what_it_shows(tmp_path):
    output = run(["sh", "-ec", "".join(blocks("fleet.md", "sh"))], tmp_path)
    shown = blocks("fleet.md", "text")
    assert len(shown) == 2
    for text in shown:
        assert text in output
    assert "REPRODUCED: ran 3 of 30" in output


@pytest.mark.parametrize("page", ["fleet.md", "fleet-policies.md"])
def test_python_examples_run(page, tmp_path):
    [example] = blocks(page, "python")
    assert run([sys.executable, "-c", f"{example}print('done')"], tmp_path).endswith("done\n")


def test_the_example_scenario_runs(tmp_path):
    (tmp_path / "town.yaml").write_text(*blocks("fleet-scenarios.md", "yaml"))
    assert fleet.simulate(tmp_path / "town.yaml").metric("charger.sessions") > 0


def test_the_metrics_page_is_the_registry():
    rows = re.findall(
        r"^\| `(\w+\.\w+)` \| (\S+) \| (\w+) \| (.*) \|$",
        (DOCS / "fleet-metrics.md").read_text(),
        re.M,
    )
    assert set(rows) == {(m.name, m.unit, m.direction, m.description) for m in METRICS.values()}


def test_starter_files_run_from_where_init_puts_them(tmp_path):
    run(["hermes", "init", "lab"], tmp_path)
    for spec in ("fleet-005-turnaround.yaml", "examples/own-policy.yaml"):
        command = ["hermes", "fleet", "experiment", "validate", f"lab/config/fleet/{spec}"]
        assert run(command, tmp_path).startswith("VALID")
