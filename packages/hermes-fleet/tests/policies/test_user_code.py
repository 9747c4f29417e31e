"""The policy that was named is the one that runs, and each day starts as it would alone."""

import random
import sys

import pytest
from fleet_cases import BUSY, axis, line, line_data, spec

import hermes_evidence as evidence
import hermes_fleet as fleet
from hermes_evidence._kit.parallel import open_executor

SHARING = """
import random, numpy, tuning
from hermes_fleet.policies import DispatchPolicy
calls = 0
class Mine(DispatchPolicy):
    seen = []
    def assign(self, fleet):
        global calls
        calls += 1
        self.seen.append(0)
        tuning.log.append(0)
        turn = calls + 2 * len(self.seen) + 4 * len(tuning.log) + tuning.SKIP
        turn += random.randrange(9) + numpy.random.randint(9)
        for request in fleet.waiting:
            if able := [v for v in fleet.idle_vehicles if fleet.can_serve(v, request)]:
                yield request.id, able[turn % len(able)]
"""


def write(folder, skip=0, source=SHARING):
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(source)
    (folder / "tuning.py").write_text(f"log, SKIP = [], {skip}")
    return f"{folder / 'mine.py'}:Mine"


def days(baseline, candidate, seeds, **options):
    design = spec(scenario=line_data(BUSY), axis=axis("policies.dispatch", baseline, candidate))
    record = fleet.run_experiment(design | {"seeds": seeds}, **options)
    assert record.validity == "VALID"
    return record, {
        (each.seed, arm): run.events_digest
        for each in record.results.replications
        for arm, run in each.arms.items()
    }


def test_days_do_not_depend_on_order_or_workers(tmp_path):
    mine, draw = write(tmp_path), random.Random(1)
    seeds = draw.sample(range(1, 100), 6)
    expected = days("nearest", mine, seeds)[1]
    alone = fleet.simulate(
        line(BUSY | {"policies.dispatch": mine, "clock.opening": "settled"}), seeds[-1]
    )
    assert alone.log.digest == expected[seeds[-1], "candidate"]
    draw.shuffle(seeds)
    with open_executor(2) as executor:
        assert days("nearest", mine, seeds, executor=executor)[1] == expected


def test_a_notebooks_class_gives_the_same_days_as_its_file(tmp_path, monkeypatch):
    mine = write(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    exec(SHARING, cell := {"__name__": "__main__"})
    del sys.modules["tuning"]
    monkeypatch.setattr(sys.modules["__main__"], "Mine", cell["Mine"], raising=False)
    digests = days(mine, "__main__:Mine", list(range(1, 7)))[1]
    assert all(digests[seed, "baseline"] == digests[seed, "candidate"] for seed in range(1, 7))


def test_each_arm_has_its_own_helper_and_reproduce_goes_by_it(tmp_path):
    old, new = write(tmp_path / "old"), write(tmp_path / "new", skip=1)
    record, digests = days(old, new, list(range(1, 7)))
    assert digests[1, "baseline"] != digests[1, "candidate"]
    assert evidence.reproduce(record.path, policy=[new, old]).reproduced
    write(tmp_path / "new", skip=2)
    with pytest.raises(evidence.IncompatibleEvidenceError, match=r"tuning\.py has changed"):
        evidence.reproduce(record.path, policy=[new, old])


def test_a_policy_that_exits_with_0_is_an_error(tmp_path):
    mine = write(tmp_path, source=SHARING.replace("calls += 1", "import os; os._exit(0)"))
    with pytest.raises(evidence.OperationalError, match="exit status 0"):
        days("nearest", mine, list(range(1, 7)))
