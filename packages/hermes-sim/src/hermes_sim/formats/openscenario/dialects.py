"""How a file means what it says: by its version, and by the tool that it was written for."""

from __future__ import annotations

import functools
from typing import Literal

from attrs import frozen

from hermes_sim.formats.openscenario.xml import Node

CRITERION = "criteria_"
LATEST = 3

Tool = Literal["esmini", "DYNA4", "ScenarioRunner"]


@frozen
class Dialect:
    """`sign` is -1 for CARLA's left-handed axes, where y, t and angles run the other way."""

    tool: Tool | None
    sign: float
    minors: dict[str, int]

    def minor(self, node: Node) -> int:
        """The version of the file that holds the node, which for a catalog is its own."""
        return self.minors.get(node.file, LATEST)


def _header(root: Node) -> dict[str, str]:
    header = root.first("FileHeader")
    return header.attributes if header else {}


@functools.lru_cache(maxsize=16)
def dialect_of(root: Node, catalog_files: tuple[Node, ...]) -> Dialect:
    left_handed = _header(root).get("description", "").startswith("CARLA:")
    names = [node.attributes.get("name", "") for node in root.walk()]
    files = root, *catalog_files
    tool: Tool | None = None
    if left_handed or any(name.startswith(CRITERION) for name in names):
        tool = "ScenarioRunner"
    elif any(name.startswith("DYNA4.") for name in names):
        tool = "DYNA4"
    elif "esminiController" in names or any(
        "esmini" in _header(file).get("author", "").lower() for file in files
    ):
        tool = "esmini"
    minors = {file.file: _header(file).get("revMinor", "").strip() for file in files}
    numbers = {name: int(minor) for name, minor in minors.items() if minor in tuple("0123456789")}
    return Dialect(tool, -1.0 if left_handed else 1.0, numbers)
