"""Run a scenario to a sealed bundle, and read one back."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import attrs
from attrs import field, frozen

from hermes_evidence import Review, UsageError
from hermes_evidence._kit.layout import ATTACHMENTS
from hermes_evidence._kit.parallel import sharing_a_worker
from hermes_evidence._kit.system import write_new_file
from hermes_evidence.bundle import BundleWriter, new_name, open_bundle
from hermes_evidence.judging import Assessment, Gate, load_gate
from hermes_evidence.review import review_of, verified_bundle
from hermes_sim.judging import DEFAULT_GATE, judge
from hermes_sim.runs.context import EVENTS_FILE, RUN_KIND
from hermes_sim.runs.kind import conclude
from hermes_sim.runs.options import RunChoices, RunOptions, StrPath, run_options
from hermes_sim.runs.playing import play
from hermes_sim.runs.replay import replay
from hermes_sim.runs.rows import step_rows
from hermes_sim.runs.trace import Trace
from hermes_sim.scenario.loading import load_scenario
from hermes_sim.scenario.model import Scenario
from hermes_sim.scenario.reading import Values

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

LOG_FILE = "controller-stderr.log"


@frozen(kw_only=True)
class Run(Review):
    """The review of one run, with its trace."""

    trace: Trace = field(repr=False, eq=False)

    @property
    def path(self) -> Path:
        return Path(self.bundle)

    def step_rows(self) -> list[dict[str, Any]]:
        """One flat row per step, for a data frame."""
        return list(step_rows(self.trace))

    def plot(self) -> Figure:
        """Speed, gap and acceleration over time. Needs the `plot` extra."""
        from hermes_sim.figures import timeline

        return timeline(self.trace)


def _with_trace(review: Review, trace: Trace) -> Run:
    return Run(**attrs.asdict(review, recurse=False), trace=trace)


def run(
    scenario: StrPath | Scenario,
    *,
    parameters: Values | None = None,
    gate: StrPath | Gate | None = None,
    run_id: str | None = None,
    artifact_root: StrPath = "artifacts",
    **choices: Unpack[RunChoices],
) -> Run:
    """Play a scenario, judge it, and publish its bundle as `artifact_root/run_id`.

    `choices` are policy, policy_config, simulator, vehicle, shield, shield_config, faults, seed
    and max_time_s. For OpenSCENARIO's reading options, pass the result of `load_scenario`.
    """
    if isinstance(scenario, str | os.PathLike):
        scenario = load_scenario(scenario, parameters)
    elif parameters:
        raise UsageError(
            "cannot set parameters",
            "the scenario is already loaded",
            fix="give them to load_scenario",
        )
    name = new_name(scenario.name) if run_id is None else run_id
    with sharing_a_worker():
        options, exam = run_options(**choices), load_gate(gate or DEFAULT_GATE)
        trace, assessment = record(scenario, options, exam, Path(artifact_root), name)
    bundle = open_bundle(Path(artifact_root) / name)
    return _with_trace(review_of(bundle, conclude(trace, assessment)), trace)


def record(
    scenario: Scenario, options: RunOptions, gate: Gate, root: Path, name: str
) -> tuple[Trace, Assessment]:
    gate.require_kind(RUN_KIND)
    # The folder is tried first, but nothing is staged until the end, so a kill leaves nothing.
    with BundleWriter(root, name, kind=RUN_KIND):
        events = io.BytesIO()
    played = play(scenario, options, events.write)
    assessment = judge(played.trace, gate)
    with BundleWriter(root, name, kind=RUN_KIND) as writer:
        writer.write(played.files | assessment.files() | {EVENTS_FILE: events.getvalue()})
        if played.log:
            with write_new_file(root / f"{name}{ATTACHMENTS}" / LOG_FILE) as stream:
                stream.write(played.log)
        writer.publish()
    return played.trace, assessment


def open_run(path: StrPath) -> Run:
    """Verify a run's bundle and read its trace. Raises InvalidEvidenceError if it is not sound."""
    review, bundle = verified_bundle(path)
    if review.evidence_kind != RUN_KIND:
        raise UsageError(f"cannot open {path} as a run", f"it is a {review.evidence_kind}")
    return _with_trace(review, replay(bundle))
