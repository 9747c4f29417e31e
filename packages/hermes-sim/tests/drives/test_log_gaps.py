"""What a log does not show cannot pass. Each test hides a failure in the cheapest way."""

from typing import ClassVar

import attrs
import numpy as np
import pytest
from made_logs import approach, by_gap, by_place, column, judged, placed, read, status, write

from hermes_evidence import Finding, Severity, Status
from hermes_evidence.judging import load_gate
from hermes_evidence.verifiers import Judgement
from hermes_sim.judging import judge

# It drives through the target's place from 3 s to 3.4 s.
THROUGH = placed(approach(brakes_at=99, seconds=6))


def blanked(log, since, until, *names):
    hidden = (log["t"] > since) & (log["t"] < until)
    return log | {name: np.where(hidden, np.nan, log[name]) for name in names}


def test_the_whole_log_shows_the_contact(tmp_path):
    assert read(write(tmp_path / "a.csv", THROUGH), by_place()).contact.time_s == pytest.approx(3)


@pytest.mark.parametrize(
    "hide",
    [
        lambda path: write(path, THROUGH, (THROUGH["t"] < 2.8) | (THROUGH["t"] > 3.6)),
        lambda path: write(path, blanked(THROUGH, 2.8, 3.6, "tx")),
        lambda path: write(path, blanked(THROUGH, 2.8, 3.6, "y")),
        lambda path: write(path, blanked(THROUGH, 1.0, 9.0, "tx", "ty")),
        lambda path: write(path, blanked(THROUGH, -1.0, 9.0, "tx", "ty")),
    ],
    ids=["rows", "target", "ego", "target to the end", "target throughout"],
)
def test_a_contact_in_a_gap_is_no_pass(tmp_path, hide):
    found = judged(hide(tmp_path / "a.csv"), by_place())
    assert (found.verdict, status(found, "collision")) == ("HOLD", "unavailable")
    assert found.metrics["collision.count"] is found.metrics["gap.min_m"] is None


@pytest.mark.parametrize("more", [{"simulated": True}, {"target": {"absent_when_blank": True}}])
def test_a_target_that_vanishes_on_a_collision_course_is_no_pass(tmp_path, more):
    path = write(tmp_path / "a.csv", blanked(THROUGH, 2.0, 9.0, "tx", "ty"))
    assert status(judged(path, by_place(**more)), "collision") == "unavailable"


def test_a_contact_just_after_a_gap_is_certain_but_has_no_time_or_speed(tmp_path):
    found = judged(write(tmp_path / "a.csv", blanked(THROUGH, 2.5, 3.1, "tx")), by_place())
    assert status(found, "collision") == "unavailable"
    assert (found.metrics["collision.count"], found.metrics["collision.time_s"]) == (1, None)


def test_a_short_dropout_is_bridged_and_a_far_gap_hides_no_contact(tmp_path):
    assert read(write(tmp_path / "a.csv", blanked(THROUGH, 2.9, 3.15, "tx")), by_place()).gaps == ()
    found = judged(write(tmp_path / "b.csv", blanked(approach(), 0.2, 0.9, "gap")), by_gap())
    assert (status(found, "collision"), found.metrics["gap.min_m"]) == ("pass", pytest.approx(5))


def test_a_least_gap_at_the_edge_of_a_gap_is_not_known(tmp_path):
    times = np.arange(400) / 20
    log = {"t": times, "v": np.full(400, 20.0), "gap": 30 + 0.05 * (times - 10) ** 2}
    found = judged(write(tmp_path / "a.csv", blanked(log, 9.4, 10.6, "gap")), by_gap())
    assert (status(found, "collision"), found.metrics["gap.min_m"]) == ("pass", None)


def test_hard_braking_in_a_gap_is_not_comfortable_and_one_that_was_seen_fails(tmp_path):
    log = approach(200)
    hidden = judged(write(tmp_path / "a.csv", blanked(log, 1.3, 4.3, "v")), by_gap())
    assert status(hidden, "comfort.deceleration") == "unavailable"
    seen = judged(write(tmp_path / "b.csv", blanked(log, 0.2, 0.9, "v")), by_gap())
    assert status(seen, "comfort.deceleration") == "fail"


def test_a_log_that_is_cut_before_the_outcome_is_no_pass(tmp_path):
    path = write(tmp_path / "a.csv", THROUGH)
    assert status(judged(path, by_place(), to_s=2.0), "episode.complete") == "unavailable"
    assert read(path, by_place(), to_s=2.95).contact.time_s == pytest.approx(3)


def test_a_contact_that_the_log_reports_and_the_boxes_do_not_show_is_no_pass(tmp_path):
    log = approach()
    path = write(tmp_path / "a.csv", log | {"switch": log["t"] > 3.9})
    assert status(judged(path, by_gap({"contact": column("switch")})), "collision") == "unavailable"


def test_a_receiver_that_freezes_has_lost_its_place(tmp_path):
    frozen = THROUGH | {
        "x": np.minimum(THROUGH["x"], 50.0) + (THROUGH["t"] > 5) * (THROUGH["x"] - 50)
    }
    longer = {"speed": column("v", "m/s")}
    assert (
        status(judged(write(tmp_path / "a.csv", frozen), by_place(longer)), "collision") != "pass"
    )


def test_missing_channels_are_unavailable_and_never_zero(tmp_path):
    found = judged(write(tmp_path / "a.csv", approach()), by_gap(), gate="driving")
    for finding in "boundary.road_edge", "comfort.lateral_acceleration", "latency.observation_age":
        assert status(found, finding) == "unavailable"
    assert found.unavailable["warning.first_s"] == "the log has no warning channel"
    assert found.metrics["comfort.max_lateral_accel_mps2"] is None


def test_a_verifier_that_names_no_channels_cannot_pass_on_placeholders(tmp_path):
    @attrs.frozen
    class Lenient:
        id: ClassVar[str] = "lenient"
        version: ClassVar[int] = 1
        evidence_kind: ClassVar[str] = "hermes.driving-run"
        finding_ids: ClassVar[tuple[str, ...]] = ("lenient",)

        def judge(self, trace):
            return Judgement(
                [Finding(id="lenient", severity=Severity.HARD, status=Status.PASS, message="")]
            )

    gate = attrs.evolve(load_gate("recorded"), verifiers=(Lenient(),))
    found = judge(read(write(tmp_path / "a.csv", approach()), by_gap()), gate)
    assert status(found, "lenient") == "unavailable"


def test_a_car_that_never_moved_was_not_tested(tmp_path):
    log = {"t": np.arange(50) / 10, "v": np.zeros(50), "gap": np.full(50, 9.0)}
    assert status(judged(write(tmp_path / "a.csv", log), by_gap()), "episode.tested") == "fail"
