"""Judge a log to a sealed bundle, and read one back."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import attrs
from attrs import field, frozen

from hermes_evidence import Review, UsageError
from hermes_evidence._kit.errors import InvalidEvidenceError
from hermes_evidence.bundle import Bundle, BundleWriter, new_name, open_bundle
from hermes_evidence.judging import Gate, load_gate
from hermes_evidence.kinds import kind_of
from hermes_evidence.review import review_of
from hermes_sim.drives.exporting import logged_rows
from hermes_sim.drives.sources import Imported, LogChoices, LogSource, StrPath
from hermes_sim.drives.traces import RecordedTrace
from hermes_sim.drives.verifying import JudgedLog, conclude, confirmed
from hermes_sim.judging import judge
from hermes_sim.trace.drive import RECORDED_KIND
from hermes_sim.trace.files import RUN_KIND

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@frozen(kw_only=True)
class RecordedDrive(Review):
    """The review of one stored log: its verdict, findings and metrics, with its trace."""

    trace: RecordedTrace = field(repr=False, eq=False)

    @property
    def path(self) -> Path:
        return Path(self.bundle)

    def step_rows(self) -> list[dict[str, Any]]:
        """One flat row per step, for a data frame. What was not logged is left out."""
        return list(logged_rows(self.trace))

    def plot(self) -> Figure:
        """Speed, gap and acceleration over time. Needs the `plot` extra."""
        from hermes_sim.figures import timeline

        return timeline(self.trace)


def _reviewed(bundle: Bundle, judged: JudgedLog) -> RecordedDrive:
    review = review_of(bundle, conclude(judged))
    return RecordedDrive(**attrs.asdict(review, recurse=False), trace=judged.trace)


def judge_log(
    log: StrPath,
    *,
    gate: StrPath | Gate | None = None,
    run_id: str | None = None,
    artifact_root: StrPath = "artifacts",
    **choices: Unpack[LogChoices],
) -> RecordedDrive:
    """Read a log, judge it, and publish its bundle as `artifact_root/run_id`.

    Args:
        log: The file.
        gate: A gate file or a shipped gate's name. The default is `recorded`, or with a road
            `recorded-road`.
        run_id: The bundle's name. The default is made from the file's name and the time.
        artifact_root: The folder that gets the bundle.
        choices: `ego`, `map`, `road`, `vehicle`, `from_s` and `to_s`, as on the command line.

    Returns:
        The stored drive. A failed one is a result, with the verdict HOLD.

    Raises:
        HermesError: The log or its map cannot be read, or the bundle cannot be written.
    """
    exam = load_gate(gate or ("recorded-road" if choices.get("road") else "recorded"))
    exam.require_kind(RUN_KIND)
    name = new_name(Path(log).stem) if run_id is None else run_id
    writer = BundleWriter(artifact_root, name, kind=RECORDED_KIND)
    writer.require_new()
    imported = LogSource.at(log, **choices).read()
    assessment = judge(imported.trace, exam)
    with writer:
        imported.source.store(writer)
        writer.write(assessment.files())
        writer.publish()
    return _reviewed(open_bundle(writer.path), JudgedLog(imported, assessment))


def _opened(path: StrPath) -> tuple[Bundle, JudgedLog]:
    try:
        bundle = open_bundle(path)
        kind_of(bundle)  # Refuses a version that this release does not read.
        if (kind := bundle.manifest.evidence_kind) != RECORDED_KIND:
            raise UsageError(f"cannot open {path} as a recorded drive", f"it is a {kind}")
        return bundle, confirmed(bundle)
    except InvalidEvidenceError as error:
        raise InvalidEvidenceError(f"{path} is not valid evidence", error.problems) from None


def open_drive(path: StrPath) -> RecordedDrive:
    """Verify a recorded drive's bundle, and read its trace.

    Args:
        path: The bundle's folder.

    Returns:
        The drive, judged again from its original bytes.

    Raises:
        InvalidEvidenceError: The bundle is not sound.
        UsageError: It is another kind of evidence.
    """
    return _reviewed(*_opened(path))


def imported_from(path: StrPath, **choices: Unpack[LogChoices]) -> Imported:
    """A log, or the bundle of one."""
    if not Path(path).is_dir():
        return LogSource.at(path, **choices).read()
    if given := [name for name, value in choices.items() if value is not None]:
        why, fix = "a bundle holds how its log is read", f"leave out --{given[0]}, or name the log"
        raise UsageError(f"cannot read {path} in another way", why, fix=fix)
    return _opened(path)[1].imported
