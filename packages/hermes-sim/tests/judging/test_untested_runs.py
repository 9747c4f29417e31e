"""A run that put its controller to no test is not PASS, and a sound one raises no alarm."""

import pytest
from lab import SHIPPED, assess, failed, policy, scenario, trace

from hermes_evidence import ConfigurationError
from hermes_evidence._kit.gates import parse_gate
from hermes_evidence.findings import explain
from hermes_sim import load_scenario
from hermes_sim.judging import judge

CUT_IN = "{type: lane_change, actor: other, lane: -1, duration_s: 2}"
DRIVER_SLOWS = "{type: speed, actor: ego, to_mps: 9, rate_mps2: 1}"
LATE = "{type: time, value_s: 30}"


def with_events(*events, more=""):
    return (
        "actors: {ego: {speed_mps: 10}, other: {lane: -2, gap_m: 40, speed_mps: 10}}\n"
        f"duration_s: 1\nevents: [{', '.join(events)}]\n{more}"
    )


def event(when, action=CUT_IN, name="hazard", more=""):
    return f"{{name: {name}, when: {when}, actions: [{action}], {more}}}"


def finding(source, name="episode.tested", **choices):
    assessment = assess(trace(source, **choices))
    return assessment.verdict, next(f.message for f in assessment.findings if f.id == name)


SWITCH = "{type: variable, name: armed, value: true}"
ARM = "{type: variable, name: armed, value: true}"
UNARMED = "variables: {armed: false}"
AFTER_FIRST = "{type: state, event: first}"

UNTESTED = {
    "a late trigger": (with_events(event(LATE)), "the event hazard never started"),
    "a hazard at the last moment": (
        with_events(event("{type: time, value_s: 1}")),
        "started at 1 s, as the run was ending",
    ),
    "the driver's own move": (with_events(event(LATE, DRIVER_SLOWS)), "hazard never started"),
    "an act that never starts": (
        with_events(f"{{level: act, when: {LATE}, events: [{{name: e, actions: [{CUT_IN}]}}]}}"),
        "the event e never started",
    ),
    "a switch that is on": (
        with_events(
            event(f"{{type: all, of: [{SWITCH}, {LATE}]}}"), more="variables: {armed: true}"
        ),
        "hazard never started",
    ),
    "a switch that init turns on": (
        with_events(
            event(f"{{type: all, of: [{SWITCH}, {LATE}]}}"), more=f"{UNARMED}\ninit: [{ARM}]"
        ),
        "hazard never started",
    ),
    "a switch that is only one way in": (
        with_events(event(f"{{type: any, of: [{SWITCH}, {LATE}]}}"), more=UNARMED),
        "hazard never started",
    ),
    "a variable that was set too late": (
        with_events(event(LATE, ARM, "first"), event(SWITCH), more=UNARMED),
        "the event hazard never started",
    ),
    "events that wait for each other": (
        with_events(event("{type: state, event: hazard}", name="first"), event(AFTER_FIRST)),
        "the events first, hazard never started",
    ),
    "a trigger with no condition": (with_events(event("{type: any, of: []}")), "never started"),
    "a hazard that silence calls off": (with_events(event("{type: warning}")), "never started"),
    "the sequel of an optional event that ran": (
        with_events(
            event("{type: time, value_s: 0.5}", name="first", more="optional: true"),
            event(AFTER_FIRST),
        ),
        "the event hazard never started",
    ),
    "no handover": (with_events(more="engaged: false"), "the controller never had the car"),
    "a handover at the last moment": (
        with_events(event("{type: time, value_s: 0.96}", "{type: engage, longitudinal: true}"))
        + "engaged: false",
        "had the car for 0.04 s",
    ),
    "a stop at once": (with_events(more="stop: {type: time, value_s: 0}"), "the run ended at 0 s"),
    "a single step": ("actors: {ego: {speed_mps: 10}}\nduration_s: 0.001", "ended at 0.02 s"),
    "a parked ego": ("actors: {ego: {}}\nduration_s: 1", "the ego never moved"),
}

SOUND = {
    "nothing to react to": with_events(),
    "a hazard that starts": with_events(event("{type: time, value_s: 0.2}")),
    "an optional event": with_events(event(LATE, more="optional: true")),
    "no runs": with_events(event(LATE, more="max_runs: 0")),
    "a switch that is off": with_events(
        event(f"{{type: all, of: [{SWITCH}, {LATE}]}}"), more=UNARMED
    ),
    "the sequel of a switched-off event": with_events(
        event(AFTER_FIRST), event(SWITCH, name="first"), more=UNARMED
    ),
    "a variable that only an optional event sets": with_events(
        event(SWITCH), event(LATE, ARM, "first", "optional: true"), more=UNARMED
    ),
    "bookkeeping": with_events(event(LATE, ARM), more=UNARMED),
    "clearing up": with_events(event(LATE, "{type: remove, actor: other}")),
    "a driver's answer to no warning": with_events(event("{type: warning}", DRIVER_SLOWS)),
    "what follows a crash": with_events(event("{type: collision, actor: ego}")),
}


@pytest.mark.parametrize(("source", "cause"), UNTESTED.values(), ids=UNTESTED)
def test_a_run_that_tested_nothing_names_the_cause(source, cause):
    verdict, message = finding(source)
    assert verdict == "CONDITIONAL"
    assert cause in message


@pytest.mark.parametrize("source", SOUND.values(), ids=SOUND)
def test_a_sound_run_raises_no_alarm(source):
    assert finding(source)[0] == "PASS"


def test_a_controller_cannot_pass_by_stopping_short_of_the_trigger():
    source = with_events(event("{type: travelled, actor: ego, value_m: 8.7}"))
    assert failed(trace(source)) == set()
    assert "hazard never started" in finding(source, policy=policy(lambda _: {"accel_mps2": -4}))[1]


def test_a_run_that_is_cut_short_is_told_so_once():
    played = trace(with_events(event(LATE)), max_time_s=0.5)
    assert failed(played) == {"episode.complete"}
    assert "episode.tested" not in {f.id for f in assess(played).findings}
    assert "time limit at 0.5 s; the event hazard never started" in explain(assess(played).findings)


@pytest.mark.parametrize("name", ["braking_lead", "near_cut_in", "hidden_pedestrian", "nominal"])
def test_the_shipped_scenarios_test_the_baseline(name):
    assert "episode.tested" not in failed(
        trace(load_scenario(SHIPPED / f"{name}.yaml"), "baseline")
    )


def monitored(start, *settings):
    events = (
        event(f"{{type: time, value_s: {at}}}", f"{{type: monitor, name: ok, value: {to}}}", name)
        for name, at, to in settings
    )
    return with_events(*events, more=f"monitors: {{ok: {start}}}")


@pytest.mark.parametrize(
    ("source", "verdict", "outcome"),
    [
        (monitored("true", ("a", 9, "false")), "PASS", "is true"),
        (monitored("false", ("a", 0.5, "true")), "PASS", "is true"),
        (monitored("false", ("a", 9, "true")), "HOLD", "never became true"),
        (monitored("true", ("a", 0.2, "false"), ("b", 0.4, "true")), "HOLD", "by a at 0.2 s"),
    ],
)
def test_a_monitor_is_a_requirement(source, verdict, outcome):
    found, message = finding(source, "monitor.ok")
    assert found == verdict
    assert message.endswith(outcome)


def test_a_monitor_that_could_not_be_judged_is_refused():
    with pytest.raises(ConfigurationError, match="no monitor is called 'ok'"):
        scenario(monitored("true", ("a", 1, "false")).replace("{ok:", "{fine:"))
    with pytest.raises(ConfigurationError, match="only an event can set a monitor"):
        scenario(monitored("true", ("a", 1, "false")).replace("name: a,", "level: act,"))


@pytest.mark.parametrize(
    ("needs", "cause"),
    [
        ("verifier: other", "a gate with the verifier other"),
        ("vehicle: van", "the vehicle van"),
        ("shield: true", "a shield"),
        ("simulator: metadrive", "the simulator metadrive"),
        ("seed: 7", "the seed 7"),
    ],
)
def test_a_run_must_have_what_its_scenario_needs(needs, cause):
    source = with_events(more=f"needs: {{{needs}}}")
    assert finding(source) == ("CONDITIONAL", f"the scenario needs {cause}")


def test_needs_that_are_met_raise_no_alarm():
    needs = "needs: {verifier: collision, shield: true, simulator: kinematic, seed: 7}"
    assert finding(with_events(more=needs), shield="deterministic", seed=7)[0] == "PASS"


def test_a_gate_that_judges_nothing_passes_nothing():
    gate = parse_gate(b"name: empty\nverifiers: {}", "gate.yaml")
    assert judge(trace(with_events()), gate).verdict == "CONDITIONAL"
