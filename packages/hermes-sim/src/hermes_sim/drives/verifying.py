"""Derive a recorded drive's verdict from its original bytes and its map."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import frozen

from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import ASSESSMENT_FILES, Assessment, bundle_gate, stored_verdict
from hermes_evidence.kinds import Conclusion
from hermes_sim.drives.sources import Imported, LogSource
from hermes_sim.drives.traces import RecordedTrace
from hermes_sim.judging import judge
from hermes_sim.judging.channels import describe_gap

_LISTED_GAPS = 5


@frozen
class JudgedLog:
    """`history` tells what was stored, if that may differ."""

    imported: Imported
    assessment: Assessment
    history: tuple[str, ...] = ()

    @property
    def trace(self) -> RecordedTrace:
        return self.imported.trace


# A page, an export or a comparison reads a bundle just after verifying it, and a long log is slow.
_last: dict[str, JudgedLog] = {}


def confirmed(bundle: Bundle) -> JudgedLog:
    if (known := _last.get(bundle.sha256)) is not None:
        return known
    _last.clear()
    source = LogSource.stored(bundle)
    bundle.require_layout([*source.file_names(), *ASSESSMENT_FILES])
    gate, imported = bundle_gate(bundle), source.read()
    assessment = judge(imported.trace, gate)
    if source.is_current:
        history = assessment.confirm(bundle)
    else:
        history = (
            f"Read again by today's method. The stored verdict was {stored_verdict(bundle)}.",
        )
    _last[bundle.sha256] = judged = JudgedLog(imported, assessment, history)
    return judged


def _notes(judged: JudgedLog) -> Iterator[str]:
    trace, imported = judged.trace, judged.imported
    log, judges = trace.log, {verifier.id for verifier in judged.assessment.gate.verifiers}
    yield from (*judged.history, *log.notes)
    if imported.source.map.from_s or imported.source.map.to_s:
        end_s = log.start_s + (len(log) - 1) * log.step_s
        yield f"Only the part from {log.start_s:g} s to {end_s:g} s of the log is judged."
    if log.clock_s + log.start_s:
        zero_s = round(log.clock_s + log.start_s, 6)
        yield f"Times count from {zero_s:.15g} s on the log's own clock."
    if log.straight and log.others:
        yield "The log gives gaps, so the drive is laid on a straight line."
    if trace.contact and trace.contact.step >= len(log):
        yield "The log ends just before the contact, and its last motion was carried on to it."
    elif trace.contact and trace.contact.step < len(log) - 1:
        yield "What follows the first contact is not judged."
    if described := list(dict.fromkeys(describe_gap(trace, gap) for gap in trace.gaps)):
        more = f"; and {len(described) - _LISTED_GAPS:,} more" * (len(described) > _LISTED_GAPS)
        yield f"Gaps: {'; '.join(described[:_LISTED_GAPS])}{more}. --from and --to choose a part."
    if "adas.acc" in judges and "engaged" not in log.controls:
        yield "The log does not say when ACC was engaged, so all of the drive is judged as its."
    if judges & {"adas.aeb", "adas.fcw"}:
        if "author" in trace.lacks:
            yield "The log does not say who braked, so car and driver are judged as one."
        brakes = trace.stage.vehicle.brakes
        yield (
            f"What braking could avoid is reckoned for {brakes.max_decel_mps2:g} m/s2 after "
            f"{brakes.delay_s:g} s"
            + ("." if trace.setup.vehicle else "; --vehicle gives your own.")
        )


def conclude(judged: JudgedLog) -> Conclusion:
    trace, imported = judged.trace, judged.imported
    origin = "Hermes's own map" if imported.usual_map else "the user's map"
    facts = {
        "name": imported.source.name,
        "description": f"{trace.names[0]}, read as {imported.format} by {origin}.",
        "format": imported.format,
        "log_sha256": imported.source.sha256,
        "usual_map": imported.usual_map,
        "ego": trace.names[0],
        "actors": trace.names[1:],
        "start_s": trace.log.start_s,
        "clock_s": trace.log.clock_s,
        "step_s": trace.step_s,
        "road": trace.roads is not None,
        "vehicle": trace.stage.vehicle.name,
        "lacks": sorted(trace.lacks),
        "gaps": len({(gap.subject, gap.first) for gap in trace.gaps}),
        "end": "contact" if trace.contact else "end_of_log",
    }
    notes = tuple(_notes(judged))
    return judged.assessment.conclusion(trace_sha256=trace.sha256, facts=facts, notes=notes)
