"""Receipt matching, part by part: what changes a key, and what a stored record vouches for."""

import hashlib
import os
import time

import pytest
from gate_project import STAGE, stage

from hermes_gate.engine.content import Content, commit_content
from hermes_gate.engine.git import Repository
from hermes_gate.engine.outcome import Outcome
from hermes_gate.engine.plan import Job
from hermes_gate.engine.profile import Stage, build_profile, parse_toml
from hermes_gate.engine.scope import Scope, Since, scope_of
from hermes_gate.engine.storage import digest, read_sealed, write_sealed
from hermes_gate.environments import files
from hermes_gate.environments.surroundings import Surroundings
from hermes_gate.judging.boundaries import has_receipt
from hermes_gate.receipts.identity import Keys
from hermes_gate.receipts.reviewed import is_reviewed, review_key
from hermes_gate.receipts.store import Store

LINT = Stage("lint", ("lint", "{files}"), 8.0)
PASSED = Outcome("PASS", "", [], [], {})


@pytest.fixture
def repo(empty):
    with Repository(empty) as opened:
        yield opened


def keys(repo, **variables):
    return Keys(repo, Surroundings(f"{os.path.dirname(repo.root)}/bin", variables))  # noqa: PTH120


def profile_of(*parts):
    return build_profile(parse_toml("\n".join(parts).encode()))


def test_a_digest_is_of_compact_sorted_json():
    assert digest({"b": [1, 2], "a": 0}) == hashlib.sha256(b'{"a":0,"b":[1,2]}').hexdigest()


def test_a_sealed_value_opens_only_under_its_own_schema_and_key(tmp_path):
    path = tmp_path / "record"
    write_sealed(str(path), "s", "k", ["value"])
    opened = [read_sealed(str(path), *pair) for pair in ("sk", "tk", "sl")]
    assert opened == [["value"], None, None]
    assert '"schema": "s"' in path.read_text()
    path.write_text(path.read_text().replace('["value"]', '["other"]'))
    assert read_sealed(str(path), "s", "k") is None


def test_a_pass_covers_the_files_of_all_its_runs_until_it_is_revoked(repo, empty):
    store = Store(repo)

    def covered(key="key"):
        return [f for f in ("", "a", "ab", "ac") if store.passed(key, Job(LINT, list(f))) == PASSED]

    store.revoke("key")
    assert covered() == []
    store.add_pass("key", Job(LINT, ["a"]), PASSED)
    assert (covered(), covered("other")) == (["", "a"], [])
    store.add_pass("key", Job(LINT, ["b"]), PASSED)
    assert covered() == ["", "a", "ab"]
    assert (empty.root / ".git/hermes-gate/passes/key.json").is_file()
    store.revoke("key")
    assert covered() == []


def test_a_pass_can_be_asked_for_by_its_age(repo, monkeypatch):
    store, job = Store(repo), Job(LINT, [])
    monkeypatch.setattr(time, "time", lambda: 100)
    store.add_pass("key", job, PASSED)
    with store.editing("undated") as record:
        record.update(files=[], outcome=PASSED)
    monkeypatch.setattr(time, "time", lambda: 160)
    asked = (("key", None), ("key", 60), ("key", 59), ("undated", 160), ("undated", 159))
    assert [bool(store.passed(key, job, age)) for key, age in asked] == [1, 1, 0, 1, 0]


def test_a_boundary_takes_a_stage_that_cannot_be_traced_for_an_hour(repo, empty, monkeypatch):
    empty.tool("make", "")
    empty.commit("a.py")
    scope = scope_of(repo, commit_content(repo, "HEAD"), Since(repo.empty_tree), ())
    profiles, now = [profile_of(stage(tool)) for tool in ("lint", "make")], time.time()
    for (declared,) in (profile.checks("fast") for profile in profiles):
        Store(repo).add_pass(
            keys(repo).of_stage("fast", declared, scope), Job(declared, []), PASSED
        )
    for age, held in ((3000, [True, True]), (4000, [True, False])):
        monkeypatch.setattr(time, "time", lambda age=age: now + age)
        assert [has_receipt(repo, p, keys(repo), "fast", scope) for p in profiles] == held


def test_the_variables_that_keys_rested_on_add_up(repo):
    looking = keys(repo, A="1", B="1", C="1")
    for name in "AB":
        looking.of_command(LINT._replace(env=(name,)))
    assert looking.watched == {"A", "B"}


def test_a_key_holds_the_kind_the_content_and_for_a_diff_the_base(repo, empty):
    empty.commit("a.py")
    content, nothing = commit_content(repo, "HEAD"), repo.empty_tree

    def key(kind="fast", declared=LINT, content=content, base=nothing):
        return keys(repo).of_stage(kind, declared, Scope(content, base, {}))

    diffing = LINT._replace(reads_diff=True)
    assert key() == key(base="HEAD") == key(content=Content("index", content.tree, {}))
    others = {
        key("full"),
        key(content=Content("index", nothing, {})),
        key(content=content._replace(dirty_submodules={"sub": "work"})),
        key(declared=diffing),
        key(declared=diffing, base="HEAD"),
    }
    assert len({key(), *others}) == 6


@pytest.mark.parametrize(
    ("target", "written", "counts"),
    [
        ("../shared/x", "../shared/x", True),
        ("../shared", "../shared/x", True),
        ("ignored/x", "ignored/x", True),
        ("ignored", "ignored/x", False),
        ("..", "../x", False),
    ],
)
def test_a_key_follows_links_but_not_into_the_repositorys_own_folders(
    repo, empty, target, written, counts
):
    (empty.root / "link").symlink_to(target)
    empty.commit()
    scope, found = Scope(commit_content(repo, "HEAD"), repo.empty_tree, {}), set()
    for text in ("one", "other"):
        empty.write(written, text)
        found.add(keys(repo).of_stage("fast", LINT, scope))
    assert len(found) == 1 + counts


def test_only_watched_variables_count(repo):
    watching = LINT._replace(env=("MODE",))
    settings = ({}, {"OTHER": "1"}, {"MODE": "1"}, {"MODE": "2"}, {"PYTHONPATH": "1"})
    found = [keys(repo, **variables).of_command(watching) for variables in settings]
    assert (found[0] == found[1], len(set(found))) == (True, 4)


@pytest.mark.parametrize(
    ("program", "written", "counts"),
    [
        ("lint", "input", True),
        ("lint", "../bin/lint", True),
        ("lint", "../bin/runtime", True),
        ("lint", "../lib/python3.11/site-packages/a-1.dist-info/x", False),
        ("lint", "node_modules/.package-lock.json", False),
        ("python3", "../bin/python3", True),
        ("npm", "node_modules/.package-lock.json", True),
        ("node", "node_modules/.pnpm/lock.yaml", True),
        ("../manager/shims/lint", "../manager/versions/1/bin/lint", True),
        ("../manager/bin/lint", "../manager/versions/1/bin/lint", False),
    ],
)
def test_a_tool_is_its_bytes_its_interpreter_and_what_it_loads(
    repo, empty, program, written, counts
):
    empty.write("../bin/runtime", "first", executable=True)
    empty.write("../manager/versions/1/bin/lint", "first")
    place = program if "/" in program else f"../bin/{program}"
    empty.write(place, "#!/usr/bin/env runtime\n", executable=True)
    declared = LINT._replace(argv=(program,), inputs=("input",))
    before = keys(repo).of_command(declared)
    empty.write(written, "#!/usr/bin/env runtime\nchanged\n")
    assert (keys(repo).of_command(declared) != before) == counts


def test_interpreters_are_followed_to_the_last_even_in_a_circle(repo, empty):
    for depth in range(6):
        empty.write(f"../bin/t{depth}", f"#!/usr/bin/env t{(depth + 1) % 6}\n", executable=True)
    declared = LINT._replace(argv=("t0",))
    before = keys(repo).of_command(declared)
    empty.write("../bin/t5", "#!/usr/bin/env t0\nchanged\n")
    assert keys(repo).of_command(declared) != before


def test_a_program_is_found_as_the_system_would_find_it(repo, empty):
    empty.write("first/tool")
    (empty.root / "second/tool").mkdir(parents=True)
    for folder in ("third", "fourth"):
        empty.write(f"{folder}/tool", executable=True)
    finder = Keys(repo, Surroundings("first:second:third:fourth", {}))
    found = [finder.find(name) for name in ("tool", "./fourth/tool", "absent")]
    assert found == [f"{repo.root}/third/tool", f"{repo.root}/fourth/tool", None]


def test_a_file_is_its_bytes_and_whether_it_may_run(repo, empty):
    os.mkfifo(empty.root / "pipe")
    empty.write("plain", "a")
    empty.write("program", "a", executable=True)
    found = [keys(repo).files.of(name) for name in ("plain", "program", "pipe", "absent")]
    of_a = hashlib.sha256(b"a").hexdigest()
    assert found == [[False, of_a], [True, of_a], "special", None]


def test_a_program_that_cannot_be_read_is_known_by_its_times(repo, empty, monkeypatch):
    monkeypatch.setattr(files, "file_digest", lambda path: open(f"{path}/x"))  # noqa: PTH123, SIM115
    status = empty.write("program").stat()
    assert status.st_ctime_ns in keys(repo).files.of("program")


@pytest.mark.parametrize(("smaller_by", "younger_by", "reads"), [(0, 0, 1), (1, 0, 2), (0, 1, 2)])
def test_only_a_large_file_that_has_settled_is_read_once(
    repo, empty, monkeypatch, smaller_by, younger_by, reads
):
    read = []
    monkeypatch.setattr(files, "file_digest", lambda path: read.append(path) or f"of {path}")
    for name in "ab":
        path = empty.write(name, "x" * (files.LARGE_FILE - smaller_by))
        now = path.stat().st_ctime_ns + files.SETTLED_NS - younger_by
        monkeypatch.setattr(time, "time_ns", lambda now=now: now)
        assert keys(repo).files.of(name) == keys(repo).files.of(name) == [False, f"of {path}"]
        assert read.count(str(path)) == reads


def test_a_boundary_needs_a_pass_of_every_stage_that_applies(repo, empty):
    empty.commit("a.py")
    unused = stage("lint", "{files}", kind="full", globs=["*.js"])
    always = stage("third", kind="full", globs=["*.js"])  # `full` runs it whatever has changed.
    profile = profile_of(STAGE, stage("second"), always, unused)
    scope = scope_of(repo, commit_content(repo, "HEAD"), Since(repo.empty_tree), ())

    def held(profile=profile):
        kinds = ("fast", "full", "review")
        return [kind for kind in kinds if has_receipt(repo, profile, keys(repo), kind, scope)]

    def earn(kind, number):
        declared = profile.checks(kind)[number]
        key = keys(repo).of_stage(kind, declared, scope)
        Store(repo).add_pass(key, Job(declared, ["a.py"]), PASSED)
        return held()

    assert [earn("fast", 1), earn("fast", 0), earn("full", 0)] == [[], ["fast"], ["fast", "full"]]
    assert held(profile_of()) == []
    with Store(repo).editing(review_key(profile, keys(repo), scope.content.tree)) as record:
        record[repo.empty_tree] = {}
    assert held() == ["fast", "full", "review"]


def test_new_rules_need_a_pass_for_every_file_but_the_excluded(repo, empty):
    empty.write("vendor/b.py")
    empty.commit("a.py")
    empty.commit("ruff.toml")
    profile = profile_of(stage("ruff", "{files}", globs=["*.py"]))
    content = commit_content(repo, "HEAD")
    scope = scope_of(repo, content, Since(empty.git("rev-parse", "HEAD^")), ())
    (declared,) = profile.checks("fast")
    assert not has_receipt(repo, profile, keys(repo), "fast", scope)
    key = keys(repo).of_stage("fast", declared, scope)
    Store(repo).add_pass(key, Job(declared, ["a.py"]), PASSED)
    assert has_receipt(repo, profile, keys(repo), "fast", scope)


def test_a_review_is_bound_to_its_tree_its_settings_and_its_reviewer(repo, empty):
    def key(tree="tree", settings=""):
        return review_key(profile_of(f"[review]\n{settings}"), keys(repo), tree)

    found = {key(), key("other"), key(settings='material_severities = ["minor"]')}
    empty.tool("coderabbit", "echo newer")
    assert len({*found, key()}) == 4


@pytest.mark.parametrize(
    ("steps", "base", "reviewed"),
    [
        ("23", 2, True),
        ("12 23", 1, True),
        ("01 12 23", 0, True),
        ("12 23", None, False),
        ("01 13", None, True),  # With no remote, from the first commit.
        ("03", 1, False),
        ("01 23", 0, False),
        ("23 32 12 21", 0, False),  # There and back again.
    ],
)
def test_reviews_must_lead_from_the_base_to_the_content(empty, steps, base, reviewed):
    for number in range(4):
        empty.commit("a.py", f"{number}\n")
    commits, profile = empty.git("rev-list", "--reverse", "HEAD").split(), profile_of()
    with Repository(empty) as repo:
        trees = dict(zip("0123", map(repo.tree_id, commits), strict=True))
        for start, end in steps.split():
            with Store(repo).editing(review_key(profile, keys(repo), trees[end])) as record:
                record[trees[start]] = {}
        since = repo.empty_tree if base is None else commits[base]
        for content in commit_content(repo, commits[3]), Content("index", trees["3"], {}):
            assert is_reviewed(repo, profile, keys(repo), Scope(content, since, {})) == reviewed
