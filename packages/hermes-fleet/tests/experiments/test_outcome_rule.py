"""The outcome rule where more is better, and where nothing was measured."""

from types import SimpleNamespace

import pytest

from hermes_fleet.experiments import decision
from hermes_fleet.experiments.attainment import attainment_of
from hermes_fleet.experiments.statistics import Estimate
from hermes_fleet.metrics.measures import Target


@pytest.mark.parametrize(
    ("better", "harm", "outcome"),
    [("lower", (5, 3, 8), "REGRESSED"), ("higher", (-5, -8, -3), "IMPROVED")],
)
def test_a_rise_is_harm_only_where_lower_is_better(better, harm, outcome):
    found = decision.as_harm(Estimate(5, 3, 8), SimpleNamespace(direction=better))
    assert (found, decision.outcome_of(found, 1)) == (harm, outcome)


def test_a_target_that_was_not_measured_stops_an_advance():
    status = attainment_of(None, Target.parse("wait.p90_s<=3"))
    assert status == "NOT_AVAILABLE"
    assert decision.recommend("IMPROVED", [status]) == "RUN_MORE_EXPERIMENTS"
