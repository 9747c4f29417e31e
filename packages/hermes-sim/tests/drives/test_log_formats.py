"""Each format gives the drive that it holds, and a file as people save it gives the clean one's."""

import struct

import numpy as np
import pytest
from made_logs import (
    approach,
    by_gap,
    by_place,
    column,
    judged,
    map_of,
    placed,
    read,
    status,
    write,
)

import hermes_evidence
import hermes_sim
from hermes_evidence import ConfigurationError, UsageError
from hermes_sim.drives import draft_map

STOPS_SHORT_M = 60 - (20 * 1.5 + 20**2 / 16)


@pytest.fixture(scope="module")
def drives(public):
    return public.parent / "drives"


def test_esminis_log_gives_its_contact_within_one_step(drives):
    contact = read(drives / "esmini-ccrs.csv", ego="Ego").contact
    assert 4.26 - 0.02 <= contact.time_s <= 4.26
    assert contact.relative_speed_mps == pytest.approx(20 / 3.6, abs=1e-4)


def test_an_osi_trace_and_its_long_table_are_one_drive(drives):
    road = drives.parent / "driving/esmini/xodr/fabriksgatan.xodr"
    trace, table = (
        judged(drives / f"osi/pedestrian.{end}", ego=0, gate="recorded-road", road=road)
        for end in ("osi", "csv")
    )
    assert trace.metrics == pytest.approx(table.metrics, abs=1e-3)
    assert status(trace, "boundary.road_edge") == "pass"


def test_mcap_names_its_own_ego_and_a_trace_must_be_told(drives):
    assert len(read(drives / "osi/osi_centerline_example.mcap").names) > 2
    with pytest.raises(UsageError, match="use one of: 0, 1"):
        read(drives / "osi/alks_cut-in.osi")


def test_each_followers_least_gap_is_the_files_own(drives):
    path = drives / "openacc/dynamic_part16.csv"
    table = np.genfromtxt(path, delimiter=",", skip_header=5, names=True)
    for number, name in enumerate(path.read_text().splitlines()[1].split(",")[2:-1], 1):
        least = judged(path, ego=name).metrics["gap.min_m"]
        assert least == pytest.approx(np.nanmin(table[f"IVS{number}"]), abs=0.1)


def test_the_first_of_a_platoon_has_nobody_to_be_judged_against(drives):
    found = judged(drives / "openacc/dynamic_part16.csv", ego="smart_target")
    assert status(found, "collision") == "unavailable"


def test_a_runs_own_csv_is_judged_as_the_run_was(here):
    run = hermes_sim.run("wall.yaml", policy="cruise", run_id="hit")
    found = judged(hermes_evidence.export(run.path, "csv"))
    shared = found.metrics.keys() & run.metrics.keys() - {
        "boundary.min_margin_m",
        "run.duration_s",
        "progress.distance_m",
    }
    assert found.metrics["collision.count"] == 1
    assert {n: found.metrics[n] for n in shared} == pytest.approx(
        {n: run.metrics[n] for n in shared}, abs=1e-4
    )


def _osi(path, *, view=False, overhead_m=None):
    from osi3.osi_sensorview_pb2 import SensorView

    with path.open("wb") as stream:
        for n in range(60):
            message = SensorView()
            truth = message.global_ground_truth
            truth.timestamp.seconds, truth.timestamp.nanos = divmod(n * 10**8, 10**9)
            truth.host_vehicle_id.value = 7
            car, wall = truth.moving_object.add(), truth.stationary_object.add()
            car.id.value, car.base.velocity.x = 7, 10
            for base, x, z in (car.base, n, 0.75), (wall.base, 34, 0.75 + (overhead_m or 0)):
                base.position.x, base.position.z = x, z
                base.dimension.length, base.dimension.width, base.dimension.height = 4, 2, 1.5
            data = (message if view else truth).SerializeToString()
            stream.write(struct.pack("<I", len(data)) + data)
    return path


@pytest.mark.parametrize("view", [False, True])
def test_osis_stationary_objects_are_hit_unless_they_are_overhead(tmp_path, view):
    assert read(_osi(tmp_path / "a.osi", view=view)).contact.time_s == pytest.approx(3.0)
    assert read(_osi(tmp_path / "b.osi", view=view, overhead_m=4)).contact is None


def test_a_cut_osi_trace_is_refused(tmp_path):
    path = _osi(tmp_path / "a.osi")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ConfigurationError, match="message 60 is cut short"):
        read(path)


def test_parquet_with_dates(tmp_path):
    import pyarrow
    import pyarrow.parquet

    log = approach()
    stamps = np.datetime64("2026-03-01T23:59:58") + (log["t"] * 1000).round().astype("m8[ms]")
    pyarrow.parquet.write_table(pyarrow.table(log | {"t": stamps}), tmp_path / "a.parquet")
    found = judged(tmp_path / "a.parquet", by_gap(time=column("t", "date")))
    assert found.metrics["gap.min_m"] == pytest.approx(STOPS_SHORT_M, abs=1e-3)


def test_mdf_with_a_clock_for_each_group_and_a_warning_logged_on_change(tmp_path):
    from asammdf import MDF, Signal

    fast, slow, file = approach(), approach(rate=20), MDF(version="4.10")
    file.append([Signal(fast["v"] * 3.6, fast["t"], name="v", unit="km/h")])
    file.append([Signal(slow["gap"], slow["t"], name="gap", unit="m")])
    file.append([Signal(np.array([0, 1], "u1"), np.array([0.0, 0.7]), name="fcw")])
    path = file.save(tmp_path / "a.mf4")
    ego = {"speed": column("v", "km/h"), "warning": column("fcw", hold=True)}
    found = judged(path, by_gap(ego, time=None))
    assert found.metrics["gap.min_m"] == pytest.approx(STOPS_SHORT_M, abs=1e-3)
    assert found.metrics["warning.first_s"] == 0.7
    with pytest.raises(ConfigurationError, match="gives v in km/h, and the map in m/s"):
        read(path, by_gap(time=None))


def _spelt(text, separator):
    return text.replace(",", separator)


SAVED = {
    "bom and crlf": lambda t: ("\ufeff" + t.replace("\n", "\r\n")).encode(),
    "utf-16 and tabs": lambda t: _spelt(t, "\t").encode("utf-16"),
    "decimal commas": lambda t: _spelt(t, ";").replace(".", ",").encode(),
    "spaces": lambda t: _spelt(t, "   ").encode(),
    "title rows": lambda t: f"Test day,3,2026\n\nCar,A\n{t}\n,,,,\n".encode(),
    "a row of units": lambda t: t.replace("gap\n", "gap\ns,m,m/s,m/s²,m\n", 1).encode("cp1252"),
    "capitals and quotes": lambda t: "\n".join(
        ",".join(f'"{c}"' for c in line.upper().split(",")) for line in t.splitlines()
    ).encode(),
    "a separator at each end": lambda t: t.replace("\n", ",\n").encode(),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_files_result(tmp_path, saved):
    clean = write(tmp_path / "a.csv", approach(rate=20))
    (tmp_path / "b.csv").write_bytes(SAVED[saved](clean.read_text()))
    assert judged(tmp_path / "b.csv", by_gap()).metrics == judged(clean, by_gap()).metrics


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\n0.5,10.0,20.0,", "\n0.5,10.0,2O.0,", r"b.csv:12: '2O.0' in v is not a number"),
        ("\n0.5,10.0,20.0,", "\n0.5,10.0,inf,", "'inf' in v is not a number"),
        ("\n0.5,10.0,20.0,", "\n0.5,20.0,", "b.csv:12: this row has 4 cells"),
        ("\n0.5,10.0,20.0,", "\n0.5,10,0,20.0,", "this row has 6 cells"),
        ("\n0.5,", "\n0.1,", "time goes back from 0.45 s to 0.1 s"),
        ("\n0.5,", "\n0.45,", "two values of gap at 0.45 s"),
        ("\n0.5,", "\n,", "a row after 0.45 s has no time"),
        ("t,s,", "t,v,", "2 columns are named v"),
    ],
)
def test_a_damaged_table_is_refused_with_its_cause(tmp_path, old, new, message):
    text = write(tmp_path / "a.csv", approach(rate=20)).read_text()
    (tmp_path / "b.csv").write_text(text.replace(old, new, 1))
    with pytest.raises(ConfigurationError, match=message):
        read(tmp_path / "b.csv", by_gap())


def test_a_comma_that_may_mark_thousands_is_not_guessed(tmp_path):
    (tmp_path / "a.csv").write_text("t;v;gap\n" + "".join(f"{n};10;1,200\n" for n in range(9)))
    with pytest.raises(ConfigurationError, match="may mark decimals or thousands"):
        read(tmp_path / "a.csv", by_gap())


def test_a_draft_takes_units_only_from_the_file_and_is_refused_until_completed(tmp_path):
    log = approach()
    names = {"Time [ms]": log["t"] * 1000, "Speed": log["v"] * 3.6, "Range (m)": log["gap"]}
    path, saved = write(tmp_path / "a.csv", names), tmp_path / "map.yaml"
    with pytest.raises(ConfigurationError, match="needs a map") as refusal:
        read(path)
    text = draft_map(path, saved)
    assert refusal.value.details == text
    with pytest.raises(ConfigurationError, match=r"speed\.unit: FILL_IN is not a unit"):
        read(path, saved)
    saved.write_text(text.replace("unit: FILL_IN", "unit: km/h"))
    assert judged(path, saved).metrics["gap.min_m"] == pytest.approx(STOPS_SHORT_M, abs=1e-3)


def test_neither_a_unit_nor_a_reference_point_nor_a_facing_is_guessed(tmp_path):
    path = write(tmp_path / "a.csv", placed(approach()))
    with pytest.raises(ConfigurationError, match="a unit is never guessed"):
        map_of({"speed": column("v")})
    with pytest.raises(ConfigurationError, match="does not say where on ego its position is"):
        read(path, by_place({"behind_front_m": None}))
    with pytest.raises(ConfigurationError, match="nothing tells which way it faces"):
        read(path, by_place(target={"parallel": None}))


def test_a_radars_tracks_in_a_long_table(tmp_path):
    log = approach(rate=20)
    twice = {name: np.repeat(values, 2) for name, values in log.items()}
    count = len(log["t"])
    twice |= {"id": np.tile([5, 9], count), "left": np.tile([0.0, 3.5], count)}
    twice["gap"] = twice["gap"] - np.tile([0.0, 30.0], count)
    found = judged(
        write(tmp_path / "a.csv", twice), by_gap(target={"id": "id", "offset": column("left", "m")})
    )
    assert found.metrics["collision.count"] == 0
    assert found.metrics["gap.min_m"] == pytest.approx(STOPS_SHORT_M, abs=1e-3)


def test_no_actor_drops_out_with_a_respelt_or_missing_column(here):
    run = hermes_sim.run("wall.yaml", policy="cruise")
    names, rest = hermes_evidence.export(run.path, "csv").read_text().split("\n", 1)
    (here / "a.csv").write_text(f"{names.replace('_', ' ').title()}\n{rest}")
    assert read(here / "a.csv").contact is not None
    (here / "b.csv").write_text(
        f"{names.replace('.x_m', '.east').replace('ego.east', 'ego.x_m')}\n{rest}"
    )
    with pytest.raises(ConfigurationError, match="name or position is missing"):
        read(here / "b.csv")
