"""`fmu:` policies, on an FMI 3 unit that gives its inputs back."""

import hashlib
import pickle
import re
import sys
import zipfile
from pathlib import Path

import fmpy
import pytest
from external_support import BRAKING_LEAD, FILES, SCENARIOS, candidates, compile_with, played

import hermes_sim
from hermes_evidence import reproduce
from hermes_evidence._kit.errors import ConfigurationError, OperationalError
from hermes_sim import Runner
from hermes_sim.policies.external.signals import find_signal, reader
from hermes_sim.policies.loading import load_policy
from hermes_sim.world.observation import Observation
from hermes_sim.world.readings import DetectedObject

DESCRIPTION = (FILES / "probe.xml").read_text()
INPUTS = {"number": "time_s", "small": "object_count"}


def pack(path, description=DESCRIPTION, library=None):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("modelDescription.xml", description)
        if library:
            archive.write(library, f"binaries/{fmpy.platform_tuple}/{library.name}")
        else:
            archive.writestr("binaries/x86_64-windows/probe.dll", "")
    return path


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    folder, headers = tmp_path_factory.mktemp("probe"), Path(fmpy.__file__).with_name("c-code")
    # FMPy wants every function of the standard, so the rest do nothing.
    names = set(re.findall(r"fmi3FullName\((fmi3\w+)\)", (headers / "fmi3Functions.h").read_text()))
    stubs = folder / "stubs.c"
    stubs.write_text("".join(f"__attribute__((weak)) int {n}() {{ return 0; }}\n" for n in names))
    library = folder / f"probe{fmpy.sharedLibraryExtension}"
    compile_with("cc", "-shared", "-fPIC", "-I", headers, FILES / "probe.c", stubs, "-o", library)
    return pack(folder / "probe.fmu", library=library)


def test_signals_go_in_and_come_back_on_the_fmus_own_cycle(probe):
    inputs = {
        "number": {"signal": "ego.speed_mps", "scale": 3.6, "offset": 1},
        "small": {"signal": "lead.kind", "codes": {"car": 7}},
    }
    result = played(f"fmu:{probe}", {"inputs": inputs})
    actions = candidates(result)
    assert actions[0].accel_mps2 == -1
    assert actions[0].signals == pytest.approx(
        {"clock": 0.05, "first": 51, "number": 51, "small": 7, "kind": "car"}
    )
    clock_ms = [round(action.signals["clock"] * 1000) for action in actions]
    assert clock_ms == [50, 50, 50, 100, 100, 150, 150, 150, 200, 200]
    assert result.log == b"printed by the FMU\n"


def test_what_is_absent_gets_its_stand_in_and_integers_saturate(probe):
    inputs = {
        "number": {"signal": "objects[9].x_m", "scale": 2, "absent": 250},
        "small": {"signal": "ego.speed_mps", "scale": 100},
    }
    config = {"inputs": inputs, "cycle_s": 0.02}
    result = played(f"fmu:{probe}", config, SCENARIOS / "hidden_pedestrian.yaml")
    signals = candidates(result)[0].signals
    assert (signals["number"], signals["small"], signals["kind"]) == (250, 255, "")
    assert signals["clock"] == 0.02


def test_objects_are_numbered_from_the_nearest():
    def at(number, x_m, y_m, closing_mps):
        motion, size = (0.0,) * 5, (1.0,) * 3
        return DetectedObject(number, "car", x_m, y_m, *motion, *size, x_m, closing_mps, not y_m)

    objects = (at(1, 30.0, 0.0, 10.0), at(2, 3.0, 40.0, 0.0), at(3, -5.0, 2.0, 0.0))
    read = reader(Observation(0.0, 0.0, None, None, None, objects))
    expected = {
        "objects[0].id": 3,
        "objects[1].id": 1,
        "objects[2].id": 2,
        "objects[2].present": True,
        "objects[3].present": False,
        "objects[3].id": None,
        "object_count": 3,
        "lead.ttc_s": 3.0,
        "objects[0].ttc_s": 1000.0,
        "objects[3].ttc_s": 1000.0,
        "lane.present": False,
        "lane.offset_m": None,
    }
    assert {name: read(find_signal(name)) for name in expected} == expected


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (1, "the variable accel_mps2 is not finite"),
        (2, "the FMU asked to end the simulation"),
        (3, "it exited with status 9"),
        (4, "no reply within 1 s"),
        (5, r"fmi3DoStep failed with status 3 \(error\)"),
    ],
)
def test_a_failing_fmu_is_an_error_with_its_log(probe, fault, message):
    config = {
        "inputs": INPUTS,
        "parameters": {"fault": fault},
        "deadline_s": 1 if fault == 4 else 9,
    }
    with pytest.raises(OperationalError, match=rf"at 0\.1 s: .*{message}") as caught:
        played(f"fmu:{probe}", config)
    assert "printed by the FMU" in caught.value.details


def test_a_run_reproduces_and_a_worker_needs_no_file(probe, tmp_path):
    (copy := tmp_path / "probe.fmu").write_bytes(probe.read_bytes())
    outputs = {"signals.z": "signals.clock", "signals.a": {"variable": "signals.small", "scale": 2}}
    config = {"inputs": dict(reversed(INPUTS.items())), "outputs": outputs}
    choices = {"policy": f"fmu:{copy}", "policy_config": config, "max_time_s": 0.2}
    run = hermes_sim.run(BRAKING_LEAD, artifact_root=tmp_path, **choices)
    identity = run.trace.setup.policy
    assert identity.name == "fmu:probe.fmu"
    assert identity.sha256 == hashlib.sha256(probe.read_bytes()).hexdigest()
    shipped = pickle.dumps(Runner.load(**choices))
    copy.unlink()
    again = pickle.loads(shipped).play(hermes_sim.load_scenario(BRAKING_LEAD))
    assert again.trace.sha256 == run.trace.sha256
    assert "same trace root" in reproduce(run.path, policy=f"fmu:{probe}").to_text()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"inputs": {"number": "time_s"}}, "nothing feeds the input small"),
        ({"inputs": INPUTS | {"numbr": "time_s"}}, "no input numbr .did you mean 'number'"),
        ({"inputs": INPUTS | {"number": "ego.speed"}}, "did you mean 'ego.speed_mps'"),
        ({"inputs": INPUTS | {"number": "lead.gap_m"}}, "could not tell a missing lead"),
        ({"inputs": INPUTS | {"number": "lead.kind"}}, "does not fit the type Float64"),
        ({"inputs": INPUTS | {"lead.kind": "time_s"}}, "does not fit the type String"),
        ({"inputs": INPUTS | {"small": {"signal": "age_s", "codes": {}}}}, "takes no codes"),
        ({"inputs": INPUTS | {"table": "time_s"}}, "table is an array"),
        ({"parameters": {"number": 1}}, "also has a constant"),
        ({"parameters": {"falt": 1}}, "did you mean 'fault'"),
        ({"parameters": {"fault": 1.5}}, "does not fit the type Int32"),
        ({"parameters": {"fault": 2**31}}, "does not fit the type Int32"),
        ({"parameters": {"fault": "1"}}, "does not fit the type Int32"),
        ({"outputs": {"steer": "signals.clock"}}, "did you mean 'steer_rad'"),
        ({"outputs": {"warning": "signals.kind"}}, "is a String"),
        ({"outputs": {"warning": {"variable": "fault", "when": "on"}}}, "no output on"),
    ],
)
def test_a_map_that_does_not_fit_is_refused_before_anything_runs(config, message, tmp_path):
    with pytest.raises(ConfigurationError, match=message):
        load_policy(f"fmu:{pack(tmp_path / 'a.fmu')}", {"inputs": INPUTS} | config)


@pytest.mark.parametrize(
    "config",
    [
        {"inputs": {"number": "lead.gap_m", "small": "lead.present"}},
        {"inputs": {"number": "objects[4].x_m", "small": "object_count"}},
        {"inputs": {"number": "lead.ttc_s"}, "parameters": {"small": 3}},
    ],
)
def test_a_flag_a_count_or_a_constant_completes_a_map(config, tmp_path):
    stored = load_policy(f"fmu:{pack(tmp_path / 'a.fmu')}", config).identity.config
    assert (stored["inputs"], stored["cycle_s"]) == (config["inputs"], 0.05)


def test_a_problem_in_a_map_names_its_line(tmp_path):
    (config := tmp_path / "map.yaml").write_text("inputs:\n  small: time_s\n  number: speed\n")
    with pytest.raises(
        ConfigurationError, match=r"map\.yaml:3: inputs\.number: there is no signal"
    ):
        load_policy(f"fmu:{pack(tmp_path / 'a.fmu')}", config)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<CoSimulation", "<ModelExchange", "export it for co-simulation"),
        ("</ModelVariables>", "", "not an FMU that FMPy can read"),
        ('"0.05"', '"1e-6"', "set cycle_s"),
        ('"accel_mps2"', '"other"', "no output of the FMU drives or warns"),
    ],
)
def test_an_unusable_fmu_is_refused(old, new, message, tmp_path):
    file = pack(tmp_path / "a.fmu", DESCRIPTION.replace(old, new))
    with pytest.raises(ConfigurationError, match=message):
        load_policy(f"fmu:{file}", {"inputs": INPUTS})


def test_a_missing_file_platform_or_library_is_named(tmp_path, monkeypatch):
    file = pack(tmp_path / "brake.fmu")
    with pytest.raises(ConfigurationError, match=r"did you mean 'brake\.fmu'"):
        load_policy(f"fmu:{tmp_path / 'brak.fmu'}")
    with pytest.raises(OperationalError, match="built for win64"):
        played(f"fmu:{file}", {"inputs": INPUTS})
    monkeypatch.setitem(sys.modules, "fmpy", None)
    with pytest.raises(OperationalError, match=r"hermes-sim\[fmu\]"):
        load_policy(f"fmu:{file}")
