"""`boundary commit` judges the index, and `push` the commits that would be sent."""

import re

import pytest
from gate_project import COMPLETE, STAGE, stage

from hermes_gate import boundary, fast, full, init, review


def follow_advice(project, result):
    for command in re.findall(r"run hermes-gate ([^,]+)", result.reason):
        assert project.cli(*command.split()).returncode == 0


def test_broken_code_in_the_index_is_not_excused_by_the_working_file(project):
    project.write("a.py", "BROKEN\n", add=True)
    project.write("a.py")
    assert "--staged" in fast(project)["warnings"][0]
    result = boundary("commit", project)
    assert (result.status, result["required"], result["missing"]) == ("FAIL", ["fast"], ["fast"])
    assert fast(project, staged=True).status == "FAIL"


def test_staged_checks_leave_the_users_files_and_index_alone(project):
    project.write("a.py", add=True)
    project.write("a.py", "BROKEN\n")
    project.write("scratch.py", "BROKEN\n")

    def stamps():
        paths = (project.root / name for name in ("a.py", "scratch.py", ".git/index"))
        return [(path.stat().st_ino, path.stat().st_mtime_ns, path.read_bytes()) for path in paths]

    before = stamps()
    assert fast(project, staged=True).status == "PASS"
    assert boundary("commit", project)
    assert stamps() == before
    assert project.git("stash", "list") == ""
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert list((project.root / ".git/hermes-gate/tmp").iterdir()) == []


def test_fast_earns_the_receipt_for_a_commit_of_part_of_the_work(project):
    project.write("a.py", add=True)
    project.write("scratch.py")
    assert "warnings" not in fast(project)
    assert boundary("commit", project)


def test_a_commit_that_needs_an_untracked_file_is_refused(project):
    project.tool("lint", "test -e helper.py")
    project.write("a.py", add=True)
    project.write("helper.py")
    assert "fails without the unstaged work" in fast(project)["warnings"][0]
    assert boundary("commit", project).status == "FAIL"


def test_an_export_has_dependencies_submodules_outside_links_and_git(project):
    submodule = project.add_submodule()
    project.write(".gitignore", "node_modules/\n")
    project.write("web/package.json", "{}")
    project.write("web/node_modules/dep/index.js")
    project.at(project.outside).write("shared/rules")
    (project.root / "rules").symlink_to("../shared/rules")
    script = "cat web/node_modules/dep/index.js rules sub/lib.py; git diff --name-only HEAD"
    project.profile(stage("sh", "-ec", script))
    project.write("a.py", add=True)
    submodule.write("lib.py", "unstaged\n")
    assert fast(project, staged=True).checks[0]["stdout"] == "fine = 1\n" * 3 + "a.py\n"
    assert (project.root / "web/node_modules/dep/index.js").exists()


def test_a_profile_tightened_on_disk_governs_the_commit(project):
    project.write("a.py", add=True)
    fast(project)
    project.write(".hermes/gate.toml", STAGE + stage("false"))
    assert boundary("commit", project).status == "FAIL"


@pytest.mark.parametrize(
    "name",
    [
        *(f"x.{suffix}" for suffix in ("mjs", "sql", "json", "tf", "pyi", "ipynb", "unheard-of")),
        *("Makefile", "AGENTS.md", "requirements-dev.txt", "CMakeLists.txt"),
    ],
)
def test_anything_but_prose_needs_a_receipt(project, name):
    project.profile(stage("lint", "{files}"))
    project.write(name, "BROKEN\n", add=True)
    assert fast(project).status == boundary("commit", project).status == "FAIL"


def test_prose_is_exempt_unless_a_stage_asks_for_it(project):
    project.profile(stage("false"), stage("false", globs=["docs/*.md"]))
    project.write("README.md", add=True)
    assert boundary("commit", project)["required"] == []
    project.write("docs/guide.md", add=True)
    assert boundary("commit", project).status == "FAIL"


@pytest.mark.parametrize("change", ["deletion", "vendor"])
def test_a_change_that_no_stage_checks_is_not_blocked(project, change):
    if change == "deletion":
        project.git("rm", "-q", "a.py")
    else:
        project.write("vendor/lib.py", "BROKEN\n", add=True)
    assert fast(project).status == "NOT_APPLICABLE"
    assert boundary("commit", project).status == "PASS"


def test_an_untracked_note_does_not_hide_a_broken_commit(project):
    project.commit("a.py", "BROKEN\n")
    project.write("notes.txt")
    fast(project)
    assert boundary("push", project)["missing"] == ["fast", "review"]


@pytest.mark.parametrize("remote", [True, False])
def test_a_docs_commit_does_not_hide_a_broken_one_without_an_upstream(project, remote):
    project.git("switch", "-qc", "feature") if remote else project.forget_remote()
    project.reviewer(COMPLETE)
    project.commit("a.py", "BROKEN\n")
    project.commit("README.md")
    fast(project)
    assert review(project).status == "PARKED"
    assert "fast" in boundary("push", project)["missing"]


def test_the_usual_steps_prepare_a_first_push_of_a_whole_history(project):
    project.forget_remote()
    project.reviewer(COMPLETE)
    project.commit("b.py")
    project.commit("c.py")
    assert fast(project)
    assert review(project)
    assert boundary("push", project)
    assert project.calls()[-1] == "a.py b.py c.py"


@pytest.mark.parametrize("name", ["push", "pr-create", "pr-ready"])
def test_the_advice_in_a_refusal_is_enough_even_with_a_dirty_tree(project, name):
    project.profile("[gate]\nfull_required_local = true", STAGE, stage("lint", "a.py", kind="full"))
    project.reviewer(COMPLETE)
    project.commit("a.py")
    project.write("a.py", "BROKEN\n")
    refused = boundary(name, project)
    assert refused["missing"] == refused["required"] == ["fast", "review", "full"]
    follow_advice(project, refused)
    assert boundary(name, project)


def test_a_pull_request_covers_commits_that_were_already_pushed(project):
    project.reviewer(COMPLETE)
    project.git("switch", "-qc", "feature")
    project.commit("a.py")
    project.git("update-ref", "refs/remotes/origin/feature", "HEAD")
    assert boundary("push", project)["required"] == []
    refused = boundary("pr-create", project)
    assert refused.status == "FAIL"
    follow_advice(project, refused)
    assert boundary("pr-create", project)


def test_a_later_failure_of_full_closes_the_boundary_again(project):
    flaky = stage("sh", "-c", f"! test -e {project.outside}/down", kind="full")
    project.profile("[gate]\nfull_required_local = true", STAGE, flaky)
    project.commit("a.py")
    full(project)
    assert "full" not in boundary("push", project)["missing"]
    (project.outside / "down").touch()
    full(project)
    assert "full" in boundary("push", project)["missing"]


@pytest.mark.parametrize("damage", [lambda _: b"junk", lambda index: b"JUNK" + index[4:]])
def test_a_corrupt_index_is_an_error(project, damage):
    project.write("a.py", "BROKEN\n", add=True)
    boundary("commit", project)
    index = project.root / ".git/index"
    index.write_bytes(damage(index.read_bytes()))
    for result in (boundary("commit", project), fast(project)):
        assert (result.status, "index" in result.reason) == ("ERROR", True)


def test_a_repository_that_never_adopted_the_gate_passes(empty):
    empty.write("a.py", "BROKEN\n", add=True)
    assert boundary("commit", empty)["required"] == []
    assert not (empty.root / ".git/hermes-gate").exists()


@pytest.mark.parametrize("evidence", ["manifest", "legacy manifest", "commit"])
def test_a_deleted_profile_fails_closed_in_a_linked_worktree_too(empty, evidence):
    empty.commit("a.py")
    if evidence == "manifest":
        init(empty)
    else:
        empty.commit(".hermes/gate.toml" if evidence == "commit" else ".hermes/install.json", "")
    for tree in (empty.worktree(), empty):
        (tree.root / ".hermes/gate.toml").unlink(missing_ok=True)
        tree.write("a.py", "BROKEN\n", add=True)
        assert boundary("commit", tree).status == "NOT_CONFIGURED"


def test_the_gate_can_be_left_by_a_commit_that_only_removes_it(project):
    project.git("rm", "-q", ".hermes/gate.toml")
    assert boundary("commit", project)


def test_a_profile_without_fast_stages_keeps_the_boundary_closed(project):
    project.profile(stage("true", kind="full"))
    project.write("a.py", add=True)
    assert fast(project).status == "NOT_CONFIGURED"
    assert "declare a [[fast]] stage" in boundary("commit", project).reason
