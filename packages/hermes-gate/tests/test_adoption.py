"""`init`, `doctor`, `uninstall-repo` and the copied runner."""

import ast
import hashlib
import json
from collections import Counter

import pytest
from gate_project import STAGE, stage

from hermes_gate import boundary, doctor, fast, init
from hermes_gate.setup.bundling import engine, runner_source

RUNNER, PROFILE = ".hermes/hermes_gate_runner.py", ".hermes/gate.toml"
WORKFLOW = ".github/workflows/hermes-quality.yml"


def uninstall(project):
    return json.loads(project.cli("uninstall-repo").stdout)


@pytest.fixture
def with_runner(project):
    init(project, runner_only=True)
    declared = [stage("python3", RUNNER, "diff-check", "{files}", kind=k) for k in ("fast", "full")]
    project.profile(STAGE, STAGE.replace("fast", "full"), *declared)
    return project


def test_the_first_commit_after_init_passes(empty):
    empty.commit("requirements.txt", "")
    init(empty)
    empty.write("a.py")
    assert fast(empty).status == "PASS"
    empty.git("add", "-A")
    assert boundary("commit", empty)["required"] == ["fast"]


def test_init_overwrites_only_when_forced_and_uninstall_restores(project):
    assert (init(project).status, init(project)["existing"]) == ("PARKED", [PROFILE])
    assert init(project, force=True)
    assert init(project, force=True)
    result = uninstall(project)
    assert (result["restored"], result["removed"]) == ([PROFILE], [WORKFLOW, RUNNER])
    assert project.git("status", "--porcelain") == ""
    assert uninstall(project)["status"] == "NOT_CONFIGURED"


@pytest.mark.parametrize("name", [PROFILE, ".hermes"])
def test_init_never_writes_through_a_link(empty, name):
    (empty.root / name).parent.mkdir(exist_ok=True)
    (empty.root / name).symlink_to(empty.outside / "nowhere")
    assert init(empty, force=True).status == "PARKED"
    assert not (empty.outside / "nowhere").exists()


def test_uninstall_touches_nothing_if_a_file_was_edited(empty):
    init(empty)
    empty.commit()
    empty.write(WORKFLOW, "mine")
    assert uninstall(empty)["status"] == "PARKED"
    assert empty.git("status", "--porcelain") == f"M {WORKFLOW}"
    (empty.root / WORKFLOW).unlink()
    assert uninstall(empty)["status"] == "PASS"
    empty.write("a.py", "BROKEN\n", add=True)
    assert boundary("commit", empty)


def test_a_manifest_that_names_other_files_is_not_obeyed(project):
    files = {"a.py": hashlib.sha256((project.root / "a.py").read_bytes()).hexdigest()}
    project.write(".hermes/install.json", json.dumps({"files": files}))
    assert uninstall(project)["status"] == "ERROR"
    assert (project.root / "a.py").exists()


def test_doctor_is_content_in_a_clone_and_a_worktree_until_the_runner_is_edited(with_runner):
    with_runner.git("clone", "-q", ".", "../clone")
    for tree in (
        with_runner,
        with_runner.worktree(),
        with_runner.at(with_runner.outside / "clone"),
    ):
        assert doctor(tree).status == "PASS"
        tree.write(RUNNER, "")
        assert doctor(tree).status == doctor(tree)["runner"]["status"] == "NOT_CONFIGURED"


def test_doctor_says_when_a_receipt_has_gone_stale_or_the_index_is_corrupt(project):
    project.write("a.py")
    fast(project)
    assert doctor(project)["receipts"]["fast"] == {"status": "PASS", "stale": False}
    project.tool("lint", "exit 0")
    assert doctor(project)["receipts"]["fast"] == {"status": "PASS", "stale": True}
    (project.root / ".git/index").write_bytes(b"junk")
    assert "index" in doctor(project)["input_error"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("""echo '{"authenticated": true}'""", "AUTHENTICATED"),
        ("""echo '{"authenticated": false}'""", "AUTH_REQUIRED"),
        ("exit 1", "AUTH_REQUIRED"),
        (None, "NOT_CONFIGURED"),
    ],
)
def test_doctor_probes_the_reviewer_that_the_profile_names(project, body, status):
    project.profile(STAGE, '[review]\nargv = ["./tools/cr", "review"]')
    if body:
        project.write("tools/cr", f"#!/bin/sh\n{body}", executable=True)
    assert doctor(project)["provider"]["status"] == status


def test_the_runners_modules_define_no_name_twice():
    names = Counter()
    for node in ast.parse(engine()).body:
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        names.update(n.id for t in targets if t for n in ast.walk(t) if isinstance(n, ast.Name))
        names.update([node.name] if hasattr(node, "name") else [])
    assert names.most_common(1)[0][1] == 1
    assert "from hermes_gate" not in engine()
    assert runner_source().count("'''") == 2


def test_the_runner_checks_a_pull_request_or_everything_with_nothing_installed(with_runner):
    project = with_runner
    project.git("switch", "-qc", "topic")
    project.commit("b.py")
    project.git("switch", "-q", "main")
    project.commit("a.py", "BROKEN\n")
    assert project.runner("full", "--all").returncode == 1
    project.git("switch", "-q", "topic")
    done = project.runner("full", "--base", "main")
    report = json.loads(done.stdout)
    assert (done.returncode, report["schema"]) == (0, "hermes-gate/runner-v1")
    assert (report["range"], report["checks"][0]["argv"]) == ("main...HEAD", ["lint", "b.py"])
    project.commit("b.py", "trailing = 1 \n")
    assert "trailing whitespace" in project.runner("fast", "--base=main").stdout


@pytest.mark.parametrize(
    ("words", "code"), [([], 2), (["fast", "--base", " "], 2), (["full", "--base", "nope"], 1)]
)
def test_the_runner_refuses_bad_arguments(with_runner, words, code):
    done = with_runner.runner(*words)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (code, "ERROR")


@pytest.mark.parametrize("where", ["untracked", "unstaged", "staged only", "old line"])
def test_diff_check_applies_gits_rules_to_new_lines_of_the_named_files(with_runner, where):
    project, name = with_runner, "-b.txt" if where == "untracked" else "a.py"
    project.write("unnamed.txt", "bad \n", add=True)
    project.write(name, "bad \n", add=where == "staged only")
    if where == "staged only":
        project.write(name)
    if where == "old line":
        project.commit()
        project.write(name, "bad \ngood\n")
    done = project.runner("diff-check", f"./{name}")
    expected = (0, "") if where == "old line" else (1, f"{name}:1: trailing whitespace.\n+bad \n")
    assert (done.returncode, done.stdout) == expected


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("a.md", "A line break  \nhere.\n", 0),
        ("a.md", "A stray space \n", 1),
        ("a.rst", "Heading\n=======\n", 0),
        ("a.rst", "<<<<<<< ours\n=======\n>>>>>>> theirs\n", 1),
        ("a.bat", "echo one\r\n", 0),
        ("a.bat", "echo one \r\n", 1),
        ("a.patch", " \n", 0),
    ],
)
def test_diff_check_knows_what_a_format_means_by_its_spaces(with_runner, name, text, code):
    with_runner.write(name, text, add=True)
    assert with_runner.runner("diff-check", name).returncode == code


def test_diff_check_finds_no_new_line_in_a_moved_file(with_runner):
    with_runner.commit("old.csv", "a \n")
    with_runner.git("mv", "old.csv", "new.csv")
    assert fast(with_runner, staged=True).status == "PASS"
    assert with_runner.runner("diff-check", "new.csv").returncode == 0


def test_doctor_points_out_what_an_older_profile_leaves_unchecked(with_runner):
    with_runner.write("build/release.py")
    with_runner.profile(stage("python3", RUNNER, "diff-check", "{files}"))
    only_whitespace, hidden = doctor(with_runner)["warnings"]
    assert ("only whitespace" in only_whitespace, hidden.endswith("in build")) == (True, True)
