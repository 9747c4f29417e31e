"""Time the gate beside hermes-gate 0.1.7, pre-commit and prek, on 20,000 files.

Every tool runs the same `ruff check --no-cache` on the same staged change, in a copy of its own.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

FOLDERS, FILES_PER_FOLDER, ROUNDS = 200, 100, 11
PROFILE = """[gate]
fast_budget_seconds = 120
[[fast]]
argv = ["ruff", "check", "--no-cache", "{files}"]
globs = ["**/*.py"]
timeout_seconds = 120
"""
PRE_COMMIT_CONFIG = r"""repos:
- repo: local
  hooks:
  - {id: ruff, name: ruff, entry: ruff check --no-cache, language: system, files: '\.py$',
     require_serial: true}
"""
# (ours, the peer, the largest ratio allowed with 10 files changed, and with 2,000)
GOALS = (
    ("fast, cached", "0.1.7 fast, cached", {10: 0.7, 2000: 0.7}),
    ("fast, cold", "prek", {10: 2.0, 2000: 2.0}),
    ("fast, cached", "prek", {10: 1.5, 2000: 1.0}),
    ("boundary commit", "prek", {10: 1.5, 2000: 1.0}),
)


class Case(NamedTuple):
    name: str
    copy: str
    argv: list[str | Path]
    forget: str = ""  # Removed from .git/hermes-gate before each run.
    edit: bool = False  # One more line is added to a changed file before each run.


def run(*argv: str | Path, cwd: Path) -> None:
    subprocess.run(argv, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def install(folder: Path, requirement: str | Path) -> Path:
    run("uv", "venv", "-q", "--python", sys.executable, folder, cwd=folder.parent)
    options = ("-q", "--compile-bytecode", "--reinstall", "--python", folder)
    run("uv", "pip", "install", *options, requirement, cwd=folder.parent)
    return folder / "bin" / "hermes-gate"


def make_repository(root: Path, changed: int) -> None:
    paths = [
        root / "src" / f"package_{folder}" / f"module_{file}.py"
        for file in range(FILES_PER_FOLDER)
        for folder in range(FOLDERS)
    ]
    texts = {path: f"def value():\n    return {number}\n" for number, path in enumerate(paths)}
    texts[root / ".hermes" / "gate.toml"] = PROFILE
    texts[root / ".pre-commit-config.yaml"] = PRE_COMMIT_CONFIG
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    run("git", "init", "-q", "--initial-branch=main", cwd=root)
    run("git", "add", "-A", cwd=root)
    identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.invalid")
    run("git", *identity, "-c", "gc.auto=0", "commit", "-qm", "Start", cwd=root)
    run("git", "gc", "-q", cwd=root)
    for path in paths[:changed]:
        path.write_text(texts[path] + "\n\nCHANGED = True\n")
    run("git", "add", "-A", cwd=root)


def timed(case: Case, root: Path) -> tuple[float, float]:
    """CPU time with children, and wall time, in milliseconds."""
    if case.forget:
        shutil.rmtree(root / ".git" / "hermes-gate" / case.forget, ignore_errors=True)
    if case.edit:
        with (root / "src/package_0/module_0.py").open("a") as stream:
            stream.write("# More.\n")
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    run(*case.argv, cwd=root)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (sum(after[:2]) - sum(before[:2])), 1000 * wall


def measure(cases: list[Case], top: Path, changed: int) -> dict[str, list[float]]:
    make_repository(top / "original", changed)
    for copy in {case.copy for case in cases}:
        run("cp", "-a", "original", copy, cwd=top)
    (top / "export" / "untracked.txt").touch()
    time.sleep(2.1)  # Git and the gate read again whatever has only just been written.
    for copy in {case.copy for case in cases}:
        run("git", "status", cwd=top / copy)
    rounds = [[timed(case, top / case.copy) for case in cases] for _ in range(ROUNDS + 1)][1:]
    return {
        case.name: [statistics.median(row[column][clock] for row in rounds) for clock in (0, 1)]
        for column, case in enumerate(cases)
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        ours = install(top / "ours", Path(__file__).resolve().parents[1])
        theirs = install(top / "theirs", "hermes-gate==0.1.7")
        os.environ.update(PRE_COMMIT_HOME=str(top / "pre-commit"), PREK_HOME=str(top / "prek"))
        os.environ["XDG_CACHE_HOME"] = str(top / "cache")
        cases = [
            Case("git status", "prek", ["git", "status", "--short"]),
            Case("fast, cold", "ours", [ours, "fast"], forget="passes"),
            Case("fast, after an edit", "edited", [ours, "fast"], edit=True),
            Case("fast, cached", "ours", [ours, "fast"]),
            Case("boundary commit", "ours", [ours, "boundary", "commit"]),
            Case("boundary commit, no memo", "ours", [ours, "boundary", "commit"], forget="memo"),
            Case("fast --staged, export", "export", [ours, "fast", "--staged"], forget="passes"),
            Case("0.1.7 fast, cold", "theirs", [theirs, "fast"], forget="receipts"),
            Case("0.1.7 fast, cached", "theirs", [theirs, "fast"]),
            Case("0.1.7 boundary commit", "theirs", [theirs, "boundary", "commit"]),
            Case("pre-commit", "prek", ["pre-commit", "run"]),
            Case("prek", "prek", ["prek", "run"]),
        ]
        for changed in (10, 2000):
            medians = measure(cases, top / str(changed), changed)
            print(f"\n{changed} changed; median of {ROUNDS}; load {os.getloadavg()[0]:.1f}")
            for case, (cpu, wall) in medians.items():
                print(f"  {case:<28}{cpu:7.0f} ms CPU {wall:7.0f} ms wall")
            for case, peer, limits in GOALS:
                cpu, wall = (a / b for a, b in zip(medians[case], medians[peer], strict=True))
                print(f"  {case} / {peer}: {cpu:.2f} CPU, {wall:.2f} wall; goal {limits[changed]}")


if __name__ == "__main__":
    main()
