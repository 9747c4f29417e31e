import hashlib
import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_evidence import InvalidEvidenceError
from hermes_evidence._kit.encoding import encode
from hermes_evidence.chain import ChainWriter, last_link, read_chain

GENESIS = "a" * 64


def write(events):
    log = io.BytesIO()
    chain = ChainWriter(GENESIS, log.write)
    for event in events:
        chain.append(event)
    return log.getvalue(), chain.root


def read(data, root):
    return list(read_chain(io.BytesIO(data), genesis=GENESIS, root=root, file="log"))


def test_numbers_keep_their_spelling():
    numbers = [1.0, -0.0, 0.1, 1e-5, 1e-6, 1.5e-7, 123456789.125, 1e15, 2**53 + 1]
    golden = b"[1.0,-0.0,0.1,0.00001,1e-6,1.5e-7,123456789.125,1000000000000000.0,9007199254740993]"
    assert encode(numbers) == golden


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
def test_a_number_that_is_not_finite_is_refused(value):
    with pytest.raises(ValueError, match="finite"):
        encode({"a": [None, {"b": value}]})


def test_a_link_is_the_digest_of_the_last_link_and_the_event():
    assert write([{"n": 1}])[1] == hashlib.sha256(GENESIS.encode() + b'{"n":1}').hexdigest()


@given(st.lists(st.text(max_size=5), min_size=1, max_size=5), st.data())
def test_any_flipped_bit_breaks_the_chain(events, data):
    log, root = write(events)
    assert read(log, root) == events
    damaged = bytearray(log)
    damaged[data.draw(st.integers(0, len(log) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    with pytest.raises(InvalidEvidenceError):
        read(bytes(damaged), root)


@pytest.mark.parametrize("order", [[1, 0, 2], [0, 1], [1, 2], [0, 1, 2, 2], []])
def test_reordered_truncated_or_repeated_events_break_the_chain(order):
    log, root = write([0, 1, 2])
    lines = log.splitlines(keepends=True)
    with pytest.raises(InvalidEvidenceError):
        read(b"".join(lines[index] for index in order), root)


def test_the_last_link_is_read_from_the_last_line():
    for events in [1], [1, 2, 3]:
        log, root = write(events)
        assert last_link(log) == last_link(b"\n" + log) == root
    assert last_link(log + b"\n") == ""
    assert last_link(b'{"sha256":"\xc3\xa9') == "\N{REPLACEMENT CHARACTER}" * 2
