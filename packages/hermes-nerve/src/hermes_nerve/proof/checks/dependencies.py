"""Compares the dependencies that a project declares with those at the start."""

from __future__ import annotations

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ...errors import Unprovable
from ...text import listing
from ...workspace.snapshots import differences
from .scene import Finding, Params, Scene

Declared = Iterable[tuple[str, str]]  # Name and version constraint.

_REQUIREMENTS = re.compile(r"(?:^|/)(?:[^/]*requirements[^/]*|requirements/[^/]+)\.(?:txt|in)$")
_UNREAD = re.compile(
    r"(?:^|/)(?:setup\.py|Gemfile|pom\.xml|build\.gradle(?:\.kts)?|environment\.ya?ml"
    r"|[^/]+\.(?:csproj|gemspec)|Package\.swift|mix\.exs|pubspec\.yaml|conanfile\.\w+|\.gitmodules)$"
)
_TABLES = re.compile(
    r"(?i)(?:\w+-?)?dependencies|dependency-groups|requires|(?:dev-)?packages|require(?:-dev)?"
)


def check(params: Params, scene: Scene) -> Finding:
    changes = scene.changes()
    broken, manifests = [], [path for path in changes if _reader(path)]
    old = {path: _declared(path, scene.read_original(path)) for path in manifests}
    known = {name for declared in old.values() for name in declared}
    for path in manifests:
        new = _declared(path, scene.read(path))
        for name, how in differences(old[path], new).items():
            if params.get("frozen") or (how == "added" and name not in known):
                broken.append(f"{path}: {name} was {how}")
    if broken:
        return Finding(False, listing(broken))
    if unread := [path for path in changes if _UNREAD.search(path)]:
        raise Unprovable(f"{listing(unread)} changed, and Nerve cannot read dependencies from it.")
    return Finding(True, "no dependency " + ("changed" if params.get("frozen") else "added"))


def _reader(path: str) -> Callable[[str], Declared] | None:
    match path.rpartition("/")[2]:
        case "pyproject.toml":
            # Here "packages" lists the project's own code.
            return lambda text: _tables(tomllib.loads(text), skip="packages")
        case "Cargo.toml" | "Pipfile":
            return lambda text: _tables(tomllib.loads(text))
        case "package.json" | "composer.json":
            return lambda text: _tables(json.loads(text))
        case "go.mod":
            return lambda text: re.findall(r"(?m)^(?:require)?[ \t]*(\S+\.\S+)[ \t]+(v\S+)", text)
        case "setup.cfg":
            return _setup_cfg
    return (lambda text: _requirements(text.splitlines())) if _REQUIREMENTS.search(path) else None


def _declared(path: str, data: bytes) -> dict[str, str]:
    read = _reader(path)
    if read is None or not data.strip():
        return {}
    constraints: dict[str, set[str]] = {}
    try:
        text = data.decode(json.detect_encoding(data))
        for name, constraint in read(text):
            constraints.setdefault(name, set()).add(constraint)
    except (ValueError, TypeError, AttributeError, RecursionError, configparser.Error) as error:
        raise Unprovable(f"Cannot read the dependencies in {path}: {error}") from None
    return {name: " ".join(sorted(found)) for name, found in constraints.items()}


def _requirements(lines: Iterable[Any]) -> Iterator[tuple[str, str]]:
    for entry in lines:
        line = re.sub(r"(?:^|\s)#.*", "", entry).strip(" \t\\") if isinstance(entry, str) else ""
        named = re.fullmatch(r"([A-Za-z0-9][\w.-]*)\s*([\[(<>=!~;@].*)?", line)
        if named:  # Names compare as the package index compares them.
            yield re.sub(r"[-_.]+", "-", named[1]).lower(), (named[2] or "").replace(" ", "")
        elif line and not line.startswith("--hash"):
            yield line, ""


def _tables(node: Any, skip: str = "") -> Iterator[tuple[str, str]]:
    """Entries of every dependency table, however deep a tool nests it."""
    for key, value in node.items():
        if key == skip or not _TABLES.fullmatch(key):
            yield from _tables(value, skip) if isinstance(value, dict) else ()
        elif isinstance(value, list):
            yield from _requirements(value)
        elif isinstance(value, dict):
            for name, entry in value.items():
                if isinstance(entry, list) and key != "dependencies":
                    yield from _requirements(entry)  # A named group.
                else:
                    yield name.lower(), json.dumps(entry, sort_keys=True)


def _setup_cfg(text: str) -> Declared:
    config = configparser.ConfigParser(interpolation=None)
    config.read_string(text)
    values = [
        value
        for section in config.sections()
        for key, value in config[section].items()
        if section == "options.extras_require"
        or re.fullmatch(r"(install|setup|tests)_requires?", key)
    ]
    return _requirements("\n".join(values).splitlines())
