import contextlib
import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_nerve import Contract, ContractError, parse_card, read_card
from hermes_nerve.workspace.patterns import TEST_FILES

SEMANTIC = {"kind": "semantic"}
PYTEST = {"kind": "command", "run": "pytest -q"}
CLEAN = "Fix it.\n\n## Definition of Done\n- `pytest -q` passes\n- The café's menu is clear\n"


def checks(text):
    return [{"kind": c.kind, **c.params} for c in parse_card(text, whole=True).criteria]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("`pytest -q` passes", PYTEST),
        ("The full test suite passes with `pytest -q`.", PYTEST),
        ("**Tests pass:** `pytest -q`", PYTEST),
        ("Run `pytest -q`", PYTEST),
        ("pytest -q passes", PYTEST),
        ("`pytest -q` exits with code 0", PYTEST),
        ("`ruff check .` reports no errors", {"kind": "command", "run": "ruff check ."}),
        ("`./app --bad` exits 2", {"kind": "command", "run": "./app --bad", "exit_code": 2}),
        ("`./app 2` prints `4`", {"kind": "command", "run": "./app 2", "prints": "4"}),
        (
            "`./app -h` output contains `-v`",
            {"kind": "command", "run": "./app -h", "contains": "-v"},
        ),
        ("All tests pass", {"kind": "test_suite"}),
        ("`m.f(1)` returns `[2]`", {"kind": "probe", "call": "m.f(1)", "returns": "[2]"}),
        ("`m.f(0)` raises a `KeyError`", {"kind": "probe", "call": "m.f(0)", "raises": "KeyError"}),
        ("Add at least two regression tests", {"kind": "test_count", "at_least": 2, "new": True}),
        ("There are 20 or more tests", {"kind": "test_count", "at_least": 20, "new": False}),
        ("`a.py` and `docs/b.md` exist", {"kind": "files", "paths": ["a.py", "docs/b.md"]}),
        ("CHANGELOG.md exists.", {"kind": "files", "paths": ["CHANGELOG.md"]}),
        ("Don't modify `tests/`", {"kind": "protected", "paths": ["tests/"]}),
        ("No changes to `a.lock`", {"kind": "protected", "paths": ["a.lock"]}),
        ("Protected files `a.py` are unchanged", {"kind": "protected", "paths": ["a.py"]}),
        (
            "Existing tests are not modified",
            {"kind": "protected", "paths": list(TEST_FILES), "allow_new": True},
        ),
        ("Public function signatures remain unchanged", {"kind": "signatures"}),
        ("The public API of `src/` does not change", {"kind": "signatures", "paths": ["src/"]}),
        ("No new third-party dependencies", {"kind": "dependencies"}),
        ("No dependency manifest changed", {"kind": "dependencies", "frozen": True}),
        ("Changes are committed and the working tree is clean", {"kind": "commit"}),
        ("`git status` is clean", {"kind": "commit"}),
        ("Do not touch `a/` or `b/`", {"kind": "protected", "paths": ["a/", "b/"]}),
        ("No changes outside `src/`", {"kind": "confined", "paths": ["src/"]}),
        ("Only files in `a/` and `b/` are modified", {"kind": "confined", "paths": ["a/", "b/"]}),
        ("No uncommitted changes", {"kind": "commit"}),
    ],
)
def test_a_sentence_picks_its_check(line, expected):
    assert checks(f"- {line}") == [expected]


@pytest.mark.parametrize(
    "line",
    [
        "`pytest -q` does not pass",
        "`pytest -q` fails",
        "`pytest -q` passes in under 2 seconds",
        "`pytest -q` passes or the failure is explained",
        "`pytest -q` passes on Windows",
        "`a.py` does not exist",
        "`a.py` is modified",
        "`a.py` is not unchanged",
        "`parse_args` exists",
        "`a.b` exists in `c.py`",
        "`../secret.txt` exists",
        "`add(1, 2)` returns `3`",
        "At most 3 new tests",
        "Two new tests cover the retry path",
        "New dependencies are added",
        "Nothing is committed",
        "The code is clean",
        "`rm -rf build` is documented",
        "`rm -rf build`",
        "`curl localhost` returns 200",
        "`git diff --stat` is clean",
        "Write a summary",
        "Remove `old.py` and `new.py` exists",
        "Тесты проходят",
    ],
)
def test_a_sentence_that_is_not_wholly_understood_is_left_to_judgement(line):
    assert checks(f"- {line}") == [SEMANTIC]


def test_a_compound_line_loses_none_of_its_demands():
    contract = parse_card(
        "- `pytest -q` passes and the README explains it\n- x (after 1)", whole=True
    )
    assert [(c.id, c.kind) for c in contract.criteria[:2]] == [
        ("DOD-01a", "command"),
        ("DOD-01b", "semantic"),
    ]
    assert contract["DOD-02"].depends_on == ("DOD-01a", "DOD-01b")


@given(st.sampled_from(["`pytest -q` passes", "`a.py` exists", "No new dependencies"]), st.data())
def test_one_unknown_word_always_leaves_something_to_judge(line, data):
    word = data.draw(st.sampled_from(["never", "rarely", "unless", "only", "staging", "3x"]))
    words = line.replace("pytest -q", "pytest").split()
    words.insert(data.draw(st.integers(0, len(words))), word)
    assert SEMANTIC in checks("- " + " ".join(words))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\\n"),
        CLEAN.replace("\n-", "\n\n*"),
        CLEAN.replace("\n- ", "\n- [x] "),
        CLEAN.replace("\n- ", "\n1) "),
        CLEAN.replace("\n- ", "\n\u2022\t"),
        CLEAN.replace("\n- ", "\n"),
        CLEAN.replace("\n", "\n> "),
        CLEAN.replace("menu is", "menu\n  is"),
        CLEAN.replace("## Definition of Done", "**Acceptance criteria:**"),
        CLEAN.replace("## Definition of Done", "DEFINITION OF DONE (DoD):"),
        CLEAN.replace("## Definition of Done", "Done Criteria\n---"),
        CLEAN.replace("## Definition of Done", "### 3. \u2705 Definition of done"),
        CLEAN.replace(
            "Done\n", "Done\n<!-- one a line\n- `x y` passes -->\nAll of the following:\n"
        ),
        CLEAN + "\n## Notes\n- not a criterion\n",
        CLEAN.replace("## Definition of Done", "DoD:") + "\nThanks!\n- not a criterion\n",
        "```\n## Definition of Done\n- an example\n```\n" + CLEAN,
    ],
)
def test_markdown_as_people_write_it_gives_the_same_contract(text):
    assert parse_card(text).hash == parse_card(CLEAN).hash


def test_a_saved_file_gives_the_same_contract_or_names_its_encoding_as_the_cause(tmp_path):
    (tmp_path / "card.md").write_text(CLEAN, encoding="utf-8-sig", newline="\r\n")
    assert read_card(tmp_path / "card.md").hash == parse_card(CLEAN).hash
    for encoding in ("utf-16", "cp1252"):
        (tmp_path / "card.md").write_text(f"Café\n{CLEAN}", encoding=encoding)
        with pytest.raises(ContractError, match="Save it as UTF-8"):
            read_card(tmp_path / "card.md")


def test_sub_lists_sub_headings_prose_and_fences_are_all_read():
    text = """\
## Definition of Done
### Files
- These files exist:
  - `a.py`
  - `b.py`
- These commands pass:
  ```sh
  $ pytest -q
  ```
Also tell the team.
"""
    files = [{"kind": "files", "paths": [name]} for name in ("a.py", "b.py")]
    assert checks(text) == [*files, PYTEST, SEMANTIC]
    assert parse_card(text).hash == parse_card(text, whole=True).hash


def test_ids_options_and_the_budget_are_read_from_a_list():
    contract = parse_card(
        "DoD:\n- AC-7: `make` succeeds\n- Docs read well (optional) (after AC-7)\n"
        "- Token budget: 1.5M tokens\n- The final summary lists each command and its result"
    )
    assert [c.id for c in contract.criteria] == ["AC-7", "DOD-02", "DOD-03"]
    assert (contract["DOD-02"].required, contract["DOD-02"].depends_on) == (False, ("AC-7",))
    assert (contract["DOD-03"].kind, contract.token_target) == ("summary", 1_500_000)


def test_typed_criteria_read_the_same_from_toml_and_json():
    toml = """```toml nerve
[[criteria]]
id = "build"
kind = "command"
run = "make"
weight = 2
[[criteria]]
description = "`out.bin` exists"
depends_on = ["build"]
```"""
    typed = [
        {"id": "build", "kind": "command", "run": "make", "weight": 2},
        {"description": "`out.bin` exists", "depends_on": ["build"]},
    ]
    contract = parse_card(toml)
    assert contract == parse_card(f"## Definition of Done\n```json nerve\n{json.dumps(typed)}\n```")
    assert (contract["DOD-02"].kind, contract["DOD-02"].depends_on) == ("files", ("build",))
    assert Contract.from_dict(json.loads(json.dumps(contract.to_dict()))).hash == contract.hash


def typed(**fields):
    return f"```json nerve\n{json.dumps([fields])}\n```"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("## Definition of Done\n", "no required criterion"),
        ("DoD:\n- a (after 2)\n- b (after 1)", "circle"),
        ("DoD:\n- a (after 5)", "depends on 5, which does not exist"),
        ("DoD:\n- a (optional)\n- b (after 1)", "DOD-01 must be too"),
        ("DoD:\n- DOD-02: a\n- b", "Two criteria have the id DOD-02"),
        ("DoD:\n| a | b |\n|---|---|\n| c | d |", "Line 3: write the criteria as a list"),
        ("DoD:\n" + "- a\n" * 65, "More than 64 criteria"),
        ("DoD:\n- " + "a " * 3000, "over 4,000 characters"),
        ("x" * 1_000_001, "longer than"),
        ("\n```toml nerve\n[[criteria]\n```", "Line 2: the block is not valid TOML"),
        ("```json nerve\n" + "[" * 100_000 + "\n```", "not valid JSON"),
        (typed(kind="comand"), "Did you mean 'command'"),
        (typed(kind="command"), "needs the field 'run'"),
        (typed(kind="command", run="x", timeout=5), "Did you mean 'timeout_seconds'"),
        (typed(kind="files", paths=["/etc"]), "paths inside the workspace"),
        (typed(kind="probe", call="m.f("), "a call with returns or raises"),
        (typed(kind="probe", call="m.f(", returns="1"), "not a Python expression"),
        (typed(kind="commit", weight=True), "weight must be a number"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_definition_is_refused_with_its_cause(text, message):
    with pytest.raises(ContractError, match=message):
        parse_card(text)


def test_a_passing_mention_is_not_a_definition():
    assert parse_card("Please write a definition of done for the team.\n- one\n- two") is None


_PIECES = st.sampled_from(
    [
        "\n",
        "- ",
        "  ",
        "`",
        "```",
        "toml nerve",
        "DoD:",
        "# ",
        "(after 1)",
        " and ",
        "a.py",
        ":",
        " exists",
        " passes",
        " returns ",
        "\0",
        "|",
        "<!--",
        "(optional)",
        "3 tests",
        "**",
    ]
)


@given(st.lists(_PIECES | st.text(max_size=4), max_size=30).map("".join))
def test_any_text_gives_a_contract_that_round_trips_or_a_contract_error(text):
    with contextlib.suppress(ContractError):
        contract = parse_card(text, whole=True)
        assert Contract.from_dict(contract.to_dict()) == contract


def test_the_hash_is_pinned_because_stored_contracts_are_checked_against_it():
    spelt = (
        '{"criteria":[{"depends_on":[],"description":"`make` passes","id":"DOD-01",'
        '"kind":"command","required":true,"run":"make","weight":1}],'
        '"kind":"nerve-contract","schema_version":1,"token_target":null}'
    )
    assert parse_card("DoD: `make` passes").hash == hashlib.sha256(spelt.encode()).hexdigest()
