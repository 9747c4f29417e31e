"""What a log cannot show: a finding that lacks a channel, or whose moment falls in a gap."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import attrs

from hermes_evidence import Finding, Severity, Status
from hermes_evidence.verifiers import Judgement, Unavailable, Verifier
from hermes_sim.trace.drive import Drive, Gap

# A verifier's `reads` gives the channels behind its findings and metrics, by the start of their
# names. The longest start that fits counts.
Reads = Mapping[str, tuple[str, ...]]
# An onset that was seen after a gap may have been in it, and one that was due may have come in it.
_ONSET_CHANNELS, _ONSET_REACH_S = ("warning", "braking", "demand"), 3.0


def _channels(reads: Reads, name: str) -> tuple[str, ...]:
    start = max((start for start in reads if name.startswith(start)), key=len, default=None)
    return ("controller",) if start is None else reads[start]


def describe_gap(drive: Drive, gap: Gap) -> str:
    last = len(drive.steps) - 1
    since, until = drive.steps[max(gap.first - 1, 0)], drive.steps[min(gap.last + 1, last)]
    return f"{gap.subject} is not logged from {since.time_s:g} s to {until.time_s:g} s"


def doubt(drive: Drive, channels: Iterable[str], step: int | None, *, whole: bool) -> str | None:
    """Why the log cannot show what `step` decides or, with `whole`, what every step must."""
    channels = tuple(channels)
    if lacking := next((drive.lacks[name] for name in channels if name in drive.lacks), None):
        return lacking
    for gap in drive.gaps:
        if gap.channel in channels:
            reach = round(_ONSET_REACH_S / drive.step_s) if gap.channel in _ONSET_CHANNELS else 1
            at_it = step is not None and gap.first - reach <= step <= gap.last + reach
            if at_it or (whole and not gap.harmless):
                return describe_gap(drive, gap)
    return None


def _withdrawn(finding: Finding, why: str, *, lacking: bool) -> Finding:
    message = why if lacking else f"{why}; as far as it is logged, {finding.message}"
    step = None if lacking else finding.step
    return attrs.evolve(finding, status=Status.UNAVAILABLE, message=message, value=None, step=step)


def as_logged(verifier: Verifier, drive: Drive) -> Judgement:
    """A failure that was seen stands. A pass stands only if no gap could hide a failure."""
    reads: Reads | None = getattr(verifier, "reads", None)
    if reads is None:
        why = (
            f"the verifier {verifier.id} judges only runs: it does not say which channels it reads"
        )
        return Judgement(
            [
                Finding(id=name, severity=Severity.HARD, status=Status.UNAVAILABLE, message=why)
                for name in verifier.finding_ids or (verifier.id,)
            ]
        )
    judgement, findings, doubted = verifier.judge(drive), [], {}
    for finding in judgement.findings:
        channels = _channels(reads, finding.id)
        whole = finding.status is Status.PASS or finding.step is None
        if reason := doubt(drive, channels, finding.step, whole=whole):
            lacking = any(name in drive.lacks for name in channels)
            finding, doubted[channels] = _withdrawn(finding, reason, lacking=lacking), reason
        findings.append(finding)
    metrics = dict(judgement.metrics)
    for name in metrics:
        channels = _channels(reads, name)
        if reason := doubt(drive, channels, None, whole=True) or doubted.get(channels):
            metrics[name] = Unavailable(reason)
    return Judgement(findings, metrics)
