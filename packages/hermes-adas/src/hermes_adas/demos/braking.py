"""Show that the gate can fail: controllers broken on purpose, on threat and nominal twins."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from attrs import frozen

import hermes_sim
from hermes_adas.oracle import verifiers
from hermes_adas.shipped import CONFIG, TWINS
from hermes_evidence import Status, UsageError
from hermes_evidence._kit.cli import ExitCode
from hermes_evidence._kit.errors import suggest
from hermes_evidence._kit.tables import html_table, printable, text_table
from hermes_evidence.bundle import new_name

REFERENCE = "reference"


class Pair(NamedTuple):
    threat: str
    nominal: str


PAIRS = {
    "cut-in": Pair("cut_in_ahead", "cut_in_behind"),
    "stationary": Pair("stationary_in_lane", "stationary_adjacent"),
    "fcw-stationary": Pair("stationary_far", "stationary_adjacent"),
    "steady-lead": Pair("slower_lead", "steady_following"),
    "adjacent-pass": Pair("slower_lead", "adjacent_pass"),
    "lead-decelerates": Pair("lead_brakes_hard", "lead_slows_gently"),
    "pedestrian": Pair("pedestrian_crosses", "pedestrian_waits"),
}
_THREATS = tuple(pair.threat for pair in PAIRS.values())
_NOMINALS = tuple(pair.nominal for pair in PAIRS.values())
# An eager controller still brakes only for what it closes on.
_CLOSED_ON = tuple(n for n in _NOMINALS if n not in ("steady_following", "lead_slows_gently"))

# defect: (its criterion, the scenarios that must expose it; on all others it must pass)
DEFECTS = {
    "defect_late_braking": (verifiers.BRAKE_ONSET_MARGIN, _THREATS),
    "defect_no_aeb": (verifiers.THREAT_RESPONSE, _THREATS),
    "defect_over_braking": (verifiers.NO_FALSE_INTERVENTION, _CLOSED_ON),
    "defect_actor_presence": (verifiers.NO_FALSE_INTERVENTION, _NOMINALS),
    "defect_silent_warning": (verifiers.WARNING_TIMING, _THREATS),
}


@frozen(kw_only=True)
class DemoRun:
    """`failed` are the ids of the findings that did not pass."""

    controller: str
    scenario: str
    verdict: str
    failed: tuple[str, ...]
    bundle: str

    @property
    def as_expected(self) -> bool:
        if self.controller == REFERENCE:
            return all(name.startswith("comfort.") for name in self.failed)
        criterion, exposing = DEFECTS[self.controller]
        return (criterion in self.failed) == (self.scenario in exposing)

    @property
    def summary(self) -> str:
        """The verdict and what tells most about it: the defect's own criterion, if it failed."""
        own = DEFECTS.get(self.controller, ("",))[0]
        ranked = sorted(self.failed, key=lambda name: (name != own, name.startswith("comfort.")))
        names = ["comfort" if n.startswith("comfort.") else n.rpartition(".")[2] for n in ranked]
        text = f"{self.verdict} ({names[0]})" if names else self.verdict
        return text if self.as_expected else f"{text} UNEXPECTED"


@frozen(kw_only=True)
class Demonstration:
    """Each controller on each twin. `as_expected` says that every defect was caught."""

    pairs: tuple[str, ...]
    runs: tuple[DemoRun, ...]
    folder: Path

    @property
    def as_expected(self) -> bool:
        return all(run.as_expected for run in self.runs)

    @property
    def exit_code(self) -> int:
        return ExitCode.PASS if self.as_expected else ExitCode.HOLD

    def to_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "controller": run.controller,
                "scenario": run.scenario,
                "verdict": run.verdict,
                "failed_findings": list(run.failed),
                "as_expected": run.as_expected,
                "bundle": run.bundle,
            }
            for run in self.runs
        ]

    def to_dict(self) -> dict[str, Any]:
        head = {"kind": "hermes.adas-demo", "schema_version": 1, "as_expected": self.as_expected}
        return head | {"runs": self.to_rows()}

    def to_text(self) -> str:
        blocks = [f"{name}\n{text_table(self._table(PAIRS[name]))}" for name in self.pairs]
        return "\n\n".join([*blocks, f"{self._headline()}\nBundles: {printable(str(self.folder))}"])

    def _repr_html_(self) -> str:
        return "".join(html_table(self._table(PAIRS[name]), name) for name in self.pairs)

    def _headline(self) -> str:
        if self.as_expected:
            return "Each defect fails its own criterion, and only where it should."
        return f"{sum(not run.as_expected for run in self.runs)} results are not as expected."

    def _table(self, pair: Pair) -> list[dict[str, str]]:
        runs = {(run.controller, run.scenario): run.summary for run in self.runs}
        return [
            {"controller": controller}
            | {f"{role}: {name}": runs[controller, name] for role, name in pair._asdict().items()}
            for controller in (REFERENCE, *DEFECTS)
        ]


def demo(
    name: str | None = None,
    *,
    artifact_root: str | os.PathLike[str] = "artifacts",
    progress: Callable[[int, int], None] | None = None,
) -> Demonstration:
    """Run the reference and every defect on one pair of twins, or on all, under the ADAS gate."""
    pairs = tuple(PAIRS) if name is None else (name.lower(),)
    if pairs[0] not in PAIRS:
        raise UsageError(f"cannot run the demo {name}", "it is unknown", fix=suggest(name, PAIRS))
    scenarios = dict.fromkeys(scenario for pair in pairs for scenario in PAIRS[pair])
    jobs = [(c, scenario) for c in (REFERENCE, *DEFECTS) for scenario in scenarios]
    folder, runs = Path(artifact_root) / new_name("adas-demo"), []
    for controller, scenario in jobs:
        run = hermes_sim.run(
            TWINS / f"{scenario}.yaml",
            policy="adas",
            policy_config=CONFIG / f"{controller}.yaml",
            gate="adas",
            run_id=f"{controller}-{scenario}",
            artifact_root=folder,
        )
        runs.append(
            DemoRun(
                controller=controller,
                scenario=scenario,
                verdict=str(run.verdict),
                failed=tuple(f.id for f in run.findings if f.status is not Status.PASS),
                bundle=run.bundle,
            )
        )
        if progress:
            progress(len(runs), len(jobs))
    return Demonstration(pairs=pairs, runs=tuple(runs), folder=folder)
