"""Find a scenario's map, and which of its two frames the scenario is written in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath

from hermes_sim.formats.files import MAP_PATH, Files
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.formats.openscenario.opendrive import MapFile
from hermes_sim.scenario.actions import ScenarioAction, Teleport
from hermes_sim.scenario.positions import WorldPosition
from hermes_sim.world.roads import RoadMap, network_of

_FOLDERS = ("", "maps/", "xodr/", "OpenDRIVE/")


def map_name(root: Element, files: Files) -> str | None:
    for logic in root.within("RoadNetwork", "LogicFile"):
        if path := logic.text("filepath").strip():
            for candidate in _candidates(path):
                found = files.follow(root.node.file, candidate)
                if len(found) == 1 and not found[0].lower().endswith(".xosc"):
                    files.read(found[0])
                    if candidate != path and PureWindowsPath(path).name != path:
                        why = f"The map is not at its path, so {candidate} stands in for it."
                        root.report.assumed.add(why.replace(MAP_PATH, ""))
                    return found[0]
            fix = "put it beside the scenario, or point --catalog-path at its folder"
            raise logic.wrong(f"there is no file {path}", fix, "filepath")
    return None


def _candidates(path: str) -> Iterator[str]:
    """CARLA names a town alone, and other files keep a path from their author's machine."""
    yield path
    name = PureWindowsPath(path).name
    name += "" if name.lower().endswith((".xodr", ".xml")) else ".xodr"
    yield MAP_PATH + name
    for parent in "", "../", "../../":
        yield from (f"{parent}{folder}{name}" for folder in _FOLDERS)


def roads_for(map_file: MapFile, init: Sequence[ScenarioAction], assumed: set[str]) -> RoadMap:
    """Tools differ on whether world positions include the header's offset, so the file decides."""
    if map_file.unshifted is None:
        return map_file.roads
    places = [a.position for a in init if isinstance(a, Teleport)]
    points = [(p.x_m, p.y_m) for p in places if isinstance(p, WorldPosition)]

    def off_road_m(roads: RoadMap) -> float:
        found = [network_of(roads).locate(x, y, 0.0) for x, y in points]
        return sum(place[0].outside_by(place[1], place[2]) for place in found if place)

    if off_road_m(map_file.unshifted) + 1.0 < off_road_m(map_file.roads):
        assumed.add(
            "The world positions fit the map without its header's offset, so it is left out."
        )
        return map_file.unshifted
    return map_file.roads
