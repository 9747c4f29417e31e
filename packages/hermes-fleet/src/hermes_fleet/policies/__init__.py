"""Write a policy by subclassing one of the four interfaces; name it as `file.py:Class`."""

from hermes_fleet.policies.built_in import (
    BatchedOptimal,
    FollowDemand,
    NearestVehicle,
    ServiceWhenDue,
    ThresholdCharging,
)
from hermes_fleet.policies.interfaces import (
    ChargeOrder,
    ChargingPolicy,
    DispatchPolicy,
    RepositioningPolicy,
    ServiceOrder,
    ServicePolicy,
)
from hermes_fleet.policies.views import DepotView, FleetView, QueueView, RequestView, VehicleView

__all__ = [
    "BatchedOptimal",
    "ChargeOrder",
    "ChargingPolicy",
    "DepotView",
    "DispatchPolicy",
    "FleetView",
    "FollowDemand",
    "NearestVehicle",
    "QueueView",
    "RepositioningPolicy",
    "RequestView",
    "ServiceOrder",
    "ServicePolicy",
    "ServiceWhenDue",
    "ThresholdCharging",
    "VehicleView",
]
