"""Small controllers on disk, for the tests of identity and isolation."""

import itertools
import textwrap

import hermes_sim

WALL = """\
parameters: {gap: 15}
actors: {ego: {speed_mps: 10}, wall: {gap_m: $gap}}
duration_s: 2
"""
_names = itertools.count()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))


def controller(top="", reset="pass", act="return Action()"):
    return (
        f"from hermes_sim import Action\n{top}\n"
        "class C:\n"
        f"    def reset(self, context): {reset}\n"
        f"    def act(self, o): {act}\n"
    )


def write_lab(folder):
    gate = "name: g\nverifiers: {collision: {}}\n"
    write(folder, {"wall.yaml": WALL, "gate.yaml": gate})


def run(policy="ctl.py:C", **choices):
    return hermes_sim.run("wall.yaml", gate="gate.yaml", policy=policy, **choices)


def suite(folder, policy="ctl.py:C", gaps=(15, 16, 17), **choices):
    text = f"kind: hermes.suite\nscenarios: [{{path: wall.yaml, grid: {{gap: {list(gaps)}}}}}]\n"
    write(folder, {"suite.yaml": text})
    choices = {"run_id": f"s{next(_names)}", "jobs": 1, "keep": "none"} | choices
    return hermes_sim.run_suite("suite.yaml", gate="gate.yaml", policy=policy, **choices)


def stop_after(count):
    def progress(done, total):
        if done == count:
            raise KeyboardInterrupt

    return progress
