"""A reader for another host is one added file."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hermes_flow

TOY_READER = """
import json

from ..model.records import new_agent, new_event
from ..sources.capture import Session
from ..sources.reader import Reader


class Toy(Reader):
    def read_row(self, row, where):
        if "toyrun" not in row:
            return False
        agent = new_agent(row["toyrun"], label=row["as"], parent=row.get("under"))
        calls = [new_event(agent["id"], tool, None, None) for tool in row["used"]]
        self.capture.add(Session(agent, calls))
        return True

    def owns(self, path):
        return (path / "runs.toy").is_file()

    def read_store(self, path, selection, *, all_profiles):
        self.capture.sources.append(path.name)
        for line in (path / "runs.toy").read_text().splitlines():
            self.read_row(json.loads(line), path.name)


READER = Toy
"""


@pytest.mark.parametrize("arguments", [("show", "toy/runs.toy"), ("--db", "toy")])
def test_one_file_in_hosts_adds_a_history(arguments):
    shutil.copytree(Path(hermes_flow.__file__).parent, "flow_copy")
    Path("toy").mkdir()
    Path("toy/runs.toy").write_text(
        '{"toyrun": "1", "as": "lead", "used": ["plan"]}\n'
        '{"toyrun": "2", "as": "helper", "under": "1", "used": ["read", "send"]}\n'
    )
    command = [sys.executable, "-m", "flow_copy", *arguments, "--json"]
    assert subprocess.run(command, capture_output=True).returncode == 2

    Path("flow_copy/hosts/toy.py").write_text(TOY_READER)
    report = json.loads(subprocess.check_output(command))
    assert [(a["label"], a["calls"]) for a in report["agents"]] == [("lead", 1), ("helper", 2)]
    assert [(link["source"], link["target"]) for link in report["interactions"]] == [("1", "2")]
