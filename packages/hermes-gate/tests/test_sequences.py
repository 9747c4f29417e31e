import pytest
from gate_sequences import run_sequences

from hermes_gate.engine import lending, scope
from hermes_gate.engine.content import Content
from hermes_gate.environments import python
from hermes_gate.environments.files import Fingerprints
from hermes_gate.judging import guarding
from hermes_gate.receipts import identity


def test_nothing_broken_passes_and_nothing_sound_is_blocked():
    tally = run_sequences(range(10_000, 10_012))
    for kind in ("fast, reused", "merge, let through", "push, refused", "commit, let through"):
        assert tally[kind] > 0


def only_the_first_parent(repo):
    return scope.Since(repo.head)


@pytest.mark.full
@pytest.mark.parametrize(
    ("owner", "name", "blind", "fault"),
    [
        (Fingerprints, "of", lambda *_: "the same", "PASS"),
        (Content, "identity", property(lambda _: "the same"), "PASS|block"),
        (identity, "matcher", lambda _: lambda _: False, "PASS"),
        (identity, "ignored_inputs", lambda _: [], "PASS"),
        (python, "installed", lambda *_: [], "PASS"),
        (python, "redirections", lambda *_: [], "PASS|block"),
        (guarding, "uncommitted", only_the_first_parent, "block"),
        (lending.Lender, "_copy", lambda *_: None, "block"),
    ],
    ids=["tool", "content", "variable", "ignored", "packages", "editable", "merge", "generated"],
)
def test_the_sequences_catch_a_gate_that_overlooks_something(
    monkeypatch, owner, name, blind, fault
):
    monkeypatch.setattr(owner, name, blind)
    with pytest.raises(AssertionError, match=f"wrong ({fault})"):
        run_sequences(range(0, 2000, 4 if owner is python else 1))
