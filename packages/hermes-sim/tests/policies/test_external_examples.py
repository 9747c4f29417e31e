"""One controller in Python, in C++ and as an FMU; and the C++ header."""

import subprocess
import sys
from typing import Any

import pytest
from external_support import FILES, SCENARIOS, candidates, compile_with, played
from hypothesis import example, given, settings
from hypothesis import strategies as st

import hermes_sim
from hermes_evidence import Verdict
from hermes_evidence._kit import documents
from hermes_evidence._kit.errors import OperationalError
from hermes_sim.shipped import STARTER_FILES
from hermes_sim.suites import run_suite

CPP = STARTER_FILES / "policies" / "cpp"
PYTHON = f"{STARTER_FILES / 'policies' / 'my_policy.py'}:BrakeOnTtc"
CUT_IN = SCENARIOS / "near_cut_in.yaml"


def build(source, folder):
    strict = ("-std=c++17", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror")
    compile_with("c++", *strict, "-I", CPP, source, "-o", folder / source.stem)
    return f"exec:{folder / source.stem}"


@pytest.fixture(scope="module")
def three_forms(tmp_path_factory):
    """For one threshold, the policy and configuration of each form."""
    folder = tmp_path_factory.mktemp("forms")
    program = build(CPP / "brake_on_ttc.cpp", folder)
    builder = [sys.executable, "-B", "-m", "pythonfmu", "build"]
    subprocess.run([*builder, "-f", FILES / "brake_on_ttc_fmu.py", "-d", folder], check=True)
    signal_map = documents.load(FILES / "brake_on_ttc_map.yaml", dict[str, Any])

    def forms(brake_ttc_s):
        tuning = {"brake_ttc_s": brake_ttc_s}
        return [
            (PYTHON, tuning),
            (program, {"parameters": tuning}),
            (f"fmu:{folder / 'BrakeOnTtc.fmu'}", {"parameters": tuning, **signal_map}),
        ]

    return forms


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    return build(FILES / "mirror.cpp", tmp_path_factory.mktemp("mirror"))


def agreed_verdict(forms, scenario, root):
    python, *others = (
        hermes_sim.run(scenario, policy=policy, policy_config=config, artifact_root=root)
        for policy, config in forms
    )
    for other in others:
        assert (other.verdict, other.findings) == (python.verdict, python.findings)
        assert other.trace.steps == python.trace.steps
    return python.verdict


@pytest.mark.parametrize(
    ("name", "brake_ttc_s", "verdict"),
    [
        ("nominal", 2.0, Verdict.PASS),
        ("braking_lead", 2.0, Verdict.CONDITIONAL),
        ("braking_lead", 0.3, Verdict.HOLD),
    ],
)
def test_the_three_forms_get_the_same_verdict(three_forms, name, brake_ttc_s, verdict, tmp_path):
    assert agreed_verdict(three_forms(brake_ttc_s), SCENARIOS / f"{name}.yaml", tmp_path) == verdict


@pytest.mark.full
def test_the_three_forms_give_the_same_rows_in_a_suite(three_forms, tmp_path):
    names = ("braking_suite", "nominal", "hidden_pedestrian", "fault_injection")
    sources = [SCENARIOS / f"{name}.yaml" for name in names]

    def rows(policy, config):
        result = run_suite(
            sources, policy=policy, policy_config=config, jobs=1, artifact_root=tmp_path
        )
        return [row | {"trace_sha256": None} for row in result.to_rows()]

    python, cpp, fmu = (rows(*form) for form in three_forms(2.0))
    assert python == cpp == fmu
    assert len(python) == 39
    assert {row["verdict"] for row in python} == {"PASS", "CONDITIONAL", "HOLD"}


def test_the_header_reads_every_field_exactly(mirror):
    config = {"parameters": {"text": "", "number": 0, "nested": [{"a": [[], {}]}, None, True]}}
    result = played(mirror, config, CUT_IN, max_time_s=3, seed=2**63 - 1)
    assert result.log == b"printed\n"
    assert len(result.trace.steps) > 50
    for step in result.trace.steps[:-1]:
        seen = step.observation
        parts = {
            "ego": seen.ego,
            "driver": seen.driver,
            "lane": seen.lane,
            "last": seen.objects[-1],
        }
        assert step.candidate.signals == {
            **{f"{p}.{k}": v for p, part in parts.items() for k, v in part._asdict().items()},
            "seen.time_s": seen.time_s,
            "seen.age_s": seen.age_s,
            "context.cycle_s": 0.02,
            "seed": str(2**63 - 1),
            "delay_s": 0.1,
            "text": "",
            "number": 0,
        }
        assert (step.candidate.accel_mps2, step.candidate.steer_rad) == (-0.5, 0.001)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(text=st.text(), number=st.floats(allow_nan=False, allow_infinity=False))
@example(text='"\\/\b\f\n\r\t\0\x1f\x7f é \u2028 🚗 \\u0041', number=5e-324)
def test_any_text_and_number_survive_the_header(mirror, text, number):
    config = {"parameters": {"text": text, "number": number}}
    signals = candidates(played(mirror, config, max_time_s=0.02))[0].signals
    assert (signals["text"], signals["number"]) == (text, number)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"number": "two"}, "it reported: number must be a number"),
        ({"number": 1, "divisor": 0}, "it reported: accel_mps2 is not finite"),
    ],
)
def test_an_exception_in_cpp_becomes_the_error(mirror, parameters, message):
    with pytest.raises(OperationalError, match=message):
        played(mirror, {"parameters": {"text": "", **parameters}})
