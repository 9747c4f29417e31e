"""Runs until the first failure, for search and for random sampling, on three planted faults."""

import itertools
import random
import statistics
import sys
import tempfile
from concurrent.futures import Executor
from pathlib import Path

import hermes_adas
import hermes_sim
from hermes_adas.failure_search.space import axes_of, parameters_at
from hermes_adas.oracle.verifiers import THREAT_RESPONSE
from hermes_evidence._kit.parallel import open_executor
from hermes_sim import Runner
from hermes_sim.formats.files import DiskFiles
from hermes_sim.formats.loading import open_source
from hermes_sim.formats.reading import ReadOptions

PLANTED = Path(__file__).resolve().with_name("planted")
BUDGET = 200
# Random sampling is stopped here. That cannot change a median which lies below it.
RANDOM_LIMIT = 400
FAULTS = {
    "WrongTableCell": ("parked", {"speed": "30..120 km/h", "offset": "-1.2..1.2"}),
    "ClippedLeadBraking": (
        "braking",
        {"speed": "30..100 km/h", "headway": "1..2.5", "decel": "2..8"},
    ),
    "SlowCrossingEstimate": (
        "crossing",
        {"speed": "20..60 km/h", "pace": "3..10 km/h", "impact": "-0.8..0.8"},
    ),
}


def by_search(file: Path, vary: dict[str, str], policy: str, seed: int, pool: Executor) -> int:
    """Whole batches count. One more than the budget means that nothing was found."""
    with tempfile.TemporaryDirectory() as root:
        result = hermes_adas.search(
            file,
            vary,
            policy=policy,
            seed=seed,
            budget=BUDGET,
            stop_early=True,
            plot=False,
            executor=pool,
            artifact_root=root,
        )
    for failure in result.failures:
        flawless = Runner.load(policy="adas").play(
            hermes_sim.load_scenario(file, failure.first_found)
        )
        if failure.finding != THREAT_RESPONSE or flawless.trace.contact:
            print(f"counted as a miss, since it is not the planted fault: {failure}")
            return BUDGET + 1
    return result.record.runs_to_first_failure or BUDGET + 1


def by_chance(file: Path, vary: dict[str, str], policy: str, seed: int) -> int:
    source, runner = open_source(DiskFiles(), str(file), ReadOptions()), Runner.load(policy=policy)
    axes, draw = axes_of(source, vary, {}), random.Random(seed)
    for runs in itertools.count(1):
        values = parameters_at(axes, [axis.at(draw.random()) for axis in axes])
        if runs > RANDOM_LIMIT or runner.play(source.build(values)).trace.contact:
            break
    return runs


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
    with open_executor(1) as pool:
        for name, (scenario, vary) in FAULTS.items():
            task = PLANTED / f"{scenario}.yaml", vary, f"{PLANTED / 'faults.py'}:{name}"
            searched = [by_search(*task, seed, pool) for seed in seeds]
            print(f"{name}\n  search: {sorted(searched)}", flush=True)
            sampled = [by_chance(*task, seed) for seed in seeds]
            hits, draws = (
                sum(n <= RANDOM_LIMIT for n in sampled),
                sum(min(n, RANDOM_LIMIT) for n in sampled),
            )
            print(f"  random: {sorted(sampled)}; {hits} of {draws} points fail")
            ours, theirs = map(statistics.median, (searched, sampled))
            print(f"  medians {ours:g} and {theirs:g}: {ours / theirs:.2f} (goal: 0.2)", flush=True)
