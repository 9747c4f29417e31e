"""Runs one probe inside the project's own interpreter, which may be older than Nerve's.

It is passed to `python -c` as text, reads its request on stdin and imports nothing from Nerve.
"""

from __future__ import annotations

import ast
import builtins
import importlib
import json
import sys
import traceback
from pathlib import Path
from typing import Any


def evaluate(source: str) -> Any:
    """Evaluate an expression, importing the modules that its dotted names start with."""
    scope: dict[str, Any] = {}
    for node in ast.walk(ast.parse(source, mode="eval")):
        parts: list[str] = []
        while isinstance(node, ast.Attribute):
            parts.insert(0, node.attr)
            node = node.value
        if not parts or not isinstance(node, ast.Name) or hasattr(builtins, node.id):
            continue
        name = node.id
        scope[name] = module = importlib.import_module(name)
        for part in parts:
            name += "." + part
            if hasattr(module, part) or not hasattr(module, "__path__"):
                module = getattr(module, part, module)
            else:
                module = importlib.import_module(name)
    return eval(source, scope)


def check_call(request: dict[str, str]) -> tuple[bool, str]:
    call, raises = request["call"], "raises" in request
    expected = evaluate(request["raises" if raises else "returns"])
    wanted = f"; expected {'it to raise ' + request['raises'] if raises else repr(expected)}"
    tree = ast.parse(call, mode="eval").body
    if isinstance(tree, ast.Call):  # A function that is missing has not raised anything.
        evaluate(ast.get_source_segment(call, tree.func) or call)
    try:
        actual = evaluate(call)
    except Exception as error:
        passed = raises and isinstance(error, expected)
        return passed, f"{call} raised {error!r}{'' if passed else wanted}"
    passed = not raises and bool(actual == expected)
    return passed, f"{call} returned {actual!r}{'' if passed else wanted}"


def check_script(script: str) -> tuple[bool, str]:
    scope: dict[str, Any] = {"__name__": "__main__"}
    try:
        exec(compile(script, "<probe>", "exec", dont_inherit=True, optimize=0), scope)
    except Exception as error:
        frames = [
            (frame, number)
            for frame, number in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename == "<probe>"
        ]
        if not frames:
            raise
        frame, number = frames[-1]
        line = script.split("\n")[number - 1].strip()
        words = "".join(c if c.isalnum() or c == "_" else " " for c in line).split()
        values = [
            f"{name} = {shown(value)}"
            for name, value in frame.f_locals.items()
            if name in words and not callable(value) and not isinstance(value, type(sys))
        ]
        return False, "\n".join([f"line {number}: {line}", repr(error), *values])
    return True, "the probe ran to its end"


def shown(value: Any) -> str:
    plain = " object at 0x" in repr(value) and hasattr(value, "__dict__")
    return (f"{type(value).__name__}({vars(value)})" if plain else repr(value))[:300]


def main() -> None:
    request = json.load(sys.stdin)
    out = sys.stdout
    sys.path[:0] = [str(Path.cwd()), str(Path.cwd() / "src")]
    result = check_script(request["script"]) if "script" in request else check_call(request)
    print(request["marker"] + json.dumps(result), file=out, flush=True)


if __name__ == "__main__":
    main()
