"""Tool versions, for the reader of a receipt. Keys rest on the tools' bytes instead."""

import re
import sys

from hermes_gate.engine.git import Repository
from hermes_gate.engine.profile import Stage
from hermes_gate.engine.redaction import redact
from hermes_gate.engine.storage import digest, remember
from hermes_gate.receipts.identity import Keys

# Any other program might take `--version` for a file name and do its work a second time.
ANSWERS_VERSION = (
    r"python[\d.]*|ruff|pytest|mypy|pyright|black|flake8|pylint|uv|node|npm|pnpm|yarn|eslint"
    r"|prettier|tsc|cargo|make|git|shellcheck|lintlang|coderabbit"
)


def tool_version(repo: Repository, keys: Keys, stage: Stage) -> str:
    if stage.starts_runner:
        return f"Python {sys.version.split()[0]}"
    program = stage.argv[0]
    path = keys.find(program)
    if path is None:
        return "UNAVAILABLE"
    by_bytes = f"identity:{digest(keys.trace(stage).parts)[:16]}"
    if not re.fullmatch(ANSWERS_VERSION, program):
        return by_bytes

    def probe() -> str:
        lines = (keys.surroundings.ask(repo, path, "--version") or "").splitlines()
        return redact(lines[0][:200]) if lines else by_bytes

    return str(remember(repo.shared_state, "version", f"{program} {by_bytes}", probe))
