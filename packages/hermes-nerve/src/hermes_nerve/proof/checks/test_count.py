"""Counts the tests that a project defines, by reading them. Skipped and empty ones do not count."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ...errors import Unprovable
from ...text import listing
from ...workspace.patterns import matcher
from .python_source import Function, parse
from .scene import Finding, Params, Scene

_PYTHON = re.compile(r"(?:^|/)test[^/]*\.py$|_test\.py$")
_OTHERS = (
    (
        re.compile(r"(?:\.(?:test|spec)|(?:^|/)(?:__tests__|tests?)/.*)\.[cm]?[jt]sx?$"),
        re.compile(rb"^[ \t]*(?:it|test)\(", re.M),
    ),
    (re.compile(r"_test\.go$"), re.compile(rb"^func Test(?!Main\()\w*\(", re.M)),
    (re.compile(r"\.rs$"), re.compile(rb"^[ \t]*#\[(?:\w+::)?test\](?!\s*#\[ignore)", re.M)),
    (
        re.compile(r"\.(?:java|kt)$"),
        re.compile(rb"^[ \t]*@Test\b(?!\s*@(?:Disabled|Ignore))", re.M),
    ),
)
_UNREAD = re.compile(
    r"(?i)(?:test|spec).*\.(?:rb|cs|php|swift|exs|dart|scala|c|cc|cpp|sh)$|\.bats$"
)
_SWITCHED_OFF = re.compile(r"(?:[\w.]*\.)?(?:skip|xfail|expectedFailure|fixture)\b")


def check(params: Params, scene: Scene) -> Finding:
    in_scope = matcher(params.get("paths", ["."]))

    def wanted(path: str) -> bool:
        known = _PYTHON.search(path) or any(name.search(path) for name, _ in _OTHERS)
        return bool(known) and in_scope(path)

    if params.get("new"):
        # A net figure: renaming or moving a test adds nothing.
        found = sum(
            count(path, scene.read(path)) - count(path, scene.read_original(path))
            for path in scene.changes(wanted)
        )
        said = f"{found} more test(s) than at the start"
    else:
        found = sum(count(path, scene.read(path)) for path in filter(wanted, scene.now.files))
        said = f"{found} test(s)"
    if found >= params["at_least"]:
        return Finding(True, said)
    paths = scene.changes() if params.get("new") else scene.now.files
    if unread := [path for path in paths if _UNREAD.search(path) and in_scope(path)]:
        raise Unprovable(f"{said}, but Nerve cannot count those in {listing(unread)}.")
    return Finding(
        False, f"{said}; {params['at_least']} needed (skipped and empty tests do not count)"
    )


def count(path: str, source: bytes) -> int:
    if path.endswith(".py"):
        return len(set(_python_tests(parse(path, source).body)))
    return sum(len(test.findall(source)) for name, test in _OTHERS if name.search(path))


def _python_tests(body: list[ast.stmt], prefix: str = "") -> Iterator[str]:
    for node in body:
        if not isinstance(node, Function | ast.ClassDef):
            continue
        if any(_SWITCHED_OFF.match(ast.unparse(mark)) for mark in node.decorator_list):
            continue
        if isinstance(node, ast.ClassDef):
            if node.name.startswith("Test") or node.bases:
                yield from _python_tests(node.body, f"{prefix}{node.name}.")
        elif node.name.startswith("test") and not all(map(_does_nothing, node.body)):
            yield prefix + node.name


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.Assert(test=ast.Constant()):
            return True
    return False
