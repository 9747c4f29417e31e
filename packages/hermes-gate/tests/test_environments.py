"""A PASS ends with the environment that earned it, wherever that is and however it is entered."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from gate_project import make_venv, need, stage

from hermes_gate import boundary, doctor, fast, full

SCRIPT = "import sys, dep; sys.exit(not dep.OK)\n"


def install(site, version, ok):
    for record in site.glob("dep-*.dist-info"):
        record.rmdir()
    (site / f"dep-{version}.dist-info").mkdir()
    (site / "dep").mkdir(exist_ok=True)
    (site / "dep/__init__.py").write_text(f"OK = {ok}\n")


def is_noticed(project, change):
    project.write("a.py", add=True)
    assert fast(project).status == "PASS"
    assert fast(project).cached
    change()
    return boundary("commit", project).status == fast(project).status == "FAIL"


@pytest.mark.parametrize(
    "start",
    [
        "#!/bin/sh\n'''exec' \"{env}/bin/python\" \"$0\" \"$@\"\n' '''\n",
        "#!/bin/sh\n'''exec' '{env}/bin/python' \"$0\" \"$@\"\n' '''\n",
        "#!/bin/sh\n'''exec' \"$(dirname -- \"$(realpath -- \"$0\")\")\"/'python'"
        " \"$0\" \"$@\"\n' '''\n",
    ],
    ids=["pip", "uv", "relocatable"],
)
def test_an_environment_with_a_space_in_its_path_is_found_behind_a_link(project, start):
    env = project.outside / "my env"
    install(site := make_venv(env), 1, True)
    script = project.at(env).write("bin/checker", start.format(env=env) + SCRIPT, executable=True)
    (project.outside / "bin/checker").symlink_to(script)
    project.profile(stage("checker"))
    assert is_noticed(project, lambda: install(site, 2, False))


@pytest.mark.parametrize("how", ["same version", "pth", "PYTHONPATH"])
def test_whatever_python_imports_from_outside_counts(project, monkeypatch, how):
    site, elsewhere = make_venv(project.outside / "env"), project.outside / "elsewhere"
    elsewhere.mkdir()
    if how == "pth":
        (site / "dep.pth").write_text(str(elsewhere))
    elif how == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(elsewhere))

    def provide(ok):
        if how == "same version":
            install(site, 1, ok)
        else:
            (elsewhere / "dep.py").write_text(f"OK = {ok}\n")

    provide(True)
    project.profile(stage(str(project.outside / "env/bin/python"), "-c", SCRIPT))
    assert is_noticed(project, lambda: provide(False))


def test_uv_is_followed_to_the_environment_that_it_is_told_to_use(project, monkeypatch):
    install(site := make_venv(project.outside / "env"), 1, True)
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", str(project.outside / "env"))
    project.write("pyproject.toml", "[project]\nname = 'x'\nversion = '1'\n")
    project.profile(stage("uv", "run", "--no-sync", "python", "-c", SCRIPT))
    assert is_noticed(project, lambda: install(site, 2, False))


@pytest.mark.full
def test_poetrys_own_environment_counts_and_serves_an_export(project):
    tools = project.outside / "tools"
    make_venv(tools)
    subprocess.run(["uv", "pip", "install", "-q", "--python", tools, "poetry"], check=True)
    project.write("pyproject.toml", "[tool.poetry]\npackage-mode = false\n")
    poetry = str(tools / "bin/poetry")
    assert project.cli("env", "use", sys.executable, program=[poetry]).returncode == 0
    (site,) = Path.home().glob(".cache/pypoetry/virtualenvs/*/lib/*/site-packages")
    install(site, 1, True)
    project.profile(stage(poetry, "run", "python", "-c", SCRIPT, timeout_seconds=60))
    project.write("b.py", add=True)
    project.write("notes.txt")
    assert fast(project, staged=True).status == "PASS"
    (project.root / "notes.txt").unlink()
    assert is_noticed(project, lambda: install(site, 2, False))


def test_a_conda_environments_packages_count(project):
    env = project.at(project.outside / "conda")
    env.write("bin/check", f"#!/bin/sh\ntest -e {env.root}/conda-meta/lib-1.json", executable=True)
    record = env.write("conda-meta/lib-1.json")
    project.profile(stage(str(env.root / "bin/check")))
    assert is_noticed(project, lambda: record.rename(record.with_name("lib-2.json")))


def test_the_projects_own_environment_is_used_without_being_active(project):
    project.write(".gitignore", ".venv/\n")
    install(site := make_venv(project.root / ".venv"), 1, True)
    project.profile('[gate]\npath = [".venv/bin"]', stage("python3", "-c", SCRIPT))
    linked = project.worktree()
    linked.write("b.py")
    assert fast(linked).status == "PASS"
    assert is_noticed(project, lambda: install(site, 2, False))


@pytest.mark.parametrize("kind", ["path", "finder", "copy"])
@pytest.mark.parametrize(
    "where", ["worktree", pytest.param("nested worktree", marks=pytest.mark.full), "export"]
)
def test_an_installed_project_is_imported_from_the_content_that_is_checked(project, kind, where):
    site, source = make_venv(project.outside / "env"), project.root / "src"
    project.write("src/dep/__init__.py", "OK = True\n")
    project.write(".gitignore", "trees/\n")
    if kind == "path":
        (site / "dep.pth").write_text(str(source))
    elif kind == "finder":
        finder = f"MAPPING = {{'dep': '{source}/dep'}}\nimport sys; sys.path.append('{source}')"
        (site / "__editable___dep_finder.py").write_text(finder)
    else:
        install(site, 1, True)
        origin = {"url": project.root.as_uri(), "dir_info": {}}
        (site / "dep-1.dist-info/direct_url.json").write_text(json.dumps(origin))
        (site / "dep-1.dist-info/WHEEL").write_text("Root-Is-Purelib: true\n")
    project.profile(stage(str(project.outside / "env/bin/python"), "-B", "-c", SCRIPT, kind="full"))
    tree = project.worktree() if where == "worktree" else project
    if where == "nested worktree":
        project.git("worktree", "add", "-q", "trees/one")
        tree = project.at(project.root / "trees/one")
    for ok in (False, True):
        tree.write("src/dep/__init__.py", f"OK = {ok}\n", add=True)
        project.write("src/dep/__init__.py", f"OK = {not ok}\n")
        assert full(tree, staged=where == "export").status == ("PASS" if ok else "FAIL")


def test_a_build_that_cannot_be_led_to_a_worktree_is_refused_there(project):
    site = project.at(make_venv(project.outside / "env"))
    origin = {"url": project.root.as_uri(), "dir_info": {"editable": True}}
    site.write("dep-1.dist-info/direct_url.json", json.dumps(origin))
    site.write("_dep_editable_loader.py", f"sys.meta_path.insert(0, Finder('{project.root}/b'))")
    project.profile(stage(str(project.outside / "env/bin/python"), "-c", "", kind="full"))
    assert full(project).status == "PASS"
    assert "install it from this worktree" in full(project.worktree()).reason


@pytest.mark.full
def test_a_package_script_is_followed_to_its_tools_and_packages(project):
    need("npm", "install Node.js")
    project.write(".gitignore", "node_modules/\n")
    scripts = {"lint": "npm run inner", "inner": "lint a.py && node -e \"require('dep')\""}
    project.write("package.json", json.dumps({"scripts": scripts}))
    project.write("node_modules/dep/package.json", "{}")
    project.write("node_modules/dep/index.js", "")
    project.profile(
        "[gate]\nfast_budget_seconds = 90", stage("npm", "run", "lint", timeout_seconds=90)
    )
    assert is_noticed(project, lambda: project.tool("lint", "exit 1"))
    project.tool("lint", "exit 0")

    def upgrade():
        project.write("node_modules/dep/package.json", '{"version": "2"}')
        project.write("node_modules/dep/index.js", "throw 1")

    assert is_noticed(project, upgrade)


@pytest.mark.parametrize(("front", "asked"), [("cargo", "rustc"), ("go", "go")])
def test_the_toolchain_behind_an_unchanged_front_counts(project, front, asked):
    version = project.at(project.outside).write("version", "good")
    for name in {front, asked}:
        project.tool(name, f'[ "$1" = build ] && exec grep -q good {version}; cat {version}')
    project.profile(stage(front, "build"))
    assert is_noticed(project, lambda: version.write_text("newer"))


@pytest.mark.parametrize("name", ["ruff.toml", "pkg/.ruff.toml", "../ruff.toml", "user"])
@pytest.mark.parametrize("change", ["added", "removed"])
def test_ignored_and_outside_settings_count(project, name, change):
    project.write(".git/info/exclude", "*ruff.toml\n")
    project.profile(stage("ruff", "check", "--no-cache", "pkg"))
    project.commit("pkg/b.py", "import os\n" if change == "removed" else "b = 1\n")
    path = Path.home() / ".config/ruff/ruff.toml" if name == "user" else project.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if change == "removed":
        path.write_text('lint.ignore = ["F401"]')
    add = lambda: path.write_text('lint.select = ["D100"]')  # noqa: E731
    assert is_noticed(project, path.unlink if change == "removed" else add)


@pytest.mark.parametrize(
    "change",
    [
        lambda project: project.write("only-logs/new.py", "BROKEN\n"),
        lambda project: project.write(".git/info/exclude", "*.log\n"),
        lambda project: project.write("only-logs/.gitignore", "!hidden.py\n"),
    ],
)
def test_a_file_that_comes_into_view_is_seen_although_the_search_is_remembered(project, change):
    project.write(".git/info/exclude", "*.log\nhidden.py\n")
    project.write("only-logs/a.log")
    project.write("only-logs/hidden.py", "BROKEN\n")
    project.write("a.py")
    assert [fast(project).status for _ in range(2)] == ["PASS"] * 2
    change(project)
    assert fast(project).status == "FAIL"


@pytest.mark.parametrize(
    "argv",
    [
        ["make", "check"],
        ["sh", "-c", "$CHECKER a.py"],
        ["sh", "-c", ". ./steps.sh"],
        [sys.executable, "steps.py"],
        ["uvx", "checker"],
    ],
)
def test_a_stage_whose_needs_cannot_be_told_is_run_every_time(project, monkeypatch, argv):
    monkeypatch.setenv("CHECKER", "lint")
    for name in ("make", "uvx"):
        project.tool(name, "lint")
    project.write("steps.sh", "lint")
    project.write("steps.py", "import subprocess; subprocess.run('lint')")
    project.profile(stage(*argv, name="it"))
    project.write("a.py", add=True)
    assert [fast(project).cached for _ in range(2)] == [False, False]
    assert len(project.calls()) >= 2
    assert list(doctor(project)["never_reused"]) == ["it"]
    assert boundary("commit", project)
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert boundary("commit", project).status == "FAIL"


def test_a_word_in_the_interpreters_path_is_not_a_program_that_it_starts(project, tmp_path):
    (python := tmp_path / ".nox" / "python").parent.mkdir()
    python.symlink_to(os.path.realpath(sys.executable))
    (checker := tmp_path / "checker").write_text(f"#!{python}\nprint('fine')\n")
    checker.chmod(0o755)
    project.profile(stage(str(checker), name="it"))
    project.write("a.py", add=True)
    assert [fast(project).cached for _ in range(2)] == [False, True]


def test_declared_tools_make_such_a_stage_reusable(project):
    project.tool("make", "lint")
    project.profile(stage("make", tools=["lint"]))
    assert is_noticed(project, lambda: project.tool("lint", "exit 1"))


def test_an_old_python_in_front_stops_neither_the_runner_nor_the_plugin(project):
    project.cli("init", "--runner-only")
    project.profile(stage("python3", ".hermes/hermes_gate_runner.py", "diff-check", "{files}"))
    project.tool("python3", "exit 1")
    project.write("a.py")
    assert fast(project).status == "PASS"
    project.tool("python3.13", '[ "$1" = -c ] || echo restarted')
    pretend = "import runpy, sys; sys.hexversion = 0x030A0000; sys.path[0] = sys.argv[2]; "
    pretend += "runpy.run_path(sys.argv[1], run_name='__main__')"
    plugin = Path(__file__).parents[1]
    for script in (
        ".hermes/hermes_gate_runner.py",
        plugin / "hooks/run_hook.py",
        plugin / "bin/hermes-gate",
    ):
        words = ("-c", pretend, os.fspath(script), str(plugin / "hooks"))
        assert project.cli(*words, program=[sys.executable]).stdout == "restarted\n"
