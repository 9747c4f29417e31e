"""Run a scenario to a sealed bundle, and read one back."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import attrs
from attrs import field, frozen

from hermes_evidence import Review, UsageError
from hermes_evidence._kit.errors import InvalidEvidenceError
from hermes_evidence._kit.layout import ATTACHMENTS
from hermes_evidence._kit.parallel import sharing_a_worker
from hermes_evidence._kit.system import write_new_file
from hermes_evidence.bundle import Bundle, BundleWriter, new_name, open_bundle
from hermes_evidence.judging import Gate, load_gate
from hermes_evidence.kinds import kind_of
from hermes_evidence.review import review_of
from hermes_sim.evaluation.runner import RunChoices, Runner, StrPath
from hermes_sim.formats.loading import given_scenario
from hermes_sim.formats.reading import Values
from hermes_sim.judging import DEFAULT_GATE
from hermes_sim.runs.verifying import Judged, conclude, confirmed
from hermes_sim.scenario.model import Scenario
from hermes_sim.trace.files import FORMAT_VERSION, RUN_KIND
from hermes_sim.trace.model import Trace
from hermes_sim.trace.rows import step_rows

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

LOG_FILE = "controller-stderr.log"


@frozen(kw_only=True)
class Run(Review):
    """The review of one stored run: its verdict, findings and metrics, with its trace."""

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


def reviewed(bundle: Bundle, judged: Judged, label: str | None = None) -> Run:
    review = review_of(bundle, conclude(judged))
    review = attrs.evolve(review, bundle=label or review.bundle)
    return Run(**attrs.asdict(review, recurse=False), trace=judged.trace)


def run_writer(root: StrPath, name: str) -> BundleWriter:
    return BundleWriter(root, name, kind=RUN_KIND, version=FORMAT_VERSION)


def run(
    scenario: StrPath | Scenario,
    *,
    parameters: Values | None = None,
    gate: StrPath | Gate | None = None,
    run_id: str | None = None,
    artifact_root: StrPath = "artifacts",
    runner: Runner | None = None,
    **choices: Unpack[RunChoices],
) -> Run:
    """Play a scenario, judge it, and publish its bundle as `artifact_root/run_id`.

    Args:
        scenario: A scenario file, or a scenario. For OpenSCENARIO's reading options, pass the
            result of `load_scenario`.
        parameters: Values for the file's parameters.
        gate: A gate file or a shipped gate's name. The default is `driving`.
        run_id: The bundle's name. The default is made from the scenario's name and the time.
        artifact_root: The folder that gets the bundle.
        runner: Choices that are already loaded, in place of `choices`.
        choices: The arguments of `Runner.load`, such as `policy` and `seed`.

    Returns:
        The stored run. A failed run is a result, with the verdict HOLD.

    Raises:
        HermesError: An input is wrong, the policy failed, or the bundle cannot be written.
    """
    if runner and choices:
        why = f"a runner was given, and also {', '.join(choices)}"
        raise UsageError("cannot run", why, fix="give them to Runner.load")
    scenario, root = given_scenario(scenario, parameters), Path(artifact_root)
    name = new_name(scenario.name) if run_id is None else run_id
    with sharing_a_worker():
        runner, exam = runner or Runner.load(**choices), load_gate(gate or DEFAULT_GATE)
        exam.require_kind(RUN_KIND)
        # The folder is tried first, but nothing is staged until the end, so a kill leaves nothing.
        with run_writer(root, name):
            pass
        result = runner.evaluate(scenario, exam)
    with run_writer(root, name) as writer:
        writer.write(result.files())
        if result.played.log:
            with write_new_file(root / f"{name}{ATTACHMENTS}" / LOG_FILE) as stream:
                stream.write(result.played.log)
        writer.publish()
    return reviewed(open_bundle(root / name), Judged(result.trace, result.assessment))


def open_run(path: StrPath) -> Run:
    """Verify a run's bundle, and read its trace. No policy is run.

    Args:
        path: The bundle's folder, or that of a suite's kept case.

    Returns:
        The run, judged again from its stored bytes.

    Raises:
        InvalidEvidenceError: The bundle is not sound.
        UsageError: It is another kind of evidence.
    """
    try:
        bundle = open_bundle(path)
        kind_of(bundle)  # Refuses a version that this release does not read.
        if (kind := bundle.manifest.evidence_kind) != RUN_KIND:
            raise UsageError(f"cannot open {path} as a run", f"it is a {kind}")
        judged = confirmed(bundle).cross_checked()
    except InvalidEvidenceError as error:
        raise InvalidEvidenceError(f"{path} is not valid evidence", error.problems) from None
    return reviewed(bundle, judged, str(path))
