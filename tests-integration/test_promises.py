"""Programs written against a release keep working: each member keeps to its public-api.txt."""

import ast
import sys

import pytest

from tools import promises
from tools.manual import Manual
from tools.promises import breaks, current, disagreements, recorded, shown
from tools.surface import Entry
from tools.workspace import Member, members

MEMBERS = members()
MANUAL = Manual.at()
each_member = pytest.mark.parametrize("member", MEMBERS.values(), ids=MEMBERS)


@each_member
def test_a_member_keeps_its_promises_and_records_new_ones(member):
    offered, promised = current(member, MANUAL), recorded(member)
    assert list(breaks(promised, offered)) == []
    new = [str(entry) for entry in shown(member, offered, MANUAL) if entry not in promised]
    assert new == [], "run `nox -s record`"


@each_member
def test_a_member_exports_what_the_manual_shows_and_no_more(member):
    assert list(disagreements(member, current(member, MANUAL), MANUAL)) == []


@each_member
def test_a_member_imports_only_the_public_names_of_others(member):
    others = [m for m in MEMBERS.values() if m is not member]
    packages = {other.source.name for other in others}
    public = {entry.name for other in others for entry in recorded(other)}
    imported = {
        f"{node.module}.{alias.name}"
        for path in member.source.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ImportFrom) and not node.level
        if node.module.partition(".")[0] in packages
        for alias in node.names
    }
    assert {n for n in imported - public if not n.startswith("hermes_evidence._kit.")} == set()


@pytest.mark.parametrize(
    ("page", "is_shown"),
    [
        ("Call `hermes_toy.spin(fast=True)`.", True),
        ("```python\nimport hermes_toy as toy\nprint(toy.spin().turns)\n```", True),
        ("```python\nfrom hermes_toy import spin\n```", True),
        ("`hermes_toy` has these.\n### Functions\n| `spin(fast)` | Spins. |", True),
        ("`hermes_toy` can spin, as in hermes_toy.spin.", False),
        ("`hermes_toy` has the command `hermes toy spin`.", False),
        ("`hermes_toy` is the library.\n## Commands\n`spin` spins.", False),
        ("`python -m hermes_toy` has the command `spin`.", False),
        ("`hermes_other` has `spin`, or `hermes_other.spin`.", False),
        ("```python\nimport hermes_toy  # hermes_toy.spin\nspin = 'hermes_toy.spin'\n```", False),
        ("```python\nimport hermes_toy as toy\ndef f(toy):\n    toy.spin()\n```", False),
        ("```sh\nhermes_toy.spin\n```", False),
        ('```python title="a.py"\nfrom hermes_toy import spin\n```', True),
        ('```yaml title="a.yaml"\n```\nCall `hermes_toy.spin()`.\n```sh\n```', True),
    ],
)
def test_what_counts_as_showing_a_name(page, is_shown):
    assert Manual([page]).shows("hermes_toy", "spin") is is_shown


TOY = """
__all__ = ["Top", "spin"]
class Top:
    turns = 3
    wobble = 0
def spin(fast=False): ...
def helper(): ...
"""
TOY_MANUAL = "`hermes_toy.spin()` returns a `Top`, which counts its `turns`."


@pytest.fixture
def record_toy(tmp_path, monkeypatch, capsys):
    """Run `nox -s record` on a member with this source and manual, and give its complaints."""
    package = tmp_path / "src" / "hermes_toy"
    package.mkdir(parents=True)
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(promises, "members", lambda: {"toy": Member("toy", tmp_path, {})})

    def record(source, page):
        (package / "__init__.py").write_text(source)
        monkeypatch.setattr(Manual, "at", lambda: Manual([page]))
        code = promises.main()
        del sys.modules["hermes_toy"]
        complaints = capsys.readouterr().err
        assert bool(code) == bool(complaints)
        return complaints

    assert record(TOY, TOY_MANUAL) == ""
    return record


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("wobble = 0", "", ""),
        ("def helper(): ...", "", ""),
        ("turns = 3", "", "hermes_toy.Top.turns: it is gone"),
        (', "spin"', "", "hermes_toy.spin: it is gone"),
        ("fast=False", "fast", "hermes_toy.spin: fast no longer defaults to False"),
        ('"spin"', '"spin", "helper"', "hermes_toy.helper: the manual lacks it"),
    ],
)
def test_only_what_the_manual_shows_is_promised(record_toy, old, new, complaint):
    complaints = record_toy(TOY.replace(old, new), TOY_MANUAL)
    assert complaint in complaints if complaint else complaints == ""


def test_a_promise_outlives_its_place_in_the_manual(record_toy):
    shorter = "`hermes_toy.spin()` returns a `Top`."
    assert record_toy(TOY, shorter) == ""
    assert "Top.turns: it is gone" in record_toy(TOY.replace("turns = 3", ""), shorter)


def test_the_manual_may_not_show_a_private_name(record_toy):
    assert "hermes_toy.helper: the manual shows it" in record_toy(
        TOY, f"{TOY_MANUAL} See `hermes_toy.helper`."
    )


@pytest.mark.parametrize(
    ("after", "why"),
    [
        ("python f(a, b=1, *, c, d=2)", None),
        ("python f(a, b=1, e=0, *, c=0, d=2, g=None)", None),
        ("python f(a, b=1, c=0, *, d=2)", None),
        ("python g(a, b=1, *, c, d=2)", "f: it is gone"),
        ("python f", "f: it changed between a value and something to call"),
        ("python f(a, b=1, *, c)", "f: d is gone"),
        ("python f(a, b=3, *, c, d=2)", "f: b no longer defaults to 1"),
        ("python f(a, b=1, *, c, d)", "f: d no longer defaults to 2"),
        ("python f(a, b=1, *, c, d=2, e)", "f: e is new and required"),
        ("python f(a, e=0, b=1, *, c, d=2)", "f: its positional arguments moved"),
        ("python f(a, *, b=1, c, d=2)", "f: its positional arguments moved"),
    ],
)
def test_what_counts_as_a_break(after, why):
    before = Entry.parse("python f(a, b=1, *, c, d=2)")
    assert list(breaks([before], [Entry.parse(after)])) == ([why] if why else [])


def test_a_renamed_flag_is_a_break(monkeypatch):
    from hermes_nerve.cli import commands as cli

    def renamed(parser):
        commands = original(parser)
        for action in commands.choices["verify"]._actions:
            if action.option_strings == ["--workspace"]:
                action.option_strings = ["--folder"]

    original, nerve = cli.add_commands, MEMBERS["hermes-nerve"]
    monkeypatch.setattr(cli, "add_commands", renamed)
    broken = breaks(recorded(nerve), current(nerve, MANUAL))
    assert "hermes nerve verify: --workspace is gone" in broken
