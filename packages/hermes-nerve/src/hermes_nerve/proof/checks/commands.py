"""Checks that run something: a command, or a behaviour probe."""

from __future__ import annotations

import json
import re
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

from ...text import clip
from . import process
from .scene import Finding, Params, Scene

DEFAULT_TIMEOUT_SECONDS = 600
_EXCERPT_CHARS = 1200
_TELLING = re.compile(
    r"^(?:E {2,}|FAIL|ERROR|--- FAIL|not ok|\w*(?:Error|Exception)\b|error\b)|: error\b|panicked"
    r"|^\s*(?:HOLD|Because):|\s(?i:fail|failed)$"
)


def command(params: Params, scene: Scene) -> Finding:
    line = params["run"]
    # Without pipefail, `pytest | tail` would pass whatever pytest said.
    bash = shutil.which("bash")
    shell = [bash, "-e", "-o", "pipefail", "-c"] if bash else ["sh", "-e", "-c"]
    ran = _run([*shell, line], params, scene, params.get("stdin", ""))
    expected = params.get("exit_code", 0)
    if ran.stopped:
        return Finding(False, f"`{line}` {ran.stopped}\n{_excerpt(ran)}".strip())
    if ran.exit_code != expected:
        instead = f", not {expected}" if expected else ""
        return Finding(False, f"`{line}` exited {ran.exit_code}{instead}\n{_excerpt(ran)}".strip())
    printed = ran.stdout.strip()
    if "prints" in params and printed != params["prints"].strip():
        return Finding(False, f"`{line}` printed {clip(printed, 400)!r}, not {params['prints']!r}")
    if "contains" in params and not any(params["contains"] in s for s in (printed, ran.stderr)):
        return Finding(False, f"`{line}` did not print {params['contains']!r}\n{_excerpt(ran)}")
    last = (printed or ran.stderr.strip()).rpartition("\n")[2].strip("= ")
    return Finding(True, f"`{line}` exited {expected}" + (f": {clip(last, 120)}" if last else ""))


def probe(params: Params, scene: Scene) -> Finding:
    """The probe's code comes from the locked contract, so the worker cannot edit it."""
    marker = secrets.token_hex(8)
    runner = Path(__file__).with_name("probe_runner.py").read_text(encoding="utf-8")
    request = json.dumps({**params, "marker": marker})
    ran = _run([_python(scene), "-c", runner], params, scene, request)
    _, reported, result = ran.stdout.rpartition(marker)
    if ran.stopped or not reported:
        how = ran.stopped or f"exited {ran.exit_code} before it reached its end"
        return Finding(False, f"the probe {how}\n{_excerpt(ran)}".strip())
    passed, detail = json.loads(result.partition("\n")[0])
    return Finding(passed, clip(detail, _EXCERPT_CHARS))


def _python(scene: Scene) -> str:
    path = scene.shell.environment(scene.root)["PATH"]
    return "python3" if shutil.which("python3", path=path) else "python"


def _run(argv: Sequence[str], params: Params, scene: Scene, stdin: str) -> process.Ran:
    timeout = params.get("timeout_seconds", DEFAULT_TIMEOUT_SECONDS)
    env = scene.shell.environment(scene.root)
    return process.run(argv, scene.root, stdin=stdin, timeout=timeout, env=env)


def _excerpt(ran: process.Ran) -> str:
    """The lines that say what went wrong, or else the last ones."""
    lines = [line.rstrip() for line in f"{ran.stdout}\n{ran.stderr}".split("\n") if line.strip()]
    telling = [line for line in lines if _TELLING.search(line[:300])]
    if telling:
        lines = [*telling[:6], *telling[6:][-5:], lines[-1]]
    kept = dict.fromkeys(clip(line, 200) for line in lines[-12:])
    return "\n".join(kept)[-_EXCERPT_CHARS:]
