"""Which files are checked, and by which stages."""

import fnmatch
import os

import pytest
from gate_project import STAGE, stage
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_gate import boundary, fast, full, repair
from hermes_gate.engine.globs import matcher

RUFF = stage("ruff", "check", "--no-cache", "{files}", globs=["**/*.py"])


def checked(project, **options):
    return fast(project, **options)["receipt"]["checked_paths"]


def test_dirty_files_alone_are_in_scope_until_a_base_is_named(project, monkeypatch):
    project.commit("committed.py")
    project.write("staged.py", add=True)
    project.write("untracked.py")
    project.write("vendor/excluded.py")
    assert checked(project) == ["staged.py", "untracked.py"]
    monkeypatch.setenv("HERMES_GATE_BASE", "HEAD^")
    assert checked(project) == ["committed.py", "staged.py", "untracked.py"]


def test_a_clean_tree_is_compared_with_upstream_then_the_parent(project):
    project.commit("b.py")
    project.commit("c.py")
    assert checked(project) == ["b.py", "c.py"]
    project.git("switch", "-qc", "no-upstream")
    assert checked(project) == ["b.py", "c.py"]
    project.forget_remote()
    assert checked(project) == ["c.py"]


def test_a_repository_without_commits_and_its_first_commit_check_everything(empty):
    empty.write(".hermes/gate.toml", STAGE)
    empty.write("a.py")
    receipt = fast(empty)["receipt"]
    assert receipt["repository"]["head"] == receipt["scope_base"] == "UNBORN"
    empty.git("add", "-A")
    assert boundary("commit", empty)["required"] == ["fast"]
    empty.commit()
    assert checked(empty) == [".hermes/gate.toml", "a.py"]
    assert empty.calls() == ["a.py"]


def test_a_merge_with_no_upstream_asks_for_a_base(project):
    project.forget_remote()
    project.git("switch", "-qc", "side")
    project.commit("b.py")
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Merge", "side")
    assert "--base" in fast(project).reason
    assert checked(project, base="HEAD^") == ["b.py"]


def test_a_conflict_can_be_checked_on_disk_but_not_committed(project):
    project.git("switch", "-qc", "side")
    project.commit("a.py", "side\n")
    project.git("switch", "-q", "main")
    project.commit("a.py", "main\n")
    project.git("merge", "side", check=False)
    project.write("a.py", "resolved\n")
    assert fast(project).status == "PASS"
    assert "unmerged" in boundary("commit", project).reason
    project.git("add", "a.py")
    assert boundary("commit", project)


@pytest.mark.parametrize("base", ["nope", "", " ", "--all", "^HEAD"])
def test_a_base_that_is_no_commit_is_an_error(project, base):
    assert fast(project, base=base).reason.startswith("scope unresolved")


def test_a_file_may_become_a_folder_and_a_folder_a_link(project):
    project.commit("pkg/b.py")
    (project.root / "a.py").unlink()
    project.write("a.py/inner.py")
    (project.root / "pkg").rename(project.root / "moved")
    (project.root / "pkg").symlink_to("moved")
    project.write("intended.py")
    project.git("add", "-N", "intended.py")
    tree = fast(project)["receipt"]["tree"]
    project.commit()
    assert tree == project.git("rev-parse", "HEAD^{tree}")


@pytest.mark.parametrize(
    "setting", ["core.splitIndex=true", "index.version=4", "core.ignoreStat=true"]
)
def test_index_settings_hide_nothing(project, setting):
    project.git("config", *setting.split("="))
    project.write("a.py", add=True)
    assert fast(project)
    assert boundary("commit", project)
    project.write("a.py", "BROKEN\n")
    assert fast(project).status == "FAIL"


def test_files_outside_a_sparse_checkout_are_not_deletions(project):
    project.commit("far/b.py", "BROKEN\n")
    project.git("sparse-checkout", "set", "--sparse-index", ".hermes")
    assert fast(project, commit="HEAD").checks[0]["stdout"] == "far/b.py is broken\n"
    project.write("a.py")
    assert checked(project) == ["a.py"]


def test_a_sha256_repository_works(empty):
    other = empty.at(empty.outside / "sha256")
    other.write(".hermes/gate.toml", STAGE)
    other.git("init", "-q", "--object-format=sha256")
    other.write("a.py")
    assert len(fast(other)["receipt"]["tree"]) == 64
    other.git("add", "-A")
    assert boundary("commit", other)["required"] == ["fast"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ruff.toml", "line-length = 5\nlint.select = ['E501']\n"),
        ("pyproject.toml", "[tool.ruff]\nline-length = 5\nlint.select = ['E501']\n"),
        (".hermes/gate.toml", RUFF.replace('"check"', '"check", "--select=D"')),
    ],
)
def test_new_lint_rules_are_applied_to_files_that_did_not_change(project, name, text):
    project.write("a.py", "start = 1 + 2 + 3\n")
    project.profile(RUFF)
    project.write(name, text, add=True)
    assert boundary("commit", project).status == "FAIL"
    result = fast(project)
    assert (result.status, result.checks[0]["returncode"]) == ("FAIL", 1)


def test_other_settings_in_pyproject_do_not_lint_everything(project):
    project.write("a.py", "import os\n")
    project.profile(RUFF)
    project.write("pyproject.toml", "[project]\nname = 'x'\n[tool.black]\nline-length = 5\n")
    assert fast(project).status == "NOT_APPLICABLE"


def test_a_stage_can_name_its_own_settings_and_its_script_counts(project):
    project.write("a.py", "BROKEN\n")
    project.write("check.sh", 'lint "$@"')
    project.profile(stage("sh", "check.sh", "{files}", globs=["*.py"], config=["rules/*"]))
    project.write("rules/new.txt", add=True)
    assert boundary("commit", project).status == fast(project).status == "FAIL"
    project.publish()
    project.write("check.sh", 'lint "$@" # stricter')
    assert fast(project).status == "FAIL"


def test_a_deletion_runs_the_stages_that_look_at_the_whole_project(project):
    project.profile(STAGE, stage("test", "-e", "a.py", globs=["*.py"]))
    (project.root / "a.py").unlink()
    assert [(row["name"], row["status"]) for row in fast(project).to_rows()] == [("test", "FAIL")]


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [("--config=line-length=88#.py", "import os\n", "FAIL"), ("-x.py", "x = 1\n", "PASS")],
)
def test_a_file_name_is_never_read_as_an_option(project, name, text, status):
    project.profile(RUFF)
    project.write(name, text)
    assert fast(project).status == status


def test_awkward_names_reach_the_tool_whole(project):
    names = ["a b.py", "line\nbreak.py", "[x]*.py", "@args.py", "é.py", os.fsdecode(b"\xff.py")]
    project.tool("lint", 'for file; do test -f "$file" || exit 1; done; test $# = 6')
    for name in names:
        project.write(name, add=True)
    assert checked(project) == sorted(names)
    assert "./@args.py" in fast(project).checks[0]["argv"]
    assert boundary("commit", project)
    assert project.cli("fast", "--format", "text").returncode == 0


def test_fast_stops_at_the_first_failure_and_full_goes_on(project):
    stages = [stage(tool, kind=kind) for kind in ("fast", "full") for tool in ("false", "true")]
    project.profile(*stages, stage("lint", "{files}", kind="full", globs=["*.rs"]))
    project.write("a.py")
    assert [check["status"] for check in fast(project).checks] == ["FAIL"]
    assert [check["status"] for check in full(project).checks] == ["FAIL", "PASS", "NOT_APPLICABLE"]


def test_lintlang_is_triggered_by_its_globs_and_given_every_file(project):
    project.tool("lintlang", "exit 1")
    project.profile(STAGE, '[lintlang]\nenabled = true\ntrigger_globs = ["**/prompts/**"]')
    project.write("a.py")
    assert fast(project)
    project.write("prompts/system.md")
    assert fast(project).status == "FAIL"
    assert project.calls("lintlang") == ["scan --format json a.py prompts/system.md"]


def test_repair_runs_on_the_files_that_match_as_often_as_it_is_asked(project):
    project.profile(STAGE, stage("lint", "{files}", kind="repair", globs=["*.py"]))
    project.write("a.py")
    project.write("notes.yml")
    assert [check["name"] for check in repair(project)["checks"]] == ["repair-1"]
    assert repair(project)
    assert project.calls() == ["a.py", "a.py"]
    assert not (project.root / ".git/hermes-gate/receipts").exists()


@settings(derandomize=True, max_examples=400, database=None, deadline=None)
@given(
    st.lists(st.sampled_from(["a", "b", ".", "/", "*", "?", "[ab]"]), max_size=5).map("".join),
    st.text("ab./", max_size=5),
)
def test_globs_agree_with_fnmatch(pattern, name):
    if "**/" not in pattern:
        plain = fnmatch.fnmatchcase(name, pattern)
        assert bool(matcher((pattern,))(name)) == plain
        anywhere = plain or fnmatch.fnmatchcase(name, f"**/{pattern}")
        assert bool(matcher((f"**/{pattern}",))(name)) == anywhere


def test_an_inner_double_star_may_match_nothing():
    names = ["src/a.py", "src/x/y/a.py", "src/ba.py", "srca.py"]
    assert list(filter(matcher(("src/**/a.py",)), names)) == names[:2]
