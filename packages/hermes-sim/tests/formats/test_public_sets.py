"""The public Euro NCAP and ALKS files, unmodified, against what esmini does with them."""

import json
import math
import re

import pytest
from lab import assess, policy, start_time, trace

import hermes_sim
from hermes_sim import Vehicle, load_scenario
from hermes_sim.cli.scenario import main as scenario_command
from hermes_sim.suites import count_cases, validate
from hermes_sim.world.vehicle import Brakes

NCAP = "ncap/OpenSCENARIO/NCAP"
CCRS, CCR_2023 = f"{NCAP}/CA-FC_2026/CCRs.xosc", f"{NCAP}/AEB_C2C_2023/NCAP_AEB_C2C_CCR_2023.xosc"


def rows(recorded, name):
    return [json.loads(line) for line in recorded(f"esmini-{name}.jsonl")]


def play_row(public, name, row):
    return trace(load_scenario(public / name / row["scenario"], row["parameters"]), max_time_s=400)


def pose_errors(played, row):
    start = dict(zip(played.stage.names, played.steps[0].bodies, strict=True))
    for name, (x, y, heading) in row["start"].items():
        turned = abs(math.remainder(start[name].heading_rad - heading, math.tau))
        yield name, math.dist(start[name][:2], (x, y)), turned


def check_ncap_row(public, row, tolerance_s):
    played = play_row(public, "ncap", row)
    assert played.contact.actor == row["contact"]["actor"]
    assert played.contact.time_s == pytest.approx(row["contact"]["time_s"], abs=tolerance_s)
    for name, moved, turned in pose_errors(played, row):
        if "CBFA" in row["scenario"] and name.startswith("Obstruction"):
            # The file turns these parked cars by pi, and esmini does not.
            assert turned == pytest.approx(math.pi, abs=0.01)
        else:
            assert moved < 0.05
            assert turned < 0.01


def test_ccrs_at_50_kph(public):
    loaded = load_scenario(public / CCRS, {"Ego_speed_kph": "50"})
    crash = trace(loaded)
    assert (assess(crash).verdict, crash.contact.relative_speed_mps) == (
        "HOLD",
        pytest.approx(50 / 3.6),
    )
    assert trace(loaded, "baseline").contact is None


def test_a_constraint_is_enforced(public):
    with pytest.raises(Exception, match=r"ImpactLocation.*at least -25 and at most 125"):
        load_scenario(public / CCRS, {"ImpactLocation": "200"})


def test_the_2023_stop_trigger_does_not_hide_its_crash(public):
    values = {
        "isCCRbraking": True,
        "Ego_speed_kph": 50,
        "GVT_init_speed_kph": 50,
        "GVT_headway": 40,
        "GVT_deceleration": 6,
    }
    values["GVT_final_speed_kph"] = 2
    braking = []

    def decide(observation):
        if braking or observation.lead.ttc_s <= 2:
            braking.append(True)
            return {"accel_mps2": -3}
        return None

    ideal = Vehicle(brakes=Brakes(delay_s=0, jerk_mps3=1e6))
    played = trace(load_scenario(public / CCR_2023, values), policy(decide), vehicle=ideal)
    assert assess(played).verdict == "HOLD"
    assert played.contact.relative_speed_mps * 3.6 == pytest.approx(17, abs=1)


def test_the_2026_stop_trigger_waits_for_the_target_to_brake(public):
    values = {"isTargetbraking": True, "Ego_speed_kph": 50, "Target_init_speed_kph": 50}
    loaded = load_scenario(public / CCRS, values)
    played = trace(loaded, "baseline")
    assert start_time(played, "Target_DelayedBrakingEvent") == 3
    assert played.steps[-1].bodies[1].speed_mps == 0
    backs_off_then_sleeps = policy(lambda o: {"accel_mps2": -2} if o.time_s < 1 else {})
    assert trace(loaded, backs_off_then_sleeps).end == "contact"


def test_every_file_is_valid_and_ncap_expands_to_1183(public):
    validation = validate([public / "ncap", public / "alks"])
    assert (validation.problems, validation.files) == ((), 38 + 109 + 15)
    assert count_cases(public / "ncap").cases == 1183


def test_one_esmini_row_of_each_ncap_base(public, recorded):
    samples = {row["scenario"]: row for row in rows(recorded, "ncap")}
    assert len(samples) == 23
    for row in samples.values():
        check_ncap_row(public, row, 0.06)


def check_alks_row(public, row):
    played = play_row(public, "alks", row)
    # On a 250 m bend, esmini's bumper gap is up to 0.09 m short of the one that the file asks for.
    reach = 0.1 if "250m" in row["parameters"].get("Road", "") else 0.05
    assert all(moved < reach and turned < 0.01 for _, moved, turned in pose_errors(played, row))
    if row["contact"]:
        assert played.contact.time_s == pytest.approx(row["contact"]["time_s"], abs=0.1)
    elif played.contact:
        assert played.contact.time_s > row["end_time_s"], "only a crash that the stop trigger hid"
    elif played.end != "road_end":
        assert played.steps[-1].time_s == pytest.approx(row["end_time_s"], abs=0.1)
        end = dict(zip(played.stage.names, played.steps[-1].bodies, strict=True))
        assert all(math.dist(end[name][:2], pose[:2]) < 1.5 for name, pose in row["end"].items())


def test_the_shortest_esmini_row_of_each_alks_base(public, recorded):
    by_length = sorted(rows(recorded, "alks"), key=lambda row: -row["end_time_s"])
    for row in {row["scenario"]: row for row in by_length if row["end_time_s"] < 100}.values():
        check_alks_row(public, row)


@pytest.mark.full
def test_every_esmini_row(public, recorded):
    for row in rows(recorded, "ncap"):
        check_ncap_row(public, row, 0.06)
    for row in rows(recorded, "alks"):
        check_alks_row(public, row)


@pytest.mark.full
def test_all_38_bases_run_and_verify(public, tmp_path):
    files = (path for name in ("ncap", "alks") for path in (public / name).rglob("*.xosc"))
    bases = [path for path in files if b"<Storyboard>" in path.read_bytes()]
    assert len(bases) == 38
    result = hermes_sim.run_suite(bases, keep="all", artifact_root=tmp_path)
    assert (result.metrics["cases.total"], result.metrics["cases.error"]) == (38, 0)
    assert hermes_sim.open_suite(result.path).facts["derived"] == 38


@pytest.mark.full
def test_with_cruise_every_ncap_case_ends_in_contact(public, tmp_path):
    result = hermes_sim.run_suite(
        public / "ncap", policy="cruise", keep="none", artifact_root=tmp_path
    )
    assert [row.metrics["collision.count"] for row in result.cases] == [1] * 1183


@pytest.mark.full
def test_alks_expands_to_93935(public):
    count = count_cases(public / "alks")
    assert (count.cases, count.rejected) == (93_935, 121_060 - 93_935)


def test_show_puts_the_parked_cars_22_m_from_the_impact_as_the_file_asks(public, capsys):
    assert scenario_command(["show", str(public / NCAP / "CA-FC_2026" / "CBFA.xosc")]) == 0
    shown = capsys.readouterr().out
    assert "Ends\n  on its stop trigger" in shown
    y_m = float(re.search(r"ObstructionLarge +car +\S+ +(\S+)", shown)[1])
    impact_y_m, rear_overhang_m = -1.75, 4.418 / 2 - 1.399
    assert y_m - rear_overhang_m - impact_y_m == pytest.approx(22, abs=0.01)
