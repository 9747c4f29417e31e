"""Parsing a project's Python without running it."""

from __future__ import annotations

import ast

from ...errors import Unprovable

Function = ast.FunctionDef | ast.AsyncFunctionDef


def parse(path: str, source: bytes) -> ast.Module:
    try:
        return ast.parse(source, path)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        # It may be broken, or only newer than the interpreter that runs Nerve.
        raise Unprovable(f"Cannot parse {path}: {error}") from None
