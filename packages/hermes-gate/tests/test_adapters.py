"""PyGate is the real program, with its type checker stubbed. QuickGate is a scripted stand-in."""

import copy
import hashlib
import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_gate import boundary, fast, full, gate_result_schema, validate_gate_result

TEXT = "let a = 1;\n"
RECORD = {"exists": True, "path": "a.js", "sha256": hashlib.sha256(TEXT.encode()).hexdigest()}
CHECK = {"name": "lint", "status": "pass", "argv": ["eslint"], "elapsed_ms": 1, "timed_out": False}
RESULT = {
    "schema": "gate-result/v1",
    "status": "pass",
    "snapshot_digest": hashlib.sha256(
        json.dumps([{**RECORD, "size": len(TEXT)}], separators=(",", ":")).encode()
    ).hexdigest(),
    "checked_paths": ["a.js"],
    "checks": [{**CHECK, "output_truncated": False}],
    "findings": [],
    "command_versions": {"eslint": "9"},
    "elapsed_ms": 2,
    "output_truncated": False,
    "errors": [],
}


def enable(project, name, extra=""):
    project.profile(
        "[gate]\nfast_budget_seconds = 60",
        f'[adapter]\nenabled = true\nname = "{name}"\nargv = ["{name}"]\n{extra}',
    )


def quick_gate(project, changes=(), version="0.2.3", then=""):
    (project.outside / "result").write_text(json.dumps(RESULT | dict(changes)))
    answer = f'cp {project.outside}/result "$7/gate-result.json"\n{then}'
    project.tool("quick-gate", f'[ "$1" = --version ] && exec echo quick-gate {version}\n{answer}')
    project.write("a.js", TEXT, add=True)


def test_pygate_decides_and_its_digest_agrees_with_ours(project):
    project.tool("pyright", """echo '{"generalDiagnostics": [], "summary": {"errorCount": 0}}'""")
    project.write("gone.py")
    enable(project, "pygate")
    (project.root / "gone.py").unlink()
    project.write("é.py")
    for name, target in (("link.txt", "a.py"), ("folder", ".hermes"), ("dangling", "nowhere")):
        (project.root / name).symlink_to(target)
    result = fast(project)
    assert (result.status, result.reason) == ("PASS", "")
    assert {"pygate", "ruff"} <= result["receipt"]["command_versions"].keys()
    project.write("a.py", "import os\n")
    result = fast(project)
    assert (result.status, result["receipt"]["findings"][0]["rule"]) == ("FAIL", "F401")


def test_an_adapters_pass_is_stored_like_any_other(project):
    enable(project, "quick-gate")
    quick_gate(project)
    assert fast(project).checks[0]["name"] == "lint"
    assert fast(project).cached
    assert boundary("commit", project)
    assert full(project)
    assert [call.split()[2] for call in project.calls("quick-gate")] == ["quick", "full"]


@pytest.mark.parametrize(
    ("setup", "said"),
    [
        ({"version": "0.2.2"}, "0.2.3 or newer"),
        ({"version": "unknown"}, "0.2.3 or newer"),
        ({"changes": {"elapsed_ms": -1}}, "$.elapsed_ms"),
        ({"changes": {"checked_paths": []}}, "leaves out a.js"),
        ({"changes": {"snapshot_digest": "other"}}, "digest"),
        ({"changes": {"snapshot_changed": True}}, "changed"),
        ({"changes": {"findings": [{}]}}, "said pass"),
        ({"changes": {"errors": ["oops"]}}, "said pass"),
        ({"changes": {"checks": [RESULT["checks"][0] | {"status": "missing"}]}}, "said pass"),
        ({"then": "exit 1"}, "said pass"),
        ({"then": "touch a.js"}, "content changed"),
    ],
)
def test_a_result_that_does_not_hold_up_is_an_error(project, setup, said):
    enable(project, "quick-gate")
    quick_gate(project, **setup)
    result = fast(project)
    assert (result.status, said in result.reason) == ("ERROR", True)
    assert boundary("commit", project).status == "FAIL"


def test_an_absent_or_too_old_adapter_and_a_leftover_result_are_errors(project):
    enable(project, "quick-gate", 'minimum_version = "0.10.0"')
    quick_gate(project, version="0.9.9")
    assert "0.10.0 or newer" in fast(project).reason
    quick_gate(project, version="0.10.0")
    assert fast(project)
    tool = project.tool("quick-gate", "echo 1.0.0")
    assert "no readable" in fast(project).reason
    tool.unlink()
    assert (fast(project).status, fast(project).reason) == (
        "ERROR",
        "quick-gate: executable unavailable",
    )


@settings(derandomize=True, max_examples=300, database=None, deadline=None)
@given(st.data())
def test_the_validator_agrees_with_jsonschema(data):
    document = copy.deepcopy(RESULT)
    table = data.draw(
        st.sampled_from([document, document["checks"][0], document["command_versions"]])
    )
    key = data.draw(st.sampled_from([*table, "exit_code", "snapshot_changed", "extra"]))
    values = [None, True, -1, 0, 1.0, 1.5, "", "fail", [], ["x"], [1], [{}], {}, {"a": 1}, ...]
    table[key] = data.draw(st.sampled_from(values))
    if table[key] is ...:
        del table[key]
    valid = jsonschema.Draft202012Validator(gate_result_schema()).is_valid(document)
    assert (validate_gate_result(document) == []) == valid
