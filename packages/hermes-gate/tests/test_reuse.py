"""When a PASS is reused, and every way in which it must not be."""

import os
import subprocess
import sys

import pytest
from gate_project import LINT, STAGE, stage

from hermes_gate import boundary, fast, full
from hermes_gate.judging import checking


def passes_then_reuses(project):
    assert fast(project).status == "PASS"
    assert fast(project).cached


def test_a_pass_names_the_tree_that_git_would_commit(project):
    project.write("new/b.py", executable=True)
    (project.root / "a.py").unlink()
    (project.root / "link").symlink_to("new/b.py")
    tree = fast(project)["receipt"]["tree"]
    assert project.git("cat-file", "-e", tree, check=False).returncode, "unstaged work was stored"
    project.commit()
    assert tree == project.git("rev-parse", "HEAD^{tree}")


def test_a_pass_survives_staging_and_committing_the_same_bytes(project):
    project.write("a.py")
    fast(project)
    project.git("add", "-A")
    assert boundary("commit", project)
    project.commit()
    assert fast(project).cached
    assert project.calls() == ["a.py"]


def test_a_pass_survives_a_return_to_earlier_bytes(project):
    for text in ("first\n", "BROKEN\n", "second\n", "first\n"):
        project.write("a.py", text)
        result = fast(project)
    assert result.cached
    assert "reason" not in result
    assert len(project.calls()) == 3


def test_worktrees_share_passes(project):
    linked = project.worktree()
    project.write("a.py")
    fast(project)
    linked.write("a.py", add=True)
    assert boundary("commit", linked)
    assert fast(linked).cached


def test_only_the_stage_that_failed_runs_again(project):
    project.tool("flaky", f'test -e "{project.outside}/ready"')
    project.profile(STAGE, stage("flaky"))
    project.write("a.py")
    assert fast(project).status == "FAIL"
    (project.outside / "ready").touch()
    assert [row["cached"] for row in fast(project).to_rows()] == [True, False]


def test_a_pass_for_some_files_does_not_cover_others(project):
    project.commit("b.py", "BROKEN\n")
    project.write("a.py")
    passes_then_reuses(project)
    assert fast(project, base="origin/main").status == "FAIL"
    assert fast(project).cached


def test_a_fresh_failure_withdraws_the_pass(project):
    project.profile(stage("sh", "-c", f"! test -e {project.outside}/down"))
    project.write("a.py", add=True)
    passes_then_reuses(project)
    (project.outside / "down").touch()
    assert fast(project, no_cache=True).status == "FAIL"
    assert boundary("commit", project).status == "FAIL"


@pytest.mark.parametrize(
    ("argv", "keys"),
    [
        (["lint"], {}),
        (["sh", "-c", "lint a.py"], {}),
        (["env", "X=1", "lint"], {}),
        (["wrapper"], {"tools": ["lint"]}),
    ],
)
def test_a_replaced_tool_runs_again(project, argv, keys):
    project.tool("wrapper", "lint")
    project.profile(stage(*argv, **keys))
    project.write("a.py", add=True)
    passes_then_reuses(project)
    project.tool("lint", "exit 1")
    assert boundary("commit", project).status == "FAIL"
    assert fast(project).status == "FAIL"
    project.tool("lint", LINT)
    assert fast(project).cached


def test_a_large_tool_replaced_with_the_same_size_and_time_runs_again(project, monkeypatch):
    monkeypatch.setattr("hermes_gate.environments.files.SETTLED_NS", 0)
    padding = "#" * 300_000
    os.utime(project.tool("lint", f"exit 0\n{padding}"), (0, 0))
    project.write("a.py")
    passes_then_reuses(project)
    os.utime(project.tool("lint", f"exit 1\n{padding}"), (0, 0))
    assert fast(project).status == "FAIL"


def test_an_upgraded_python_package_runs_again(project):
    venv = project.outside / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (site,) = venv.glob("lib/*/site-packages")
    project.profile(stage(str(venv / "bin" / "python"), "-B", "-m", "checker"))
    (site / "checker.py").write_text("")
    (site / "checker-1.0.dist-info").mkdir()
    project.write("a.py")
    passes_then_reuses(project)
    (site / "checker.py").write_text("raise SystemExit(1)")
    (site / "checker-1.0.dist-info").rename(site / "checker-2.0.dist-info")
    assert fast(project).status == "FAIL"


def test_another_version_behind_a_shim_runs_again(project, monkeypatch):
    manager = project.at(project.outside / "manager")
    shim = '#!/bin/sh\nexec "${0%/*}/../versions/$PYENV_VERSION/bin/check"'
    manager.write("shims/check", shim, executable=True)
    for version in "01":
        manager.write(
            f"versions/{version}/bin/check", f"#!/bin/sh\nexit {version}", executable=True
        )
    project.profile(stage(str(manager.root / "shims" / "check")))
    project.write("a.py")
    monkeypatch.setenv("PYENV_VERSION", "0")
    passes_then_reuses(project)
    monkeypatch.setenv("PYENV_VERSION", "1")
    assert fast(project).status == "FAIL"


def test_a_changed_mode_runs_again(project):
    project.profile(stage("test", "-x", "{files}"))
    script = project.write("run.sh", executable=True)
    passes_then_reuses(project)
    script.chmod(0o644)
    assert fast(project).status == "FAIL"


@pytest.mark.parametrize("committed", [False, True])
def test_more_work_in_a_dirty_submodule_runs_again(project, committed):
    submodule = project.add_submodule()
    project.profile(stage("lint", "sub/lib.py", globs=["*.rs"]))
    submodule.write("lib.py", "dirty = 1\n")
    passes_then_reuses(project)
    submodule.write("lib.py", "BROKEN\n")
    if committed:
        submodule.commit()
        project.git("add", "sub")
        assert boundary("commit", project).status == "FAIL"
    assert fast(project).status == "FAIL"


@pytest.mark.parametrize("victim", ["a.py", "untouched.py", "sub/lib.py"])
def test_a_file_rewritten_during_the_check_and_restored_earns_nothing(project, victim):
    project.write("untouched.py")
    project.add_submodule()
    project.publish()
    saved = project.outside / "saved"
    project.tool("lint", f"cp -p {victim} {saved}; echo ok > {victim}; cp -p {saved} {victim}")
    project.write("a.py", "BROKEN\n", add=True)
    result = fast(project)
    assert (result.status, victim in result.reason) == ("ERROR", True)
    assert boundary("commit", project).status == "FAIL"


def test_a_tool_swapped_during_the_check_and_restored_earns_nothing(project):
    project.tool("lint", 'cp -p "$0" "$0.new"; mv "$0.new" "$0"')
    project.write("a.py", add=True)
    assert "tool or input changed" in fast(project)["warnings"][0]
    assert boundary("commit", project).status == "FAIL"


def test_a_stage_may_install_the_same_dependencies_again(project):
    project.write(".gitignore", "node_modules/\n")
    project.write("node_modules/.package-lock.json", "{}\n")
    project.profile(stage("sh", "-c", "echo {} > node_modules/.package-lock.json"))
    project.write("a.py")
    passes_then_reuses(project)


def test_a_file_that_appears_during_the_check_earns_no_receipt(project):
    project.tool("lint", "echo data > report.out")
    project.write("a.py", add=True)
    assert "report.out" in fast(project)["warnings"][0]
    assert boundary("commit", project).status == "FAIL"


def test_ignored_and_excluded_by_products_spoil_nothing(project):
    project.write(".gitignore", "*.out\n")
    project.tool("lint", "mkdir -p __pycache__; date > __pycache__/a.pyc; date > report.out")
    project.write("a.py")
    passes_then_reuses(project)


def test_an_edit_to_an_ignored_profile_runs_again(project):
    project.git("rm", "-q", "--cached", ".hermes/gate.toml")
    project.commit(".gitignore", ".hermes/\n")
    project.write("a.py")
    passes_then_reuses(project)
    project.write(".hermes/gate.toml", stage("false", name="lint"))
    assert fast(project).status == "FAIL"


@pytest.mark.parametrize("ignored", [False, True])
def test_an_edit_to_the_copied_runner_runs_again(project, ignored):
    project.write(".gitignore", "*_runner.py\n" * ignored)
    project.write(".hermes/hermes_gate_runner.py", "")
    project.profile(stage("python3", ".hermes/hermes_gate_runner.py", "diff-check", "{files}"))
    project.write("a.py")
    passes_then_reuses(project)
    project.write(".hermes/hermes_gate_runner.py", "raise SystemExit(1)")
    assert fast(project).status == "FAIL"


@pytest.mark.parametrize("folder", [False, True])
def test_a_change_to_a_links_outside_target_runs_again(project, folder):
    shared = project.at(project.outside).write("shared/rules.py")
    (project.root / "link").symlink_to("../shared" if folder else shared)
    project.profile(stage("sh", "-c", "! grep -qR BROKEN link"))
    project.write("a.py")
    passes_then_reuses(project)
    shared.write_text("BROKEN\n")
    assert fast(project).status == "FAIL"


@pytest.mark.parametrize(
    ("variable", "declaration"),
    [
        ("LINT_LEVEL", stage("check", env=["LINT_*"])),
        ("LINT_LEVEL", stage("sh", "-c", 'test "${LINT_LEVEL}" != strict')),
        ("PYTEST_ADDOPTS", stage("check")),
    ],
)
def test_a_change_to_a_watched_variable_runs_again(project, monkeypatch, variable, declaration):
    project.tool("check", f'test "${variable}" != strict')
    project.profile(declaration)
    project.write("a.py")
    passes_then_reuses(project)
    monkeypatch.setenv("UNRELATED", "1")
    assert fast(project).cached
    monkeypatch.setenv(variable, "strict")
    assert fast(project).status == "FAIL"


def test_a_change_to_a_declared_input_runs_again(project):
    project.write(".gitignore", ".env\n")
    project.profile(stage("sh", "-c", "lint .env", inputs=[".env"]))
    project.write(".env")
    project.write("a.py")
    passes_then_reuses(project)
    project.write(".env", "BROKEN\n")
    assert fast(project).status == "FAIL"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_change_that_git_was_told_to_overlook_runs_again(project, flag):
    project.git("update-index", flag, "a.py")
    project.write("b.py")
    passes_then_reuses(project)
    project.write("a.py", "BROKEN\n")
    assert fast(project).status == "FAIL"
    assert project.git("ls-files", "-v", "a.py")[0] in "hS"


def test_a_stage_that_reads_the_diff_is_not_reused_against_another_base(project):
    project.profile(stage("sh", "-c", "git diff --check $HERMES_GATE_RANGE", reads_diff=True))
    project.commit("a.py", "trailing = 1 \n")
    project.write("a.py", "trailing = 1 \nmore = 2\n")
    passes_then_reuses(project)
    project.git("reset", "-q", "--soft", "HEAD^")
    assert fast(project).status == "FAIL"


def test_full_is_never_reused(project):
    project.profile(stage("lint", kind="full"))
    assert [full(project).cached, full(project).cached] == [False, False]
    assert len(project.calls()) == 2


def test_a_pass_outlives_garbage_collection(project):
    project.write("a.py", add=True)
    passes_then_reuses(project)
    project.git("gc", "-q", "--prune=now")
    assert boundary("commit", project)
    assert fast(project, staged=True, no_cache=True).status == "PASS"


@pytest.mark.parametrize("put_back", [False, True])
@pytest.mark.parametrize("meddle", ["rewrite", "delete"])
def test_a_file_that_changes_just_before_the_check_earns_nothing(
    project, monkeypatch, meddle, put_back
):
    project.tool("lint", "echo BROKEN > a.py" if put_back else "true")
    path = project.write("a.py", "BROKEN\n", add=True)
    plan_jobs = checking.plan_jobs

    def after_the_first_look(*arguments):
        path.unlink() if meddle == "delete" else path.write_text("fine\n")
        return plan_jobs(*arguments)

    monkeypatch.setattr(checking, "plan_jobs", after_the_first_look)
    assert fast(project).reason.startswith("content changed during the run: a.py")
    assert boundary("commit", project).status == "FAIL"
