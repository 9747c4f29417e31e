"""An assessment of logs as a kind of evidence. Its bundle holds each log and its map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import BinaryIO, Literal

import attrs
from attrs import frozen

from hermes_adas.recorded.index import Listing
from hermes_adas.recorded.scoring import Scored, conclusion_of, protocol_of, score_logs
from hermes_evidence import ConfigurationError, InvalidEvidenceError, UsageError
from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import encode_document
from hermes_evidence._kit.tables import write_csv
from hermes_evidence.bundle import Bundle, BundleWriter
from hermes_evidence.judging import ASSESSMENT_FILES, Gate, bundle_gate, stored_verdict
from hermes_evidence.kinds import Conclusion, EvidenceKind
from hermes_sim.drives import LogSource, RecordedDriveKind

LOGS_FILE = "logs.json"


@frozen(kw_only=True)
class _LogsFile:
    kind: Literal["hermes.assessed-logs"] = "hermes.assessed-logs"
    schema_version: Literal[1] = 1
    logs: tuple[Listing, ...]


def _log_folder(number: int) -> str:
    return f"logs/{number:06d}/"


def _scenario_files(gate: Gate) -> dict[str, str]:
    return {test.id: f"scenarios/{n:03d}.yaml" for n, test in enumerate(protocol_of(gate).tests)}


def store(writer: BundleWriter, scored: Scored, listings: Sequence[Listing]) -> None:
    for number, source in enumerate(scored.sources):
        if source is not None:
            source.store(writer, _log_folder(number))
    # How each log is read is stored beside it, and a path may be one of this machine.
    kept = tuple(attrs.evolve(each, map=None, road=None) for each in listings)
    writer.write({LOGS_FILE: encode_document(to_plain(_LogsFile(logs=kept)))})
    files = _scenario_files(scored.assessment.gate)
    writer.write({name: scored.scenarios[id] for id, name in files.items()})
    writer.write(scored.assessment.files())


class RecordedAssessmentKind(EvidenceKind):
    scope = RecordedDriveKind.scope
    limitations = (
        *RecordedDriveKind.limitations,
        "It covers the logs that it was given. It cannot show that no worse run was left out.",
    )

    def verify(self, bundle: Bundle, gate: Gate | None) -> Conclusion:
        if gate is not None:
            why, fix = "its logs were matched to its own protocol", "assess the logs again"
            raise UsageError("cannot judge an assessment of logs by another gate", why, fix=fix)
        own, listings = bundle_gate(bundle), bundle.load(LOGS_FILE, _LogsFile).logs
        sources = {
            n: LogSource.stored(bundle, _log_folder(n))
            for n, listing in enumerate(listings)
            if listing.skip is None
        }
        try:
            files = _scenario_files(own)
            of_logs = [
                name for n, each in sources.items() for name in each.file_names(_log_folder(n))
            ]
            bundle.require_layout({LOGS_FILE, *files.values(), *of_logs, *ASSESSMENT_FILES})
            scenarios = {id: bundle.read(name) for id, name in files.items()}
            logs = [(listing, sources.get(n)) for n, listing in enumerate(listings)]
            scored = score_logs(own, scenarios, logs, self.effort.progress)
        except ConfigurationError as error:
            raise InvalidEvidenceError("the evidence is not valid", error.problems) from None
        if all(source.is_current for source in sources.values()):
            return conclusion_of(scored, scored.assessment.confirm(bundle))
        history = f"Read again by today's method. The stored verdict was {stored_verdict(bundle)}."
        return conclusion_of(scored, (history,))

    def export(self, bundle: Bundle, to: str, stream: BinaryIO) -> None:
        if to != "csv":
            what = f"cannot export an assessment of logs to {to}"
            raise UsageError(what, "it is not a format", fix="use csv")
        rows = self.verify(bundle, None).facts["logs"]
        write_csv(stream, list(rows[0]) if rows else [], rows)
