"""The real husky, lefthook, pre-commit, lint-staged and simple-git-hooks, beside the gate."""

import json
import tomllib

import pytest
import yaml
from gate_project import NO_REVIEW, STAGE

from hermes_gate import boundary, doctor, fast, init

FORMAT = "ruff format"
HOOK = f"{{id: format, name: format, entry: {FORMAT}, language: system, types: [python]}}"
LINT_STAGED = {"lint-staged": {"*.py": FORMAT}}
MANAGERS = {
    "pre-commit": (
        ["pre-commit", "install", "-t", "pre-commit", "-t", "pre-push"],
        {".pre-commit-config.yaml": f"repos:\n- repo: local\n  hooks:\n  - {HOOK}\n"},
    ),
    "lefthook": (
        ["lefthook", "install"],
        {
            "lefthook.yml": "pre-commit:\n  commands:\n    format:\n      glob: '*.py'\n"
            f"      run: {FORMAT} {{staged_files}}\n      stage_fixed: true\n"
        },
    ),
    "husky": (
        ["husky"],
        {
            "package.json": json.dumps({"scripts": {"prepare": "husky"}, **LINT_STAGED}),
            ".husky/pre-commit": "true && ! test -e ../refuse && true\n",
        },
    ),
    "simple-git-hooks": (
        ["simple-git-hooks"],
        {"package.json": json.dumps({"simple-git-hooks": {"pre-commit": "true"}}, indent=2)},
    ),
}
pytestmark = pytest.mark.usefixtures("with_node_tools")


def set_up(project, manager):
    command, files = MANAGERS[manager]
    for name, text in files.items():
        project.write(name, text)
    project.profile(NO_REVIEW, STAGE)

    def install():
        done = project.cli(program=command)
        assert done.returncode == 0, done.stdout + done.stderr

    return install


@pytest.mark.parametrize(
    "order", ["manager first", pytest.param("gate first", marks=pytest.mark.full)]
)
@pytest.mark.parametrize("manager", MANAGERS)
def test_commits_merges_and_pushes_stay_checked_when_a_manager_installs_again(
    project, manager, order
):
    install_manager = set_up(project, manager)
    project.with_real_remote()
    if order == "manager first":
        install_manager()
    for _ in range(2):
        assert project.cli("install-git-hooks").returncode == 0
        install_manager()
    project.commit("a.py")
    project.git("push")
    project.git("switch", "-qc", "side")
    project.write("a.py", "BROKEN\n")
    assert "a.py is broken" in "".join(output(project.try_commit("-a")))
    project.try_commit("-a", "--no-verify")
    project.git("switch", "-q", "main")
    assert "a.py is broken" in "".join(output(project.git("push", "origin", "side", check=False)))
    report = doctor(project)
    assert (report["commit_checked"]["status"], report.get("warnings")) == ("PASS", None)
    assert "a.py is broken" in "".join(output(project.git("merge", "--no-ff", "side", check=False)))
    project.git("merge", "--abort")
    project.cli("uninstall-git-hooks")
    assert {n: (project.root / n).read_text() for n in MANAGERS[manager][1]} == MANAGERS[manager][1]
    assert not any(doctor(project)["git_hooks"].values())


def output(done):
    assert done.returncode
    return done.stdout, done.stderr


def test_huskys_own_failure_and_its_list_of_refs_survive_and_other_clones_are_free(project):
    set_up(project, "husky")()
    project.write(".husky/pre-push", "cut -d' ' -f1 > ../refs\n")
    project.with_real_remote()
    project.cli("install-git-hooks")
    project.commit()
    project.git("push")
    assert (project.outside / "refs").read_text() == "refs/heads/main\n"
    project.git("clone", "-q", ".", "../clone")
    clone = project.at(project.outside / "clone")
    clone.cli(program=["husky"])
    clone.commit("a.py", "BROKEN\n")
    (project.outside / "refuse").touch()
    assert project.try_commit("--allow-empty").returncode == 1


@pytest.mark.parametrize(
    ("manager", "name"),
    [
        ("pre-commit", "pre-commit"),
        ("lefthook", "lefthook"),
        pytest.param("husky", "lint-staged", marks=pytest.mark.full),
    ],
)
def test_init_runs_the_managers_own_hooks_and_they_format_at_a_commit(project, manager, name):
    set_up(project, manager)
    assert init(project, force=True)["found"][0]["name"] == name
    project.cli("install-git-hooks")
    project.write("a.py", "a  =  2\n")
    assert fast(project).checks[0]["reason"] == "it would change a.py"
    project.commit()
    assert (project.git("show", "HEAD:a.py"), project.git("status", "-s")) == ("a = 2", "")


def test_init_names_the_files_that_a_manager_would_reformat(project):
    set_up(project, "pre-commit")
    project.write("old.py", "a  =  2\n")
    project.commit()
    assert "pre-commit would reformat old.py" in init(project, force=True)["warnings"][0]
    assert "never_reused: pre-commit (the gate cannot tell what pre-commit" in str(doctor(project))


@pytest.mark.parametrize(
    ("manager", "variable", "value"),
    [
        ("pre-commit", "SKIP", "format"),
        ("lefthook", "LEFTHOOK", "0"),
        ("lefthook", "LEFTHOOK_EXCLUDE", "format"),
    ],
)
def test_a_run_that_skipped_checks_is_no_receipt_for_a_whole_one(
    project, monkeypatch, ask, manager, variable, value
):
    set_up(project, manager)
    init(project, force=True, no_run=True)
    project.commit()
    project.write("a.py", "a  =  2\n")
    project.git("add", "a.py")
    with monkeypatch.context() as skipping:
        skipping.setenv(variable, value)
        assert fast(project, staged=True).status == "PASS"
        assert boundary("commit", project).status == "PASS"
    assert boundary("commit", project).status == "FAIL"
    call = {"cwd": str(project.root), "tool_name": "Bash", "tool_input": {"command": "git commit"}}
    answer = ask("hook", "pre-tool-use", payload=call)
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_the_runner_passes_the_projects_ruff_whichever_rules_it_selects(project):
    init(project, force=True, no_run=True)
    project.write("ruff.toml", "lint.select = ['ALL']\n")
    done = project.cli(program=["ruff", "check", ".hermes"])
    assert done.returncode == 0, done.stdout


def test_the_projects_own_hooks_leave_the_gates_files_as_they_are(project):
    set_up(project, "pre-commit")()
    init(project, force=True, no_run=True)
    project.write("ruff.toml", "line-length = 40\nformat.quote-style = 'single'\n")
    project.commit()
    assert doctor(project)["runner"]["status"] == "PASS"


@pytest.mark.parametrize(
    ("name", "text", "read"),
    [
        ("lefthook.yml", "extends: [a.yml]\n", yaml.safe_load),
        ("lefthook.yml", "extends:\n  # ours\n    - a.yml\ncolors: false\n", yaml.safe_load),
        (".config/lefthook.yaml", "colors: false\n", yaml.safe_load),
        ("lefthook.toml", "[pre-commit]\n", tomllib.loads),
        ("lefthook.toml", 'extends = ["a.yml"]\n', tomllib.loads),
        ("lefthook.json", '{\n  "colors": false\n}\n', json.loads),
    ],
)
def test_each_form_of_lefthooks_settings_is_extended_and_put_back(project, name, text, read):
    path = project.write(name, text)
    project.cli("install-git-hooks")
    extends = [".hermes/lefthook.yml", *read(text).get("extends", [])]
    assert read(path.read_text()) == read(text) | {"extends": extends}
    project.cli("uninstall-git-hooks")
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("script", "detail"),
    [
        ("exit 0", "no hook ran the gate"),
        ("hermes-gate git-hook pre-commit || true", "hides the gate's refusal"),
        ("exit 1; hermes-gate git-hook pre-commit", "ended before the gate"),
    ],
)
def test_doctor_finds_out_by_trying_whether_a_commit_is_checked(project, script, detail):
    project.cli("install-git-hooks")
    project.write("a.py", "unstaged\n")
    before = project.git("status", "-s"), project.git("log", "--all")
    assert doctor(project)["commit_checked"]["status"] == "PASS"
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\n{script}\n")
    report = doctor(project)
    assert (report.status, detail in report.reason) == ("FAIL", True)
    assert (project.git("status", "-s"), project.git("log", "--all")) == before


def test_a_hook_that_something_took_away_is_reported_by_fast(project):
    project.cli("install-git-hooks")
    (project.root / ".git/hooks/pre-push").unlink()
    assert "for pre-push; run hermes-gate install-git-hooks" in fast(project)["warnings"][0]
