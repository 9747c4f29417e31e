"""The world tape: every random draw of a day, made before any vehicle moves.

Each area and hour has its own stream of would-be requests, in rising order of a `height`. A
scenario takes those whose height is below its rate at their time. So more demand adds requests
and changes none, and a scenario meets the same day whichever others share its tape.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from hermes_evidence import portable
from hermes_evidence.documents import FieldError
from hermes_evidence.draws import Draws
from hermes_evidence.encoding import sha256
from hermes_fleet.network import Floats, Ints
from hermes_fleet.scenario.demand import MAX_REQUESTS, Peak, Rates
from hermes_fleet.scenario.disruptions import DemandSurge
from hermes_fleet.scenario.periods import HOUR_S
from hermes_fleet.world import World


class Requests(NamedTuple):
    """One scenario's requests in order of time. `pace` multiplies the time of both legs."""

    time_s: Ints
    origin: Ints
    destination: Ints
    party_size: Ints
    patience_s: Ints
    pace: Floats

    @property
    def digest(self) -> str:
        """Of who asks to go where and when, which only a demand axis may change."""
        return sha256(np.array(self[:4], "<i8").tobytes())


@frozen(eq=False)
class Tape:
    """Columns of raw draws, one row for each would-be request, in order of time.

    With rates, `destination` and `party` are uniform draws; with a trace, its own values.
    """

    time_s: Ints
    origin: Ints
    height: Floats
    destination: Floats
    party: Floats
    patience: Floats
    pace: Floats

    @property
    def digest(self) -> str:
        columns = self.time_s, self.origin, self.height, self.destination, self.party
        return sha256(np.array([*columns, self.patience, self.pace], "<f8").tobytes())

    def requests(self, world: World) -> Requests:
        settings, demand = world.settings, world.settings.demand
        areas = world.network.area_of[self.origin]
        kept = settings.clock.holds(self.time_s) & (self.height < _rate(world, areas, self.time_s))
        destination, party = self.destination[kept], self.party[kept]
        if isinstance(demand, Rates):
            destination = _destinations(world, demand, areas[kept], destination)
            party = _pick(demand.party_weights, party)[0] + 1.0
        riders, sigma = settings.riders, settings.travel.sigma
        patience = riders.patience_s * (1 + riders.patience_spread * (2 * self.patience[kept] - 1))
        return Requests(
            self.time_s[kept],
            self.origin[kept],
            destination.astype(np.int64),
            party.astype(np.int64),
            np.rint(patience).astype(np.int64),
            np.array([portable.exp(sigma * z) if sigma else 1.0 for z in self.pace[kept].tolist()]),
        )


def draw_tape(worlds: Sequence[World], seed: int) -> Tape:
    """One tape, tall enough for each of these worlds. They share their clock and places."""
    first, demand = worlds[0], worlds[0].settings.demand
    if isinstance(demand, Rates):
        ceilings = np.max([_ceilings(world) for world in worlds], axis=0)
        values = _draw_from_rates(first, ceilings, seed, demand.fixed_seed)
    else:
        values = _draw_from_trace(first, np.max([_trace_rates(w) for w in worlds], axis=0), seed)
    rows = np.array(values, np.float64).reshape(-1, 7)
    time_s, origin, *draws = rows[np.argsort(rows[:, 0], kind="stable")].T
    return Tape(time_s.astype(np.int64), origin.astype(np.int64), *draws)


def check_demand(world: World) -> None:
    clock = world.settings.clock
    if world.trace is not None and not clock.holds(world.trace[:, 0]).any():
        why = f"its requests lie from {world.trace[0, 0]} to {world.trace[-1, 0]} s, off the clock"
        raise FieldError(why, "demand", "file", fix="set clock.start_s and clock.end_s to match")
    rates = _ceilings(world) if world.trace is None else np.ceil(_trace_rates(world))
    if (expected := rates.sum()) > MAX_REQUESTS:
        fix = f"keep one run within {MAX_REQUESTS:,}"
        raise FieldError(f"it asks for about {expected:,.0f} requests", "demand", fix=fix)


def _draw_from_rates(
    world: World, ceilings: Floats, seed: int, fixed_seed: int | None
) -> list[float]:
    values: list[float] = []
    first_hour = world.settings.clock.start_s // HOUR_S
    for area, name in enumerate(world.network.areas):
        places = world.network.members[area].tolist()
        for hour, ceiling in enumerate(ceilings[area].tolist(), first_hour):
            demand = Draws(seed if fixed_seed is None else fixed_seed, "demand", name, hour)
            luck, uniform, height = Draws(seed, "luck", name, hour), demand.uniform, 0.0
            while (height := height + demand.exponential(1.0)) < ceiling:
                time_s = hour * HOUR_S + int(uniform() * HOUR_S)
                origin = places[int(uniform() * len(places))]
                values += (
                    time_s,
                    origin,
                    height,
                    uniform(),
                    uniform(),
                    luck.uniform(),
                    luck.normal(),
                )
    return values


def _draw_from_trace(world: World, ceilings: Floats, seed: int) -> list[float]:
    assert world.trace is not None
    values: list[float] = []
    for row, (time_s, origin, destination, party) in enumerate(world.trace.tolist()):
        luck = Draws(seed, "trace", row)
        for copy in range(math.ceil(ceilings[row])):
            height = copy + luck.uniform()
            values += time_s, origin, height, destination, party, luck.uniform(), luck.normal()
    return values


def _surges(world: World) -> list[Peak | DemandSurge]:
    demand = world.settings.demand
    peaks = sorted(demand.peaks.items()) if isinstance(demand, Rates) else []
    return [*(peak for _, peak in peaks), *world.settings.disruptions_of(DemandSurge)]


def _rate(world: World, areas: Ints, time_s: Ints) -> Floats:
    """Requests an hour or, for a trace, copies of each request."""
    demand, names = world.settings.demand, world.network.areas
    rate = np.full(np.broadcast_shapes(areas.shape, time_s.shape), demand.scale)
    if isinstance(demand, Rates):
        rate *= np.array([demand.per_hour.get(name, 0.0) for name in names])[areas]
        if demand.hourly:
            rate *= np.array(demand.hourly)[time_s // HOUR_S % 24]
    for surge in _surges(world):
        affected = np.array([surge.areas is None or name in surge.areas for name in names])
        rate[affected[areas] & surge.holds(time_s)] *= surge.factor
    return rate


def _trace_rates(world: World) -> Floats:
    assert world.trace is not None
    time_s, origin = world.trace[:, 0], world.trace[:, 1]
    rates: Floats = _rate(world, world.network.area_of[origin], time_s)
    rates[~world.settings.clock.holds(time_s)] = 0
    return rates


def _ceilings(world: World) -> Floats:
    """The highest rate of each area in each hour."""
    clock = world.settings.clock
    hours = range(clock.start_s // HOUR_S * HOUR_S, clock.end_s, HOUR_S)
    edges = [edge for surge in _surges(world) for edge in surge.edges(clock.end_s)]
    times = np.array(sorted({*hours, *(edge for edge in edges if edge > hours[0])}))
    rates = _rate(world, np.arange(len(world.network.areas))[:, None], times)
    return np.maximum.reduceat(rates, np.searchsorted(times, hours), axis=1)


def _pick(weights: Sequence[float], draws: Floats) -> tuple[Ints, Floats]:
    """A weighted choice for each uniform draw, and what is left of the draw, uniform again."""
    upper = np.cumsum(weights)
    points = np.minimum(draws * upper[-1], np.nextafter(upper[-1], 0))
    picks = np.searchsorted(upper, points, side="right")
    return picks, (upper[picks] - points) / np.array(weights)[picks]


def _destinations(world: World, demand: Rates, origins: Ints, draws: Floats) -> Floats:
    network = world.network
    sizes = np.array([len(members) for members in network.members])
    offsets, places = np.cumsum(sizes) - sizes, np.concatenate(network.members)
    destinations = np.empty(len(origins))
    for area, origin in enumerate(network.areas):
        others = {name: 1.0 for name in network.areas if name != origin} or {origin: 1.0}
        weights, here = demand.destinations.get(origin, others), origins == area
        picks, rest = _pick([weights.get(name, 0.0) for name in network.areas], draws[here])
        member = np.minimum((rest * sizes[picks]).astype(np.int64), sizes[picks] - 1)
        destinations[here] = places[offsets[picks] + member]
    return destinations
