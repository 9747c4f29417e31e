"""Programs written against a release keep working: each member keeps to its public-api.txt."""

import ast

import pytest

from tools.promises import breaks, current, recorded
from tools.surface import Entry
from tools.workspace import members

MEMBERS = members()
each_member = pytest.mark.parametrize("member", MEMBERS.values(), ids=MEMBERS)


@each_member
def test_a_member_keeps_its_promises_and_records_new_ones(member):
    offered, promised = current(member), recorded(member)
    assert list(breaks(promised, offered)) == []
    assert [str(e) for e in offered if e not in promised] == [], "run `nox -s record`"


@each_member
def test_a_member_imports_only_the_public_names_of_others(member):
    others = [other for other in MEMBERS.values() if other is not member]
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
    assert imported - public == set()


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
    from hermes_nerve import cli

    def renamed(parser):
        commands = original(parser)
        for action in commands.choices["verify"]._actions:
            if action.option_strings == ["--workspace"]:
                action.option_strings = ["--folder"]

    original, nerve = cli.add_commands, MEMBERS["hermes-nerve"]
    monkeypatch.setattr(cli, "add_commands", renamed)
    assert "hermes nerve verify: --workspace is gone" in breaks(recorded(nerve), current(nerve))
