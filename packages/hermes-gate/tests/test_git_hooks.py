import json

import pytest
from gate_project import COMPLETE, STAGE, stage

from hermes_gate import review


def install(project):
    return json.loads(project.cli("install-git-hooks").stdout)


@pytest.mark.parametrize("how", [["-a"], ["a.py"]])
def test_git_itself_refuses_a_broken_commit(project, how):
    install(project)
    project.write("a.py", "BROKEN\n")
    refused = project.git("commit", "-m", "x", *how, check=False)
    assert (refused.returncode, "a.py is broken" in refused.stderr) == (1, True)
    project.write("a.py")
    project.write("scratch.py", "BROKEN\n")
    assert project.git("commit", "-m", "x", *how, check=False).stderr == ""
    assert project.git("show", "HEAD:a.py") == "fine = 1"


def test_a_mended_file_that_was_not_staged_again_is_pointed_out(project):
    install(project)
    project.write("a.py", "BROKEN\n", add=True)
    assert "git add" not in project.git("commit", "-m", "x", check=False).stderr
    project.write("a.py")
    assert "the staged a.py was checked" in project.git("commit", "-m", "x", check=False).stderr


def test_leaving_the_gate_says_that_its_hooks_remain(empty):
    empty.cli("init")
    install(empty)
    assert "uninstall-git-hooks" in json.loads(empty.cli("uninstall-repo").stdout)["warnings"][0]


def test_a_stage_that_uses_git_elsewhere_cannot_reach_the_index_being_committed(project):
    elsewhere = project.outside / "elsewhere"
    script = f"git init -q {elsewhere}; cd {elsewhere}; touch stray; git add stray"
    project.profile(STAGE, stage("sh", "-ec", script))
    install(project)
    linked = project.worktree()
    linked.write("a.py")
    linked.git("commit", "-am", "x")
    assert linked.git("show", "--name-only", "--format=") == "a.py"


def test_a_push_is_judged_by_the_commits_that_git_sends(project):
    project.git("init", "-q", "--bare", str(project.outside / "remote.git"))
    project.git("push", "-q", "origin", "main")
    project.git("switch", "-qc", "side")
    project.commit("a.py", "BROKEN\n")
    project.git("switch", "-q", "main")
    project.commit("a.py")
    install(project)
    assert "a.py is broken" in project.git("push", "origin", "side", check=False).stderr
    assert "matching review PASS" in project.git("push", check=False).stderr
    project.reviewer(COMPLETE)
    assert review(project)
    project.git("push", "origin", "main", "main:copy")
    project.git("push", "origin", ":copy")
    assert project.git("ls-remote", "--heads", "origin").split()[1:] == ["refs/heads/main"]


@pytest.mark.parametrize("shebang", ["#!/usr/bin/env sh", "#!/bin/sh -e"])
def test_hooks_that_were_there_still_run_and_come_back(project, shebang):
    project.git("init", "-q", "--bare", str(project.outside / "remote.git"))
    log = project.outside / "log"
    text = f'{shebang}\necho "${{0##*/}} $1 $(cut -d" " -f1)" >> {log}\n! [ -e {log}.refuse ]\n'
    hooks = [
        project.write(f".git/hooks/{n}", text, executable=True) for n in ("pre-commit", "pre-push")
    ]
    assert install(project)["kept"] == install(project)["kept"] != []
    project.commit("README.md")
    project.git("push", "origin", "main")
    suffix = ".before-hermes-gate" * shebang.endswith("-e")
    assert log.read_text() == f"pre-commit{suffix}  \npre-push{suffix} origin refs/heads/main\n"
    log.with_suffix(".refuse").touch()
    assert project.git("commit", "--allow-empty", "-m", "x", check=False).returncode == 1
    project.cli("uninstall-git-hooks")
    assert {path: path.read_text() for path in hooks[0].parent.iterdir()} == dict.fromkeys(
        hooks, text
    )


@pytest.mark.parametrize(
    ("folder", "status"), [("own", "PASS"), (".hermes", "PARKED"), ("~", "PARKED")]
)
def test_a_hooks_path_is_used_unless_it_is_tracked_or_shared(project, folder, status):
    project.git("config", "core.hooksPath", folder)
    assert install(project)["status"] == status
    assert (project.root / "own/pre-commit").exists() == (status == "PASS")
