"""What a fleet can run down over many days: its charge, its upkeep and its depots' spare time."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
from attrs import frozen

from hermes_fleet.arrays import Ints
from hermes_fleet.events import DRIVING, Event, EventLog, State, among
from hermes_fleet.world.model import Opening, World, watts

Stock = Literal[
    "energy", "upkeep", "parking", "cleaning_bays", "service_bays", "chargers", "site_power"
]

_QUEUES: dict[Stock, State] = {
    "parking": State.AT_GATE,
    "cleaning_bays": State.AWAITING_CLEANING,
    "service_bays": State.AWAITING_SERVICE,
    "chargers": State.AWAITING_CHARGER,
}
_DRIFT = 0.02  # Of what passed through a stock meanwhile.
_TIGHT, _NEVER_CLEAR = 0.5, 0.95  # Shares of the time, nights included, with a queue.
_MANY_VISITS = 30


@frozen
class RunDown:
    """A reason that a fleet cannot go on as it does."""

    stock: Stock
    depot: str | None = None

    def __str__(self) -> str:
        if self.stock == "energy":
            return "its batteries run lower day by day"
        if self.stock == "upkeep":
            return "it falls ever further behind with cleaning or service"
        if self.stock == "site_power":
            return f"{self.depot} draws all its site power, day and night"
        return f"the queue for {self.stock.replace('_', ' ')} at {self.depot} never clears"


@frozen
class Balance:
    """One day, from its opening to the next one's. `queued` are shares of that time."""

    closing: Opening
    used_j: int
    entries: Counter[int]
    unmoved: int
    queued: dict[RunDown, float]


def balance_of(log: EventLog, world: World, closing: Opening) -> Balance:
    spells, clock = log.spells, world.settings.clock

    def share(start_s: Ints, end_s: Ints) -> float:
        order = np.argsort(start_s, kind="stable")
        start_s, end_s = (np.minimum(edge[order], clock.reopens_s) for edge in (start_s, end_s))
        reach_s = np.maximum.accumulate(np.append(clock.start_s, end_s))
        covered_s = (reach_s[1:] - np.maximum(start_s, reach_s[:-1])).clip(min=0).sum()
        return int(covered_s) / (clock.reopens_s - clock.start_s)

    queued, power = {}, log.rows(Event.SITE_POWER)
    for index, site in enumerate(world.sites):
        here = log.depot[spells.row] == index
        for stock, state in _QUEUES.items():
            rows = here & (spells.state == state)
            queued[RunDown(stock, site.name)] = share(spells.start_s[rows], spells.end_s[rows])
        if (cap_kw := site.settings.site_power_kw) is not None:
            rows = power[log.depot[power] == index]
            full, time_s = log.value[rows[:-1]] >= 0.99 * watts(cap_kw), log.time_s[rows]
            queued[RunDown("site_power", site.name)] = share(time_s[:-1][full], time_s[1:][full])
    moved = np.unique(spells.vehicle[among(spells.state, DRIVING)])
    return Balance(
        closing,
        used_j=-int(spells.gain_j.clip(max=0).sum()),
        entries=Counter(dict(enumerate(np.bincount(spells.state).tolist()))),
        unmoved=len(closing) - len(moved),
        queued=queued,
    )


class Trend:
    """The later half of a run of days."""

    def __init__(self, world: World, days: Sequence[Balance]) -> None:
        self._settings = world.settings
        self._before, *self.days = days[len(days) // 2 - 1 :]
        self._entries = sum((day.entries for day in self.days), Counter[int]())

    def run_downs(self) -> tuple[RunDown, ...]:
        first, last = self._before.closing, self.days[-1].closing
        # Even a steady fleet's charge wanders, as its vehicles go through their cycles.
        wander_j = math.sqrt(sum(vehicle.pack.capacity_j**2 for vehicle in last)) / 2
        fall_j = sum(v.energy_j for v in first) - sum(v.energy_j for v in last)
        found = []
        if fall_j > wander_j + _DRIFT * sum(day.used_j for day in self.days):
            found.append(RunDown("energy"))
        behind = self._trips_overdue(last) - self._trips_overdue(first)
        if behind > _DRIFT * self._entries[State.ON_TRIP] + math.sqrt(len(last)):
            found.append(RunDown("upkeep"))
        return (*found, *self._queues_for(_NEVER_CLEAR))

    def is_plainly_steady(self) -> bool:
        """Whether more days could show nothing else."""
        settings, last = self._settings, self.days[-1]
        cycles = {
            State.CHARGING: any(vehicle.pack.capacity_j for vehicle in last.closing),
            State.CLEANING: settings.cleaning,
            State.SERVICING: settings.service,
        }
        is_slow = any(has and self._entries[s] < _MANY_VISITS for s, has in cycles.items())
        # Vehicles may be piling up where no request is near enough to fetch them.
        strands = last.unmoved - self._before.unmoved > math.sqrt(len(last.closing)) / 2
        return not (is_slow or strands or self._queues_for(_TIGHT) or self.run_downs())

    def _queues_for(self, share: float) -> list[RunDown]:
        least = share * len(self.days)
        queues = self._before.queued
        return [q for q in queues if math.fsum(day.queued[q] for day in self.days) > least]

    def _trips_overdue(self, vehicles: Opening) -> int:
        cleaning, service = self._settings.cleaning, self._settings.service
        return sum(
            max(trips - upkeep.every_trips, 0)
            for v in vehicles
            for upkeep, trips in (
                (cleaning, v.trips_since_cleaning),
                (service, v.trips_since_service),
            )
            if upkeep
        )
