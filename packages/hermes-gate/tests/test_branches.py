"""Merges, rebases and old branches, through Git's own hooks: one answers for one's own work."""

import pytest
from gate_project import LINT, NO_REVIEW, STAGE, stage

from hermes_gate import boundary, fast, full


@pytest.fixture
def behind(project):
    """On a pushed `topic`, while a colleague has pushed a broken file to `main`."""
    project.profile(NO_REVIEW, STAGE)
    project.with_real_remote()
    project.git("switch", "-qc", "topic")
    project.commit("mine.py")
    project.git("push", "-qu", "origin", "topic")
    project.git("switch", "-q", "main")
    project.commit("theirs.py", "BROKEN\n")
    project.git("push", "-q")
    project.git("switch", "-q", "topic")
    project.cli("install-git-hooks")
    return project


@pytest.mark.parametrize(
    "how", ["rebase origin/main", "merge origin/main", "pull --no-rebase origin main"]
)
def test_other_peoples_files_block_nothing_and_ones_own_still_do(behind, how):
    behind.git(*how.split())
    assert fast(behind)
    assert boundary("push", behind)
    behind.git("push", "--force-with-lease")
    behind.write("theirs.py", "BROKEN and now mine\n")
    assert behind.try_commit("-a").returncode == 1
    behind.try_commit("-a", "--no-verify")
    assert "theirs.py is broken" in behind.git("push", check=False).stderr


def test_a_conflicts_resolution_is_checked_and_the_rest_of_the_merge_is_not(behind):
    behind.git("switch", "-q", "main")
    behind.commit("mine.py", "theirs = 2\n")
    behind.git("push", "-q")
    behind.git("switch", "-q", "topic")
    behind.git("merge", "origin/main", check=False)
    behind.write("mine.py", "BROKEN\n", add=True)
    assert "mine.py is broken" in behind.try_commit().stderr
    behind.write("mine.py", "both = 3\n", add=True)
    assert fast(behind)["receipt"]["checked_paths"] == ["mine.py"]
    assert behind.try_commit().returncode == 0


def test_a_merge_of_work_that_no_remote_has_is_checked(behind):
    behind.git("switch", "-qc", "side")
    behind.write("side.py", "BROKEN\n", add=True)
    behind.try_commit("--no-verify")
    behind.git("switch", "-q", "topic")
    assert "side.py is broken" in behind.git("merge", "--no-ff", "side", check=False).stderr


def test_two_sound_halves_that_do_not_build_together_are_refused(behind):
    whole = stage("sh", "-c", "! test -e mine.py -a -e theirs.py", globs=["*.py"], name="build")
    behind.commit(".hermes/gate.toml", NO_REVIEW + whole)
    assert "FAIL  build" in behind.git("merge", "origin/main", check=False).stderr


@pytest.fixture
def adopted_later(empty):
    """`old` and the start of `main` are older than the gate, and no remote has either."""
    empty.commit("legacy.py", "BROKEN\n")
    empty.git("branch", "old")
    empty.cli("init", "--no-run")
    empty.commit(".hermes/gate.toml", NO_REVIEW + STAGE)
    empty.cli("install-git-hooks")
    empty.git("init", "-q", "--bare", "../remote.git")
    empty.git("remote", "add", "origin", "../remote.git")
    return empty


def test_a_branch_older_than_the_gate_commits_and_is_pushed_from_anywhere(adopted_later):
    adopted_later.git("switch", "-q", "old")
    adopted_later.commit("legacy.py", "BROKEN, and mended a little\n")
    assert boundary("commit", adopted_later)
    adopted_later.git("switch", "-q", "main")
    adopted_later.git("push", "origin", "old")


def test_a_first_push_is_not_blamed_for_what_came_before_the_gate(adopted_later):
    adopted_later.git("push", "origin", "main")
    assert adopted_later.calls() == []


def test_a_gated_branch_is_checked_when_pushed_from_an_old_one(adopted_later):
    adopted_later.write("new.py", "BROKEN\n", add=True)
    adopted_later.try_commit("--no-verify")
    adopted_later.git("switch", "-q", "old")
    assert "new.py is broken" in adopted_later.git("push", "origin", "main", check=False).stderr
    assert boundary("push", adopted_later, commit="main").status == "FAIL"


def test_a_hook_runs_again_a_check_whose_first_run_left_a_file(project):
    project.tool("lint", "touch made.lock")
    project.cli("install-git-hooks")
    project.write("a.py")
    assert project.try_commit("-a").returncode == 0


def test_a_push_takes_the_full_pass_although_hooks_run_with_more_on_their_path(
    project, monkeypatch
):
    strict = "[gate]\nfull_required_local = true"
    project.profile(strict, NO_REVIEW, STAGE, stage("lint", kind="full"))
    project.with_real_remote()
    project.cli("install-git-hooks")
    project.commit("a.py")
    assert "matching full PASS" in project.git("push", check=False).stderr
    assert full(project)
    front = project.at(project.outside).write("front/lint", "#!/bin/sh\n", executable=True)
    monkeypatch.setenv("PATH", str(front.parent), prepend=":")
    project.tool("lint", "exit 1")
    assert "matching full PASS" in project.git("push", check=False).stderr
    project.tool("lint", LINT)
    project.git("push")
