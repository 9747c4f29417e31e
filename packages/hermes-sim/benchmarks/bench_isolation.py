"""What it costs to start each case afresh, beside a new Python process for each."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from hermes_evidence._kit.parallel import run_apart
from hermes_sim.policies.loading import PolicySpec, load_policy
from hermes_sim.shipped import STARTER_FILES

STARTS = 500
PLAIN = (STARTER_FILES / "policies" / "my_policy.py").read_text()
CONFIG = "    import attrs\n    @attrs.frozen\n    class Config:\n        gain: float = 1.0\n"
CONTROLLERS = {
    "one file": PLAIN,
    "three helper modules": f"import one, two, three\n{PLAIN}",
    "NumPy and SciPy": f"import numpy.random, scipy.linalg\n{PLAIN}",
    "an attrs Config": PLAIN + CONFIG,
}


def cpu_ms_a_start(spec: PolicySpec) -> float:
    for number in range(-1, STARTS):
        if not number:  # The first start loads the libraries.
            began = time.process_time()
        with spec.started(0) as (factory, _):
            factory()
            spec.config(factory)
    return 1000 * (time.process_time() - began) / STARTS


def children_ms(action: Callable[[], object]) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    action()
    return 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def main() -> None:
    import bench_isolation  # By this name, a worker can find the function.

    command = [sys.executable, "-c", "import hermes_sim"]
    process_ms = children_ms(lambda: subprocess.run(command, check=True))
    print(f"a new process that imports hermes_sim: {process_ms:.0f} CPU ms")
    with tempfile.TemporaryDirectory() as folder:
        for helper in ("one", "two", "three"):
            Path(folder, f"{helper}.py").write_text(PLAIN)
        for name, source in CONTROLLERS.items():
            Path(folder, "controller.py").write_text(source)
            spec = load_policy(f"{folder}/controller.py:BrakeOnTtc")
            cost_ms = run_apart(bench_isolation.cpu_ms_a_start, spec, what=name, timeout_s=None)
            print(f"{name}: {cost_ms:.2f} CPU ms a case, {process_ms / cost_ms:.0f} times less")


if __name__ == "__main__":
    main()
