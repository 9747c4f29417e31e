"""A policy to copy. config/fleet/examples/own-policy.yaml sets it against the built-in one."""

from hermes_fleet.policies import (
    ChargeOrder,
    ChargingPolicy,
    FleetView,
    ThresholdCharging,
    VehicleView,
)


class OffPeakCharging(ChargingPolicy):
    """Fills free chargers before the evening peak; otherwise charges only when it must."""

    interval_s = 600  # Also look at idle vehicles every ten minutes.

    def __init__(self, until_hour: float = 16, below_fraction: float = 0.55) -> None:
        self.until_s = until_hour * 3600
        self.below_fraction = below_fraction
        self.fallback = ThresholdCharging()

    def decide(self, vehicle: VehicleView, fleet: FleetView) -> ChargeOrder | None:
        is_quiet = fleet.now_s < self.until_s and not fleet.waiting
        if is_quiet and (vehicle.charge_fraction or 0) < self.below_fraction:
            for depot in fleet.depots:
                chargers = depot.chargers
                is_free = chargers.in_use + chargers.waiting < chargers.working
                if is_free and (depot.place is None or fleet.can_reach(vehicle.id, depot.place)):
                    return ChargeOrder(depot.name, target_fraction=0.8)
        return self.fallback.decide(vehicle, fleet)
