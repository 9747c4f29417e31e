"""Networks from imported files: a map, or the zones of trips."""

from __future__ import annotations

import numpy as np

from hermes_evidence._kit.documents import FieldError
from hermes_fleet.roads.coordinates import square_names
from hermes_fleet.roads.road_map import read_map
from hermes_fleet.scenario.geography import Map, TripZones
from hermes_fleet.world.demand.trips import read_trips
from hermes_fleet.world.network import Network
from hermes_fleet.world.zone_times import fit_zone_times


def map_network(settings: Map, data: bytes) -> Network:
    road_map = read_map(data, settings.file)
    points = road_map.coordinates[: road_map.header.places]
    squares = square_names(points, settings.area_m) if settings.area_m else ["city"] * len(points)
    areas, taken = np.array(squares, object), np.zeros(len(points), bool)
    for name, box in sorted(settings.areas.items()):
        inside = ((box.south, box.west) <= points) & (points < (box.north, box.east))
        if not len(places := np.flatnonzero(inside.all(axis=1))):
            fix = "check the signs, and that south and west are the lower numbers"
            raise FieldError("no place of the map is in it", "network", "areas", name, fix=fix)
        for shared in places[taken[places]][:1]:
            raise FieldError(f"it overlaps {areas[shared]!r}", "network", "areas", name)
        areas[places], taken[places] = name, True
    return Network(
        road_map.places,
        areas[road_map.place_near].tolist(),
        road_map.routes_to,
        coordinates=road_map.coordinates,
        roads=road_map.roads,
        attribution=road_map.header.attribution,
        place_near=road_map.place_near,
    )


def trip_network(settings: TripZones, data: bytes, fit_dates: tuple[str, ...] | None) -> Network:
    """Calibrated, it knows only the days of the fit: it is the model whose error was measured."""
    trips = read_trips(data, settings.file)
    if trips.header.map_sha256:
        why, fix = "these trips were imported onto a map", "use that map, with `type: map`"
        raise FieldError(why, "network", "file", fix=fix)
    times = fit_zone_times(trips, trips.on(fit_dates or trips.header.dates), settings.speed_mps)
    return Network(
        trips.places,
        trips.areas,
        lambda destination: (times.time_s[:, destination], times.distance_m[:, destination]),
        coordinates=trips.coordinates,
        hourly=times.hourly,
    )
