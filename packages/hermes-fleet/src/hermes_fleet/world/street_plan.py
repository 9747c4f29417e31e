"""The streets of a scenario in whole numbers, and the background traffic of a seed."""

from __future__ import annotations

import math

import numpy as np

from hermes_evidence._kit.documents import FieldError
from hermes_fleet.arrays import Floats, Ints, Mask
from hermes_fleet.scenario.disruptions import CapacityLoss
from hermes_fleet.scenario.names import require_known
from hermes_fleet.scenario.periods import HOUR_S
from hermes_fleet.scenario.queues import MAX_BACKGROUND_TRIPS, Flow
from hermes_fleet.scenario.settings import Settings
from hermes_fleet.world import luck
from hermes_fleet.world.network import Network

NO_SIGNAL = -1


class StreetPlan:
    """By link: `storage` in cars, `per_hour` while green, and when in the cycle green starts."""

    def __init__(self, settings: Settings, network: Network) -> None:
        assert settings.travel.queues
        assert network.roads is not None
        assert network.positions_m is not None
        self.settings, self.roads = queues, roads = settings.travel.queues, network.roads
        self._clock, self._network = settings.clock, network
        self.per_hour: Floats = roads.lanes.astype(np.float64) * queues.lane_per_hour
        cars = (roads.length_m * roads.lanes / queues.spacing_m).astype(np.int64)
        self.storage: Ints = np.maximum(cars, roads.lanes)
        self.green_s = round(queues.cycle_s * queues.green_fraction)
        offset_s = self._crosses(network.positions_m) * (queues.cycle_s // 2)
        self.green_from_s: Ints = np.where(roads.signal[roads.end], offset_s, NO_SIGNAL)
        self.losses = [
            (loss, self._links_of(loss, "disruptions", name))
            for name, loss in sorted(settings.disruptions.items())
            if isinstance(loss, CapacityLoss)
        ]
        self._hours = range(self._clock.start_s // HOUR_S, -(-self._clock.end_s // HOUR_S))
        self._flows = [
            (
                name,
                flow,
                self._places(name, flow, "origin"),
                self._places(name, flow, "destination"),
            )
            for name, flow in sorted(queues.background.items())
        ]
        trips = sum(_rate(flow, h) for flow in queues.background.values() for h in self._hours)
        if trips > MAX_BACKGROUND_TRIPS:
            why, fix = f"it asks for {trips:,.0f} drives", f"keep within {MAX_BACKGROUND_TRIPS:,}"
            raise FieldError(why, "travel", "queues", "background", fix=fix)

    def _crosses(self, positions_m: Floats) -> Mask:
        """Whether a link meets its node more across than along the first link that ends there."""
        roads = self.roads
        _, first, node = np.unique(roads.end, return_index=True, return_inverse=True)
        x, y = (positions_m[roads.end] - positions_m[roads.start]).T
        first_x, first_y = x[first[node]], y[first[node]]
        crosses: Mask = abs(x * first_y - y * first_x) > abs(x * first_x + y * first_y)
        return crosses

    def _links_of(self, loss: CapacityLoss, *path: str) -> Mask:
        links = self._network.within(loss.areas)[self.roads.end]
        if loss.streets is not None:
            for street in loss.streets:
                require_known(street, set(self.roads.name) - {""}, "street", *path, "streets")
            links &= np.isin(self.roads.name, loss.streets)
        if not links.any():
            raise FieldError("none of those streets ends in those areas", *path, "areas")
        return links

    def _places(self, name: str, flow: Flow, end: str) -> Ints:
        if (place := getattr(flow, end)) is None:
            return np.arange(len(self._network.places))
        return self._network.places_named(place, "travel", "queues", "background", name, end)

    def per_hour_at(self, time_s: int) -> Floats:
        flows = self.per_hour.copy()
        for loss, links in self.losses:
            if loss.holds(time_s):
                flows[links] *= 1 - loss.fraction
        return flows

    def background(self, seed: int) -> Ints:
        """Rows of time, origin and destination. As with requests, a higher rate only adds some."""
        parts = [np.empty((0, 3), np.int64)]
        for name, flow, origins, destinations in self._flows:
            for hour in self._hours:
                time, origin, destination = _draw(flow, hour, (seed, "background", name, hour))
                columns = (
                    hour * HOUR_S + (time * HOUR_S).astype(np.int64),
                    origins[(origin * len(origins)).astype(np.int64)],
                    destinations[(destination * len(destinations)).astype(np.int64)],
                )
                parts.append(np.column_stack(columns))
        trips = np.concatenate(parts)
        trips = trips[self._clock.holds(trips[:, 0]) & (trips[:, 1] != trips[:, 2])]
        in_order: Ints = trips[np.argsort(trips[:, 0], kind="stable")]
        return in_order


def _rate(flow: Flow, hour: int) -> float:
    return flow.per_hour * (flow.hourly[hour % 24] if flow.hourly else 1.0)


def _draw(flow: Flow, hour: int, key: luck.Key) -> Floats:
    """Three uniform draws for each car of the hour: when, from where and to where."""
    rate = _rate(flow, hour)
    if flow.arrivals == "even":
        draws = luck.uniforms([key], np.array([round(rate)]), 3)
        draws[0] = (np.arange(round(rate)) + 0.5) / max(round(rate), 1)
        return draws
    bands = np.array([math.ceil(rate)])
    counts = luck.poisson_counts(luck.uniforms([(*key, "counts")], bands, 1)[0])
    draws = luck.uniforms([key], counts.sum(keepdims=True), 4)
    kept: Floats = draws[:3, luck.positions(counts)[0] + draws[3] < rate]
    return kept
