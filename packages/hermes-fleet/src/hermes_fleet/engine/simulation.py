"""One day: requests arrive, policies decide, vehicles obey."""

from __future__ import annotations

import operator
from collections import OrderedDict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NoReturn

from hermes_evidence import OperationalError
from hermes_fleet.engine.charge_watch import ChargeWatch
from hermes_fleet.engine.closing import Closing
from hermes_fleet.engine.depots import Depot
from hermes_fleet.engine.shortfalls import Shortfalls
from hermes_fleet.engine.streets import StreetTraffic
from hermes_fleet.engine.traffic import Traffic
from hermes_fleet.engine.vehicles import STANDING_STEP_S, IdlePool, Timeline, Vehicle
from hermes_fleet.engine.view import LiveView
from hermes_fleet.events import NONE, Event, EventLog, Reason, State
from hermes_fleet.policies.interfaces import ChargeOrder, Policies, ServiceOrder
from hermes_fleet.policies.views import RequestView
from hermes_fleet.scenario.periods import DAY_S, HOUR_S, DailyPeriod
from hermes_fleet.world.model import World
from hermes_fleet.world.network import NOWHERE
from hermes_fleet.world.tape import Requests


class _Halt(Exception):
    """An order could not be carried out. It is in the log, for the invariants to judge."""


class Simulation:
    """`overnight` keeps shifts and policies going until the next day opens, for its `closing`."""

    def __init__(
        self,
        world: World,
        requests: Requests,
        policies: Policies,
        seed: int,
        *,
        overnight: bool = False,
    ) -> None:
        self.world, self.policies, self.seed = world, policies, seed
        self.clock = world.settings.clock
        self._until_s = self.clock.reopens_s if overnight else self.clock.end_s
        self.timeline = Timeline(self.clock.start_s)
        self.traffic = (
            StreetTraffic(self.timeline, world, seed)
            if world.streets
            else Traffic(self.timeline, world)
        )
        self.vehicles = [Vehicle(number, spec) for number, spec in enumerate(world.vehicles)]
        self.pool = IdlePool(self.vehicles, world)
        # Before anything else is scheduled, so that an outage comes first within its second.
        self.depots = {
            site.name: Depot(index, world, self.timeline, self._release)
            for index, site in enumerate(world.sites)
        }
        self.closing = Closing(self.timeline, self.vehicles, self.pool)
        if overnight:
            delay_s = self._until_s - self.clock.start_s
            self.timeline.after(delay_s, lambda _: self.closing.begin(self.depots.values()))
        self._shortfalls = Shortfalls(
            world, self.vehicles, self.pool, self.traffic, policies.dispatch.max_pickup_s
        )
        self._charge_watch = ChargeWatch(
            self.timeline, self.vehicles, self.pool, self.depots.values(), self._ask_about_charging
        )
        self._is_electric = any(spec.pack.capacity_j for spec in world.vehicles)
        self.requests: list[RequestView] = []  # Those made so far.
        self.waiting: OrderedDict[int, RequestView] = OrderedDict()
        self.view = LiveView(
            seed=seed,
            world=world,
            network=world.network,
            timeline=self.timeline,
            traffic=self.traffic,
            vehicles=self.vehicles,
            pool=self.pool,
            depots=self.depots,
            requests=self.requests,
            waiting=self.waiting,
        )
        self.refused_order: str | None = None
        self._upcoming = zip(*(column.tolist() for column in requests[:5]), strict=True)
        self._pace = requests.pace.tolist()
        self._needs_upkeep = bool(world.settings.cleaning or world.settings.service)
        self._dispatch_at_once = not policies.dispatch.interval_s

    def run(self) -> EventLog:
        """Until every request has ended and every vehicle is at rest."""
        try:
            self._start()
            self.timeline.run()
            self.timeline.close(self._until_s, self.pool, self.vehicles)
        except _Halt as halt:
            self.refused_order = str(halt)
        return EventLog(bytes(self.timeline.log), bytes(self.timeline.moves))

    def _start(self) -> None:
        for depot in self.depots.values():
            if interval_s := depot.site.settings.report_interval_s:
                depot.report()
                self._repeat(interval_s, depot.report, while_riders_wait=True)
        for name, group in sorted(self.world.settings.vehicles.items()):
            if group.shift:
                self._start_shifts(group.shift, [v for v in self.vehicles if v.spec.group == name])
        for vehicle in self.vehicles:
            self._rest(vehicle)
        if self.world.follows_a_day:
            self._take_over()
        self._review()
        if (watch := self._charge_watch).with_standing_load:
            self._repeat(STANDING_STEP_S, watch.take_standing_load, while_riders_wait=True)
        policies = self.policies
        self._repeat(policies.dispatch.interval_s, self._dispatch, while_riders_wait=True)
        self._repeat(policies.repositioning.interval_s, self._reposition)
        self._repeat(policies.service.interval_s, partial(self._review, may_charge=False))
        self._repeat(policies.charging.interval_s, partial(self._review, may_service=False))
        self._repeat(HOUR_S, lambda: self.timeline.note(Event.CENSUS, value=self.pool.census()))
        self._await_request()

    def _take_over(self) -> None:
        """Go on with the depot visits of the day before, and with a shift that ended with it."""
        depots = list(self.depots.values())
        visits = [(v.spec.visit, v) for v in self.vehicles if v.spec.visit]
        for visit, vehicle in sorted(visits, key=lambda pair: pair[0].turn):
            vehicle.tasks, vehicle.target_j = list(visit.tasks), visit.target_j
            self._visit(vehicle, depots[visit.depot])
        for vehicle in self.vehicles:
            if vehicle.state is State.OFF_SHIFT:
                self._send_to_depot(vehicle)

    def _repeat(
        self,
        interval_s: int,
        action: Callable[[], None],
        *,
        first_s: int | None = None,
        while_riders_wait: bool = False,
    ) -> None:
        def tick(_event: object) -> None:
            if self.timeline.now < self._until_s or (while_riders_wait and self.waiting):
                action()
                self.timeline.after(interval_s, tick)

        if interval_s:
            self.timeline.after(first_s or interval_s, tick)

    # Riders

    def _await_request(self) -> None:
        if row := next(self._upcoming, None):
            self.timeline.after(row[0] - self.timeline.now, self._request, row)

    def _request(self, event: Any) -> None:
        time_s, origin, destination, party_size, patience_s = event.value
        distance_m = self.world.network.routes_to(destination).distance_m.item(origin)
        number = len(self.requests)
        request = RequestView(number, time_s, origin, destination, party_size, distance_m)
        self.requests.append(request)
        self.waiting[number] = request
        self.timeline.note(Event.REQUESTED, NONE, number, origin, NONE, destination)
        short = list(self._shortfalls.short_of_range(request)) if self._is_electric else ()
        if self._dispatch_at_once:
            self._dispatch()
        if short:
            self._charge_watch.offer(short)
        if number in self.waiting:
            self.timeline.after(patience_s, self._give_up, number)
        self._await_request()

    def _give_up(self, event: Any) -> None:
        if request := self.waiting.pop(event.value, None):
            reason = self._shortfalls.reason(request)
            self.timeline.note(Event.GAVE_UP, NONE, request.id, request.origin, NONE, reason)
            if reason is Reason.RANGE:
                self._charge_watch.offer(self._shortfalls.short_of_range(request))

    def _dispatch(self) -> None:
        if not (self.waiting and self.pool.count):
            return
        taken = set()  # The policy may still be going through those who wait.
        for pair in self.policies.dispatch.assign(self.view) or ():
            number, vehicle_id = _two_ids(pair, "(request.id, vehicle.id)")
            request = None if number in taken else self.waiting.get(number)
            vehicle = self._idle_vehicle(vehicle_id)
            if request is None or vehicle is None:
                order = f"assign vehicle {vehicle_id} to request {number}"
                self._refuse(order, State.TO_PICKUP, vehicle_id, request=number)
            taken.add(number)
            self.pool.remove(vehicle, self.timeline.now)
            vehicle.needed_j = 0
            self._drive(vehicle, State.TO_PICKUP, request.origin, self._pick_up, request)
        for number in taken:
            del self.waiting[number]

    def _drive(
        self,
        vehicle: Vehicle,
        state: State,
        destination: int,
        arrived: Callable[[Vehicle, RequestView, Any], None],
        request: RequestView,
        stopped_s: int = 0,
    ) -> None:
        vehicle.bound_for = destination
        self.timeline.enter(vehicle, state, request.id)
        leg = self.traffic.drive(vehicle, self._pace[request.id], stopped_s)
        leg.callbacks.append(partial(arrived, vehicle, request))

    def _pick_up(self, vehicle: Vehicle, request: RequestView, leg: Any) -> None:
        vehicle.arrive(leg.value)
        riders = self.world.settings.riders
        boarding_s = riders.boarding_s + riders.boarding_per_rider_s * request.party_size
        stopped_s = boarding_s + riders.alighting_s
        self._drive(vehicle, State.ON_TRIP, request.destination, self._drop_off, request, stopped_s)

    def _drop_off(self, vehicle: Vehicle, request: RequestView, leg: Any) -> None:
        vehicle.arrive(leg.value)
        vehicle.trips_since_cleaning += 1
        vehicle.trips_since_service += 1
        self.timeline.note(Event.COMPLETED, vehicle.id, request.id, vehicle.place)
        vehicle.may_service = vehicle.may_charge = True
        if vehicle.id in self.closing.awaited:
            self.closing.take(vehicle)
        self._decide(vehicle)

    # Vehicles with no rider

    def _decide(self, vehicle: Vehicle) -> None:
        """A vehicle has finished something: it goes to a depot, or else rests."""
        if not self._send_to_depot(vehicle):
            self._rest(vehicle)
            if self._dispatch_at_once and self.waiting:
                self._dispatch()

    def _rest(self, vehicle: Vehicle) -> None:
        self.timeline.enter(vehicle, State.IDLE if vehicle.on_shift else State.OFF_SHIFT)
        if vehicle.on_shift:
            self.pool.add(vehicle, self.timeline.now)

    def _release(self, vehicle: Vehicle) -> None:
        self._decide(vehicle)
        self._charge_watch.on_release()

    def _ask_about_charging(self, vehicle: Vehicle) -> None:
        vehicle.may_service, vehicle.may_charge = False, True
        self._send_to_depot(vehicle)

    def _review(self, *, may_service: bool = True, may_charge: bool = True) -> None:
        for number in self.view.idle_vehicles:
            vehicle = self.vehicles[number]
            vehicle.may_service, vehicle.may_charge = may_service, may_charge
            self._send_to_depot(vehicle)

    def _drive_empty(
        self,
        vehicle: Vehicle,
        state: State,
        place: int,
        depot: int,
        then: Callable[[Vehicle], None],
    ) -> None:
        def arrived(leg: Any) -> None:
            vehicle.arrive(leg.value)
            vehicle.standing_at = depot
            then(vehicle)

        if vehicle.state is State.IDLE:
            self.pool.remove(vehicle, self.timeline.now)
        stays = place == NOWHERE or vehicle.standing_at == depot != NONE
        vehicle.bound_for = vehicle.place if stays else place
        self.timeline.enter(vehicle, state, depot=depot)
        if stays:
            self.timeline.after(0, arrived, 0)
        else:
            self.traffic.drive(vehicle, 1.0, 0).callbacks.append(arrived)

    def _reposition(self) -> None:
        for pair in self.policies.repositioning.plan(self.view) or ():
            vehicle_id, place = _two_ids(pair, "(vehicle.id, place)")
            vehicle = self._idle_vehicle(vehicle_id)
            if vehicle is None or not 0 <= place < len(self.world.network.places):
                order = f"move vehicle {vehicle_id} to place {place}"
                self._refuse(order, State.REPOSITIONING, vehicle_id, value=place)
            vehicle.may_service = vehicle.may_charge = True
            self._drive_empty(vehicle, State.REPOSITIONING, place, NONE, self._decide)

    def _send_to_depot(self, vehicle: Vehicle) -> bool:
        """Ask the policies. Each is obeyed once between jobs, so that none can loop."""
        work = charge = None
        seen = self.view.vehicle(vehicle.id)
        asks_service = self._needs_upkeep and vehicle.may_service
        if asks_service and (work := self.policies.service.decide(seen, self.view)):
            _require_type(work, ServiceOrder)
            seen = seen._replace(next_depot=work.depot)
        asks_charging = vehicle.pack.capacity_j and vehicle.may_charge
        if asks_charging and (charge := self.policies.charging.decide(seen, self.view)):
            _require_type(charge, ChargeOrder)
        if not (order := charge or work):
            return not vehicle.on_shift and self._go_home(vehicle)
        vehicle.tasks = []
        if work and work.depot == order.depot:
            vehicle.may_service = False
            vehicle.tasks += [State.AWAITING_CLEANING] if work.clean else []
            vehicle.tasks += [State.AWAITING_SERVICE] if work.service else []
        if charge:
            vehicle.may_charge = False
            vehicle.target_j = round(charge.target_fraction * vehicle.pack.capacity_j)
            vehicle.tasks.append(State.AWAITING_CHARGER)
        if (depot := self.depots.get(order.depot)) is None:
            self._refuse(repr(order), State.TO_DEPOT, vehicle.id)
        for task in (task for task in vehicle.tasks if not depot.stations[task].installed):
            self._refuse(repr(order), task, vehicle.id, depot=depot.index)
        self._visit(vehicle, depot)
        return True

    def _visit(self, vehicle: Vehicle, depot: Depot) -> None:
        for task in vehicle.tasks:
            depot.stations[task].expected += 1
        self._drive_empty(vehicle, State.TO_DEPOT, depot.site.place, depot.index, depot.arrive)

    def _go_home(self, vehicle: Vehicle) -> bool:
        if vehicle.standing_at != NONE or not self.depots:
            return False
        index = self.world.nearest_site.item(vehicle.place)
        place = self.world.sites[index].place
        if place == NOWHERE or not self.view.can_reach(vehicle.id, place):
            return False
        self._drive_empty(vehicle, State.TO_DEPOT, place, index, self._decide)
        return True

    def _start_shifts(self, shift: DailyPeriod, vehicles: list[Vehicle]) -> None:
        def change() -> None:
            on_shift = shift.holds(self.timeline.now)
            for vehicle in (v for v in vehicles if v.on_shift != on_shift):
                vehicle.on_shift = on_shift
                if vehicle.state in (State.IDLE, State.OFF_SHIFT):
                    vehicle.may_service = vehicle.may_charge = True
                    if not self._send_to_depot(vehicle):
                        if not on_shift:
                            self.pool.remove(vehicle, self.timeline.now)
                        self._rest(vehicle)
            if self._dispatch_at_once:
                self._dispatch()

        for vehicle in vehicles:
            vehicle.on_shift = shift.holds(self.timeline.now)
        for edge_s in (shift.start_s, shift.end_s):
            first_s = (edge_s - self.timeline.now) % DAY_S
            self._repeat(DAY_S, change, first_s=first_s, while_riders_wait=True)

    # Orders that cannot be carried out

    def _idle_vehicle(self, number: int) -> Vehicle | None:
        vehicle = self.vehicles[number] if 0 <= number < len(self.vehicles) else None
        return vehicle if vehicle and vehicle.state is State.IDLE else None

    def _refuse(self, order: str, state: State, number: int, **columns: int) -> NoReturn:
        if 0 <= number < len(self.vehicles):
            vehicle = self.vehicles[number]
            vehicle.bound_for = columns.pop("value", vehicle.place)
            self.timeline.enter(vehicle, state, **columns)
        else:
            self.timeline.note(state, number, **columns)
        raise _Halt(order)


def _two_ids(pair: Iterable[Any], wanted: str) -> tuple[int, int]:
    try:
        first, second = map(operator.index, pair)
        if abs(first) < 2**62 > abs(second):
            return first, second
    except (TypeError, ValueError):
        pass
    why = f"it gave {repr(pair)[:200]}"
    raise OperationalError("a policy failed", why, fix=f"give pairs of whole numbers: {wanted}")


def _require_type(order: object, wanted: type) -> None:
    if not isinstance(order, wanted):
        why = f"it returned {repr(order)[:200]}"
        raise OperationalError("a policy failed", why, fix=f"return a {wanted.__name__} or None")
