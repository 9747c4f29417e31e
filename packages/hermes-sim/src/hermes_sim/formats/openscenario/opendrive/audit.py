"""Sort what a map holds, and the readers pass over, by whether it could change a run."""

from __future__ import annotations

from collections.abc import Iterator

from hermes_sim.formats.openscenario.xml import Node

# What each element that is read may hold. The readers account for all inside any that is no key.
_READ = {
    "OpenDRIVE": ("header", "road", "junction", "controller", "include"),
    "header": ("offset", "geoReference"),
    "junction": ("connection", "controller"),
    "road": (
        *("link", "planView", "lanes", "objects", "signals", "type", "surface"),
        *("elevationProfile", "lateralProfile"),
    ),
    "link": ("predecessor", "successor"),
    "planView": ("geometry",),
    "elevationProfile": ("elevation",),
    "lateralProfile": ("superelevation",),
    "surface": (),
    "lanes": ("laneOffset", "laneSection"),
    "laneSection": ("left", "center", "right"),
    **dict.fromkeys(("left", "center", "right"), ("lane",)),
    "lane": ("link", "width", "border", "roadMark", "material"),
    "objects": ("object",),
    "signals": ("signal", "signalReference"),
}
_NO_CONTENT = ("userData", "dataQuality", "license", "neighbor", "objectReference", "roadSection")
_NO_BEARING = {
    "speed": "speed limits",
    "access": "lane access rules",
    "rule": "lane access rules",
    "height": "kerb heights",
    "visibility": "lane visibility",
    "priority": "junction priorities",
    "defaultRegulations": "default regulations",
    "tunnel": "tunnel structures",
    "bridge": "bridge structures",
    **dict.fromkeys(("railroad", "station"), "railways"),
    **dict.fromkeys(("junctionGroup", "crossPath", "boundary"), "junction outlines"),
}
_NAMES = {
    "CRG": "surface profile (CRG)",
    "shape": "cross-section shape",
    "crossSectionSurface": "cross-section shape",
}
# A cross-section that rises less than this over the road is only there to drain it.
_CAMBER = {"a": 0.3, "b": 0.06, "c": 0.01, "d": 0.001}
_CAMBERS = ("shape", "crossfall")


def _passed_over(node: Node) -> Iterator[Node]:
    for child in node.children:
        if child.tag not in _READ[node.tag]:
            yield child
        elif child.tag in _READ:
            yield from _passed_over(child)


def _is_camber(node: Node) -> bool:
    most = _CAMBER | ({"a": _CAMBER["b"]} if node.tag == "crossfall" else {})
    try:
        small = all(abs(float(node.attributes.get(name, 0))) <= most[name] for name in most)
    except ValueError:
        return False
    return node.tag in _CAMBERS and small


def _could_matter(node: Node) -> bool:
    return not (node.tag in _NO_CONTENT or node.tag in _NO_BEARING or _is_camber(node))


def ignored_in(root: Node) -> set[str]:
    if root.tag != "OpenDRIVE":
        return set()
    nodes = [*_passed_over(root), *root.all("road", "type", "speed")]
    found = {_NO_BEARING[node.tag] for node in nodes if node.tag in _NO_BEARING}
    return found | {"road camber" for node in nodes if _is_camber(node)}


def unknown_in(root: Node) -> set[str]:
    """For the file, all but what its roads hold; for a road, all that it holds."""
    if root.tag not in _READ:
        return set()
    inner = [child for child in root.children if child.tag != "road"]
    holder = Node(root.tag, root.attributes, root.file, root.line)
    holder.children = inner
    nodes = filter(_could_matter, _passed_over(holder))
    return {_NAMES.get(node.tag, f"the map's element {node.tag}") for node in nodes}
