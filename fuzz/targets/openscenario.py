"""A scenario is refused with a message, or its actors can be placed and it can be stored."""

import copy
import itertools
import zlib
from pathlib import Path
from xml.etree import ElementTree

from mutators import Change, xml

from hermes_evidence import HermesError
from hermes_evidence._kit.encoding import encode
from hermes_sim.evaluation.inspection import describe
from hermes_sim.formats.files import StoredFiles
from hermes_sim.formats.loading import open_source
from hermes_sim.formats.reading import ReadOptions
from hermes_sim.scenario.dumping import dump_scenario

SEEDS = Path(__file__).parents[1] / "seeds"
# A closed set, so that no path in an input leads to the disk.
FILES = {name: (SEEDS / name).read_bytes() for name in ("roads.xodr", "catalog.xosc")}
LINKS = {"s.xosc": {"roads.xodr": ("roads.xodr",), "catalogs": ("catalog.xosc",)}}
STORED_SHARE = 64  # Writing and reading YAML costs as much as this many other inputs.


def seeds() -> list[bytes]:
    """The frame, with each action and each condition in turn."""
    frame = ElementTree.parse(SEEDS / "frame.xosc").getroot()
    actions, conditions = ElementTree.parse(SEEDS / "parts.xml").getroot()
    made = []
    for action, condition in zip(actions, itertools.cycle(conditions)):
        root = copy.deepcopy(frame)
        root.find(".//Event/Action")[:] = [action]
        root.find(".//Event/StartTrigger/ConditionGroup")[-1][:] = [condition]
        if len(made) % 2:  # The action then runs as the actors are placed.
            root.find(".//Event").remove(root.find(".//Event/StartTrigger"))
            root.find(".//StopTrigger/ConditionGroup/Condition")[:] = [condition]
        made.append(ElementTree.tostring(root))
    return made


def changer(seeds: list[bytes]) -> Change:
    return xml(seeds, ".//Event")


def check(data: bytes) -> bool:
    files = StoredFiles({**FILES, "s.xosc": data}, LINKS)
    try:
        scenario = open_source(files, "s.xosc", ReadOptions()).build({})
        description = describe(scenario)
    except HermesError:
        return False
    encode(description.to_rows())
    if zlib.crc32(data) % STORED_SHARE == 0:
        stored = StoredFiles({"s.yaml": dump_scenario(scenario)}, {})
        assert open_source(stored, "s.yaml", ReadOptions()).build({}) == scenario
    return True
