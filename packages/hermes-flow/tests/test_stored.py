"""What the first release wrote must open, whole, in every later one. Never rewrite `stored/`."""

import json
import shutil
from pathlib import Path

from histories import row

from hermes_flow import baseline, load, load_file, observe, order_rules

STORED = Path(__file__).with_name("stored")


def test_a_report():
    saved = json.loads((STORED / "report.json").read_text())
    for attempt in saved["cards"][0]["attempts"]:
        attempt["cause"] = None  # A field that was added later.
    assert load_file(STORED / "report.json") == saved


def test_a_report_of_a_file_that_was_read_as_windows_1252():
    saved = json.loads((STORED / "report-windows-1252.json").read_text())
    assert [note["code"] for note in saved["coverage"]["notes"]] == ["legacy_encoding"]
    assert load_file(STORED / "report-windows-1252.json") == saved


def test_trusted_paths():
    trusted = baseline.read(STORED / "trusted-paths.json")
    comparison = baseline.compare(load_file(STORED / "report.json"), trusted)["comparison"]
    assert {connection["status"] for connection in comparison["connections"]} == {"trusted"}
    assert (comparison["missing"], comparison["agent_aliases"]) == ([], {"lead": "cli"})


def test_order_rules():
    tools = ["mcp__mail__read", "mcp__mail__send"]
    report = observe([row("lead", tool, timestamp=1e9 + n) for n, tool in enumerate(tools)])
    checked = order_rules.check(report, order_rules.read(STORED / "rules.json"))
    assert checked["order_rules"][0]["violation_count"] == 1


def test_a_recording(state, home):
    state.session("root")
    state.call("root", "hand-over", "delegate_task")
    state.delegate("kid", "root")
    state.call("kid", "k1")
    (home / "flow" / "recordings").mkdir(parents=True)
    shutil.copy(STORED / "recording.jsonl", home / "flow" / "recordings" / "kid.jsonl")
    report = load()
    kid, call = report.agents[1], report.events[1]
    assert (kid["role"], kid["end_reason"], kid["inferred"]) == ("orchestrator", "completed", [])
    assert (call["status"], call["duration_ms"], call["timestamp"]) == ("error", 250, 1772000010)
