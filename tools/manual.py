"""Which Python names the manual shows."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tools.workspace import ROOT

_PAGES = (
    "README.md",
    "docs/**/*.md",
    "docs/**/*.ipynb",
    "packages/*/README.md",
    "apps/*/README.md",
)
_ABOUT_THE_INSIDES = ("architecture.md", "benchmarks.md")
_FENCED = re.compile(r"^ *```(\w*)[^\n]*\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
_SPAN = re.compile(r"`([^`]+)`")
_NAME_OR_CALL = re.compile(r"([A-Za-z_]\w*(?:\.\w+)*)(\(.*\))?(?: -> .*)?", re.DOTALL)


class Manual:
    """Only code counts: Python examples, and text in backticks.

    A name is shown in full (`hermes_flow.diff`, or through an example's imports), or alone
    (`diff`) in a section that shows its module.
    """

    def __init__(self, pages: Iterable[str]) -> None:
        self.full_names: set[str] = set()
        self._sections: list[tuple[set[str], set[str]]] = []
        self._pages: list[tuple[set[str], str]] = []
        for page in pages:
            self._read(page)

    @classmethod
    def at(cls, root: Path = ROOT) -> Manual:
        paths = [path for pattern in _PAGES for path in sorted(root.glob(pattern))]
        return cls(_markdown(path) for path in paths if path.name not in _ABOUT_THE_INSIDES)

    def shows(self, module: str, name: str) -> bool:
        return any(
            f"{module}.{name}" in full or (name in alone and module in full)
            for full, alone in self._sections
        )

    def code_about(self, package: str) -> str:
        """The code of every page that uses a package. Attributes and methods are looked for here,
        since an example says `run.trace`, and not `hermes_sim.Run.trace`."""
        return "\n".join(code for packages, code in self._pages if package in packages)

    def _read(self, page: str) -> None:
        imported: dict[str, str] = {}
        packages, code = set(), []
        for prose, examples in _sections(page):
            trees = [ast.parse(example) for example in examples]
            spans = _SPAN.findall(prose)
            spelt = [found[1] for span in spans if (found := _NAME_OR_CALL.fullmatch(span))]
            used = [name for tree in trees for name in _names_in(tree, imported)]
            names = {*used, *(_in_full(name, imported) if "." in name else name for name in spelt)}
            names = {name for name in names if name.startswith("hermes_")}
            full = {prefix for name in names for prefix in prefixes(name)}
            self._sections.append((full, {name.partition(".")[0] for name in spelt}))
            self.full_names |= names
            packages |= full
            code += [*spans, *map(ast.unparse, trees)]
        self._pages.append((packages, "\n".join(code)))


def prefixes(name: str) -> list[str]:
    """`a.b.c` gives `a`, `a.b` and `a.b.c`."""
    parts = name.split(".")
    return [".".join(parts[: count + 1]) for count in range(len(parts))]


def _markdown(path: Path) -> str:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        return text
    cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text)["cells"]]
    return "\n".join(f"```python\n{text}\n```" if kind == "code" else text for kind, text in cells)


def _sections(page: str) -> list[tuple[str, list[str]]]:
    """The prose and the Python examples under each `#` or `##` heading."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    parts = [*_FENCED.split(page), "", ""]
    for prose, language, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        rest, *later = re.split(r"^##? ", prose, flags=re.MULTILINE)
        sections[-1] = (sections[-1][0] + rest, sections[-1][1])
        sections += [(text, []) for text in later]
        if language == "python":
            sections[-1][1].append(body)
    return sections


def _names_in(example: ast.AST, imported: dict[str, str]) -> Iterator[str]:
    """Yield the example's dotted names in full, and add its imports to `imported`."""
    for node in ast.iter_child_nodes(example):
        if isinstance(node, ast.FunctionDef):  # A parameter may hide an import.
            yield from _names_in(
                node, imported | {given.arg: given.arg for given in node.args.args}
            )
        elif isinstance(node, ast.Import):
            imported |= {alias.asname: alias.name for alias in node.names if alias.asname}
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                imported[alias.asname or alias.name] = f"{node.module}.{alias.name}"
                yield f"{node.module}.{alias.name}"
        elif isinstance(node, ast.Attribute) and re.fullmatch(r"[\w.]+", ast.unparse(node)):
            yield _in_full(ast.unparse(node), imported)
        else:
            yield from _names_in(node, imported)


def _in_full(name: str, imported: dict[str, str]) -> str:
    first, dot, rest = name.partition(".")
    return f"{imported.get(first, first)}{dot}{rest}"
