"""Find catalog entries, and give them their parameters."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from hermes_evidence._kit.errors import ConfigurationError, suggest
from hermes_sim.formats.files import CATALOG_PATH, Files
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.formats.openscenario.parameters import scoped
from hermes_sim.formats.openscenario.xml import Node, parse_xml


class Catalogs:
    def __init__(self, root: Element, files: Files) -> None:
        self._files = files
        self._missing: list[str] = []
        self._open: list[Node] = []
        origin = root.node.file
        self._names = list(files.follow(origin, CATALOG_PATH))
        for locations in root.all("CatalogLocations"):
            locations.settle()
            for location in locations.all(*(child.tag for child in locations.node.children)):
                for directory in location.all("Directory"):
                    found = files.follow(origin, path := directory.text("path"))
                    self._names += found
                    self._missing += [] if found else [path]
        for name in self._names:
            files.read(name)

    @contextmanager
    def resolved(self, element: Element, *tags: str) -> Iterator[Element]:
        """The element itself in its own scope, or the entry that it refers to."""
        if element.tag != "CatalogReference":
            yield scoped(element)
            return
        node = self._find(element)
        if node.tag not in tags:
            raise element.wrong(
                f"it leads to a {node.tag}, not a {' or '.join(tags)}", "name another entry"
            )
        if node in self._open or len(self._open) > 8:
            raise element.wrong(
                "catalog entries refer to each other without end", "break the circle"
            )
        assignments = element.within("ParameterAssignments", "ParameterAssignment")
        assigned = {a.literal("parameterRef"): a.value("value") for a in assignments}
        element.report.entries[node] = None
        entry = Element(node, element.scope, element.report)
        self._open.append(node)
        try:
            yield scoped(entry, assigned)
        except BaseException:
            entry.settle()
            raise
        finally:
            self._open.pop()

    @property
    def identity(self) -> tuple[Node, ...] | None:
        """The files' roots. None if a file is broken, which matters once a reference needs it."""
        try:
            return self._roots
        except ConfigurationError:
            return None

    @functools.cached_property
    def _roots(self) -> tuple[Node, ...]:
        return tuple(parse_xml(self._files.read(name), name) for name in self._names)

    @property
    def _catalogs(self) -> list[Node]:
        return [catalog for root in self._roots for catalog in root.all("Catalog")]

    def _find(self, reference: Element) -> Node:
        wanted, entry = reference.text("catalogName"), reference.text("entryName")
        catalogs = self._catalogs
        named = [catalog for catalog in catalogs if catalog.attributes.get("name") == wanted]
        # Some tools know a catalog by the name of its file.
        named += [catalog for catalog in catalogs if PurePath(catalog.file).stem == wanted]
        if not named:
            fix = suggest(wanted, (catalog.attributes.get("name") for catalog in catalogs))
            if self._missing:
                missing = ", ".join(self._missing)
                fix = f"nothing was found in {missing}; point --catalog-path at the catalogs"
            raise reference.wrong(f"there is no catalog {wanted}", fix, "catalogName")
        for catalog in named:
            for node in catalog.children:
                if node.attributes.get("name") == entry:
                    return node
        fix = suggest(entry, (node.attributes.get("name") for c in named for node in c.children))
        raise reference.wrong(f"the catalog {wanted} has no entry {entry}", fix, "entryName")
