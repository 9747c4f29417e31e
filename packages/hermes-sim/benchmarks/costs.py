"""Run a command, and measure it together with its workers."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
DRIVING = HERE.parents[2] / os.environ.get("HERMES_PUBLIC_DATA", "../shared/data") / "driving"
WARNER = f"--policy={HERE / 'warner.py'}:Warner"
STEP_S = 0.02
JUDGED = (0, 10, 20)


class Cost(NamedTuple):
    """Memory is the largest process's peak."""

    cpu_s: float
    wall_s: float
    peak_mb: float
    output: bytes


def measure(*command: str | Path, stdin: bytes = b"", interpreted: bool = False) -> Cost:
    variables = os.environ | ({"HERMES_INTERPRETED": "1"} if interpreted else {})
    temporary = tempfile.TemporaryFile
    with temporary() as given, temporary() as output, temporary() as errors:
        given.write(stdin)
        given.seek(0)
        start_s = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *command], stdin=given, stdout=output, stderr=errors, env=variables
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start_s
        if os.waitstatus_to_exitcode(status) not in JUDGED:
            errors.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} failed: {errors.read().decode()}")
        peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        output.seek(0)
        return Cost(usage.ru_utime + usage.ru_stime, wall_s, peak_mb, output.read())


class Tally(NamedTuple):
    cases: int
    steps: int
    contacts: int
    rows_sha256: str


def run_suite(*words: str | Path, interpreted: bool = False) -> tuple[Cost, Tally]:
    """Judged and sealed, with no case kept whole. A case that is an error ends the benchmark."""
    with tempfile.TemporaryDirectory() as root:
        stored = "--keep=none", "--run-id=bench", f"--artifact-root={root}"
        cost = measure("-m", "hermes_sim", "suite", "run", *words, *stored, interpreted=interpreted)
        return cost, tally(Path(root, "bench"))


def tally(bundle: Path) -> Tally:
    cases = steps = contacts = 0
    with (bundle / "cases.jsonl").open("rb") as lines:
        for row in map(json.loads, lines):
            if row["verdict"] == "ERROR":
                raise SystemExit(f"case {row['case']} failed: {row['error']}")
            cases += 1
            steps += round(row["metrics"]["run.duration_s"] / STEP_S)
            contacts += row["metrics"]["collision.count"]
    files = json.loads((bundle / "manifest.json").read_bytes())["files"]
    return Tally(cases, steps, contacts, files["cases.jsonl"]["sha256"])
