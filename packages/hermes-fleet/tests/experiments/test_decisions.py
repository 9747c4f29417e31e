import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hermes_fleet.experiments import decision, statistics
from hermes_fleet.experiments.attainment import attainment_of
from hermes_fleet.experiments.power import seeds_for
from hermes_fleet.experiments.statistics import Estimate
from hermes_fleet.metrics.measures import Target


@pytest.mark.parametrize(
    ("low", "high", "outcome", "recommendation"),
    [
        (-90, -30.001, "IMPROVED", "ADVANCE_TO_NEXT_TEST"),
        (-90, -30, "INCONCLUSIVE", "RUN_MORE_EXPERIMENTS"),
        (-30.001, 0, "INCONCLUSIVE", "RUN_MORE_EXPERIMENTS"),
        (-30, 30, "UNCHANGED", "NO_RECOMMENDATION"),
        (0, 30.001, "INCONCLUSIVE", "RUN_MORE_EXPERIMENTS"),
        (30, 90, "INCONCLUSIVE", "RUN_MORE_EXPERIMENTS"),
        (30.001, 90, "REGRESSED", "HOLD"),
    ],
)
def test_outcomes_at_the_edges_of_the_margin(low, high, outcome, recommendation):
    assert decision.outcome_of(Estimate((low + high) / 2, low, high), 30) == outcome
    assert decision.recommend(outcome, ["WITHIN_LIMIT", "MET"]) == recommendation


@pytest.mark.parametrize(
    ("harm", "standing", "recommendation"),
    [
        (Estimate(1, 0, 2), "WITHIN_LIMIT", "ADVANCE_TO_NEXT_TEST"),
        (Estimate(1, 0, 2.001), "UNCERTAIN", "RUN_MORE_EXPERIMENTS"),
        (Estimate(2, 0, 4), "UNCERTAIN", "RUN_MORE_EXPERIMENTS"),
        (Estimate(2.001, 0, 4), "REGRESSED", "HOLD"),
        (None, "NOT_AVAILABLE", "RUN_MORE_EXPERIMENTS"),
    ],
)
def test_a_guardrail_can_stop_an_improvement(harm, standing, recommendation):
    assert decision.standing_of(harm, 2) == standing
    assert decision.recommend("IMPROVED", ["WITHIN_LIMIT", standing]) == recommendation


@pytest.mark.parametrize(
    ("target", "expected"),
    [("<=3", "MET"), ("<=2", "UNCERTAIN"), ("<=0.9", "MISSED"), (">=1", "MET"), (">=4", "MISSED")],
)
def test_a_target_is_met_only_by_the_whole_interval(target, expected):
    found = attainment_of(Estimate(2, 1, 3), Target.parse(f"wait.p90_s{target}"))
    assert found == expected
    assert (decision.recommend("UNCHANGED", [found]) == "HOLD") == (expected == "MISSED")


@given(st.lists(st.integers(-1000, 1000), min_size=2, max_size=40, unique=True))
def test_the_t_interval_is_scipys(values):
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.95)
    assert statistics.t_interval(values, 0.95)[1:] == pytest.approx(expected, abs=0.01)
    assert statistics.quantile(values, 0.9) == pytest.approx(np.percentile(values, 90))


def test_the_bootstrap_is_scipys_within_resampling_error():
    values = np.random.default_rng(1).exponential(100, 30)
    expected = stats.bootstrap([values], np.mean, method="percentile", random_state=1)
    found = statistics.bootstrap_interval(values.tolist(), 0.95)
    assert found[1:] == pytest.approx(
        expected.confidence_interval, abs=0.2 * expected.standard_error
    )


def test_means_do_not_depend_on_how_python_sums():
    # Before 3.12 the built-in sum gives 0 here, and from 3.12 it gives 2.
    assert statistics.mean([1.0, 1e100, 1.0, -1e100]) == 0.5


@pytest.mark.parametrize(("effect", "published"), [(0.2, 199), (0.5, 34), (0.8, 15)])
def test_seeds_needed_match_the_standard_table_for_a_paired_t_test(effect, published):
    assert seeds_for([effect * 7], 7, 0.8, 0.95) == published


def test_seeds_needed_to_show_no_difference_have_that_power():
    count = seeds_for([0.5, 0.7], 1, 0.8, 0.95)
    samples = np.random.default_rng(0).normal(0.1, 1, (20_000, count))
    half = stats.t.ppf(0.975, count - 1) * samples.std(axis=1, ddof=1) / math.sqrt(count)
    assert np.mean(abs(samples.mean(axis=1)) + half <= 0.6) == pytest.approx(0.8, abs=0.02)
    assert (seeds_for([0.001], 1, 0.8, 0.95), seeds_for([1e6], 1, 0.8, 0.95)) == (None, 2)
