"""Show that the assist gates can fail: each defect where it shows, and on a harmless twin."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

import hermes_sim
from hermes_adas.demos.braking import Demonstration, DemoRun
from hermes_adas.oracle.assist import acc, lane, modes
from hermes_adas.shipped import ASSIST_CONFIG, ASSIST_SCENARIOS
from hermes_evidence import Severity, Status
from hermes_evidence._kit.tables import html_table, printable, text_table
from hermes_evidence.bundle import new_name


class Defect(NamedTuple):
    """`sound` is the configuration that it was made from."""

    criterion: str
    exposing: str
    twin: str
    sound: str = "reference"
    gate: str = "adas-assist"


DEFECTS = {
    "defect_tailgating": Defect(acc.HEADWAY.id, "slower_lead", "bend_with_traffic"),
    "defect_unstable_follower": Defect(acc.STRING_STABILITY.id, "oscillating_lead", "slower_lead"),
    "defect_oscillating_steering": Defect(lane.OSCILLATION.id, "drift", "driver_changes_lane"),
    "defect_late_lane_keeping": Defect(
        lane.EDGE_DISTANCE.id, "drift", "winding_road", "lane_keeping", "adas-lane"
    ),
    "defect_no_takeover_request": Defect(modes.TAKEOVER_TIMING.id, "markings_end", "markings_gap"),
}


@frozen(kw_only=True)
class AssistRun(DemoRun):
    """Here `failed` has the hard findings only, and must equal `must_fail`."""

    must_fail: tuple[str, ...]

    @property
    def as_expected(self) -> bool:
        return self.failed == self.must_fail


@frozen(kw_only=True)
class AssistDemonstration(Demonstration):
    def to_text(self) -> str:
        headline = "Each defect fails its own criterion and no other hard one, and passes its twin."
        headline = headline if self.as_expected else "Some results are not as expected."
        return f"{text_table(self._lines())}\n\n{headline}\nBundles: {printable(str(self.folder))}"

    def _repr_html_(self) -> str:
        return html_table(self._lines(), "Assist defects")

    def _lines(self) -> list[dict[str, str]]:
        return [
            {
                "controller": run.controller,
                "scenario": run.scenario,
                "verdict": run.verdict + ("" if run.as_expected else " UNEXPECTED"),
                "hard findings failed": ", ".join(run.failed),
            }
            for run in self.runs
        ]


def assist_demo(
    *,
    artifact_root: str | os.PathLike[str] = "artifacts",
    progress: Callable[[int, int], None] | None = None,
) -> AssistDemonstration:
    """For each defect: the sound controller and the defect on its scenario, then on its twin."""
    folder, runs = Path(artifact_root) / new_name("assist-demo"), list[AssistRun]()
    for name, defect in DEFECTS.items():
        for controller, scenario, must_fail in (
            (defect.sound, defect.exposing, ()),
            (name, defect.exposing, (defect.criterion,)),
            (name, defect.twin, ()),
        ):
            run = hermes_sim.run(
                ASSIST_SCENARIOS / f"{scenario}.yaml",
                policy="adas",
                policy_config=ASSIST_CONFIG / f"{controller}.yaml",
                gate=defect.gate,
                run_id=f"{controller}-{scenario}",
                artifact_root=folder,
            )
            hard = (finding for finding in run.findings if finding.severity is Severity.HARD)
            runs.append(
                AssistRun(
                    controller=controller,
                    scenario=scenario,
                    verdict=str(run.verdict),
                    failed=tuple(f.id for f in hard if f.status is not Status.PASS),
                    must_fail=must_fail,
                    bundle=run.bundle,
                )
            )
            if progress:
                progress(len(runs), 3 * len(DEFECTS))
    return AssistDemonstration(pairs=(), runs=tuple(runs), folder=folder)
