import os

import pytest
from gate_sequences import run_sequences

from hermes_gate.engine.content import Content
from hermes_gate.receipts.identity import Keys, Surroundings


def test_no_reused_pass_would_fail_a_fresh_run():
    tally = run_sequences(range(10_000, 10_020))
    assert tally["reused PASS"] > 10
    assert tally["boundary acceptance"] > 0


@pytest.mark.full
@pytest.mark.parametrize(
    ("owner", "name", "blind"),
    [
        (Keys, "of_tool", lambda *_: None),
        (Content, "identity", property(lambda _: "the same")),
        (Surroundings, "current", lambda _: Surroundings(os.environ["PATH"], {})),
    ],
    ids=["tool", "content", "environment"],
)
def test_the_sequences_catch_a_key_that_ignores_something(monkeypatch, owner, name, blind):
    monkeypatch.setattr(owner, name, blind)
    with pytest.raises(AssertionError, match=r"wrong (reused PASS|boundary acceptance)"):
        run_sequences(range(300))
