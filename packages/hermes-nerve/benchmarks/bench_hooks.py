"""How long Claude Code or Codex waits for one of Nerve's hooks when there is nothing to prove."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 15
FILES = 300
HOOK = [sys.executable, "-P", "-m", "hermes_nerve", "hook", "claude-code"]
CALL = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
PROMPT = "Definition of Done:\n- `true` passes"
EVENTS = {
    "No task: a prompt": ("other", "UserPromptSubmit", {"prompt": "Explain this."}),
    "No task: a prompt that says 'done'": ("other", "UserPromptSubmit", {"prompt": "Is it done?"}),
    "No task: stopping": ("other", "Stop", {}),
    "In a task: before a tool": ("task", "PreToolUse", CALL),
    "In a task: after a tool": ("task", "PostToolUse", {**CALL, "tool_response": {}}),
    "In a task: after a failure": ("task", "PostToolUseFailure", {**CALL, "error": "No."}),
    f"Stopping again, proved, with {FILES} files": ("task", "Stop", {}),
}


def milliseconds(command: list[str], event: dict[str, object], home: Path) -> float:
    env = {"PATH": os.defpath, "HOME": str(home)}
    started = time.perf_counter()
    subprocess.run(
        command, input=json.dumps(event).encode(), env=env, capture_output=True, check=True
    )
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home, work = Path(folder), Path(folder, "work")
        work.mkdir()
        for number in range(FILES):
            (work / f"{number}.py").write_text("pass\n" * 500)
        subprocess.run(["git", "init", "-q", work], check=True)

        def event(session: str, name: str, more: dict[str, object]) -> dict[str, object]:
            return {"session_id": session, "hook_event_name": name, "cwd": str(work), **more}

        milliseconds(HOOK, event("task", "UserPromptSubmit", {"prompt": PROMPT}), home)
        cases = {"Python doing nothing": ([sys.executable, "-c", "pass"], {})}
        cases |= {title: (HOOK, event(*parts)) for title, parts in EVENTS.items()}
        rounds = [{t: milliseconds(*case, home) for t, case in cases.items()} for _ in range(RUNS)]
    medians = {title: statistics.median(each[title] for each in rounds) for title in cases}
    for title, median in medians.items():
        print(f"{title:<42}{median:6.0f} ms {median / medians['Python doing nothing']:5.1f}x")


if __name__ == "__main__":
    main()
