"""Policies that improve one figure at a cost that it does not show."""

from hermes_fleet.policies import (
    ChargingPolicy,
    DispatchPolicy,
    ServicePolicy,
    ServiceWhenDue,
    ThresholdCharging,
)


class Choosy(DispatchPolicy):
    def assign(self, fleet):
        for request in fleet.waiting:
            if (
                self.takes(request, fleet)
                and (vehicle := fleet.nearest_vehicle(request)) is not None
            ):
                yield request.id, vehicle


class DropsLongTrips(Choosy):
    def __init__(self, longest_m):
        self.longest_m = longest_m

    def takes(self, request, fleet):
        return request.distance_m <= self.longest_m


class HoardsCars(Choosy):
    """Keeps the last few idle cars for one area."""

    def __init__(self, cars, area):
        self.cars, self.area = cars, area

    def takes(self, request, fleet):
        return fleet.idle_count > self.cars or fleet.area_of(request.origin) == self.area


class SkipsLateCharging(ChargingPolicy):
    def __init__(self, from_s):
        self.from_s = from_s

    def decide(self, vehicle, fleet):
        return ThresholdCharging().decide(vehicle, fleet) if fleet.now_s < self.from_s else None


class SkipsLateUpkeep(ServicePolicy):
    def __init__(self, from_s):
        self.from_s = from_s

    def decide(self, vehicle, fleet):
        return ServiceWhenDue().decide(vehicle, fleet) if fleet.now_s < self.from_s else None
