"""The failures that are most worth a look."""

from __future__ import annotations

import math

import numpy as np

from hermes_adas.failure_rates.statistics.intervals import Sampling
from hermes_adas.failure_rates.statistics.mixtures import Mixture, weights_of
from hermes_adas.failure_rates.statistics.regions import find_regions

_LEAST_REGION_SHARE = 0.05


def likeliest_failures(sampling: Sampling, count: int) -> list[int]:
    """Their places, the likeliest first. Each region that adds much to the rate has one."""
    failed = [n for n, sample in enumerate(sampling.samples) if sample.outcome == "fail"]
    if not failed:
        return []
    points, plain = [sampling.samples[n].point for n in failed], Mixture.plain(sampling.space)
    order = np.argsort(-np.round(plain.log_density(points), 6), kind="stable")
    ranks, weights = np.argsort(order), weights_of(points, plain, sampling.pooled)
    regions = sorted(find_regions(sampling.space, points, weights), key=lambda r: -r.mass)
    least = _LEAST_REGION_SHARE * math.fsum(weights)
    heads = [int(ranks[region.rows].min()) for region in regions if region.mass >= least]
    chosen = list(dict.fromkeys([*heads, *range(min(count, len(failed)))]))[:count]
    return [failed[order[rank]] for rank in sorted(chosen)]
