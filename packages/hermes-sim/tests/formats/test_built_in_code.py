"""A scenario that is built in code gets the checks that a file's reader makes."""

import pytest

import hermes_sim
from hermes_evidence import ConfigurationError
from hermes_sim.scenario import Actor, Event
from hermes_sim.scenario.actions import SetSpeed


def test_an_action_on_nobody_is_refused_by_name():
    scenario = hermes_sim.Scenario(
        name="typo",
        duration_s=1,
        actors={"ego": Actor(speed_mps=20), "lead": Actor(gap_m=25)},
        events=(Event(actions=(SetSpeed(actor="laed", to_mps=0),)),),
    )
    with pytest.raises(ConfigurationError, match=r"events\.0\.actions\.0\.actor: .*'laed'"):
        hermes_sim.evaluate(scenario)
