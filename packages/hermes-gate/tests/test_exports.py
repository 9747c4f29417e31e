"""What an export holds besides the tree, and what it must never do to the user's files."""

import fcntl
import shutil
from pathlib import Path

import pytest
from gate_project import need, stage

from hermes_gate import fast, full
from hermes_gate.engine import lending


def exports():
    return list(Path.home().glob(".cache/hermes-gate/exports/*"))


@pytest.fixture
def staged(project):
    """A staged edit beside an untracked note, so that only an export holds the index."""

    def check(script):
        project.write(".gitignore", "_version.py\ngenerated/\n")
        project.profile(stage("sh", "-ec", script))
        project.write("a.py", add=True)
        project.write("notes.txt")
        return lambda: fast(project, staged=True, no_cache=True)

    return check


def test_generated_files_are_there_and_writing_to_them_leaves_the_users_alone(project, staged):
    run = staged("! test -e notes.txt; cat _version.py generated/deep/x; echo new > _version.py")
    version = project.write("_version.py", "1\n")
    project.write("generated/deep/x", "2\n")
    assert [run().checks[0]["stdout"] for _ in range(2)] == ["1\n2\n"] * 2
    assert version.read_text() == "1\n"
    version.unlink()
    assert run().status == "FAIL"


def test_a_folder_too_large_to_copy_is_named_when_the_check_fails(project, staged, monkeypatch):
    monkeypatch.setattr(lending, "MOST_COPIED_FILES", 0)
    run = staged("cat generated/x")
    project.write("generated/x")
    assert "generated/" in run()["warnings"][0]


def test_nothing_of_an_earlier_run_is_left_but_caches(project, staged):
    script = (
        "! test -e left; touch left; mkdir -p cache; touch cache/CACHEDIR.TAG; echo x >> cache/n"
    )
    run = staged(f"{script}; cat cache/n")
    assert [run().checks[0]["stdout"] for _ in range(2)] == ["x\n", "x\nx\n"]


@pytest.mark.parametrize("harm", ["index", "git folder", "file", "in use", "no cache folder"])
def test_an_export_that_is_damaged_or_in_use_changes_no_verdict(project, staged, harm):
    run = staged("lint a.py")
    assert run()
    (home,) = exports()
    root = Path(f"{home}/files{project.root}")
    with (home / "lock").open() as lock:
        if harm == "in use":
            fcntl.flock(lock, fcntl.LOCK_EX)
        elif harm == "git folder":
            shutil.rmtree(root / ".git")
        elif harm == "no cache folder":
            shutil.rmtree(home.parent)
            home.parent.touch()
        else:
            (root / (".git/index" if harm == "index" else "a.py")).write_text("BROKEN 1\n")
        assert run().status == "PASS"
        project.write("a.py", "BROKEN\n", add=True)
        assert run().status == "FAIL"


@pytest.mark.parametrize("where", ["export", "worktree"])
def test_a_workspace_package_is_the_one_being_checked(project, where):
    need("node", "install Node.js")
    project.write(".gitignore", "node_modules/\n")
    project.write("package.json", "{}")
    project.write("packages/lib/index.js", "module.exports = 0\n")
    project.write("node_modules/dep/index.js", "module.exports = 0\n")
    (project.root / "node_modules/@own").mkdir()
    (project.root / "node_modules/@own/lib").symlink_to("../../packages/lib")
    script = "process.exit(require('@own/lib') + require('dep'))"
    project.profile(stage("node", "-e", script, kind="full"))
    tree = project.worktree() if where == "worktree" else project
    for code in (7, 0):
        tree.write("packages/lib/index.js", f"module.exports = {code}\n", add=True)
        project.write("packages/lib/index.js", "module.exports = 3\n")
        assert full(tree, staged=where == "export").checks[0]["returncode"] == code


def test_leaving_the_gate_removes_its_export(empty):
    empty.commit("a.py")
    empty.cli("init")
    assert exports()
    empty.cli("uninstall-repo")
    assert not exports()
