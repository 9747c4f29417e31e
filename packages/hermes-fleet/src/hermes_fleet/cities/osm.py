"""OpenStreetMap XML and PBF, through pyosmium."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hermes_evidence._kit.documents import FieldError
from hermes_fleet.cities import street_tags
from hermes_fleet.cities.draft import Draft, DraftLink, Point, distances_along
from hermes_fleet.cities.files import library
from hermes_fleet.cities.street_tags import Tags
from hermes_fleet.cities.turn_rules import Restriction, ban_turns, read_restriction
from hermes_fleet.roads.road_map import MAX_NODES

_SIGNAL_TO_JUNCTION_M = 40  # Signals are often mapped at the stop line.


class _Way(NamedTuple):
    id: int
    nodes: list[int]
    tags: Tags


def read_osm(path: Path, file_format: str) -> Draft:
    """Ways and then nodes, in two passes, since an Overpass export lists its nodes last."""
    osmium, draft = library("osmium", "maps"), Draft()
    file = osmium.io.File(str(path.absolute()), file_format)
    try:
        found = osmium.FileProcessor(file, osmium.osm.WAY | osmium.osm.RELATION)
        found = found.with_filter(osmium.filter.KeyFilter("highway", "type"))
        ways, restrictions = _read_ways(found, draft)
        wanted = {node for way in ways for node in way.nodes}
        points, signals = _read_nodes(osmium.FileProcessor(file, osmium.osm.NODE), wanted, draft)
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        if isinstance(error, FieldError):
            raise
        raise FieldError(str(error), fix="download or export it again") from None
    pieces = [piece for way in sorted(ways) for piece in _unbroken(way, points)]
    way_of = _add_links(pieces, points, signals, draft)
    ban_turns(restrictions, way_of, draft)
    return draft


def _read_ways(found: Any, draft: Draft) -> tuple[list[_Way], list[Restriction]]:
    ways, restrictions = {}, []
    for item in found:
        if item.is_way() and "highway" in item.tags:
            if why := street_tags.why_unusable(tags := dict(item.tags)):
                draft.dropped["ways", why] += 1
                continue
            if street_tags.is_conditional(tags):
                draft.dropped["access_rules", "conditional"] += 1
            ways[item.id] = _Way(item.id, [node.ref for node in item.nodes], tags)
            if len(ways) > MAX_NODES:
                why = f"it has more than {MAX_NODES:,} streets"
                raise FieldError(why, fix="cut your city out of it, say with `osmium extract`")
        elif item.is_relation() and item.tags.get("type", "").startswith("restriction"):
            if isinstance(restriction := _restriction(item), str):
                draft.dropped["turn_restrictions", restriction] += 1
            else:
                restrictions.append(restriction)
    return list(ways.values()), restrictions


def _restriction(relation: Any) -> Restriction | str:
    members = defaultdict(list)
    for member in relation.members:
        members[member.role, member.type].append(member.ref)
    return read_restriction(dict(relation.tags), members)


def _read_nodes(found: Any, wanted: set[int], draft: Draft) -> tuple[dict[int, Point], set[int]]:
    points, signals, barriers = {}, set(), set()
    for node in found:
        if node.id in wanted and node.location.valid():
            tags = dict(node.tags) if len(node.tags) else {}
            if street_tags.blocks_cars(tags):
                barriers.add(node.id)
                continue
            points[node.id] = node.location.lat, node.location.lon
            if tags.get("highway") == "traffic_signals":
                signals.add(node.id)
    draft.dropped["nodes", "barrier"] = len(barriers)
    draft.dropped["nodes", "missing_from_the_file"] = len(wanted) - len(points) - len(barriers)
    return points, signals


def _unbroken(way: _Way, points: dict[int, Point]) -> Iterator[_Way]:
    """A way is cut at a barrier, and where it leaves the extract."""
    for is_known, run in itertools.groupby(way.nodes, key=points.__contains__):
        if is_known and len(nodes := [node for node, _ in itertools.groupby(run)]) > 1:
            yield way._replace(nodes=nodes)


def _add_links(
    ways: list[_Way], points: dict[int, Point], signals: set[int], draft: Draft
) -> list[int]:
    """A link runs from one junction to the next. Gives the way of each."""
    uses = Counter(node for way in ways for node in (way.nodes[0], *way.nodes, way.nodes[-1]))
    way_of = []
    for way in ways:
        tags, along_m = way.tags, distances_along([points[node] for node in way.nodes])
        directions = street_tags.directions(tags)
        cuts = [index for index, node in enumerate(way.nodes) if uses[node] > 1]
        for index in (index for index, node in enumerate(way.nodes) if node in signals):
            away_m, nearest = min((abs(along_m[cut] - along_m[index]), cut) for cut in cuts)
            if away_m <= _SIGNAL_TO_JUNCTION_M:
                draft.signals.add(str(way.nodes[nearest]))
        draft.points |= {str(way.nodes[cut]): points[way.nodes[cut]] for cut in cuts}
        for direction in directions:
            rest = (
                street_tags.speed_kmh(tags, direction),
                street_tags.road_class(tags),
                street_tags.lanes(tags, direction, one_way=street_tags.is_one_way(tags)),
                tags.get("name") or tags.get("ref", ""),
            )
            for a, b in itertools.pairwise(cuts if direction == "forward" else cuts[::-1]):
                length_m = abs(along_m[b] - along_m[a])
                draft.links.append(DraftLink(str(way.nodes[a]), str(way.nodes[b]), length_m, *rest))
                way_of.append(way.id)
    return way_of
