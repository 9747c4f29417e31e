"""Stages with `fixes`: proposed by `fast`, applied by `repair`, and staged again at a commit."""

import pytest
from gate_project import NO_REVIEW, STAGE, stage

from hermes_gate import boundary, fast, init, repair

RUFF_FORMAT = stage("ruff", "format", "{files}", globs=["*.py"], fixes=True, name="format")
MIDDLE = "b = 1\nc = 1\nd = 1\n"


@pytest.fixture
def formatted(project):
    project.profile(NO_REVIEW, STAGE, RUFF_FORMAT)
    project.cli("install-git-hooks")
    return project


def test_fast_names_what_is_unformatted_and_only_repair_edits_it(formatted):
    path = formatted.write("a.py", "a  =  2\n", executable=True)
    result = fast(formatted)
    assert (result.status, result.checks[0]["reason"]) == ("FAIL", "it would change a.py")
    assert path.read_text() == "a  =  2\n"
    assert repair(formatted)["formatted"] == ["a.py"]
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("a = 2\n", 0o755)
    assert fast(formatted).status == "PASS"


@pytest.mark.parametrize("how", [[], ["-a"], ["a.py"]])
def test_a_commit_holds_the_formatted_bytes_and_has_their_receipt(formatted, how):
    formatted.write("a.py", "a  =  2\n", add=not how)
    assert "formatted and staged again: a.py" in formatted.try_commit(*how).stderr
    assert formatted.git("show", "HEAD:a.py") == "a = 2"
    assert formatted.git("status", "--porcelain") == ""
    assert boundary("push", formatted)["required"] == ["fast"]
    assert boundary("push", formatted)


@pytest.mark.parametrize(
    ("working", "left"),
    [
        (f"a  =  2\n{MIDDLE}later  =  3\n", f"a = 2\n{MIDDLE}later  =  3\n"),
        (f"a  =  99\n{MIDDLE}", f"a  =  99\n{MIDDLE}"),
    ],
    ids=["apart", "clashing"],
)
def test_unstaged_edits_are_neither_committed_nor_lost(formatted, working, left):
    formatted.write("a.py", f"a  =  2\n{MIDDLE}", add=True)
    path, other = formatted.write("a.py", working), formatted.write("new.py", "n  =  1\n")
    assert formatted.try_commit().returncode == 0
    assert formatted.git("show", "HEAD:a.py") == f"a = 2\n{MIDDLE}".strip()
    assert (path.read_text(), other.read_text()) == (left, "n  =  1\n")
    assert formatted.git("stash", "list") == ""


def test_line_endings_follow_gits_rules_through_formatting(formatted):
    formatted.commit(".gitattributes", "*.py text eol=crlf\n")
    path = formatted.write("a.py", "a  =  2\r\n", add=True)
    formatted.try_commit()
    assert (path.read_bytes(), formatted.git("cat-file", "-s", "HEAD:a.py")) == (b"a = 2\r\n", "6")


def test_what_is_checked_after_formatting_can_still_refuse_the_commit(formatted):
    formatted.write("a.py", "BROKEN  =  2\n", add=True)
    assert "a.py is broken" in formatted.try_commit().stderr
    assert formatted.git("show", "HEAD:a.py") == "start = 1"


def test_a_formatter_that_never_settles_refuses_the_commit(project):
    project.profile(stage("sh", "-c", "echo more >> a.py", fixes=True))
    project.cli("install-git-hooks")
    project.write("a.py", add=True)
    assert "it would change a.py" in project.try_commit().stderr
    assert project.git("show", "HEAD:a.py") == "start = 1"


def test_a_formatter_of_the_whole_project_changes_only_the_files_of_the_commit(project):
    project.write("theirs.py", "t  =  1\n")
    project.profile(stage("ruff", "format", ".", fixes=True))
    project.cli("install-git-hooks")
    project.write("a.py", "a  =  2\n", add=True)
    assert project.try_commit().returncode == 0
    assert project.git("show", "--name-only", "--format=") == "a.py"
    assert project.git("status", "--porcelain") == ""


def test_a_formatter_finds_just_its_files_staged_and_cannot_reach_the_users_refs(project):
    script = "git diff --cached --name-status; git tag made; git config made.here 1"
    project.profile(stage("sh", "-ec", script, globs=["*.py"], fixes=True))
    for name in ("a.py", "b.py", "c.js"):
        project.write(name)
    assert fast(project).checks[0]["stdout"] == "M\ta.py\nA\tb.py\n"
    assert project.git("tag") == project.git("config", "made.here", check=False).stdout == ""


@pytest.mark.parametrize("fixes", [True, False])
def test_the_runner_never_passes_a_commit_by_mending_it(project, fixes):
    init(project, runner_only=True)
    project.profile(
        stage("ruff", "check", "--fix", "{files}", kind="full", globs=["a.py"], fixes=fixes)
    )
    project.commit("a.py", "import os\n")
    done = project.runner("full", "--base", "HEAD^")
    assert (done.returncode, "a.py" in done.stdout) == (1, True)
    assert (project.git("status", "--porcelain") == "") == fixes
