"""Every kind of draw keeps its distribution, far into the tails."""

import math
from collections import Counter
from pathlib import Path

import pytest
from rate_lab import Lab
from scipy import stats

from hermes_adas.failure_rates.parameters import Parameters
from hermes_adas.failure_rates.statistics.mixtures import Mixture, Point
from hermes_evidence import UsageError
from hermes_evidence.draws import Draws
from hermes_sim import Runner
from hermes_sim.suites.sampling import Population

FILES = Path(__file__).parents[1] / "files"
SCORES = [-5.5, -2.5, -0.3, 0.4, 2.5, 5.5]
SPREAD = math.log(1 + 9 / 400)
LOG_NORMAL = stats.lognorm(math.sqrt(SPREAD), scale=20 * math.exp(-SPREAD / 2))


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("lab"))


def parameters_of(path, **choices):
    return Parameters(Population.load(path, Runner.load().setup, **choices).parts)


def variation(lab, distribution):
    path = lab.folder / "variation.xosc"
    path.write_text(
        '<OpenSCENARIO><FileHeader revMajor="1" revMinor="3" date="2026-01-01T00:00:00" '
        'description="" author=""/><ParameterValueDistribution>'
        f'<ScenarioFile filepath="{FILES / "braking_lead.xosc"}"/>'
        '<Stochastic numberOfTestRuns="2"><StochasticDistribution parameterName="Speed">'
        f"{distribution}</StochasticDistribution></Stochastic>"
        "</ParameterValueDistribution></OpenSCENARIO>"
    )
    return path


def limits(low, high):
    return f'<Range lowerLimit="{low}" upperLimit="{high}"/>'


def values_by_score(path, name):
    parameters = parameters_of(path)
    return [parameters.values_at(Point(0, (score,), ()))[name] for score in SCORES]


def drawn(parameters, count=4000):
    plain, draws = Mixture.plain(parameters.space), Draws(0)
    return [parameters.values_at(plain.pick(draws).draw(draws)) for _ in range(count)]


def cut(law, low, high):
    return lambda chances: law.ppf(law.cdf(low) + chances * (law.cdf(high) - law.cdf(low)))


@pytest.mark.parametrize(
    ("draw", "quantile"),
    [
        ({"uniform": [20, 30]}, stats.uniform(20, 10).ppf),
        ({"uniform": [30, 20], "within": [25, 99]}, stats.uniform(25, 5).ppf),
        ({"normal": [30, 2]}, stats.norm(30, 2).ppf),
        ({"normal": [30, 2], "within": [29, 50]}, stats.truncnorm(-0.5, 10, 30, 2).ppf),
        ({"normal": [30, 2], "within": [34, 37]}, stats.truncnorm(2, 3.5, 30, 2).ppf),
    ],
)
def test_a_suites_draw_has_scipys_quantiles(lab, draw, quantile):
    expected = quantile(stats.norm.cdf(SCORES))
    assert values_by_score(lab.suite({"gap": draw}), "gap") == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize(
    ("tag", "attributes", "inner", "quantile"),
    [
        ("Uniform", "", limits(20, 30), stats.uniform(20, 10).ppf),
        ("Normal", 'expectedValue="30" variance="4"', "", stats.norm(30, 2).ppf),
        ("LogNormal", 'expectedValue="20" variance="9"', "", LOG_NORMAL.ppf),
        ("LogNormal", 'expectedValue="20" variance="9"', limits(0, 22), cut(LOG_NORMAL, 0, 22)),
        ("Poisson", 'expectedValue="40"', "", stats.poisson(40).ppf),
        ("Poisson", 'expectedValue="40"', limits(38, 50), cut(stats.poisson(40), 37, 50)),
    ],
)
def test_a_variation_files_draw_has_scipys_quantiles(lab, tag, attributes, inner, quantile):
    path = variation(lab, f"<{tag}Distribution {attributes}>{inner}</{tag}Distribution>")
    assert values_by_score(path, "Speed") == pytest.approx(
        quantile(stats.norm.cdf(SCORES)), abs=2e-6
    )


def test_a_histogram_weighs_its_bins_and_is_even_within_each(lab):
    bins = f'<Bin weight="3">{limits(20, 22)}</Bin><Bin weight="1">{limits(30, 50)}</Bin>'
    gaps = [
        v["Speed"] for v in drawn(parameters_of(variation(lab, f"<Histogram>{bins}</Histogram>")))
    ]
    first, second = stats.uniform(20, 2).cdf, stats.uniform(30, 20).cdf
    assert stats.kstest(gaps, lambda gap: 0.75 * first(gap) + 0.25 * second(gap)).pvalue > 0.01


def test_entries_count_by_their_cases_and_listed_values_alike(lab):
    choice = {"choice": [21, 22, 23], "weights": [1, 0, 3]}
    entries = [
        {"path": "parked.yaml", "random": {"count": 8, "draws": {"gap": choice}}},
        {"path": "parked.yaml", "grid": {"gap": [31, 32]}},
        {
            "path": "parked.yaml",
            "set": {"gap": 41},
            "grid": {"a": {"min": 1, "max": 40, "step": 1}},
        },
    ]
    values = drawn(parameters_of(lab.write("several.yaml", {"scenarios": entries})))
    counts, cases = Counter(v["gap"] for v in values), {21: 2, 23: 6, 31: 1, 32: 1, 41: 40}
    assert counts.keys() == cases.keys()
    assert stats.chisquare([counts[g] for g in cases], [80 * n for n in cases.values()])[1] > 0.01
    assert {v["a"] for v in values if "a" in v} == set(range(1, 41))


def test_a_value_that_is_set_replaces_its_draw(lab):
    parameters = parameters_of(lab.normal_suite(0.1, 2), parameters={"gap": 33})
    assert (parameters.space[0].scores, drawn(parameters, 1)[0]["gap"]) == (1, 33)


def test_a_suite_without_draws_is_refused(lab):
    with pytest.raises(UsageError, match="draws nothing at random"):
        parameters_of(lab.scenario)
