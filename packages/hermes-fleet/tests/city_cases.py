"""A small town as the files that people download, written here so that every answer is known."""

import csv
import json
import random
from datetime import datetime, timedelta
from pathlib import Path

from hermes_fleet import cities
from hermes_fleet.cities.files import open_trips

SOUTH, WEST, STEP = 40.75, -73.99, 0.005
# The share of the free-flow speed at which the town's taxis drive, by hour.
SPEEDS = [0.5 if hour in (8, 9, 17) else 0.8 for hour in range(24)]


def point(column, row):
    return round(SOUTH + row * STEP, 6), round(WEST + column * STEP, 6)


def grid_graph(side=5):
    """Node-link data. Node 1000 * column + row, and each block takes 50 s for 500 m."""
    cells = [(column, row) for column in range(side) for row in range(side)]
    nodes = [
        dict(zip(("y", "x", "id"), (*point(c, r), 1000 * c + r), strict=True)) for c, r in cells
    ]
    links = [
        {"source": 1000 * c + r, "target": 1000 * (c + x) + r + y, "length": 500, "travel_time": 50}
        for c, r in cells
        for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))
        if 0 <= c + x < side and 0 <= r + y < side
    ]
    graph = {"created_with": "OSMnx 2.0", "crs": "epsg:4326"}
    return {"directed": True, "multigraph": True, "graph": graph, "nodes": nodes, "links": links}


def import_graph(graph, out="town.map.json", **options):
    Path("graph.json").write_text(json.dumps(graph))
    return cities.import_network("graph.json", out, force=True, **options).to_dict()


def write_table(rows, path="trips.csv"):
    with Path(path).open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def taxi_rows(days=8, per_hour=5):
    """Trips between the grid's nodes from Monday 8 January 2024, taking just what SPEEDS says."""
    draw, rows = random.Random(1), []
    for hour in range(24 * days):
        for _ in range(per_hour):
            (c, r), (x, y) = (divmod(node, 5) for node in draw.sample(range(25), 2))
            began = datetime(2024, 1, 8) + timedelta(hours=hour, seconds=draw.randrange(3600))
            took_s = round(50 * (abs(c - x) + abs(r - y)) / SPEEDS[hour % 24])
            names = "origin_lat", "origin_lon", "destination_lat", "destination_lon"
            rows.append(
                {"pickup_time": began, "dropoff_time": began + timedelta(seconds=took_s)}
                | dict(zip(names, (*point(c, r), *point(x, y)), strict=True))
            )
    return rows


def import_rows(rows, out="trips.json", **options):
    """The report as JSON. `rows` are mappings, or the text of a file."""
    if isinstance(rows, str):
        Path("trips.csv").write_text(rows, newline="")
    else:
        write_table(rows)
    return cities.import_demand("trips.csv", out, force=True, **options).to_dict()


def stored_trips(path="trips.json"):
    """(local time, origin, destination, party, seconds, metres) of each."""
    trips = open_trips(Path(path))
    return [
        (
            f"{trips.header.dates[day]} {timedelta(seconds=time_s)!s:0>8}",
            trips.places[origin],
            trips.places[destination],
            *rest,
        )
        for day, time_s, origin, destination, *rest in zip(
            *(
                getattr(trips, name).tolist()
                for name in (
                    "day", "time_s", "origin", "destination", "party_size", "duration_s",
                    "distance_m",
                )
            ),
            strict=True,
        )
    ]  # fmt: skip
