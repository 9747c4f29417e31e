"""The public Euro NCAP suite's speed beside bare MetaDrive, and memory as a suite grows."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[2]
NCAP = CHECKOUT / os.environ.get("HERMES_PUBLIC_DATA", "../shared/data") / "driving" / "ncap"
GROWING_SUITE = """\
scenarios:
  - path: approach.yaml
    random: {count: %d, draws: {gap: {uniform: [5, 40]}}}
"""
APPROACH = """\
parameters: {gap: 20}
actors: {ego: {speed_mps: 20}, car: {gap_m: $gap}}
duration_s: 2
"""


class Cost(NamedTuple):
    """CPU time is the command's and its workers'; memory is the largest one's peak."""

    cpu_s: float
    wall_s: float
    peak_mb: float
    rows: bytes


def run_suite(source: Path, jobs: int) -> Cost:
    with tempfile.TemporaryDirectory() as root:
        command = [sys.executable, "-m", "hermes_sim", "suite", "run", str(source)]
        command += ["--policy=cruise", "--keep=none", f"--jobs={jobs}", "--run-id=bench"]
        start = time.perf_counter()
        process = subprocess.Popen([*command, "--artifact-root", root], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        if os.waitstatus_to_exitcode(status) != 20:
            raise SystemExit(f"{source} should end in HOLD")
        peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        rows = Path(root, "bench", "cases.jsonl").read_bytes()
    return Cost(usage.ru_utime + usage.ru_stime, wall_s, peak_mb, rows)


def speed() -> None:
    one, two = run_suite(NCAP, 1), run_suite(NCAP, 2)
    peer = float(subprocess.check_output([sys.executable, HERE / "metadrive_peer.py"]))
    durations = [json.loads(row)["metrics"]["run.duration_s"] for row in one.rows.splitlines()]
    pace = sum(durations) / one.cpu_s
    print(f"{len(durations):,} cases, {sum(durations):,.0f} simulated s")
    print(f"one job: {one.cpu_s:.1f} CPU s (goal: 55), {one.wall_s:.1f} s, {one.peak_mb:.0f} MB")
    print(f"two jobs: {two.wall_s:.1f} s, {one.wall_s / two.wall_s:.2f} times one (goal: 1.5)")
    print(f"the same rows with one job and two: {one.rows == two.rows}")
    print(f"simulated s per CPU s: {pace:.0f}; MetaDrive {peer:.1f}; {pace / peer:.1f}x (goal: 5)")


def memory() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "approach.yaml").write_text(APPROACH)
        for count in (1_000, 10_000):
            Path(folder, "suite.yaml").write_text(GROWING_SUITE % count)
            cost = run_suite(Path(folder, "suite.yaml"), 2)
            print(f"{count:,} cases: {cost.peak_mb:.0f} MB in the largest process (goal: 300)")


if __name__ == "__main__":
    if not NCAP.is_dir():
        raise SystemExit("set HERMES_PUBLIC_DATA; see docs/openscenario.md")
    speed()
    memory()
