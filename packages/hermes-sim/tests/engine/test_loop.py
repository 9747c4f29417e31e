"""The engine alone, and what is built straight on it."""

import contextlib
import types

import pytest
from lab import SHIPPED

import hermes_sim
from hermes_evidence import UsageError
from hermes_sim import Action, Drive, Runner
from hermes_sim.engine.loop import drive
from hermes_sim.judging.verifiers import Boundary, Collision, Comfort
from hermes_sim.scenario.stage import set_stage
from hermes_sim.simulators.kinematic import Kinematic
from hermes_sim.world.bodies import make_body
from hermes_sim.world.boxes import Box

BRAKING_LEAD = SHIPPED / "braking_lead.yaml"


def test_a_run_is_a_function_of_its_inputs_and_its_answers(tmp_path):
    stored = hermes_sim.run(BRAKING_LEAD, shield="deterministic", artifact_root=tmp_path).trace
    answers = iter(step.candidate for step in stored.steps)
    stage = set_stage(hermes_sim.load_scenario(BRAKING_LEAD))
    controller = contextlib.nullcontext(lambda observation: next(answers))
    again = drive(stage, stored.setup, controller, Kinematic(stage, 0))
    assert again.sha256 == stored.sha256
    assert list(answers) == [Action()]  # The last step asks nothing.


def test_a_drive_is_judged_with_no_scenario_and_no_controller():
    def moment(number):
        ego = make_body(0.0, 0.0, 0.0, 20.0 - 0.5 * number, -5.0)
        return types.SimpleNamespace(number=number, ego=ego, place=None)

    recorded = Drive(
        step_s=0.1,
        names=("ego",),
        kinds=("car",),
        boxes=(Box(length_m=4, width_m=2, height_m=1.5),),
        roads=None,
        steps=tuple(map(moment, range(10))),
        contact=None,
    )
    found = {
        f.id: f for v in (Collision(), Boundary(), Comfort()) for f in v.judge(recorded).findings
    }
    assert (found["comfort.deceleration"].value, found["comfort.deceleration"].status) == (
        5,
        "fail",
    )
    assert found["collision"].status == "pass"
    assert found["boundary.road_edge"].status == "unavailable"


def test_evaluating_gives_the_stored_result_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    choices = {"policy": "cruise", "parameters": {"gap": 30}}
    result = hermes_sim.evaluate(BRAKING_LEAD, **choices)
    assert list(tmp_path.iterdir()) == []
    run = hermes_sim.run(BRAKING_LEAD, **choices)
    assert (result.verdict, result.trace.sha256) == ("HOLD", run.trace_sha256)
    assert (tuple(result.findings), result.metrics) == (run.findings, run.metrics)
    assert "collision" in result._repr_html_()


def test_choices_beside_a_runner_are_refused(tmp_path):
    with pytest.raises(UsageError, match="also seed"):
        hermes_sim.run(BRAKING_LEAD, runner=Runner.load(), seed=3, artifact_root=tmp_path)


def test_opening_a_run_derives_each_step_once(tmp_path, monkeypatch):
    run, steps, step = hermes_sim.run(BRAKING_LEAD, artifact_root=tmp_path), [], Kinematic.step
    monkeypatch.setattr(Kinematic, "step", lambda *given: steps.append(1) or step(*given))
    assert len(hermes_sim.open_run(run.path).trace.steps) == len(steps) + 1
