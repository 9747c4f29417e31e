"""What a test house would measure in one run, from the true state and the executed actions."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from hermes_adas.oracle.assist import r157
from hermes_adas.oracle.assist.lane import lane_margins
from hermes_adas.oracle.assist.road import true_road
from hermes_evidence.gates import Unavailable
from hermes_sim import Step, Trace
from hermes_sim.bodies import time_to_contact
from hermes_sim.vehicle import GRAVITY_MPS2, Actuators

# measure: (its name in a sentence, its unit)
MEASURES = {
    "contacts": ("contacts", ""),
    "impact_speed_kph": ("relative impact speed", "km/h"),
    "speed_reduction_kph": ("speed reduction", "km/h"),
    "warned": ("warnings given", ""),
    "warning_ttc_s": ("TTC at the warning", "s"),
    "warning_lead_s": ("warning before braking", "s"),
    "peak_demand_mps2": ("braking demand", "m/s2"),
    "added_decel_g": ("added deceleration", "g"),
    "edge_distance_m": ("distance to the lane's edge", "m"),
    "final_gap_m": ("settled following distance", "m"),
    "following_shortfall_m": ("shortfall in following distance", "m"),
    "cut_in_contacts": ("contacts that the cut-in rule forbids", ""),
    "preventable_contacts": ("contacts that a careful driver prevents", ""),
}

_KPH = 3.6
_ONSET_MPS2 = 0.15 * GRAVITY_MPS2
_SILENT = Unavailable("no warning was given")


def metric_of(measure: str) -> str:
    return f"protocol.{measure}"


def measure(trace: Trace, wanted: Iterable[str] = ()) -> dict[str, float | Unavailable]:
    """The measures of lane keeping and following take longer, so only the `wanted` are taken."""
    steps, contact = trace.steps, trace.contact
    warning = next((step for step in steps if step.executed.warning), None)
    demands = [-(step.executed.accel_mps2 or 0.0) for step in steps]
    onset = next((s for s, d in zip(steps, demands, strict=True) if d >= _ONSET_MPS2), steps[-1])
    left_mps = contact.ego_speed_mps if contact else 0.0
    values = {
        "contacts": int(contact is not None),
        "impact_speed_kph": max(contact.closing_speed_mps, 0.0) * _KPH if contact else 0.0,
        "speed_reduction_kph": (abs(steps[0].ego.speed_mps) - left_mps) * _KPH,
        "warned": int(warning is not None),
        "warning_ttc_s": _ttc(trace, warning) if warning else _SILENT,
        "warning_lead_s": onset.time_s - warning.time_s if warning else _SILENT,
        "peak_demand_mps2": min(max(0.0, *demands), trace.stage.vehicle.max_decel_mps2),
        "added_decel_g": _added_decel(trace) / GRAVITY_MPS2,
        **{name: _ON_REQUEST[name](trace) for name in wanted if name in _ON_REQUEST},
    }
    return {
        name: round(value, 6) + 0 if isinstance(value, int | float) else value
        for name, value in values.items()
    }


def _ttc(trace: Trace, step: Step) -> float | Unavailable:
    boxes = trace.stage.boxes
    others = ((step.bodies[seen.id], boxes[seen.id]) for seen in step.objects)
    times = [time_to_contact(step.ego, boxes[0], body, box) for body, box in others if body]
    known = [time for time in times if time is not None]
    return (
        min(known) if known else Unavailable("the warning came with nothing on a collision course")
    )


def _added_decel(trace: Trace) -> float:
    """The most by which the brakes worked harder than the driver's demand alone makes them."""
    vehicle, step_s = trace.stage.vehicle, trace.stage.scenario.step_s
    manual, assisted, most = Actuators(vehicle, step_s), Actuators(vehicle, step_s), 0.0
    for step in trace.steps:
        driver, executed = step.raw.driver.accel_mps2, step.executed.accel_mps2
        alone = min(manual.accelerate(driver), 0.0)
        most = max(most, alone - assisted.accelerate(driver if executed is None else executed))
    return most


def _edge_distance(trace: Trace) -> float | Unavailable:
    distances = [margin.distance_m for margin in lane_margins(trace)]
    return min(distances) if distances else Unavailable("it never had the steering within a lane")


def _final_gap(trace: Trace) -> float | Unavailable:
    lead = true_road(trace).lead(trace.steps[-1].number)
    return lead.gap_m if lead else Unavailable("the run ended with no lead ahead")


def _following_shortfall(trace: Trace) -> float:
    return max([0.0, *(-sample.spare_m for sample in r157.undisturbed_following(trace))])


def _cut_in_contacts(trace: Trace) -> int:
    cut_in = r157.cut_in_before_contact(trace)
    return int(cut_in is not None and cut_in.must_be_avoided)


def _preventable_contacts(trace: Trace) -> int:
    return int(trace.contact is not None and r157.careful_driver_avoids(trace))


_ON_REQUEST: dict[str, Callable[[Trace], float | Unavailable]] = {
    "edge_distance_m": _edge_distance,
    "final_gap_m": _final_gap,
    "following_shortfall_m": _following_shortfall,
    "cut_in_contacts": _cut_in_contacts,
    "preventable_contacts": _preventable_contacts,
}
