"""Each mechanical check, on a case that holds and on cases broken on purpose."""

import subprocess
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_nerve import State, verify
from hermes_nerve.contract.reading import typed_contract
from hermes_nerve.proof.checks import Shell, shell
from hermes_nerve.workspace.patterns import matcher

PASS, FAIL, REVIEW = State.VERIFIED_PASS, State.FAIL, State.NEEDS_REVIEW


def typed(project, **fields):
    return verify(typed_contract([fields]), project.root).standings[0]


def expect(standing, state, detail=""):
    assert (standing.state, detail in standing.detail) == (state, True), standing.detail


@pytest.mark.parametrize(
    ("line", "state", "detail"),
    [
        ("`true` passes", PASS, "exited 0"),
        ("`echo broken >&2; exit 3` passes", FAIL, "exited 3\nbroken"),
        ("`exit 3` exits 3", PASS, ""),
        ("`true` exits 3", FAIL, "exited 0, not 3"),
        ("`false | cat` passes", FAIL, "exited 1"),
        ("`no-such-program x` passes", FAIL, "not found"),
        ("`echo 4` prints `4`", PASS, ""),
        ("`echo 44` prints `4`", FAIL, "printed '44', not '4'"),
        ("`echo 44` output contains `5`", FAIL, "did not print '5'"),
    ],
)
def test_command(project, line, state, detail):
    expect(project.check(line), state, detail)


def test_a_command_that_overruns_is_ended_with_its_children(project, tmp_path):
    late = tmp_path / "late"
    run = f"(sleep 0.4; touch {late}) & sleep 30"
    expect(typed(project, kind="command", run=run, timeout_seconds=0.1), FAIL, "within 0.1 s")
    time.sleep(0.6)
    assert not late.exists()


def test_a_check_sees_no_claim_and_no_credential_unless_it_is_passed(project, monkeypatch):
    for name in ("HERMES_KANBAN_TASK", "OPENAI_API_KEY", "GH_TOKEN", "DB_PASSWORD", "KEYBOARD"):
        monkeypatch.setenv(name, name.lower())
    line = "`echo $HERMES_KANBAN_TASK $OPENAI_API_KEY $GH_TOKEN $DB_PASSWORD $KEYBOARD` prints `{}`"
    expect(project.check(line.format("keyboard")), PASS)
    expect(project.check(line.format("db_password keyboard"), pass_env=["DB_PASSWORD"]), PASS)


def test_inside_an_agent_programs_are_found_as_its_terminal_finds_them(project, monkeypatch):
    project.write({".profile": "echo hello; PATH=/from/profile:$PATH", ".venv/bin/x": ""})
    monkeypatch.setenv("HOME", str(project.root))
    monkeypatch.setenv("VIRTUAL_ENV", "/the/agents")
    shell._login_path.cache_clear()
    env = Shell(login=True).environment(project.root)
    shell._login_path.cache_clear()
    assert env["PATH"].split(":")[:2] == [str(project.root / ".venv/bin"), "/from/profile"]
    assert "VIRTUAL_ENV" not in env


def test_output_is_stored_without_escapes_or_keys(project):
    project.write({"out": "\x1b[31mError\x1b]0;title\x07 sk-abcdefghijklmnop1234"})
    detail = project.check("`cat out; false` passes").detail
    assert "Error]0;title [redacted]" in detail


def test_the_projects_own_runner_is_found_and_names_the_failing_assertion(project):
    expect(project.check("All tests pass"), REVIEW, "no test command")
    project.write({"test_a.py": "def test_sum():\n    assert 1 + 1 == 3\n"})
    expect(project.check("All tests pass"), FAIL, "assert (1 + 1) == 3")


CALC = "def div(a, b):\n    return a // b\n"


@pytest.mark.parametrize(
    ("line", "state", "detail"),
    [
        ("`pkg.calc.div(6, 3)` returns `2`", PASS, "returned 2"),
        ("`pkg.calc.div(1, 2)` returns `0.5`", FAIL, "div(1, 2) returned 0; expected 0.5"),
        ("`pkg.calc.div(1, 0)` raises `ZeroDivisionError`", PASS, ""),
        ("`pkg.calc.div(1, 0)` raises `ValueError`", FAIL, "raised ZeroDivisionError"),
        ("`pkg.calc.div(1, 1)` raises `ValueError`", FAIL, "returned 1"),
        ("`quits.f()` returns `1`", FAIL, "exited 0 before it reached its end"),
        ("`absent.f()` raises `Exception`", FAIL, "No module named 'absent'"),
        ("`pkg.calc.absent()` raises `Exception`", FAIL, "absent"),
    ],
)
def test_probe_of_a_call(project, line, state, detail):
    project.write({"src/pkg/__init__.py": "", "src/pkg/calc.py": CALC})
    project.write({"quits.py": "import os\nos._exit(0)"})
    expect(project.check(line), state, detail)


def test_a_probe_script_reports_the_values_that_broke_it(project):
    project.write({"calc.py": CALC})
    script = (
        "from calc import div\nfor n in range(5):\n    half = div(n, 2)\n    assert half * 2 == n"
    )
    expect(typed(project, kind="probe", script=script), FAIL, "n = 1\nhalf = 0")
    expect(typed(project, kind="probe", script=script.replace("(5)", "(0, 5, 2)")), PASS)


ONE = "def test_one():\n    assert f()\n"


@pytest.mark.parametrize(
    ("files", "gained"),
    [
        ({"test_a.py": ONE + ONE.replace("one", "two")}, 1),
        ({"test_a.py": ONE + "class TestB:\n    async def test_b(self):\n        f()\n"}, 1),
        ({"test_a.py": ONE.replace("one", "renamed")}, 0),
        ({"test_a.py": None, "test_b.py": ONE}, 0),
        ({"test_a.py": ONE + ONE}, 0),
        ({"test_b.py": "@pytest.mark.skip\n" + ONE + "def test_x():\n    assert True\n"}, 0),
        ({"helper.py": ONE}, 0),
        ({"a.test.ts": "it('a', f)\n  test('b', f)\nit.skip('c', f)\n// it('d', f)"}, 2),
        ({"a_test.go": "func TestA(t *T) {}\nfunc TestMain(m *M) {}"}, 1),
        ({"lib.rs": "#[test]\nfn a() {}\n#[test]\n#[ignore]\nfn b() {}"}, 1),
    ],
)
def test_new_tests_are_counted_net(project, files, gained):
    project.commit({"test_a.py": ONE}).write(files)
    state = PASS if gained else FAIL
    expect(project.check("At least 1 new test"), state, f"{gained} more test(s)")


def test_all_tests_are_counted(project):
    project.write({"tests/test_a.py": ONE, "test_b.py": ONE})
    expect(project.check("There are at least 2 tests"), PASS)
    expect(project.check("At least 2 tests in `tests/`"), FAIL, "1 test(s); 2 needed")


def test_files_are_found_even_if_ignored_but_not_through_a_dead_link(project):
    project.commit({".gitignore": "dist/", "dist/app.js": ""})
    (project.root / "link.md").symlink_to("nowhere")
    expect(project.check("`dist/*.js` exists"), PASS)
    expect(project.check("`dist/`, `link.md` and `x.md` exist"), FAIL, "missing: link.md, x.md")


@pytest.mark.parametrize(
    ("files", "detail"),
    [
        ({"tests/a.py": "changed"}, "tests/a.py was modified"),
        ({"tests/a.py": None}, "tests/a.py was deleted"),
        ({"tests/conftest.py": ""}, "tests/conftest.py was added"),
    ],
)
def test_protected_files(project, files, detail):
    project.commit({"tests/a.py": "a", "other.py": ""}).write({"other.py": "free"})
    expect(project.check("`tests/` is unchanged"), PASS)
    project.write(files)
    expect(project.check("`tests/` is unchanged"), FAIL, detail)
    expect(project.check("Existing tests are unchanged"), PASS if "added" in detail else FAIL)


def test_changes_can_be_confined(project):
    project.commit({"src/a.py": "", "b.py": ""}).write({"src/a.py": "edit", "src/new.py": ""})
    expect(project.check("No changes outside `src/`"), PASS)
    expect(
        project.write({"b.py": None}).check("No changes outside `src/`"), FAIL, "b.py was deleted"
    )


def test_a_misspelt_protected_path_or_a_missing_baseline_cannot_pass(project):
    expect(project.write({"a.py": ""}).check("`a.py` is unchanged"), REVIEW, "no earlier state")
    expect(project.commit().check("`tsets/` is unchanged"), REVIEW, "misspelt")


def test_the_base_can_be_a_revision_or_a_folder(project, tmp_path):
    project.commit({"a.py": "def f(x): ..."}).commit({"a.py": "def f(y): ..."})
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "a.py").write_text("def f(z): ...")
    line = "Public signatures are unchanged"
    expect(project.check(line, base="HEAD"), PASS)
    expect(project.check(line, base="HEAD~1"), FAIL, "f(x) became f(y)")
    expect(project.check(line, base=tmp_path / "old"), FAIL, "f(z) became f(y)")


API = """\
def send(to, retries=3): return 1
def _helper(x): ...
class Box:
    def __init__(self, size): ...
    @property
    def size(self): ...
@dataclass
class Point:
    x: int
"""
MOVED = API.replace("def send(to, retries=3): return 1", "from impl import send")


@pytest.mark.parametrize(
    ("files", "state", "detail"),
    [
        ({"api.py": API.replace("return 1", "return 2") + "def new(): ...\n"}, PASS, ""),
        ({"api.py": API.replace("_helper(x)", "_helper(y)")}, PASS, ""),
        ({"api.py": MOVED, "impl.py": "def send(to, retries=3): ..."}, PASS, ""),
        ({"api.py": None, "api/__init__.py": API}, PASS, ""),
        ({"api.py": MOVED, "impl.py": "def send(to): ..."}, FAIL, "became send(to)"),
        (
            {"api.py": API.replace("=3", "=5")},
            FAIL,
            "send(to, retries=3) became send(to, retries=5)",
        ),
        ({"api.py": API.replace("def send", "async def send")}, FAIL, "[async]"),
        ({"api.py": API.replace("self, size", "self")}, FAIL, "Box.__init__"),
        ({"api.py": API.replace("    @property\n", "")}, FAIL, "Box.size"),
        ({"api.py": API + "    y: int\n"}, FAIL, "Point"),
        ({"api.py": None}, FAIL, "send was removed"),
        ({"pkg/__init__.py": ""}, FAIL, "pkg/__init__.py: send was removed"),
        ({"api.py": "def ("}, REVIEW, "Cannot parse api.py"),
        ({"web.ts": "changed"}, REVIEW, "Python signatures only"),
    ],
)
def test_public_signatures(project, files, state, detail):
    project.commit({"api.py": API, "web.ts": "", "pkg/__init__.py": "from api import send"})
    expect(project.write(files).check("Public signatures are unchanged"), state, detail)


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("pyproject.toml", '[project]\ndependencies = ["{}>={}"]'),
        ("pyproject.toml", '[project.optional-dependencies]\nx = ["{}[a]=={}"]'),
        ("pyproject.toml", '[dependency-groups]\ndev = ["{}>={}"]'),
        ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\n{} = "{}"'),
        ("requirements/dev.txt", "\ufeff# pins\n{}=={}  # why"),
        ("setup.cfg", "[options]\ninstall_requires =\n  {}>={}"),
        ("web/package.json", '{{"devDependencies": {{"{}": "^{}"}}}}'),
        ("Cargo.toml", "[target.'cfg(unix)'.dependencies]\n{} = {{ version = '{}' }}"),
        ("go.mod", "module m\nrequire (\n\texample.org/{} v{}.0.0\n)"),
    ],
)
def test_dependencies(project, name, template):
    project.commit({name: template.format("old", 1)}).write({name: template.format("old", 2)})
    expect(project.check("No new dependencies"), PASS)
    expect(project.check("Dependencies are unchanged"), FAIL, "old was modified")
    project.write({name: template.format("leftpad", 1)})
    expect(project.check("No new dependencies"), FAIL, "leftpad was added")


@pytest.mark.parametrize("files", [{"setup.py": "setup()"}, {"package.json": "{oops"}])
def test_a_manifest_that_cannot_be_read_goes_to_review(project, files):
    expect(project.commit().write(files).check("No new dependencies"), REVIEW, next(iter(files)))


def test_a_clean_commit(project):
    line = "All changes are committed"
    expect(project.write({"a": "1"}).check(line), FAIL, "not in a Git repository")
    expect(project.commit().write({"__pycache__/a.pyc": ""}).check(line), PASS, "clean at")
    expect(project.write({"new": ""}).check(line), FAIL, "?? new")
    project.write({"new": None, "a": "2"}).git("update-index", "--assume-unchanged", "a")
    expect(project.check(line), FAIL, "M a")


@given(
    st.lists(st.sampled_from(["a", "b", "*", "**", "*.py", "?"]), min_size=1, max_size=3),
)
def test_globs_select_what_git_selects(tmp_path_factory, parts):
    paths = ["x.py", "a/x.py", "a/a/x.py", "a/b/y.py", "b/a/b/z.py"]
    root = tmp_path_factory.getbasetemp() / "globs"
    if not root.exists():
        subprocess.run(["git", "init", "-q", root], check=True)
        for path in paths:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).touch()
    pattern = "/".join([*parts, "*.py"])
    listed = subprocess.check_output(["git", "-C", root, "ls-files", "-o", f":(glob){pattern}"])
    assert sorted(filter(matcher([pattern]), paths)) == sorted(listed.decode().split())
