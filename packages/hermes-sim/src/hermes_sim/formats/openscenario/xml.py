"""XML with line numbers. A document type, and so any entity, is refused."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from xml.parsers import expat

from hermes_evidence._kit.documents import decode_text
from hermes_evidence._kit.errors import ConfigurationError, Problem

MAX_DEPTH = 100
MAX_ELEMENTS = 2_000_000


class Node:
    __slots__ = ("attributes", "children", "file", "line", "tag", "text")

    def __init__(self, tag: str, attributes: dict[str, str], file: str, line: int) -> None:
        self.tag, self.attributes, self.file, self.line = tag, attributes, file, line
        self.children: list[Node] = []
        self.text = ""

    def all(self, *path: str) -> list[Node]:
        nodes = [self]
        for tag in path:
            nodes = [child for node in nodes for child in node.children if child.tag == tag]
        return nodes

    def first(self, *path: str) -> Node | None:
        return next(iter(self.all(*path)), None)

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def problem(self, why: str, fix: str | None = None, attribute: str | None = None) -> Problem:
        return Problem(
            why, fix, self.file, self.line, f"{self.tag}.{attribute}" if attribute else self.tag
        )


@functools.lru_cache(maxsize=256)
def parse_xml(data: bytes, file: str) -> Node:
    try:
        return _parse(data.lstrip(), file, data[: len(data) - len(data.lstrip())].count(b"\n"))
    except (expat.ExpatError, LookupError, ValueError) as error:
        failure = error
    try:
        # Editors change a file's encoding without changing what its first line declares.
        text = decode_text(data, file)
        return _parse(text.lstrip(), file, text[: len(text) - len(text.lstrip())].count("\n"))
    except (expat.ExpatError, ValueError):
        why = (
            expat.errors.messages[failure.code]
            if isinstance(failure, expat.ExpatError)
            else str(failure)
        )
    line = getattr(failure, "lineno", None)
    raise ConfigurationError(
        f"cannot read {file}", f"not XML: {why}", fix="mend the syntax", file=file, line=line
    )


def _parse(content: bytes | str, file: str, skipped_lines: int) -> Node:
    parser = expat.ParserCreate()
    open_nodes, count = [Node("", {}, file, 0)], 0

    def refuse(why: str, fix: str) -> ConfigurationError:
        line = parser.CurrentLineNumber + skipped_lines
        return ConfigurationError(f"cannot read {file}", why, fix=fix, file=file, line=line)

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        count += 1
        if len(open_nodes) > MAX_DEPTH or count > MAX_ELEMENTS:
            raise refuse(
                f"it has more than {MAX_DEPTH} levels or {MAX_ELEMENTS:,} elements", "split it"
            )
        node = Node(
            tag.rpartition(":")[2], attributes, file, parser.CurrentLineNumber + skipped_lines
        )
        open_nodes[-1].children.append(node)
        open_nodes.append(node)
        if node.tag == "geoReference":  # The only element whose text is needed.
            parser.CharacterDataHandler = text

    def text(content: str) -> None:
        if open_nodes[-1].tag == "geoReference":
            open_nodes[-1].text += content
        else:
            parser.CharacterDataHandler = None

    def doctype(*_: object) -> None:
        raise refuse("it has a DOCTYPE, and entities are never expanded", "remove the DOCTYPE")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_nodes.pop()
    parser.StartDoctypeDeclHandler = doctype
    parser.Parse(content, True)
    return open_nodes[0].children[0]
