import math
import statistics

import pytest

from hermes_evidence import ConfigurationError
from hermes_sim.formats.files import StoredFiles
from hermes_sim.formats.openscenario import parse_xml
from hermes_sim.formats.openscenario.variations import read_variation
from hermes_sim.formats.spaces import combination, size_of

FILES = StoredFiles({}, {"v.xosc": {"base.xosc": ("base.xosc",)}})


def expand(body, seed=0):
    xml = f"""<OpenSCENARIO><ParameterValueDistribution><ScenarioFile filepath="base.xosc"/>
    {body}</ParameterValueDistribution></OpenSCENARIO>"""
    _, axes = read_variation(parse_xml(xml.encode(), "v.xosc"), FILES, seed)
    return [combination(axes, index) for index in range(size_of(axes))]


def between(low, high):
    return f'<Range lowerLimit="{low}" upperLimit="{high}"/>'


def single(name, distribution):
    tag = "DeterministicSingleParameterDistribution"
    return f'<{tag} parameterName="{name}">{distribution}</{tag}>'


def test_a_range_includes_its_end_and_multiplies_with_a_set():
    steps = single(
        "a", f'<DistributionRange stepWidth="0.1">{between(0.1, 0.3)}</DistributionRange>'
    )
    words = single(
        "b", '<DistributionSet><Element value="x"/><Element value="y"/></DistributionSet>'
    )
    cases = expand(f"<Deterministic>{steps}{words}</Deterministic>")
    assert cases == [{"a": a, "b": b} for a in (0.1, 0.2, 0.3) for b in "xy"]


def test_a_user_defined_distribution_is_refused():
    with pytest.raises(ConfigurationError, match="UserDefinedDistribution is not supported"):
        expand(f"<Deterministic>{single('a', '<UserDefinedDistribution/>')}</Deterministic>")


def stochastic(distribution, attributes=""):
    return f"""<Stochastic numberOfTestRuns="4000" {attributes}>
    <StochasticDistribution parameterName="a">{distribution}</StochasticDistribution>
    </Stochastic>"""


BINS = f'<Bin weight="3">{between(0, 1)}</Bin><Bin weight="1">{between(1, 2)}</Bin>'
WEIGHTED = '<Element value="0" weight="3"/><Element value="4" weight="1"/>'
HALF_NORMAL = f"""<NormalDistribution expectedValue="0" variance="1">
{between(0, 99)}</NormalDistribution>"""
UNIFORM = f"<UniformDistribution>{between(2, 8)}</UniformDistribution>"


@pytest.mark.parametrize(
    ("distribution", "mean", "variance"),
    [
        (UNIFORM, 5, 3),
        ('<NormalDistribution expectedValue="5" variance="9"/>', 5, 9),
        (
            HALF_NORMAL,
            math.sqrt(2 / math.pi),
            1 - 2 / math.pi,
        ),
        ('<LogNormalDistribution expectedValue="5" variance="2"/>', 5, 2),
        ('<PoissonDistribution expectedValue="3"/>', 3, 3),
        (f"<Histogram>{BINS}</Histogram>", 0.75, 1 / 12 + 3 / 16),
        (f"<ProbabilityDistributionSet>{WEIGHTED}</ProbabilityDistributionSet>", 1, 3),
    ],
)
def test_stochastic_distributions_have_their_moments(distribution, mean, variance):
    values = [float(case["a"]) for case in expand(stochastic(distribution))]
    assert statistics.fmean(values) == pytest.approx(mean, abs=4 * math.sqrt(variance / 4000))
    assert statistics.variance(values) == pytest.approx(variance, rel=0.12)


def test_a_files_own_seed_wins():
    assert expand(stochastic(UNIFORM), 1) != expand(stochastic(UNIFORM), 2)
    seeded = stochastic(UNIFORM, 'randomSeed="5"')
    assert expand(seeded, 1) == expand(seeded, 2)
