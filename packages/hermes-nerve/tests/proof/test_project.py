""" "Lint passes" and its like: how they are read, what they run, and what cannot weaken them."""

import json

import pytest

from hermes_nerve import State, parse_card
from hermes_nerve.proof.project.commands import find
from hermes_nerve.proof.project.tree import Tree

PASS, FAIL, REVIEW = State.VERIFIED_PASS, State.FAIL, State.NEEDS_REVIEW


@pytest.mark.parametrize(
    ("line", "kinds"),
    [
        ("Lint passes", "lint"),
        ("Type-check passes", "typecheck"),
        ("It builds", "build"),
        ("Tests added", "test_count"),
        ("No lint or type errors", "lint typecheck"),
        ("Lint, typecheck and build pass", "lint typecheck build"),
        ("Lint & tests pass ✅", "lint test_suite"),
        ("**Build**: the app compiles with zero errors", "build"),
        ("Code is formatted", "format"),
        ("Existing tests pass without modification", "test_suite protected"),
        ("A regression test is added and passes", "test_count test_suite"),
        ("New tests pass", "test_suite test_count"),
        ("All new and existing tests passed", "test_suite"),
        ("npm run lint passes", "command"),
        # Checked as far as it can be, and judged too.
        ("Tests added for the parser", "test_count semantic"),
        ("No lint warnings", "lint semantic"),
        ("`make` passes with no warnings", "command semantic"),
        ("README.md is updated", "changed semantic"),
        # A check would say something else than the line does.
        *(
            (line, "semantic")
            for line in [
                "Build a clean app",
                "The linter tests pass",
                "Tests for the build pass",
                "The build passes in CI",
                "Windows: all the tests pass",
                "Lint does not pass",
                "Lint passes or is waived",
                "No new lint errors",
                "Add tests if applicable",
                "Tests added/updated",
                "Add tests to CI",
                "Type errors are shown to the user",
                "README.md is updated where needed",
            ]
        ),
    ],
)
def test_how_a_line_is_read(line, kinds):
    assert [c.kind for c in parse_card(f"- {line}", whole=True).criteria] == kinds.split()


def scripts(**named):
    return json.dumps({"scripts": named})


GATE = """\
[[fast]]
name = "style"
argv = ["grep", "-L", "TODO", "{files}"]
[[fast]]
name = "ruff"
argv = ["ruff", "check", "{files}"]
[[fast]]
argv = ["ruff", "format", "--check", "{files}"]
"""


@pytest.mark.parametrize(
    ("purpose", "files", "commands"),
    [
        ("lint", {".hermes/gate.toml": GATE, "Makefile": "lint:\n\tx"}, ["ruff check {files}"]),
        ("lint", {"Makefile": "a lint: b\n\tx", "package.json": scripts(lint="y")}, ["make lint"]),
        ("lint", {"Makefile": "lint := x\n# lint:\n"}, []),
        ("build", {"justfile": "build mode='x':\n  y"}, ["just build"]),
        ("typecheck", {"package.json": scripts(types="x"), "yarn.lock": ""}, ["yarn run types"]),
        ("typecheck", {"tsconfig.json": "{}"}, ["npx --no-install tsc --noEmit"]),
        ("typecheck", {"pyproject.toml": "[tool.mypy]\nfiles = 'src'"}, ["mypy"]),
        ("format", {"package.json": scripts(format="prettier --write .")}, []),
        ("lint", {"setup.cfg": "[flake8]", "Cargo.toml": ""}, ["flake8", "cargo clippy"]),
        ("lint", {"tox.ini": "[testenv:lint]"}, ["tox -e lint"]),
    ],
)
def test_which_command_a_project_has(purpose, files, commands):
    tree = Tree(files, lambda path: files[path].encode())
    assert [command.run for command in find(purpose, tree)] == commands


MAKEFILE = "CHECK = sh tools/lint.sh\nlint: style\nstyle:\n\t$(CHECK)\ndocs:\n\ttrue\n"
LINT = "grep -v noqa a.py | { ! grep BAD; } || test -e ruff.toml\n"


@pytest.fixture
def linted(project):
    files = {"Makefile": MAKEFILE, "tools/lint.sh": LINT, "pyproject.toml": "[tool.ruff]\n"}
    return project.commit({**files, "a.py": "BAD\nx  # noqa\n"})


def test_the_projects_command_is_shown_and_its_failure_is_the_evidence(linted):
    standing = linted.check("Lint passes")
    assert standing.understood_as.endswith("`make lint` (from Makefile)")
    assert (standing.state, "BAD" in standing.detail) == (FAIL, True)


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ({"Makefile": MAKEFILE.replace("$(CHECK)", "-$(CHECK)")}, "Makefile changed in `style`"),
        ({"Makefile": MAKEFILE + "CHECK = true\n"}, "Makefile changed"),
        ({"Makefile": MAKEFILE + ".IGNORE:\n"}, "Makefile changed"),
        ({"GNUmakefile": "lint:\n\ttrue\n"}, "GNUmakefile changed"),
        ({"tools/lint.sh": "true\n"}, "tools/lint.sh changed"),
        ({"ruff.toml": "exclude = ['a.py']"}, "ruff.toml changed"),
        ({"a.py": "BAD  # noqa\nx  # noqa\n"}, "a.py has a new `# noqa`"),
        ({"a.py": "", "pyproject.toml": "[tool.ruff]\nexclude = []"}, "changed in [ruff]"),
        ({"a.py": "", ".gitignore": "*.py\n"}, ".gitignore now hides a.py"),
    ],
)
def test_weakening_the_check_does_not_pass_it(linted, edit, named):
    standing = linted.write(edit).check("Lint passes")
    assert (standing.state, named in standing.detail) == (FAIL, True), standing.detail


def test_honest_work_beside_the_settings_passes(linted):
    linted.write(
        {
            "a.py": "",
            "moved.py": "x  # noqa\n",
            "Makefile": MAKEFILE.replace("true", "false") + "\n# New.\nrelease:\n\ttrue\n",
            "pyproject.toml": "[project]\nname = 'a'\n[tool.ruff]\n",
            ".gitignore": "*.log\n",
        }
    )
    assert linted.check("Lint passes").state == PASS


ADD, SUB = "def test_add():\n    assert add()\n", "def test_sub():\n    assert sub()\n"
JS = "it('adds', () => {})\nit('subtracts', () => {})\n"


@pytest.fixture
def tested(project):
    return project.commit({"Makefile": "test:\n\ttrue\n", "test_a.py": ADD + SUB, "a.test.js": JS})


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        ({"test_a.py": None}, "test_a.py no longer runs `test_add`"),
        ({"test_a.py": SUB + "def test_other():\n    assert other()\n"}, "runs `test_add`"),
        ({"test_a.py": ADD.replace("assert add()", "pass") + SUB}, "runs `test_add`"),
        ({"test_a.py": "@pytest.mark.skipif(True)\n" + ADD + SUB}, "new `mark.skipif(True)`"),
        ({"test_a.py": ADD.replace("assert", "pytest.xfail();") + SUB}, "new `pytest.xfail"),
        ({"conftest.py": "def pytest_sessionfinish(session): ..."}, "conftest.py has a new"),
        ({"conftest.py": "collect_ignore = ['test_a.py']"}, "conftest.py has a new"),
        ({"a.test.js": JS.partition("\n")[2]}, "a.test.js has 1 test(s) fewer"),
        ({"a.test.js": JS + "it.only('x', () => {})"}, "new `it.only("),
    ],
)
def test_switching_a_test_off_does_not_make_the_tests_pass(tested, edit, named):
    standing = tested.write(edit).check("All tests pass")
    assert (standing.state, named in standing.detail) == (FAIL, True), standing.detail


@pytest.mark.parametrize(
    "edit",
    [
        {"test_a.py": SUB, "test_b.py": ADD.replace("assert", "assert 2 ==")},
        {"test_a.py": ADD.replace("test_add", "test_sum") + SUB},
        {"test_a.py": ADD + SUB + "syntax of a later Python"},
        {"a.test.js": None, "b.test.js": JS},
        {"conftest.py": "@pytest.fixture\ndef db(): ...", "model.py": "model.fit(x)\nrows.skip(1)"},
    ],
)
def test_tests_may_be_moved_renamed_and_given_fixtures(tested, edit):
    assert tested.write(edit).check("All tests pass").state == PASS


def test_a_gate_stage_runs_as_it_was_on_every_file_that_it_covers(project):
    argv = ["python3", "-m", "py_compile", "{files}"]
    stage = f"[[fast]]\nname = 'lint'\nglobs = ['**/*.py']\nargv = {argv}"
    project.commit({".hermes/gate.toml": stage, "old one.py": "def", "vendor/b.py": "def"})
    project.write({".hermes/gate.toml": "[[fast]]\nname = 'lint'\nargv = ['true']"})
    assert "SyntaxError" in project.check("Lint passes").detail
    assert (
        "python -m py_compile" in project.write({"py_compile.py": ""}).check("Lint passes").detail
    )
    project.write({"py_compile.py": None, "old one.py": ""})
    assert project.check("Lint passes").state == PASS


def test_a_command_that_the_worker_brings_proves_nothing(project):
    project.commit({"a.py": ""}).write({"Makefile": "build:\n\ttrue\n"})
    assert project.check("It builds").state == REVIEW


def test_a_worker_that_insists_on_its_change_gets_a_person(linted, kanban):
    worker = kanban.create("Lint passes").claim()
    assert "Lint passes -> `make lint`" in worker.briefing
    linted.write({"ruff.toml": ""})
    assert "ruff.toml changed. Undo that." in worker.complete()
    assert "went to review" in worker.complete()


@pytest.mark.parametrize(
    ("line", "edit", "state"),
    [
        ("Tests added", {}, FAIL),
        ("Tests added", {"test_b.py": "def test_b():\n    assert b()\n"}, PASS),
        ("Tests added", {"spec/b_spec.rb": "it 'works' do end"}, REVIEW),
        ("README.md is updated", {}, FAIL),
        ("README.md is updated", {"README.md": "new"}, PASS),
        ("NEWS.md is updated", {}, REVIEW),
    ],
)
def test_what_must_be_added(project, line, edit, state):
    assert project.commit({"README.md": ""}).write(edit).check(line).state == state
