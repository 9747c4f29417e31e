"""Tool versions, for the reader of a receipt. Keys rest on the tools' bytes instead."""

import re

from hermes_gate.engine.git import Repository, neutral_environment
from hermes_gate.engine.process import execute
from hermes_gate.engine.redaction import redact
from hermes_gate.engine.storage import digest, remember
from hermes_gate.receipts.identity import Keys

# Any other program might take `--version` for a file name and do its work a second time.
ANSWERS_VERSION = (
    r"python[\d.]*|ruff|pytest|mypy|pyright|black|flake8|pylint|uv|node|npm|pnpm|yarn|eslint"
    r"|prettier|tsc|cargo|make|git|shellcheck|lintlang|coderabbit"
)


def tool_version(repo: Repository, keys: Keys, program: str) -> str:
    path = keys.find(program)
    if path is None:
        return "UNAVAILABLE"
    by_bytes = f"identity:{digest(keys.of_tool(program))[:16]}"
    if not re.fullmatch(ANSWERS_VERSION, program):
        return by_bytes

    def probe() -> str:
        run = execute([path, "--version"], repo.root, neutral_environment(), 5.0)
        lines = run.stdout.text().strip().splitlines()
        return redact(lines[0][:200]) if lines and not run.reason else by_bytes

    return str(remember(repo.shared_state, "version", f"{program} {by_bytes}", probe))
