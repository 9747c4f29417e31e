import numpy as np
import pytest
from fleet_cases import line, scripted
from scipy import stats

import hermes_fleet as fleet
from hermes_fleet.world.tape import draw_tape

DENSE = {"demand.scale": 100, "clock.end_s": "4 h"}


def requests(values=None, seed=1):
    world = line(values).world
    return draw_tape([world], seed).requests(world)


def rows(found):
    return set(zip(*(column.tolist() for column in found), strict=True))


def test_arrivals_are_poisson():
    counts = np.bincount(requests({"clock.end_s": "60 d", "demand.scale": 0.21}).time_s // 3600)
    mean = 36 * 0.21
    expected = np.diff([0, *stats.poisson.cdf(range(3, 13), mean), 1]) * len(counts)
    assert stats.chisquare(np.bincount(counts.clip(3, 13))[3:], expected).pvalue > 0.01
    gaps = np.diff(requests({"clock.end_s": "60 d", "demand.scale": 0.1}).time_s)
    assert stats.kstest(gaps, stats.expon(scale=1000).cdf).pvalue > 0.01


def test_peaks_hours_and_surges_multiply_where_and_when_they_say():
    surge = {"type": "demand_surge", "start_s": 5400, "end_s": 9000, "factor": 2, "areas": ["a"]}
    found = requests(
        DENSE
        | {
            "disruptions.match": surge,
            "demand.hourly": [1, 1, 1, 0.5] + [1] * 20,
            "demand.peaks": {"night": {"start_s": "23 h", "end_s": 1800, "factor": 3}},
        }
    )
    for place, factors in ((0, [3, 1, 1, 2, 2, 1, 0.5, 0.5]), (1, [3, 1, 1, 1, 1, 1, 0.5, 0.5])):
        counts, expected = (
            np.bincount(found.time_s[found.origin == place] // 1800),
            np.array(factors) * 600,
        )
        assert (abs(counts - expected) < 4 * np.sqrt(expected)).all()


def test_draws_have_the_declared_distributions():
    found = requests(
        DENSE
        | {
            "travel.sigma": 0.25,
            "riders.patience_spread": 0.5,
            "demand.party_weights": [6, 0, 4],
            "demand.destinations": {"a": {"a": 1, "c": 3}},
        }
    )
    assert stats.kstest(found.pace, stats.lognorm(0.25).cdf).pvalue > 0.01
    assert stats.kstest(found.patience_s, stats.uniform(300, 600).cdf).pvalue > 0.01

    def shares(values):
        return pytest.approx(np.bincount(values) / len(values), abs=0.025)

    assert shares(found.party_size) == [0, 0.6, 0, 0.4]
    assert shares(found.destination[found.origin == 0]) == [0.25, 0, 0.75]
    assert shares(found.destination[found.origin == 1]) == [0.5, 0, 0.5]


def test_places_are_uniform_within_an_area():
    grid = {
        "type": "grid",
        "columns": 4,
        "rows": 4,
        "areas": {"a": {"columns": [0, 0], "rows": [0, 3]}},
    }
    found = requests({"network": grid, "demand.per_hour": {"a": 3000}})
    assert (set(found.origin), set(found.destination)) == (set(range(4)), set(range(4, 16)))
    assert stats.chisquare(np.bincount(found.origin)).pvalue > 0.01
    assert stats.chisquare(np.bincount(found.destination)[4:]).pvalue > 0.01


def test_more_demand_adds_requests_and_changes_none():
    noisy = {"travel.sigma": 0.3, "riders.patience_spread": 0.5}
    low, high = (line(noisy | {"demand.scale": scale}).world for scale in (1, 3))
    shared = draw_tape([low, high], 1)
    assert rows(shared.requests(low)) < rows(shared.requests(high))
    assert rows(shared.requests(low)) == rows(requests(noisy))
    assert rows(requests(noisy)) < rows(requests(noisy | {"clock.end_s": 9000}))


def test_neither_a_scenarios_name_nor_the_order_of_its_keys_affects_the_day():
    reordered = {
        "name": "renamed",
        "network.zones": {"c": {}, "a": {}, "b": {}},
        "demand.per_hour": {"c": 12, "b": 12, "a": 12},
    }
    assert fleet.simulate(line(reordered)).log.digest == fleet.simulate(line()).log.digest


def test_each_seed_has_its_own_demand_unless_it_is_fixed():
    assert requests(seed=1).digest != requests(seed=2).digest
    one, other = (requests({"demand.fixed_seed": 1, "travel.sigma": 0.2}, s) for s in (5, 6))
    assert one.digest == other.digest == requests(seed=1).digest
    assert (one.pace != other.pace).any()


@pytest.mark.parametrize(
    ("scale", "least", "most"), [(0.5, 160, 240), (1, 400, 400), (2, 800, 800)]
)
def test_a_trace_is_thinned_or_repeated(tmp_path, scale, least, most):
    day = scripted(tmp_path, [(t, "a", "b") for t in range(400)], {"demand.scale": scale})
    assert least <= day.metric("requests.total") <= most
