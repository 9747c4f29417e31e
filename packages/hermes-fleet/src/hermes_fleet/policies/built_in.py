"""The policies that come with the package. They use nothing that yours cannot."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from attrs import field, frozen

from hermes_evidence._kit.documents import FieldError, limits
from hermes_fleet.events import State
from hermes_fleet.policies.interfaces import (
    ChargeOrder,
    ChargingPolicy,
    DispatchPolicy,
    RepositioningPolicy,
    ServiceOrder,
    ServicePolicy,
)
from hermes_fleet.policies.views import DepotView, FleetView, VehicleView
from hermes_fleet.scenario.periods import DAY_S

DepotRule = Literal["nearest", "least_busy"]
_REQUESTS_REMEMBERED = 200
_THIN_LOOKBACKS = 6  # An area with thin demand may go a whole lookback with none.


@frozen(kw_only=True)
class NearestVehicle(DispatchPolicy):
    """Riders in order of arrival each get the vehicle that can reach them soonest.

    Without `max_pickup_s`, a backlog sends each freed vehicle to the oldest rider, however far.
    """

    max_pickup_s: int | None = field(default=None, validator=limits(ge=0))

    def assign(self, fleet: FleetView) -> Iterator[tuple[int, int]]:
        limit_s = self.max_pickup_s
        for request in fleet.waiting:
            if (vehicle := fleet.nearest_vehicle(request)) is None:
                continue
            if limit_s is None or (
                fleet.travel_s(fleet.vehicle(vehicle).place, request.origin) <= limit_s
            ):
                yield request.id, vehicle
                if not fleet.idle_count:
                    return


@frozen(kw_only=True)
class BatchedOptimal(DispatchPolicy):
    """Serves as many as it can, for the least total pickup time.

    With more riders than vehicles, a second already waited counts as `age_weight` seconds nearer.
    """

    interval_s: int = field(default=30, validator=limits(ge=1, le=DAY_S))
    max_pickup_s: int | None = field(default=None, validator=limits(ge=0))
    age_weight: float = field(default=0.0, validator=limits(ge=0, le=100))

    def assign(self, fleet: FleetView) -> Iterator[tuple[int, int]]:
        from scipy.optimize import linear_sum_assignment  # Slow to import, and often not needed.

        requests, vehicles = list(fleet.waiting), fleet.idle_vehicles
        times = np.rint(fleet.pickup_times_s(requests, vehicles))
        allowed = np.isfinite(times) if self.max_pickup_s is None else times <= self.max_pickup_s
        ages = np.array([fleet.now_s - request.time_s for request in requests])
        # Whole numbers add exactly, so that the solver takes the same path on every CPU.
        costs = np.where(allowed, times - np.rint(self.age_weight * ages)[:, None], 2.0**40)
        for row, column in zip(*linear_sum_assignment(costs), strict=True):
            if allowed[row, column]:
                yield requests[row].id, vehicles[column]


@frozen(kw_only=True)
class Stay(RepositioningPolicy):
    """Vehicles wait where their last job ended."""

    interval_s = 0

    def plan(self, fleet: FleetView) -> Sequence[tuple[int, int]]:
        return ()


@frozen(kw_only=True)
class FollowDemand(RepositioningPolicy):
    """Sends idle vehicles to areas that could not cover `cover_s` of their recent demand.

    An area that needs less than one vehicle gets one if it has none. Scarce vehicles are shared in
    proportion. An area keeps `slack` more than it needs, unless no one asks for rides there.
    """

    interval_s: int = field(default=300, validator=limits(ge=1, le=DAY_S))
    lookback_s: int = field(default=1800, validator=limits(ge=1))
    cover_s: int = field(default=600, validator=limits(ge=1))
    max_travel_s: int = field(default=1200, validator=limits(ge=0))
    slack: int = field(default=1, validator=limits(ge=0))

    def plan(self, fleet: FleetView) -> Iterator[tuple[int, int]]:
        origins: dict[str, list[int]] = defaultdict(list)
        for request in (recent := fleet.requests_since(fleet.now_s - self.lookback_s)):
            origins[fleet.area_of(request.origin)].append(request.origin)
        if not recent:
            return
        idle: dict[str, list[VehicleView]] = defaultdict(list)
        for vehicle in map(fleet.vehicle, fleet.idle_vehicles):
            idle[fleet.area_of(vehicle.place)].append(vehicle)
        moving = map(fleet.vehicle, fleet.vehicles_in(State.REPOSITIONING))
        supply = Counter(fleet.area_of(vehicle.bound_for) for vehicle in moving)
        supply.update({area: len(vehicles) for area, vehicles in idle.items()})
        per_request = min(supply.total() / len(recent), self.cover_s / self.lookback_s)
        surplus = {area: supply[area] - per_request * len(origins[area]) for area in fleet.areas}
        latest = fleet.requests_since(0)[-_REQUESTS_REMEMBERED:]
        last_asked = {fleet.area_of(request.origin): request for request in latest}
        thin_since_s = fleet.now_s - _THIN_LOOKBACKS * self.lookback_s
        for area in sorted(fleet.areas, key=surplus.__getitem__):
            # One vehicle to each of the latest origins, so that they spread as riders do.
            places = origins[area][::-1]
            if not places and (last := last_asked.get(area)) and last.time_s >= thin_since_s:
                places = [last.origin]
            for place in places:
                if surplus[area] > -1 and supply[area]:
                    break
                donors = [a for a in idle if surplus[a] >= self.slack + 1]
                if origins[area] and not (donors or supply[area]):
                    donors = [a for a in idle if a not in last_asked and not origins[a]]
                options = [(fleet.travel_s(v.place, place), v, a) for a in donors for v in idle[a]]
                options = [option for option in sorted(options) if option[0] <= self.max_travel_s]
                chosen = next((o for o in options if fleet.can_reach(o[1].id, place)), None)
                if chosen is None:
                    break
                _, vehicle, donor = chosen
                idle[donor].remove(vehicle)
                surplus[donor] -= 1
                surplus[area] += 1
                supply[area] += 1
                yield vehicle.id, place


@frozen(kw_only=True)
class ThresholdCharging(ChargingPolicy):
    """Charges to `target_fraction` below `below_fraction`, and at the end of a shift.

    A vehicle that is going to a depot anyway also charges there below `top_up_below_fraction`.
    One that lacked the range for a ride takes a free charger, and charges at least enough for it.
    """

    below_fraction: float = field(default=0.25, validator=limits(ge=0, le=1))
    target_fraction: float = field(default=0.8, validator=limits(gt=0, le=1))
    top_up_below_fraction: float = field(default=0.0, validator=limits(ge=0, le=1))
    depot: DepotRule = "nearest"

    def __attrs_post_init__(self) -> None:
        if max(self.below_fraction, self.top_up_below_fraction) > self.target_fraction:
            raise FieldError("it is below a level that starts charging", "target_fraction")

    def decide(self, vehicle: VehicleView, fleet: FleetView) -> ChargeOrder | None:
        level = vehicle.charge_fraction or 0.0
        needed = level < (self.below_fraction if vehicle.on_shift else self.target_fraction)
        target = max(self.target_fraction, vehicle.needed_fraction or 0.0)
        if vehicle.next_depot is not None and (needed or level < self.top_up_below_fraction):
            for there in fleet.depots:
                if there.name == vehicle.next_depot and there.chargers.working:
                    return ChargeOrder(there.name, target)
        if needed:
            depot = _choose_depot(vehicle, fleet, ["chargers"], self.depot)
            return ChargeOrder(depot or fleet.nearest_charger(vehicle.place), target)
        if vehicle.needed_fraction is None or level >= target:
            return None
        nearest = fleet.nearest_charger(vehicle.place)
        chargers = next(depot.chargers for depot in fleet.depots if depot.name == nearest)
        is_free = chargers.in_use + chargers.waiting < chargers.working
        return ChargeOrder(nearest, target) if is_free else None


@frozen(kw_only=True)
class ServiceWhenDue(ServicePolicy):
    """Cleans and services when the trip count says so; both in one visit where it can."""

    depot: DepotRule = "nearest"

    def decide(self, vehicle: VehicleView, fleet: FleetView) -> ServiceOrder | None:
        if not (vehicle.cleaning_due or vehicle.service_due):
            return None
        due = ["cleaning_bays"] * vehicle.cleaning_due + ["service_bays"] * vehicle.service_due
        for bays in (due, due[1:], due[:1]):
            if bays and (depot := _choose_depot(vehicle, fleet, bays, self.depot)):
                return ServiceOrder(
                    depot, clean="cleaning_bays" in bays, service="service_bays" in bays
                )
        return None


def _choose_depot(
    vehicle: VehicleView, fleet: FleetView, facilities: Sequence[str], rule: DepotRule
) -> str | None:
    """Of the depots in range that have these facilities, one where they work if there is one."""

    def rank(depot: DepotView) -> tuple[bool, bool, float, float]:
        queues = [getattr(depot, facility) for facility in facilities]
        shut = not all(queue.working for queue in queues)
        travel_s = 0.0 if depot.place is None else fleet.travel_s(vehicle.place, depot.place)
        if rule == "nearest":
            return shut, False, 0.0, travel_s
        ahead = max(max(q.in_use + q.waiting + 1 - q.working, 0) / (q.working or 1) for q in queues)
        return shut, depot.free_parking == 0, ahead, travel_s

    options = [
        depot
        for depot in fleet.depots
        if all(getattr(depot, facility).installed for facility in facilities)
        and (depot.place is None or fleet.can_reach(vehicle.id, depot.place))
    ]
    return min(options, key=rank).name if options else None
