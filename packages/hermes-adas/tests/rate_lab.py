"""Suites for the real engine whose chance of contact is known.

The controller brakes evenly from the start, so it hits the car exactly if the gap is shorter than
its way to a stop. One run with room to spare measures that way.
"""

import math
from pathlib import Path

from scipy.stats import norm

import hermes_sim
from hermes_evidence._kit.documents import dump_yaml

SCENARIO = {
    "name": "parked",
    "parameters": {"gap": 40.0, "a": 0.0, "b": 0.0, "c": 0.0},
    "actors": {"ego": {"speed_mps": 10}, "car": {"lane": -1, "gap_m": "${$gap + $a + $b + $c}"}},
    "step_s": 0.1,
    "duration_s": 2,
}
CONTROLLER = """
import random
from hermes_sim import Action

class Brakes:
    def reset(self, context):
        self.config, self.late = context.config, None
        self.asleep = random.Random(context.seed).random() < self.config.get("sleeps", 0)

    def act(self, observation):
        gap = observation.objects[0].gap_m
        if self.late is None:
            self.late = self.asleep or gap > self.config.get("blind_beyond", 1e9)
            if gap > self.config.get("breaks_beyond", 1e9):
                raise RuntimeError("too far")
        return Action(accel_mps2=2.0 if self.late else -8.0)
"""


class Lab:
    def __init__(self, folder):
        self.folder, self.policy = Path(folder), f"{folder}/brakes.py:Brakes"
        (self.folder / "brakes.py").write_text(CONTROLLER)
        self.scenario = self.write("parked.yaml", SCENARIO)
        left_m = hermes_sim.evaluate(self.scenario, policy=self.policy).metrics["gap.min_m"]
        self.stop_m = 40.0 - left_m

    def write(self, name, document):
        (self.folder / name).write_bytes(dump_yaml(document))
        return self.folder / name

    def suite(self, draws, scenario="parked.yaml", **more):
        entry = {"path": scenario, "random": {"count": 5, "draws": draws}, **more}
        return self.write("suite.yaml", {"kind": "hermes.suite", "scenarios": [entry]})

    def normal_suite(self, chance, size=1, **more):
        """The gap is a sum of `size` draws, with a deviation of half a metre in all."""
        mean, deviation = self.stop_m + 0.5 * float(norm.isf(chance)), 0.5 / math.sqrt(size)
        draws = {name: {"normal": [0, deviation]} for name in "abc"[: size - 1]}
        return self.suite({"gap": {"normal": [mean, deviation]}, **draws}, **more)

    def choices(self, **more):
        root = self.folder / "artifacts"
        return {"policy": self.policy, "artifact_root": root, "jobs": 1} | more
