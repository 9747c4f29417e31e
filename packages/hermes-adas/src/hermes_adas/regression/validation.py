"""A draft must fail for the defect, pass without it, and add something to the existing cases."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path

import attrs
from attrs import frozen

from hermes_adas.oracle import verifiers
from hermes_adas.oracle.threats import analyse
from hermes_adas.regression.records import Check, Situation, Validation
from hermes_evidence import Finding, Severity, Status
from hermes_evidence._kit.encoding import sha256
from hermes_evidence.judging import Gate
from hermes_evidence.portable import hypot
from hermes_sim import Run, Runner, Scenario, Trace, load_scenario
from hermes_sim.formats import scenario_files
from hermes_sim.scenario import Needs

_RANKS = {
    name: rank
    for rank, name in enumerate(
        (
            verifiers.THREAT_RESPONSE,
            verifiers.NO_FALSE_INTERVENTION,
            verifiers.BRAKE_ONSET_MARGIN,
            verifiers.WARNING_TIMING,
        )
    )
}


def unmet_hard(findings: Iterable[Finding]) -> list[Finding]:
    """The most telling first."""
    unmet = [f for f in findings if f.severity is Severity.HARD and f.status is not Status.PASS]
    return sorted(unmet, key=lambda finding: _RANKS.get(finding.id, len(_RANKS)))


def situation_at(trace: Trace, finding: Finding) -> Situation:
    step = trace.steps[finding.step or 0]
    threats = {threat.actor for threat in analyse(trace).threats}
    actor = min(
        step.objects,
        key=lambda seen: (trace.name_of(seen.id) not in threats, hypot(seen.x_m, seen.y_m)),
        default=None,
    )
    ego_speed = round(step.ego.speed_mps, 2)
    if actor is None:
        return Situation(ego_speed_mps=ego_speed)
    return Situation(
        ego_speed_mps=ego_speed,
        actor_kind=actor.kind,
        actor_speed_mps=round(actor.speed_mps, 2),
        actor_heading_rad=round(actor.heading_rad, 2),
        actor_y_m=round(actor.y_m, 2),
    )


@frozen(kw_only=True, slots=False)
class Validator:
    """`runner` plays the controller that failed `finding` in `run`."""

    run: Run
    finding: str
    runner: Runner
    control: Runner
    gate: Gate
    regressions: Path

    def validate(self, scenario: Scenario, draft: bytes) -> Validation:
        trace, failure = self._provoke(scenario)
        situation = situation_at(trace, failure) if failure else None
        setup = self.run.trace.setup
        return Validation(
            draft_sha256=sha256(draft),
            run=self.run.provenance["name"],
            bundle_sha256=self.run.bundle_sha256 or "",
            finding=self.finding,
            situation=situation,
            checks=(self._reproduces(failure), self._passes(scenario), self._is_new(situation)),
            gate=self.gate.info,
            simulator=setup.simulator.name,
            seed=setup.seed,
            vehicle=setup.vehicle,
            shield=setup.shield,
            controller=setup.policy,
            control=self.control.setup.policy,
        )

    def needs(self, scenario: Scenario) -> Needs:
        """What a later run must have, lest the unfixed controller pass."""
        judges = (v.id for v in self.gate.verifiers if self.finding in v.finding_ids)
        needs, used = Needs(verifier=next(judges, None)), self.runner.setup
        usual = self.runner.changed(vehicle=None, shield=None, simulator="kinematic", seed=0)
        native = self.runner.native_simulator
        if usual.setup == used or (not native and self._provoke(scenario, usual)[1]):
            return needs
        return attrs.evolve(
            needs,
            vehicle=used.vehicle.name if used.vehicle else None,
            shield=True if used.shield else None,
            simulator=None if used.simulator == usual.setup.simulator else used.simulator.name,
            seed=(used.seed or None) if scenario.faults else None,
        )

    def _provoke(
        self, scenario: Scenario, runner: Runner | None = None
    ) -> tuple[Trace, Finding | None]:
        result = (runner or self.runner).evaluate(scenario, self.gate)
        failed = (f for f in unmet_hard(result.findings) if f.status is Status.FAIL)
        return result.trace, next((f for f in failed if f.id == self.finding), None)

    def _reproduces(self, failure: Finding | None) -> Check:
        outcome = (
            f"fails {self.finding}: {failure.message}" if failure else f"passes {self.finding}"
        )
        return Check("reproduces", failure is not None, f"the run's controller {outcome}")

    def _passes(self, scenario: Scenario) -> Check:
        result = self.control.evaluate(scenario, self.gate)
        name, unmet = self.control.setup.policy.name, unmet_hard(result.findings)
        if not unmet:
            return Check("discriminates", True, f"the control, {name}, passes")
        why = f"fails {unmet[0].id}: {unmet[0].message}; choose another with --control"
        return Check("discriminates", False, f"the control, {name}, {why}")

    def _is_new(self, situation: Situation | None) -> Check:
        for name, known in self._caught.items():
            if situation and situation.is_like(known):
                return Check("is_new", False, f"{name} already catches it, in a like situation")
        return Check("is_new", True, "no regression case catches it in a like situation")

    @functools.cached_property
    def _caught(self) -> dict[str, Situation]:
        """The existing cases in which this controller fails this finding."""
        runs = ((case, *self._provoke(load_scenario(case))) for case in cases_in(self.regressions))
        return {case.name: situation_at(trace, failure) for case, trace, failure in runs if failure}


def cases_in(folder: Path) -> Iterator[Path]:
    if folder.is_dir():
        yield from map(Path, scenario_files(folder, ".yaml", ".yml", deep=True))
