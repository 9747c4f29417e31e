"""Whatever a controller answers, its packed actions give the same run again."""

import random

import pytest
from lab import SHIPPED, packed_root, policy, read_events, sha256

import hermes_evidence as evidence
import hermes_sim
from hermes_evidence import InvalidEvidenceError
from hermes_sim import Action
from hermes_sim.trace.recording import Recording

NUMBERS = (0.0, -0.0, 1.0, -9.5, 1e-300, 1e300, 0.1 + 0.2)
SIGNALS = (*NUMBERS, True, False, "", "on", 'a "\n\0 é', None)


def any_action(draw):
    names = draw.sample(["mode", "gap", "a/b", "é", ""], draw.randrange(4))
    return {
        "accel_mps2": draw.choice([None, *NUMBERS]),
        "steer_rad": draw.choice([None, None, *NUMBERS]),
        "warning": draw.randrange(4),
        "signals": {name: draw.choice(SIGNALS) for name in names},
    }


@pytest.mark.parametrize("seed", range(20))
def test_packing_keeps_every_bit_and_the_order_of_signals(seed):
    draw = random.Random(seed)
    few = [Action(**any_action(draw)) for _ in range(5)]
    actions = [draw.choice(few) for _ in range(draw.randrange(60))]
    assert repr(Recording.unpack(Recording(actions).pack(), "f").actions) == repr(actions)


def test_a_zero_keeps_its_sign():
    actions = [Action(accel_mps2=zero, signals={"a": zero}) for zero in (0.0, -0.0, 0.0)]
    assert repr(Recording.unpack(Recording(actions).pack(), "f").actions) == repr(actions)


@pytest.mark.parametrize("seed", range(3))
def test_a_wild_run_verifies_and_has_the_root_that_the_format_page_defines(tmp_path, seed):
    draw = random.Random(seed)
    wild = policy(lambda _: any_action(draw) | {"accel_mps2": -1.0, "steer_rad": -0.0})
    (tmp_path / "long.yaml").write_text("actors: {ego: {speed_mps: 20}}\nduration_s: 25")
    scenario = SHIPPED / "fault_injection.yaml" if seed else tmp_path / "long.yaml"
    run = hermes_sim.run(scenario, policy=wild, shield="deterministic", artifact_root=tmp_path)
    genesis = sha256((run.path / "execution-context.json").read_bytes())
    assert run.trace_sha256 == packed_root(genesis, read_events(run.path))
    assert evidence.verify(run.path).findings == run.findings


def test_any_cut_or_addition_is_refused():
    data = Recording([Action(accel_mps2=-1.0, signals={"a": 2.0})] * 3).pack()
    for damaged in *(data[:length] for length in range(len(data))), data + b"x":
        with pytest.raises(InvalidEvidenceError, match="malformed"):
            Recording.unpack(damaged, "f")
