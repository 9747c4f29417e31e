"""`init` takes the checks that a project has, tries them, and imposes none."""

import json
import tomllib

import pytest
import yaml
from gate_project import need

from hermes_gate import boundary, doctor, fast, full, init

PYPROJECT = "[project]\nname = 'demo'\nversion = '1'\n"
PROFILE, WORKFLOW = ".hermes/gate.toml", ".github/workflows/hermes-quality.yml"


def adopt(project, files, **options):
    for name, text in files.items():
        project.write(name, text if isinstance(text, str) else json.dumps(text))
    project.commit()
    result = init(project, **options)
    project.commit()
    return result


def stages(project, kind="fast"):
    declared = tomllib.loads((project.root / PROFILE).read_text()).get(kind, [])
    return {stage["name"]: stage for stage in declared if stage.get("sufficient", True)}


def steps(project):
    workflow = yaml.safe_load((project.root / WORKFLOW).read_text())
    assert workflow["permissions"] == {"contents": "read"}
    return workflow["jobs"]["full"]["steps"]


def commands(project):
    return "\n".join(step.get("run", "") for step in steps(project))


def verdict(project, name, text):
    path = project.root / name
    before = path.read_text() if path.exists() else None
    project.write(name, text)
    result = fast(project)
    path.unlink() if before is None else path.write_text(before)
    return result.status


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, ["python-parse"]),
        ({"pyproject.toml": PYPROJECT + "[tool.ruff]\n"}, ["ruff"]),
        ({"ruff.toml": "[format]\n"}, ["ruff-format", "ruff"]),
        ({"requirements-dev.txt": "ruff==0.1\n"}, ["ruff"]),
        ({".github/workflows/ci.yml": "run: ruff check ."}, ["ruff"]),
        ({".github/workflows/ci.yml": "# One day, ruff."}, ["python-parse"]),
        ({"setup.cfg": "[flake8]\n"}, ["flake8"]),
    ],
)
def test_a_python_tool_is_used_only_if_the_project_uses_it(empty, files, expected):
    adopt(empty, {"pyproject.toml": PYPROJECT, "a.py": "a = 1\n", **files}, no_run=True)
    assert list(stages(empty)) == expected
    for name in (PROFILE, WORKFLOW):
        assert str(empty.outside) not in (empty.root / name).read_text()


def test_a_python_project_commits_and_pushes_what_is_sound_and_nothing_broken(empty):
    settings = "[tool.ruff]\nfix = true\nextend-exclude = ['gen']\n"
    tests = "def test_a():\n    assert 1 + 1 == 2\n"
    files = {"pyproject.toml": PYPROJECT + settings, "test_a.py": tests, "build/release.py": ""}
    found = adopt(empty, files)["found"]
    assert [(row["name"], row["status"]) for row in found] == [("ruff", "PASS"), ("pytest", "PASS")]
    assert verdict(empty, "build/release.py", "import os\n") == "FAIL"
    assert verdict(empty, "gen/stub.py", "import os \n") == "PASS"
    assert verdict(empty, "data.yml", "<<<<<<< a\n=======\n>>>>>>> b\n") == "FAIL"
    assert verdict(empty, "data.yml", "spaces: 1 \r\n") == "NOT_APPLICABLE"
    assert fast(empty, commit="HEAD")
    assert boundary("push", empty)
    assert empty.runner("full", "--all").returncode == 0


def test_files_that_fail_already_are_named_and_block_no_commit_unless_they_break(empty):
    files = {"ruff.toml": "", "setup.py": "", "new.py": ""}
    files |= dict.fromkeys(("old[1].py", "plain.py", "with space.py"), "import os\n")
    result = adopt(empty, files)
    assert result["warnings"][0].startswith("ruff fails already on old[1].py")
    assert "F401" in result["found"][0]["output"]
    assert verdict(empty, "old[1].py", "import os\n\nmore = 1\n") == "PASS"
    assert (
        verdict(empty, "old[1].py", "def (\n") == verdict(empty, "new.py", "import os\n") == "FAIL"
    )
    assert verdict(empty, "plain.py", "import os\n\nmore = 1\n") == "PASS"
    assert verdict(empty, "plain.py", "import os\n\nundefined()\n") == "FAIL"
    assert full(empty, all_files=True).status == "FAIL"


def test_a_manager_that_cannot_run_gives_way_to_the_tools_themselves(empty):
    broken = "repos:\n- {repo: ./absent, rev: v1, hooks: [{id: ruff}]}\n"
    result = adopt(empty, {"setup.py": "", ".pre-commit-config.yaml": broken})
    assert "pre-commit fails already; only full" in result["warnings"][0]
    assert (list(stages(empty)), list(stages(empty, "full"))) == (["ruff"], ["pre-commit"])


def test_a_repository_with_no_real_check_never_passes_and_is_not_locked(empty):
    assert adopt(empty, {"a.c": "int a;\n", "old.csv": "a\r\n"}).status == "NOT_CONFIGURED"
    empty.git("mv", "old.csv", "new.csv")
    assert fast(empty).status == "NOT_APPLICABLE"
    empty.write("a.c", "int (\n", add=True)
    results = (fast(empty), full(empty), boundary("commit", empty), doctor(empty))
    assert {result.status for result in results} == {"NOT_CONFIGURED"}
    assert json.loads(empty.runner("full", "--all").stdout)["status"] == "NOT_CONFIGURED"
    empty.cli("install-git-hooks")
    done = empty.try_commit()
    assert (done.returncode, "NOT_CONFIGURED" in done.stderr) == (0, True)


def test_make_is_used_where_nothing_else_is_found(empty):
    need("make", "install make")
    adopt(empty, {"Makefile": "test:\n\tlint a.c\n", "a.c": ""})
    assert (verdict(empty, "a.c", "BROKEN\n"), verdict(empty, "a.c", "ok\n")) == ("FAIL", "PASS")


@pytest.mark.full
def test_rust_that_cannot_compile_fails(empty):
    need("cargo", "install Rust with rustup")
    manifest = '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n'
    adopt(empty, {"core/Cargo.toml": manifest, "core/src/main.rs": "fn main() {}\n"})
    assert verdict(empty, "core/src/main.rs", "fn main() {\n    absent();\n}\n") == "FAIL"
    assert verdict(empty, "core/src/main.rs", "// Sound.\nfn main() {}\n") == "PASS"


@pytest.mark.full
def test_go_that_cannot_compile_fails(empty):
    need("go", "install Go 1.20 or newer")
    main = "package main\n\nfunc main() {}\n"
    adopt(empty, {"go.mod": "module example.invalid/demo\n\ngo 1.19\n", "main.go": main})
    assert verdict(empty, "main.go", f"{main}\nvar a = absent\n") == "FAIL"
    assert verdict(empty, "a_test.go", "package main\n\nvar a = absent\n") == "FAIL"
    assert verdict(empty, "main.go", f"// Sound.\n{main}") == "PASS"
    assert empty.git("status", "-s") == ""


@pytest.mark.parametrize(
    ("manifest", "compiler"), [("Cargo.toml", "cargo-check"), ("go.mod", "go-build")]
)
def test_a_compiler_that_cannot_run_here_stays_so_that_nothing_passes(empty, manifest, compiler):
    for name in ("cargo", "go", "gofmt"):
        empty.tool(name, "exit 127")
    assert "cannot start" in adopt(empty, {manifest: "", "a.rs": "", "a.go": ""})["warnings"][0]
    assert list(stages(empty)) == [compiler]
    assert verdict(empty, manifest, "changed") == "FAIL"


def test_a_formatter_does_not_stand_in_for_a_compiler_that_lacks_its_dependencies(empty):
    empty.tool("cargo", '[ "$1" = fmt ] && exec lint a.rs; exit 101')
    assert adopt(empty, {"Cargo.toml": "", "a.rs": ""}).status == "NOT_CONFIGURED"
    assert [verdict(empty, "a.rs", text) for text in ("BROKEN", "ok")] == ["FAIL", "NOT_CONFIGURED"]


@pytest.mark.usefixtures("with_node_tools")
@pytest.mark.parametrize(
    ("files", "install"),
    [
        pytest.param({"package-lock.json": "{}"}, "npm ci", marks=pytest.mark.full),
        pytest.param({"yarn.lock": ""}, "yarn install --frozen-lockfile", marks=pytest.mark.full),
        ({"pnpm-workspace.yaml": "packages:\n  - 'packages/*'\n"}, "pnpm install"),
    ],
)
def test_a_workspaces_scripts_run_under_its_own_package_manager(empty, files, install):
    member = {"name": "a", "version": "1.0.0", "scripts": {"lint": "lint i.js"}}
    root = {"private": True, "workspaces": ["packages/*"]}
    adopt(
        empty,
        {"package.json": root, "packages/a/package.json": member, "packages/a/i.js": ""} | files,
    )
    assert [stage["argv"][0] for stage in stages(empty).values()] == [install.split()[0]]
    assert install in commands(empty)
    assert [verdict(empty, "packages/a/i.js", text) for text in ("BROKEN", "ok")] == [
        "FAIL",
        "PASS",
    ]


def test_the_trial_leaves_the_users_files_alone_and_learns_what_a_script_writes(empty):
    need("npm", "install Node.js")
    scripts = {"lint": "sed -i s/var/let/ a.js", "test": "mkdir out; touch out/report"}
    adopt(
        empty, {"package.json": {"scripts": scripts | {"build": "touch a.js"}}, "a.js": "var a\n"}
    )
    assert (empty.root / "a.js").read_text() == "var a\n"
    assert stages(empty)["lint"]["fixes"]
    assert stages(empty, "full").keys() & {"test", "build"} == {"test"}
    assert "out/**" in tomllib.loads((empty.root / PROFILE).read_text())["gate"]["exclusions"]


def test_scripts_whose_packages_are_not_installed_are_kept(empty):
    manifest = {"packageManager": "yarn@4.5.0", "devDependencies": {"eslint": "9"}}
    result = adopt(
        empty, {"package.json": manifest | {"scripts": {"lint": "eslint"}}, "yarn.lock": ""}
    )
    assert "until you run yarn install" in result["warnings"][0]
    assert stages(empty)["lint"]["argv"] == ["yarn", "run", "lint"]
    assert "corepack enable && yarn install --immutable" in commands(empty)


@pytest.mark.parametrize(
    ("settings", "lock", "start", "install"),
    [
        ("[dependency-groups]\ndev = ['ruff']", "uv.lock", "uv run --frozen ruff", "uv sync"),
        ("[dependency-groups]\nqa = ['ruff']", "uv.lock", "uv run --frozen --group qa", "uv sync"),
        (
            "[tool.poetry.group.dev.dependencies]\nruff = '*'",
            "poetry.lock",
            "poetry run",
            "poetry i",
        ),
        ("[project.optional-dependencies]\nlint = ['ruff']", "x", "ruff", "-e '.[lint]'"),
        ("[tool.ruff]", "environment.yml", "ruff", "envs/project/bin"),
    ],
)
def test_python_tools_start_and_install_as_the_project_does(empty, settings, lock, start, install):
    adopt(empty, {"pyproject.toml": PYPROJECT + settings, lock: ""}, no_run=True)
    assert " ".join(stages(empty)["ruff"]["argv"]).startswith(start)
    assert install in commands(empty)


@pytest.mark.parametrize(
    ("wanted", "version"), [(">=3.9", 12), (">=3.13", 13), (">=3.8,<3.11", 10)]
)
def test_the_workflow_has_submodules_and_a_python_that_the_project_accepts(empty, wanted, version):
    empty.add_submodule()
    adopt(empty, {"pyproject.toml": f"{PYPROJECT}requires-python = '{wanted}'\n"}, no_run=True)
    assert steps(empty)[0]["with"]["submodules"] == "recursive"
    assert steps(empty)[1]["with"] == {"python-version": f"3.{version}.x"}


@pytest.mark.parametrize("text", ["", "[", "[]", '{"scripts": 1, "workspaces": 2}', "\ufeff{}"])
def test_a_manifest_that_makes_no_sense_gives_no_traceback(empty, text):
    names = ("package.json", "pyproject.toml", "setup.cfg", "Cargo.toml")
    assert adopt(empty, dict.fromkeys(names, text), no_run=True).status == "PASS"
