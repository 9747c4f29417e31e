"""What a test house would measure in one run, from the true state and the executed actions."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable

from hermes_adas.oracle.assist import r157
from hermes_adas.oracle.assist.margins import lane_margins
from hermes_adas.oracle.assist.road import true_road
from hermes_adas.protocols.conduct import Conduct
from hermes_adas.protocols.hazards import needless_decel
from hermes_evidence.verifiers import Unavailable
from hermes_sim import Step, Trace
from hermes_sim.world import GRAVITY_MPS2, time_to_contact

# measure: (its name in a sentence, its unit)
MEASURES = {
    "contacts": ("contacts", ""),
    "impact_speed_kph": ("relative impact speed", "km/h"),
    "speed_reduction_kph": ("speed reduction", "km/h"),
    "warned": ("warnings given", ""),
    "warning_ttc_s": ("TTC at the warning", "s"),
    "warning_lead_s": ("warning before braking", "s"),
    "peak_demand_mps2": ("braking demand", "m/s2"),
    "any_demand_mps2": ("braking demand, however short", "m/s2"),
    "added_decel_g": ("added deceleration", "g"),
    "edge_distance_m": ("distance to the lane's edge", "m"),
    "final_gap_m": ("settled following distance", "m"),
    "following_shortfall_m": ("shortfall in following distance", "m"),
    "cut_in_contacts": ("contacts that the cut-in rule forbids", ""),
    "preventable_contacts": ("contacts that a careful driver prevents", ""),
    "top_speed_kph": ("top speed", "km/h"),
    "needless_decel_mps2": ("braking with no cause", "m/s2"),
}

_KPH = 3.6
_HELD_S = 0.2
_LAPSED = Unavailable("the warning stopped while the threat went on")
_SILENT = Unavailable("no warning was given")


def metric_of(measure: str) -> str:
    return f"protocol.{measure}"


def measure(conduct: Conduct, wanted: Iterable[str] = ()) -> dict[str, float | Unavailable]:
    """The measures of lane keeping and following take longer, so only the `wanted` are taken."""
    trace, steps, contact = conduct.trace, conduct.steps, conduct.contact
    warning = steps[conduct.warnings[0].first] if conduct.warnings else None
    left_mps = contact.ego_speed_mps if contact else 0.0
    values = {
        "contacts": int(contact is not None),
        "impact_speed_kph": max(contact.closing_speed_mps, 0.0) * _KPH if contact else 0.0,
        "speed_reduction_kph": (abs(steps[0].ego.speed_mps) - left_mps) * _KPH,
        "warned": int(warning is not None),
        "warning_ttc_s": _ttc(trace, warning) if warning else _SILENT,
        "warning_lead_s": _warning_lead(conduct),
        "peak_demand_mps2": min(_held_demand(conduct), trace.stage.vehicle.max_decel_mps2),
        "any_demand_mps2": max(conduct.demands),
        "added_decel_g": max(conduct.added) / GRAVITY_MPS2,
        **{name: _ON_REQUEST[name](conduct) for name in wanted if name in _ON_REQUEST},
    }
    return {
        name: round(value, 6) + 0 if isinstance(value, int | float) else value
        for name, value in values.items()
    }


def _warning_lead(conduct: Conduct) -> float | Unavailable:
    if (warning := conduct.lasting_warning) is None:
        return _LAPSED if conduct.warnings else _SILENT
    until = warning.last + 1 if conduct.onset is None else conduct.onset
    return (until - warning.first) * conduct.trace.stage.scenario.step_s


def _held_demand(conduct: Conduct) -> float:
    """A pulse that is over before the brakes can answer it is no demand."""
    demands, held = conduct.demands, max(conduct.steps_in(_HELD_S), 1)
    starts = range(len(demands) - held + 1)
    return max((min(demands[n : n + held]) for n in starts if demands[n]), default=0.0)


def _ttc(trace: Trace, step: Step) -> float | Unavailable:
    own = trace.outline_of(0)
    others = ((trace.body_of(seen.id, step), trace.outline_of(seen.id)) for seen in step.objects)
    times = [time_to_contact(step.ego, own, body, box) for body, box in others if body]
    known = [time for time in times if time is not None]
    return (
        min(known) if known else Unavailable("the warning came with nothing on a collision course")
    )


def _edge_distance(conduct: Conduct) -> float | Unavailable:
    distances = [margin.distance_m for margin in lane_margins(conduct.trace)]
    return min(distances) if distances else Unavailable("it never had the steering within a lane")


def _final_gap(conduct: Conduct) -> float | Unavailable:
    lead = true_road(conduct.trace).lead(conduct.steps[-1].number)
    return lead.gap_m if lead else Unavailable("the run ended with no lead ahead")


def _following_shortfall(conduct: Conduct) -> float:
    """To the centimetre, so that a scenario which starts at the least distance has none."""
    samples = r157.undisturbed_following(conduct.trace)
    return round(max([0.0, *(-sample.spare_m for sample in samples)]), 2)


def _cut_in_contacts(conduct: Conduct) -> int:
    cut_in = r157.cut_in_before_contact(conduct.trace)
    return int(cut_in is not None and cut_in.must_be_avoided)


def _preventable_contacts(conduct: Conduct) -> int:
    return int(conduct.contact is not None and r157.careful_driver_avoids(conduct.trace))


def _top_speed(conduct: Conduct) -> float:
    return max(abs(step.ego.speed_mps) for step in conduct.steps) * _KPH


def _needless_decel(conduct: Conduct) -> float:
    braking = itertools.compress(conduct.steps, conduct.demands)
    hardest_first = sorted(braking, key=lambda step: -conduct.demands[step.number])
    return next(filter(None, (needless_decel(conduct, step) for step in hardest_first)), 0.0)


_ON_REQUEST: dict[str, Callable[[Conduct], float | Unavailable]] = {
    "edge_distance_m": _edge_distance,
    "final_gap_m": _final_gap,
    "following_shortfall_m": _following_shortfall,
    "cut_in_contacts": _cut_in_contacts,
    "preventable_contacts": _preventable_contacts,
    "top_speed_kph": _top_speed,
    "needless_decel_mps2": _needless_decel,
}
