"""Importing a map of 100,000 junctions from OpenStreetMap XML, and a day on it."""

import itertools
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from processes import FLEET, timed

from hermes_evidence._kit.tables import text_table

SIDE = 317


def streets() -> Iterator[str]:
    """A grid of 100 m blocks, with uneven speeds and every third street one-way."""
    draw = random.Random(0)
    yield '<osm version="0.6">'
    for node, (row, column) in enumerate(itertools.product(range(SIDE), repeat=2), 1):
        yield f'<node id="{node}" lat="{40 + row * 0.0009:.4f}" lon="{column * 0.0012:.4f}"/>'
    for way, (line, (along, across)) in enumerate(
        itertools.product(range(SIDE), ((1, SIDE), (SIDE, 1))), 1
    ):
        tags = {"highway": "residential", "maxspeed": draw.randrange(25, 60)}
        tags["oneway"] = {1: "yes", 4: "-1"}.get(line % 6, "no")
        yield f'<way id="{way}">'
        yield from (f'<nd ref="{1 + line * across + step * along}"/>' for step in range(SIDE))
        yield from (f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        yield "</way>"
    yield "</osm>"


def main(folder: Path) -> None:
    (folder / "city.osm").write_text("\n".join(streets()))
    steps = {
        "network import": "network import city.osm --out map.json",
        "init": "init --network map.json --per-hour 80",
        "simulate, few routes cached": "simulate scenario.yaml",
        "simulate, routes cached": "simulate scenario.yaml",
    }
    runs = [timed(name, [*FLEET, *words.split()], folder) for name, words in steps.items()]
    print(runs[0][1], text_table([row for row, _ in runs]), sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
