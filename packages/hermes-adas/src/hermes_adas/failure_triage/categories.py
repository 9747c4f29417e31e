"""The rules that name a failure's cause. The same evidence always gives the same category."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Mapping

from attrs import frozen

from hermes_adas.failure_triage.sighting import Sighting, before_braking, before_warning
from hermes_adas.oracle import verifiers
from hermes_adas.oracle.threats import INTERVENTION_MPS2, REACTION_S, analyse
from hermes_adas.protocols.cases import AVOIDABLE, FINDING_PREFIX, TWIN, CaseLimits
from hermes_adas.protocols.measures import metric_of
from hermes_evidence import Finding
from hermes_evidence.judging import Gate
from hermes_sim import Trace

STALE_S = 0.5
# These findings say that the test was not carried out, and nothing about the controller.
ABOUT_THE_TEST = ("episode.complete", "episode.tested", "faults.coverage")


class Category(enum.StrEnum):
    """In the order in which the rules are tried."""

    RUN_ERROR = "RUN_ERROR"
    NO_FAILURE = "NO_FAILURE"
    UNAVOIDABLE_CONTACT = "UNAVOIDABLE_CONTACT"
    STALE_OBSERVATION = "STALE_OBSERVATION"
    NEVER_SEEN = "NEVER_SEEN"
    SEEN_LATE = "SEEN_LATE"
    MISSED_INTERVENTION = "MISSED_INTERVENTION"
    INTERVENTION_TOO_LATE = "INTERVENTION_TOO_LATE"
    INTERVENTION_TOO_WEAK = "INTERVENTION_TOO_WEAK"
    OVER_INTERVENTION = "OVER_INTERVENTION"
    WARNING_FAILURE = "WARNING_FAILURE"
    COMFORT_VIOLATION = "COMFORT_VIOLATION"
    UNKNOWN = "UNKNOWN"


class Topic(enum.Enum):
    """What a finding is about."""

    CONTACT = enum.auto()
    ONSET = enum.auto()
    DEMAND = enum.auto()
    NEEDLESS = enum.auto()
    WARNING = enum.auto()
    LATENCY = enum.auto()
    COMFORT = enum.auto()
    OTHER = enum.auto()


_FINDING_TOPICS = {
    "collision": Topic.CONTACT,
    TWIN: Topic.NEEDLESS,
    verifiers.THREAT_RESPONSE: Topic.CONTACT,
    verifiers.BRAKE_ONSET_MARGIN: Topic.ONSET,
    verifiers.NO_FALSE_INTERVENTION: Topic.NEEDLESS,
    verifiers.WARNING_TIMING: Topic.WARNING,
    "latency.observation_age": Topic.LATENCY,
}
_MEASURE_TOPICS = {
    "contacts": Topic.CONTACT,
    "impact_speed_kph": Topic.CONTACT,
    "speed_reduction_kph": Topic.CONTACT,
    "peak_demand_mps2": Topic.DEMAND,
    "added_decel_g": Topic.NEEDLESS,
    "any_demand_mps2": Topic.NEEDLESS,
    "needless_decel_mps2": Topic.NEEDLESS,
    "warned": Topic.WARNING,
    "warning_ttc_s": Topic.WARNING,
    "warning_lead_s": Topic.WARNING,
}


def by_topic(unmet: Iterable[Finding], gate: Gate) -> dict[Topic, Finding]:
    """The first unmet finding on each topic. A protocol's findings go by what they measure."""
    known = _FINDING_TOPICS | {
        FINDING_PREFIX + name: _MEASURE_TOPICS.get(criterion.measure, Topic.OTHER)
        for verifier in gate.verifiers
        if isinstance(verifier, CaseLimits)
        for name, criterion in verifier.criteria.items()
    }
    topics: dict[Topic, Finding] = {}
    for finding in unmet:
        default = Topic.COMFORT if finding.id.startswith("comfort.") else Topic.OTHER
        topics.setdefault(known.get(finding.id, default), finding)
    return topics


@frozen(kw_only=True)
class Facts:
    """What the rules ask. None is unknown, as it may be for a case whose trace was not kept.

    The steps are where the trace shows it, and `account` tells the threat in words.
    """

    contact: bool
    stale: bool
    avoidable: bool | None = None
    braked: bool | None = None
    in_time: bool | None = None
    sighting: Sighting | None = None
    account: str = ""
    stale_step: int | None = None
    action_step: int | None = None


def facts_of_trace(trace: Trace, topics: Mapping[Topic, Finding]) -> Facts:
    analysis = analyse(trace)
    threats = [t for t in analysis.threats if t.contact] or analysis.threats
    first = next((topics[topic] for topic in Topic if topic in topics), None)
    moment = first.step if first else None
    if not threats or not topics.keys() & {Topic.CONTACT, Topic.ONSET, Topic.DEMAND}:
        stale_step = None if moment is None else _stale_step(trace, moment)
        is_warning = bool(threats) and first is not None and first is topics.get(Topic.WARNING)
        sighting = before_warning(trace, threats[0]) if is_warning else None
        return Facts(
            sighting=sighting,
            account=f"{first.message}; {sighting.account}" if first and sighting else "",
            contact=trace.contact is not None,
            stale=stale_step is not None,
            stale_step=stale_step,
            action_step=moment,
        )
    threat = threats[0]
    chance, braked = threat.last_chance_s, threat.braked_s
    due = analysis.step_at(threat.arose_s if chance is None else chance)
    stale_step = _stale_step(trace, due)
    sighting = before_braking(trace, threat)
    account = [
        *([sighting.account] if sighting else []),
        "it never braked" if braked is None else f"it braked at {braked:g} s",
        f"no braking could avoid {threat.actor}"
        if chance is None
        else f"the last chance to avoid {threat.actor} with full braking was at {chance:g} s",
    ]
    if hit := trace.contact:
        account.append(f"the contact came at {hit.time_s:.2f} s")
    return Facts(
        contact=hit is not None,
        stale=stale_step is not None,
        avoidable=threat.avoidable,
        braked=braked is not None,
        in_time=None if braked is None or chance is None else braked <= chance,
        sighting=sighting,
        account="; ".join(account),
        stale_step=stale_step,
        action_step=due if braked is None else analysis.step_at(braked),
    )


def _stale_step(trace: Trace, moment: int) -> int | None:
    """A step at or just before `moment` whose input was stale, even if it claimed to be fresh."""
    steps, step_s = trace.steps, trace.stage.scenario.step_s
    needed = round(STALE_S / step_s) + 2
    frozen_ = [any(name.startswith("freeze") for name in step.faults) for step in steps]
    for number in range(moment, max(moment - round(REACTION_S / step_s), 0) - 1, -1):
        long_frozen = number + 1 >= needed and all(frozen_[number + 1 - needed : number + 1])
        if steps[number].observation.age_s > STALE_S or long_frozen:
            return number
    return None


def facts_of_metrics(metrics: Mapping[str, float | None]) -> Facts:
    avoidable = metrics.get("adas.contact.avoidable", metrics.get(AVOIDABLE))
    margin, demand = map(metrics.get, ("adas.aeb.onset_margin_s", metric_of("peak_demand_mps2")))
    braked = None if demand is None else demand >= INTERVENTION_MPS2
    if (interventions := metrics.get("adas.aeb.interventions")) is not None:
        braked = interventions > 0
    return Facts(
        contact=bool(metrics.get("collision.count")),
        stale=(metrics.get("latency.max_observation_age_s") or 0.0) > STALE_S,
        avoidable=None if avoidable is None else bool(avoidable),
        braked=braked,
        in_time=None if margin is None else margin >= 0,
    )


def classify(topics: Mapping[Topic, Finding], facts: Facts) -> tuple[Category, Finding | None]:
    """The category, and the finding that it explains."""
    if not topics:
        return Category.NO_FAILURE, None
    topic = next(topic for topic in Topic if topic in topics)
    if topic is Topic.COMFORT and Topic.OTHER in topics:
        topic = Topic.OTHER
    return _category(topic, facts), topics[topic]


def _category(topic: Topic, facts: Facts) -> Category:
    hit = topic is Topic.CONTACT and facts.contact
    if hit and facts.avoidable is False:
        return Category.UNAVOIDABLE_CONTACT
    if topic is Topic.COMFORT:
        return Category.COMFORT_VIOLATION
    if topic is Topic.LATENCY or (facts.stale and topic is not Topic.OTHER):
        return Category.STALE_OBSERVATION
    if facts.sighting and facts.sighting.seen_s is None:
        return Category.NEVER_SEEN
    if facts.sighting and facts.sighting.late:
        return Category.SEEN_LATE
    if topic in (Topic.CONTACT, Topic.ONSET, Topic.DEMAND) and facts.braked is False:
        return Category.MISSED_INTERVENTION
    if hit and facts.in_time is not None:
        return Category.INTERVENTION_TOO_WEAK if facts.in_time else Category.INTERVENTION_TOO_LATE
    return {
        Topic.ONSET: Category.INTERVENTION_TOO_LATE,
        Topic.DEMAND: Category.INTERVENTION_TOO_WEAK,
        Topic.NEEDLESS: Category.OVER_INTERVENTION,
        Topic.WARNING: Category.WARNING_FAILURE,
    }.get(topic, Category.UNKNOWN)
