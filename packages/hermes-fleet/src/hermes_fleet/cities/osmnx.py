"""Graphs as OSMnx saves them: GraphML, and NetworkX's node-link JSON."""

from __future__ import annotations

import ast
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from hermes_evidence._kit.documents import FieldError, decode_text, read_file
from hermes_fleet.cities import street_tags
from hermes_fleet.cities.draft import (
    OSM_ATTRIBUTION,
    Draft,
    DraftLink,
    Point,
    distances_along,
    limit_junctions,
)
from hermes_fleet.cities.files import library
from hermes_fleet.cities.street_tags import Tags

_MAX_JSON_BYTES = 512 * 2**20
_SPEED_KEYS = ("speed_kph", "speed_kmph", "speed_kmh")


def read_node_link(path: Path) -> Draft:
    try:
        data = json.loads(decode_text(read_file(path, _MAX_JSON_BYTES), str(path)))
    except (ValueError, RecursionError) as error:
        raise FieldError(f"it is not JSON: {error}", fix="export it again") from None
    nodes, edges = data.get("nodes"), data.get("links", data.get("edges"))
    if not all(isinstance(p, list) and all(isinstance(i, dict) for i in p) for p in (nodes, edges)):
        why = "it has no lists of `nodes` and `links`"
        raise FieldError(why, fix="save it with networkx.node_link_data")
    limit_junctions(len(nodes))
    graph = data["graph"] if isinstance(data.get("graph"), dict) else {}
    directed = data.get("directed", True)
    return _draft(_tags(graph), list(map(_tags, nodes)), list(map(_tags, edges)), directed=directed)


def read_graphml(path: Path) -> Draft:
    names: dict[str | None, str] = {}
    found: dict[str, list[Tags]] = {"graph": [], "node": [], "edge": []}
    try:
        for _, element in ElementTree.iterparse(path):
            kind = element.tag.rpartition("}")[2]
            if kind == "key":
                names[element.get("id")] = element.get("attr.name", "")
            elif kind in found:
                data = {names.get(child.get("key"), ""): child.text for child in element}
                found[kind].append(_tags(data | element.attrib))
                element.clear()
                limit_junctions(len(found["node"]))
    except FieldError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise FieldError(f"it is not XML: {error}", fix="export it again") from None
    graph = found["graph"][-1] if found["graph"] else {}
    directed = graph.get("edgedefault") != "undirected"
    return _draft(graph, found["node"], found["edge"], directed=directed)


def _tags(attributes: Mapping[str, Any]) -> Tags:
    """As text, with a list's values joined as OpenStreetMap joins them."""
    tags = {}
    for key, value in attributes.items():
        if isinstance(value, str) and value.startswith("['") and len(value) < 10_000:
            try:
                value = ast.literal_eval(value)
            except (ValueError, SyntaxError, TypeError):
                continue
        if isinstance(value, float) and value.is_integer():
            value = int(value)  # An id may have been through a table of floats.
        text = ";".join(sorted(map(str, value))) if isinstance(value, list) else str(value).strip()
        if value is not None and text not in ("", "nan") and key != "geometry":
            tags[key] = text
    return tags


def _number(tags: Tags, key: str, owner: str) -> float | None:
    if key not in tags:
        return None
    try:
        if math.isfinite(value := float(tags[key])):
            return value
    except ValueError:
        pass
    raise FieldError(f"{key} of {owner} is {tags[key][:40]!r}", fix="write a number")


def _draft(graph: Tags, nodes: list[Tags], edges: list[Tags], *, directed: bool) -> Draft:
    from_osm = "osmnx" in graph.get("created_with", "").lower() or any("osmid" in e for e in edges)
    draft = Draft(graph.get("attribution") or (OSM_ATTRIBUTION if from_osm else None))
    draft.points = _points(nodes, graph.get("crs", "epsg:4326"))
    draft.signals = {n["id"] for n in nodes if n.get("highway") == "traffic_signals"}
    for edge in edges:
        start, end = edge.get("source", ""), edge.get("target", "")
        if start not in draft.points or end not in draft.points:
            draft.dropped["links", "missing_node"] += 1
        elif why := street_tags.why_unusable(edge):
            draft.dropped["links", why] += 1
        else:
            draft.links += _links(edge, start, end, draft, directed=directed)
    return draft


def _links(edge: Tags, start: str, end: str, draft: Draft, *, directed: bool) -> list[DraftLink]:
    owner = f"the link from {start} to {end}"
    length_m, time_s, *speeds = (
        _number(edge, key, owner) for key in ("length", "travel_time", *_SPEED_KEYS)
    )
    if any(value is not None and value < 0 for value in (length_m, time_s, *speeds)):
        raise FieldError(f"{owner} has a negative length, time or speed", fix="correct it")
    length_m = length_m or distances_along([draft.points[start], draft.points[end]])[1]
    speed_kmh = 3.6 * length_m / time_s if time_s else next(filter(None, speeds), None)
    one_way = edge.get("oneway", "").lower() in ("true", "yes", "1")
    if one_way and not directed:
        why = "it is undirected, so that its one-way streets have lost their direction"
        raise FieldError(why, fix="save the directed graph")
    rest = (
        length_m,
        speed_kmh or street_tags.speed_kmh(edge, "forward"),
        street_tags.road_class(edge),
        street_tags.lanes(edge, "", one_way=one_way),
        (edge.get("name") or edge.get("ref", "")).partition(";")[0],
    )
    return [DraftLink(start, end, *rest), DraftLink(end, start, *rest)][: 1 if directed else 2]


def _points(nodes: list[Tags], crs: str) -> dict[str, Point]:
    to_degrees = None
    if not any(name in crs.lower() for name in ("epsg:4326", "longlat")):
        pyproj = library("pyproj", "maps")
        try:
            to_degrees = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
        except pyproj.exceptions.ProjError:
            why = f"its crs, {crs[:80]!r}, is unknown"
            raise FieldError(why, fix="save it unprojected") from None
    points = {}
    for node in nodes:
        owner, in_degrees = f"node {node.get('id')}", "lat" in node and "lon" in node
        x, y = (_number(node, key, owner) for key in (("lon", "lat") if in_degrees else "xy"))
        if x is None or y is None or "id" not in node or node["id"] in points:
            raise FieldError(f"{owner} lacks x, y or an id of its own", fix="save it with OSMnx")
        lon, lat = to_degrees(x, y) if to_degrees and not in_degrees else (x, y)
        if not (abs(lat) <= 90 and abs(lon) <= 180):
            why = f"{owner} is at x={x:g}, y={y:g}, which are not longitude and latitude"
            raise FieldError(why, fix="give the graph its `crs`, or save it unprojected")
        points[node["id"]] = lat, lon
    return points
