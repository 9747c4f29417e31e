"""Variation files: deterministic and stochastic parameter distributions."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import PurePath

import attrs

from hermes_evidence._kit.errors import ConfigurationError
from hermes_evidence.portable import sqrt
from hermes_sim.formats import spaces
from hermes_sim.formats.files import Files
from hermes_sim.formats.openscenario.elements import Element, Report, Scope
from hermes_sim.formats.openscenario.xml import Node
from hermes_sim.formats.spaces import Axis, Law, Sampler

_MAX_POISSON_MEAN = 10_000


def read_variation(root: Node, files: Files, seed: int) -> tuple[str, list[Axis]]:
    """The base scenario's file and its axes. A file's own `randomSeed` wins over `seed`."""

    def read(e: Element) -> tuple[str, list[Axis]]:
        distribution = e.child("ParameterValueDistribution")
        reference = distribution.child("ScenarioFile")
        found = files.follow(root.file, path := reference.text("filepath"))
        if len(found) != 1:
            raise reference.wrong(
                f"there is no file {path}", "it is looked for beside this file", "filepath"
            )
        kind = distribution.child("Deterministic", "Stochastic")
        if kind.tag == "Stochastic":
            return found[0], [_stochastic(kind, seed)]
        parts = kind.all(
            "DeterministicSingleParameterDistribution", "DeterministicMultiParameterDistribution"
        )
        return found[0], [axis for part in parts if (axis := part.attempt(_deterministic))]

    report = Report()
    result = Element(root, Scope(), report).attempt(read)
    report.account_for(root)
    if report.problems or result is None:
        # Dropping a distribution would change which cases exist, so nothing here can be waived.
        problems = [
            attrs.evolve(p, fix=p.fix and p.fix.partition(", or waive")[0]) for p in report.problems
        ]
        raise ConfigurationError(f"{root.file} cannot be used", problems)
    return result


def _deterministic(e: Element) -> Axis:
    if e.tag == "DeterministicMultiParameterDistribution":
        sets = e.child("ValueSetDistribution").all("ParameterValueSet")
        return spaces.listed(
            [
                {
                    a.literal("parameterRef"): a.written("value")
                    for a in s.all("ParameterAssignment")
                }
                for s in sets
            ]
        )
    name = e.literal("parameterName")
    inner, is_set = e.choose({"DistributionSet": True, "DistributionRange": False})
    if is_set:
        return spaces.listed([{name: element.written("value")} for element in inner.all("Element")])
    return spaces.stepped(name, *_limits(inner.child("Range")), inner.number("stepWidth"))


def _limits(e: Element) -> tuple[float, float]:
    low, high = e.number("lowerLimit"), e.number("upperLimit")
    if low > high:
        raise e.wrong("its lower limit is above its upper", "swap them")
    return low, high


def _stochastic(e: Element, seed: int) -> Axis:
    samplers = {}
    for part in e.all("StochasticDistribution"):
        if sampler := part.attempt(_sampler):
            samplers[part.literal("parameterName")] = sampler
    count, own_seed = e.value("numberOfTestRuns", "unsignedInt"), e.number("randomSeed", None)
    return spaces.drawn(
        count, samplers, seed if own_seed is None else int(own_seed), PurePath(e.node.file).name
    )


def _sampler(part: Element) -> Sampler:
    readers: dict[str, Callable[[Element], Sampler]] = {
        "UniformDistribution": _uniform,
        "NormalDistribution": _by_moments,
        "LogNormalDistribution": _by_moments,
        "PoissonDistribution": _by_moments,
        "Histogram": _histogram,
        "ProbabilityDistributionSet": _weighted,
    }
    e, read = part.choose(readers)
    return read(e)


def _uniform(e: Element) -> Sampler:
    low, high = _limits(e.child("Range"))
    return spaces.number_sampler(
        Law("uniform", (low, high)), lambda draws: draws.uniform(low, high)
    )


def _by_moments(e: Element) -> Sampler:
    bounds, mean = e.optional("Range"), e.number("expectedValue")
    within = _limits(bounds) if bounds else None
    if e.tag == "PoissonDistribution":
        if not 0 <= mean <= _MAX_POISSON_MEAN:
            raise e.wrong(f"it must be from 0 to {_MAX_POISSON_MEAN:,}", attribute="expectedValue")
        law = Law("poisson", (mean,), within)
        return spaces.number_sampler(law, lambda draws: spaces.poisson(draws, mean))
    if (variance := e.number("variance")) < 0:
        raise e.wrong("it cannot be negative", attribute="variance")
    if e.tag == "NormalDistribution":
        law = Law("normal", (mean, sqrt(variance)), within)
        return spaces.number_sampler(law, lambda draws: draws.normal(mean, sqrt(variance)))
    if mean < 1e-9:
        raise e.wrong("it must be positive", attribute="expectedValue")
    law = Law("log_normal", (mean, variance), within)
    return spaces.number_sampler(law, lambda draws: spaces.log_normal(draws, mean, variance))


def _histogram(e: Element) -> Sampler:
    bins = e.all("Bin")
    ranges = [_limits(part.child("Range")) for part in bins]
    weights = spaces.checked_weights(len(bins), [part.number("weight") for part in bins])
    law = Law("histogram", tuple(end for ends in ranges for end in ends), weights=weights)
    return spaces.number_sampler(law, lambda draws: draws.uniform(*draws.choice(ranges, weights)))


def _weighted(e: Element) -> Sampler:
    elements = e.all("Element")
    values = [element.written("value") for element in elements]
    return spaces.choice_sampler(values, [element.number("weight") for element in elements])
