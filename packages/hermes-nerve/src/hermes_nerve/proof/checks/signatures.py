"""Checks that every public Python name from the start is still there, with the same signature."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ...errors import Unprovable
from ...text import listing
from ...workspace.patterns import TEST_FILES, matcher
from .python_source import Function, parse
from .scene import Finding, Params, Scene

_OTHER_LANGUAGES = re.compile(r"\.(?:[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|swift|[ch](?:pp)?|cc)$")
_IMPORTED = "(imported)"
_CALLING_STYLES = ("property", "cached_property", "staticmethod", "classmethod", "setter")


def check(params: Params, scene: Scene) -> Finding:
    in_scope, is_test = matcher(params.get("paths", ["."])), matcher(TEST_FILES)
    if "paths" in params and not scene.start.snapshot.select(params["paths"]):
        raise Unprovable(f"No file matched {listing(params['paths'])} at the start.")
    changes = scene.changes(lambda path: not is_test(path))
    now = {path: _api(path, scene.read(path)) for path in changes if path.endswith(".py")}
    existing = [path for path, how in changes.items() if how != "added" and in_scope(path)]
    broken = []
    for path in existing:
        if path not in now or (_is_private(path.rpartition("/")[2][:-3]) and "paths" not in params):
            continue
        # A module may have become a package of the same name.
        current = now[path] or now.get(f"{path[:-3]}/__init__.py", {})
        for name, old in _api(path, scene.read_original(path), exported_only=True).items():
            new = current.get(name)
            if _IMPORTED in (new, current.get(name.partition(".")[0])) and old != _IMPORTED:
                moved = [api[name] for api in now.values() if api.get(name, _IMPORTED) != _IMPORTED]
                new = old if old in moved else next(iter(moved), None)
            if new is None:
                broken.append(f"{path}: {name} was removed")
            elif new != old and old != _IMPORTED:
                broken.append(f"{path}: {name}{old} became {name}{new}")
    if broken:
        return Finding(False, listing(broken, separator="\n"))
    if foreign := [path for path in existing if _OTHER_LANGUAGES.search(path)]:
        raise Unprovable(f"Nerve reads Python signatures only, and {listing(foreign)} changed.")
    return Finding(True, f"public signatures kept in {len(now)} changed Python file(s)")


def _is_private(name: str) -> bool:
    return name.startswith("_") and not (name.startswith("__") and name.endswith("__"))


def _api(path: str, source: bytes, *, exported_only: bool = False) -> dict[str, str]:
    """Public names with their signatures. Overloads and accessors of one name are joined."""
    body = parse(path, source).body
    exported = _declared_exports(body)
    api: dict[str, str] = {}
    for name, signature in _definitions(body):
        top = name.partition(".")[0]
        if exported_only and exported is not None and top not in exported:
            continue
        if signature != _IMPORTED:
            earlier = api.get(name, _IMPORTED)
            api[name] = signature if earlier == _IMPORTED else f"{earlier} | {signature}"
        elif not exported_only or exported is not None or path.endswith("__init__.py"):
            api.setdefault(name, _IMPORTED)
    return api


def _declared_exports(body: list[ast.stmt]) -> set[object] | None:
    names: set[object] | None = None
    for node in body:
        match node:
            case ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items)):
                names = {item.value for item in items if isinstance(item, ast.Constant)}
            case ast.AugAssign(ast.Name("__all__")):
                return None
    return names


def _definitions(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, str]]:
    for node in body:
        if isinstance(node, Function) and not _is_private(node.name):
            yield prefix + node.name, _signature(node)
        elif isinstance(node, ast.ClassDef) and not _is_private(node.name):
            yield prefix + node.name, _class_signature(node)
            yield from _definitions(node.body, f"{prefix}{node.name}.")
        elif isinstance(node, ast.ImportFrom) and not prefix and node.module != "__future__":
            names = (alias.asname or alias.name for alias in node.names)
            yield from ((name, _IMPORTED) for name in names if not _is_private(name))
        elif isinstance(node, ast.If | ast.Try):
            yield from _definitions(node.body + node.orelse, prefix)


def _signature(node: Function) -> str:
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    marks = [ast.unparse(mark).rpartition(".")[2] for mark in node.decorator_list]
    styles = [mark for mark in marks if mark in _CALLING_STYLES]
    styles += ["async"] * isinstance(node, ast.AsyncFunctionDef)
    return f"({ast.unparse(node.args)}){returns}" + "".join(f" [{style}]" for style in styles)


def _class_signature(node: ast.ClassDef) -> str:
    """The bases, and the fields where they make the constructor."""
    header = " ".join(map(ast.unparse, [*node.decorator_list, *node.bases]))
    fields = [ast.unparse(item) for item in node.body if isinstance(item, ast.AnnAssign)]
    generated = re.search(r"dataclass|define|frozen|NamedTuple|BaseModel", header)
    bases = f"({', '.join(map(ast.unparse, node.bases))})"
    return bases + (f" [{'; '.join(fields)}]" if generated else "")
