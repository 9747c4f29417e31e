"""Join the engine's modules into the one file that repositories keep for CI."""

import ast
from pathlib import Path

from hermes_gate import __version__
from hermes_gate.setup.location import template

# Each after those it imports. The reaper is first: the file starts itself to play that part.
MODULES = (
    *("reaper", "errors", "storage", "globs", "profile", "spawn", "git", "listing", "content"),
    *("scope", "plan", "redaction", "stopping", "process", "outcome", "stages", "whitespace"),
    *("watch", "export", "lending", "workspace", "runner"),
)


def runner_source() -> str:
    """The engine is held as text, so that a project's own formatters and linters leave it alone."""
    return template("runner.py.txt").replace("@VERSION@", __version__).replace("@ENGINE@", engine())


def engine() -> str:
    folder = Path(__file__).parents[1] / "engine"
    sections = (
        f"# ---- {name}\n{_standalone((folder / f'{name}.py').read_text(encoding='utf-8'))}\n\n"
        for name in MODULES
    )
    return "".join(sections) + f'sys.exit(runner_main(sys.argv[1:], "{__version__}"))'


def _standalone(source: str) -> str:
    """The module without its imports of the others, which now share its namespace."""
    lines = source.splitlines(keepends=True)
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("hermes_gate."):
            del lines[node.lineno - 1 : node.end_lineno]
    return "".join(line for line in lines if not line.startswith("# ruff:"))
