"""Flow on 50,000 sessions and 1,000,000 calls, beside a bare scan of the same rows."""

import argparse
import contextlib
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

SCHEMA = Path(__file__).parents[1] / "tests" / "schema.sql"
CALLS_PER_SESSION = 20
COPIED_CALLS = 5
TOOLS = ["terminal", "read_file", "write_file", "patch", "search_files", "todo", "web_search"]
TOOLS += [f"mcp__crm__action_{number}" for number in range(13)]
# Each tree: a root, an orchestrator with two leaves, and the root's compressed successor.
PARENTS = [None, 0, 1, 1, 0]
SUCCESSOR = 4
BARE_SCAN = """
import sqlite3, sys
db = sqlite3.connect(f"file:{sys.argv[1]}?mode=ro", uri=True)
for _ in db.execute("SELECT id, parent_session_id, source, model_config, started_at FROM sessions"):
    pass
for _ in db.execute("SELECT session_id, role, content, tool_calls, tool_call_id FROM messages"):
    pass
"""


def session_id(number: int) -> str:
    return f"20260301_{number // 5:06}_{number:06x}"


def messages(number: int, start: float, draw: random.Random) -> Iterator[tuple[object, ...]]:
    session = session_id(number)
    copies = [(number - SUCCESSOR, n) for n in range(COPIED_CALLS) if number % 5 == SUCCESSOR]
    yield session, "user", "Please look into this. " * 8, None, None, start
    for owner, step in [*copies, *((number, n) for n in range(CALLS_PER_SESSION))]:
        call_id, tool = f"call_{owner:018x}{step:06x}", TOOLS[(owner + step * step) % len(TOOLS)]
        function = {"name": tool, "arguments": json.dumps({"path": "src/module.py", "limit": step})}
        calls = json.dumps([{"id": call_id, "type": "function", "function": function}])
        output = "a line of output\n" * draw.randrange(50)
        result = json.dumps({"output": output, "exit_code": int(draw.random() < 0.05)})
        yield session, "assistant", "", calls, None, start + step + 0.1
        yield session, "tool", result, None, call_id, start + step + 0.1 + draw.random() * 0.8


def build(path: Path, sessions: int) -> None:
    draw = random.Random(1)
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(SCHEMA.read_text() + "PRAGMA journal_mode = OFF;")
        for number in range(sessions):
            place, root = number % 5, number - number % 5
            parent = None if (above := PARENTS[place]) is None else session_id(root + above)
            delegated = 0 < place < SUCCESSOR
            start = 1.772e9 + root * 60 + (25 if place == SUCCESSOR else place)
            db.execute(
                "INSERT INTO sessions (id, source, model, model_config, system_prompt,"
                " parent_session_id, started_at, ended_at, end_reason, input_tokens, output_tokens,"
                " estimated_cost_usd) VALUES (?, ?, 'a-model', ?, ?, ?, ?, ?, ?, 90000, 2000, 0.3)",
                [
                    *(session_id(number), "subagent" if delegated else "cli"),
                    json.dumps({"_delegate_from": parent} if delegated else {}),
                    *("You are an agent. " * 400, parent, start, start + 25),
                    "agent_close" if parent else "compression",
                ],
            )
            db.executemany(
                "INSERT INTO messages (session_id, role, content, tool_calls, tool_call_id,"
                " timestamp) VALUES (?, ?, ?, ?, ?, ?)",
                messages(number, start, draw),
            )
        db.commit()
        db.execute("PRAGMA journal_mode = WAL")


def measure(output: Path, *arguments: str | Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of one Python process."""
    with output.open("w") as stream:
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=stream, stderr=stream)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
    if status:
        raise SystemExit(f"{arguments} failed; its output ends: {output.read_text()[-2000:]}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return wall, usage.ru_utime + usage.ru_stime, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=50_000, help="a multiple of 5")
    parser.add_argument("--keep", type=Path, help="a folder to build in, or to reuse")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        db, output, sessions = folder / "state.db", folder / "output", options.sessions
        if not db.exists():
            build(db, sessions)
        calls = sessions * CALLS_PER_SESSION
        print(f"{sessions:,} sessions, {calls:,} calls, {db.stat().st_size / 1e9:.1f} GB")
        flow = ["-m", "hermes_flow", "--db", db]
        one_tree = [*flow, "--session-id", session_id(sessions // 10 * 5), "--force", "--out"]
        cases = [
            ("bare scan", 3, ["-c", BARE_SCAN, db], ""),
            (
                "everything: tree and HTML",
                1,
                [*flow, "--force", "--out", folder / "all.html"],
                f"{sessions:,} sessions · {calls:,} calls",
            ),
            ("everything: --json", 1, [*flow, "--json"], f'"calls":{calls}'),
            (
                "one tree and its HTML",
                5,
                [*one_tree, folder / "one.html"],
                "5 sessions · 100 calls",
            ),
            ("sessions", 5, [*flow, "sessions"], session_id(sessions - 5)),
        ]
        print(f"{'':28}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'CPU / scan':>12}")
        scan = None
        for title, repeats, command, expected in cases:
            samples = [measure(output, *command) for _ in range(repeats)]
            with output.open() as lines:
                if expected and not any(expected in line for line in lines):
                    raise SystemExit(f"{title}: the output lacks {expected!r}")
            wall, cpu, peak = map(statistics.median, zip(*samples, strict=True))
            scan = scan or cpu
            print(f"{title:28}{wall:8.2f}{cpu:8.2f}{peak:9.0f}{cpu / scan:12.2f}", flush=True)


if __name__ == "__main__":
    main()
