import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab import SHIPPED, assess, scenario, trace

from hermes_evidence import ConfigurationError
from hermes_evidence._kit.documents import FieldError
from hermes_sim import load_scenario
from hermes_sim.formats.expressions import resolve
from hermes_sim.scenario.dumping import dump_scenario

BRAKING_LEAD = SHIPPED / "braking_lead.yaml"


def test_a_braking_lead_fits_in_20_lines():
    assert len(BRAKING_LEAD.read_text().splitlines()) <= 20
    assert load_scenario(BRAKING_LEAD).events[0].actions[0].rate_mps2 == 8


@pytest.mark.parametrize("name", ["nominal", "near_cut_in", "fault_injection", "hidden_pedestrian"])
def test_the_resolved_form_reads_back_unchanged(tmp_path, name):
    loaded = load_scenario(SHIPPED / f"{name}.yaml")
    (tmp_path / "resolved.yaml").write_bytes(dump_scenario(loaded))
    assert load_scenario(tmp_path / "resolved.yaml") == loaded


def test_parameters_take_units_and_expressions():
    loaded = load_scenario(BRAKING_LEAD, {"speed": "45 mph", "gap": "${$speed * 2}"})
    assert loaded.actors["ego"].speed_mps == pytest.approx(20.1168)
    assert loaded.actors["lead"].gap_m == pytest.approx(40.2336)


@pytest.mark.parametrize(
    ("values", "why"),
    [
        ({"speed": "60"}, "needs a unit"),
        ({"speed": "60 m"}, "needs a unit"),
        ({"gpa": "3"}, "did you mean 'gap'"),
        ({"gap": "1"}, "at least 2"),
        ({"gap": "far"}, "not like the default"),
        ({"decel": "true"}, "not like the default"),
    ],
)
def test_a_wrong_parameter_is_explained(values, why):
    with pytest.raises(ConfigurationError, match=why):
        load_scenario(BRAKING_LEAD, values)


def test_every_wrong_name_is_reported_with_its_line():
    with pytest.raises(ConfigurationError) as caught:
        scenario("""\
        actors:
          ego: {}
          lead: {speed_mps: 3}
        events:
          - when: {type: state, event: brak}
            actions: [{type: speed, actor: leed, to_mps: 0}]
        stop: {type: variable, name: done, value: true}
        """)
    assert sorted(problem.line for problem in caught.value.problems) == [3, 5, 6, 7]
    assert "did you mean 'lead'" in str(caught.value)


@pytest.mark.parametrize(
    ("requirement", "status", "verdict"),
    [
        ("metric: gap.min_m, at_least: 20", "pass", "PASS"),
        ("metric: gap.min_m, at_least: 20.01", "fail", "HOLD"),
        ("metric: gap.min_m, at_most: 19, severity: soft", "fail", "CONDITIONAL"),
        ("metric: ttc.min_s, at_least: 1", "unavailable", "HOLD"),
        ("metric: gap.minimum, at_least: 1", "unavailable", "HOLD"),
    ],
)
def test_a_requirement_is_a_finding_under_its_own_id(requirement, status, verdict):
    assessment = assess(
        trace(f"""
        actors: {{ego: {{speed_mps: 10}}, lead: {{gap_m: 20, speed_mps: 10}}}}
        duration_s: 1
        requirements: [{{id: SYS-12, {requirement}}}]
        """)
    )
    assert (assessment.findings[-1].id, assessment.findings[-1].status) == ("SYS-12", status)
    assert assessment.verdict == verdict


def value(text):
    return resolve("${" + text + "}", {"a": 3.0, "on": True, "word": "abc"}.__getitem__)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 + $a * -4", -10),
        ("8 / 4 / 2 - 1 - 1", -1),
        ("-7 % $a", -1),
        ("pow($a, 2) + sqrt(16) + abs(-1) + sign(-2) + min(1, 2) * max(1, 2)", 15),
        ("round(2.5) + floor(-0.5) + ceil(0.1)", 3),
        ("acos(cos(1)) + asin(sin(0.5)) + atan(tan(0.25)) + pi", 1.75 + math.pi),
        ("not $on or $a > 2 and true", True),
        ("1.5e1 + .5", 15.5),
    ],
)
def test_expressions(text, expected):
    assert value(text) == pytest.approx(expected)


sums = st.recursive(
    st.integers(1, 9).map(str),
    lambda inner: (
        st.tuples(inner, st.sampled_from("+-*"), inner).map(" ".join)
        | inner.map("({})".format)
        | inner.map("-{}".format)
    ),
)


@given(sums)
def test_precedence_is_that_of_python(text):
    assert value(text) == pytest.approx(eval(text))


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "1 / 0",
        "sqrt(-1)",
        "2 ** 3",
        "1 +",
        "(1",
        "1 2",
        "$word * 2",
        "pow(9, 9999)",
        "(" * 500 + "1",
        "1+" * 6000 + "1",
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_expression_is_refused(text):
    with pytest.raises(FieldError):
        value(text)
