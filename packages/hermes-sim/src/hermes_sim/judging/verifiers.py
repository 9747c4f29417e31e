"""The verifiers that a gate file can name. Their default limits are illustrative."""

from __future__ import annotations

from typing import ClassVar

from attrs import field, frozen

from hermes_evidence import Finding, Severity
from hermes_evidence._kit.documents import limits
from hermes_evidence.findings import status_of
from hermes_evidence.verifiers import Judgement
from hermes_sim.judging import extremes
from hermes_sim.judging.channels import Reads
from hermes_sim.trace.drive import Drive
from hermes_sim.trace.files import RUN_KIND
from hermes_sim.trace.model import Trace


class _Driving:
    version: ClassVar[int] = 1
    evidence_kind: ClassVar[str] = RUN_KIND


@frozen
class Collision(_Driving):
    """With `max_impact_speed_mps`, a contact that was mitigated to that speed passes."""

    id: ClassVar[str] = "collision"
    finding_ids: ClassVar[tuple[str, ...]] = ("collision",)
    reads: ClassVar[Reads] = {"": ("objects",)}

    max_impact_speed_mps: float = field(default=0.0, validator=limits(ge=0))

    def allows(self, impact_mps: float) -> bool:
        return self.max_impact_speed_mps > 0 and impact_mps <= self.max_impact_speed_mps

    def judge(self, drive: Drive) -> Judgement:
        contact, limit = drive.contact, self.max_impact_speed_mps
        speed = extremes.rounded(contact.relative_speed_mps) if contact else 0.0
        message = "no contact"
        if contact:
            impact = f"{speed * 3.6:.1f} km/h after {contact.time_s:.2f} s"
            message = f"the ego hit {contact.actor} at {impact}"
        finding = Finding(
            id=self.id,
            severity=Severity.HARD,
            status=status_of(contact is None or self.allows(speed)),
            message=message,
            value=speed,
            limit=limit,
            unit="m/s",
            step=contact.step if contact else None,
        )
        return Judgement([finding])


@frozen
class Boundary(_Driving):
    id: ClassVar[str] = "boundary"
    finding_ids: ClassVar[tuple[str, ...]] = ("boundary.road_edge",)
    reads: ClassVar[Reads] = {"": ("road", "motion")}

    min_margin_m: float = 0.0

    def judge(self, drive: Drive) -> Judgement:
        worst = extremes.edge_margin(drive)
        if worst is None:
            message = "the ego was never on a road, so its edge cannot be judged"
        elif worst.value < 0:
            message = f"the ego went {-worst.value:.2f} m past the road's edge"
        else:
            message = f"the ego kept {worst.value:.2f} m from the road's edge"
        finding = Finding(
            id=self.finding_ids[0],
            severity=Severity.HARD,
            status=status_of(None if worst is None else worst.value >= self.min_margin_m),
            message=message,
            value=worst.value if worst else None,
            limit=self.min_margin_m,
            unit="m",
            step=worst.step if worst else None,
        )
        return Judgement([finding])


@frozen
class Progress(_Driving):
    """Judged only where the scenario sets `goal_distance_m`."""

    id: ClassVar[str] = "progress"
    finding_ids: ClassVar[tuple[str, ...]] = ("progress.required",)
    reads: ClassVar[Reads] = {"": ("motion",)}

    min_fraction: float = field(default=0.95, validator=limits(ge=0, le=1))

    def judge(self, trace: Trace) -> Judgement:
        if (goal := trace.stage.scenario.goal_distance_m) is None:
            return Judgement()
        distance, needed = extremes.distance_m(trace), extremes.rounded(goal * self.min_fraction)
        finding = Finding(
            id=self.finding_ids[0],
            severity=Severity.HARD,
            status=status_of(distance >= needed),
            message=f"the ego drove {distance:.1f} m of the {needed:.1f} m required",
            value=distance,
            limit=needed,
            unit="m",
            step=trace.steps[-1].number,
        )
        return Judgement([finding])


@frozen
class Comfort(_Driving):
    id: ClassVar[str] = "comfort"
    finding_ids: ClassVar[tuple[str, ...]] = (
        "comfort.deceleration",
        "comfort.acceleration",
        "comfort.lateral_acceleration",
        "comfort.jerk",
    )
    reads: ClassVar[Reads] = {"": ("motion",), "comfort.lateral": ("motion", "turning")}

    max_decel_mps2: float = field(default=4.0, validator=limits(gt=0))
    max_accel_mps2: float = field(default=3.0, validator=limits(gt=0))
    max_lateral_accel_mps2: float = field(default=4.0, validator=limits(gt=0))
    max_jerk_mps3: float = field(default=6.0, validator=limits(gt=0))

    def judge(self, drive: Drive) -> Judgement:
        findings = []
        for name, (measure, worst) in zip(
            self.finding_ids, extremes.comfort(drive).items(), strict=True
        ):
            limit, unit = getattr(self, f"max_{measure}"), f"m/s{measure[-1]}"
            quantity = name.removeprefix("comfort.").replace("_", " ")
            findings.append(
                Finding(
                    id=name,
                    severity=Severity.SOFT,
                    status=status_of(worst.value <= limit),
                    message=f"{quantity} peaked at {worst.value:.2f} {unit}, limit {limit:g}",
                    value=worst.value,
                    limit=limit,
                    unit=unit,
                    step=worst.step,
                )
            )
        return Judgement(findings)


@frozen
class Latency(_Driving):
    """Simulated age of what the policy was shown. Wall time is never judged."""

    id: ClassVar[str] = "latency"
    finding_ids: ClassVar[tuple[str, ...]] = ("latency.observation_age",)
    reads: ClassVar[Reads] = {"": ("controller",)}

    max_observation_age_s: float = field(default=0.5, validator=limits(ge=0))

    def judge(self, trace: Trace) -> Judgement:
        worst = extremes.highest(extremes.observation_ages(trace))
        finding = Finding(
            id=self.finding_ids[0],
            severity=Severity.SOFT,
            status=status_of(worst.value <= self.max_observation_age_s),
            message=f"the oldest observation was {worst.value:g} s old",
            value=worst.value,
            limit=self.max_observation_age_s,
            unit="s",
            step=worst.step,
        )
        return Judgement([finding])
