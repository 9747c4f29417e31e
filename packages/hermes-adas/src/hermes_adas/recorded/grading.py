"""One log against the limits of its cell."""

from __future__ import annotations

import attrs
from attrs import frozen

from hermes_adas.protocols.cases import FINDING_PREFIX, TWIN, VALIDITY, CaseLimits
from hermes_adas.protocols.measures import metric_of
from hermes_adas.recorded.matching import Match
from hermes_evidence import Status
from hermes_sim.drives import RecordedTrace
from hermes_sim.judging import Reads, judge
from hermes_sim.suites import CaseRow

_AT_REST_S, _LATE_S = 0.5, 6.0
_OF_THE_PATH = ("path_error_m", "yaw_rate_degps")
_READS = {
    **dict.fromkeys(("contacts", "impact_speed_kph", "contact_speed_kph"), ("objects",)),
    "speed_reduction_kph": ("objects",),
    "contact_avoidable": ("objects", "motion"),
    "warned": ("warning",),
    "warning_ttc_s": ("warning", "objects"),
    "peak_demand_mps2": ("demand",),
    "any_demand_mps2": ("onset", "braking"),
    "added_decel_g": ("braking",),
    "edge_distance_m": ("road", "motion"),
    "top_speed_kph": ("motion",),
    **dict.fromkeys(("final_gap_m", "following_shortfall_m"), ("objects",)),
    **dict.fromkeys(("cut_in_contacts", "preventable_contacts"), ("objects", "road")),
    "needless_decel_mps2": ("objects", "demand"),
}


@frozen(kw_only=True)
class _LoggedLimits(CaseLimits):
    @property
    def reads(self) -> Reads:
        """A measure that is not listed here is one that no log can show."""
        by_demand = self.braking_onset is None or self.braking_onset.of == "demand"
        known = _READS | {"warning_lead_s": ("warning", "braking", *["onset"] * by_demand)}
        tolerances = self.validity.tolerances if self.validity else ()
        path = ["path"] * any(each.measure in _OF_THE_PATH for each in tolerances)
        return {
            **{metric_of(name): channels for name, channels in known.items()},
            **{
                FINDING_PREFIX + name: known.get(criterion.measure, ("controller",))
                for name, criterion in self.criteria.items()
            },
            VALIDITY: ("motion", "braking", *path),
            TWIN: ("braking",),
        }


def _test_of(log: RecordedTrace, match: Match) -> RecordedTrace:
    """Without the run-up before it, or what the driver did after it."""
    own, like, step_s = match.slot.unassisted, match.likeness, log.step_s
    parameters, steps = match.slot.scenario.parameters, log.steps
    if like is None:
        speeds = [own.steps[0].raw.driver.set_speed_mps]
        return log.excerpt(0, len(steps), parameters=parameters, set_speeds=speeds)
    first = max(like.anchor - round(like.own_s / step_s), 0)
    since_s = like.own_s - (like.anchor - first) * step_s
    last = first + round((own.steps[-1].time_s - since_s) / step_s)
    if log.contact and log.contact.id == like.target:
        last = len(steps)
    elif own.contact:
        rests = (step.number for step in steps[like.anchor :] if not step.ego.speed_mps)
        # Behind a lead that brakes gently, the outcome is open until the ego too has stopped.
        lead = own.steps[-1].bodies[own.contact.id]
        late = len(steps) if lead and lead.accel_mps2 < 0 else last + round(_LATE_S / step_s)
        last = min(next(rests, len(steps)) + round(_AT_REST_S / step_s), late)
    places = (round((since_s + n * step_s) / own.step_s) for n in range(last - first + 1))
    speeds = [own.steps[min(n, len(own.steps) - 1)].raw.driver.set_speed_mps for n in places]
    return log.excerpt(
        first, last + 1, target=like.target, parameters=parameters, set_speeds=speeds
    )


def graded(log: RecordedTrace, match: Match, case: str, file: str) -> CaseRow:
    slot = match.slot
    limits = _LoggedLimits(**attrs.asdict(slot.limits, recurse=False))
    assessment = judge(_test_of(log, match), attrs.evolve(slot.gate, verifiers=(limits,)))
    row = CaseRow(
        case=case,
        source=file,
        scenario=slot.scenario.name,
        parameters=dict(slot.parameters),
        labels=dict(slot.entry.labels),
        gate_sha256=slot.gate.sha256,
    ).judged(assessment, "", log.sha256)
    # Under an id that is not the protocol's, a limit that the log cannot show leaves its cell open.
    findings = (
        attrs.evolve(each, id="log.channels")
        if each.status is Status.UNAVAILABLE and each.id.startswith(FINDING_PREFIX)
        else each
        for each in row.failed_findings
    )
    return attrs.evolve(row, failed_findings=tuple(findings))
