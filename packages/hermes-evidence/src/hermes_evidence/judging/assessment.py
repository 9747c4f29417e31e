"""The judged result of a run: how it is gathered, stored, and confirmed against a bundle."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal

import attrs
from attrs import frozen

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import encode_document
from hermes_evidence._kit.errors import invalid
from hermes_evidence._kit.gates import Gate, package_of, stored_gate
from hermes_evidence._kit.layout import FINDINGS_FILE, GATE_FILE, METRICS_FILE, VERDICT_FILE
from hermes_evidence.bundle import Bundle
from hermes_evidence.findings import Finding, Verdict, decide, deciding, explain
from hermes_evidence.judging.conclusion import Conclusion
from hermes_evidence.verifiers import Judgement, Unavailable, Verifier

ASSESSMENT_FILES = (GATE_FILE, METRICS_FILE, FINDINGS_FILE, VERDICT_FILE)


@frozen(kw_only=True)
class _VerifierRecord:
    id: str
    version: int
    package: str
    findings: tuple[Finding, ...]
    metrics: tuple[str, ...]


@frozen(kw_only=True)
class _FindingsFile:
    kind: Literal["hermes.findings"] = "hermes.findings"
    schema_version: Literal[1] = 1
    verifiers: tuple[_VerifierRecord, ...]


@frozen(kw_only=True)
class _MetricsFile:
    kind: Literal["hermes.metrics"] = "hermes.metrics"
    schema_version: Literal[1] = 1
    metrics: dict[str, int | float | None]
    unavailable: dict[str, str]


@frozen(kw_only=True)
class _VerdictFile:
    kind: Literal["hermes.verdict"] = "hermes.verdict"
    schema_version: Literal[1] = 1
    verdict: Verdict
    decided_by: tuple[str, ...]
    gate_name: str
    gate_sha256: str


def _verdict_file(findings: Sequence[Finding], gate_name: str, gate_sha256: str) -> _VerdictFile:
    return _VerdictFile(
        verdict=decide(findings),
        decided_by=tuple(finding.id for finding in deciding(findings)),
        gate_name=gate_name,
        gate_sha256=gate_sha256,
    )


def bundle_gate(bundle: Bundle) -> Gate:
    """The gate that a bundle was judged by, built from installed verifiers only.

    Args:
        bundle: A bundle that holds the ASSESSMENT_FILES.

    Returns:
        The gate.

    Raises:
        hermes_evidence.InvalidEvidenceError: The stored gate is not valid.
        hermes_evidence.OperationalError: One of its verifiers is not installed.
    """
    records = bundle.load(FINDINGS_FILE, _FindingsFile).verifiers
    return stored_gate(bundle.read(GATE_FILE), {record.id: record.package for record in records})


def stored_verdict(bundle: Bundle) -> Verdict:
    """The verdict that a bundle claims. It is history, and only its own findings vouch for it.

    Args:
        bundle: A bundle that holds the ASSESSMENT_FILES.

    Returns:
        The verdict.

    Raises:
        hermes_evidence.InvalidEvidenceError: It does not follow from the stored findings.
    """
    records = bundle.load(FINDINGS_FILE, _FindingsFile).verifiers
    return _follows(bundle, records, bundle_gate(bundle).name)


def _follows(bundle: Bundle, records: Sequence[_VerifierRecord], gate_name: str) -> Verdict:
    findings = [finding for record in records for finding in record.findings]
    stored = bundle.load(VERDICT_FILE, _VerdictFile)
    if stored != _verdict_file(findings, gate_name, bundle.digest(GATE_FILE)):
        raise invalid("it does not follow from the findings and the gate", file=VERDICT_FILE)
    return stored.verdict


class Assessment:
    """Collects each verifier's judgement. Running and verifying both build one, the same way.

    Args:
        gate: The gate to judge by.
    """

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self.findings: list[Finding] = []
        self.metrics: dict[str, float | None] = {}
        self.unavailable: dict[str, str] = {}
        self._records: list[_VerifierRecord] = []

    def apply_gate(
        self, evidence: Any, ask: Callable[[Verifier, Any], Judgement] | None = None
    ) -> None:
        """Give `evidence` to each of the gate's verifiers, and use the gate's severities.

        Args:
            evidence: What is judged.
            ask: Gets a verifier's judgement of it, in place of the verifier's `judge`.
        """
        for verifier in self.gate.verifiers:
            judgement = ask(verifier, evidence) if ask else verifier.judge(evidence)
            findings = [
                attrs.evolve(finding, severity=self.gate.severity.get(finding.id, finding.severity))
                for finding in judgement.findings
            ]
            self._add(verifier, attrs.evolve(judgement, findings=findings))

    def apply(self, verifier: Verifier, evidence: Any) -> None:
        """Run a mandatory verifier, which no gate can drop or soften."""
        self._add(verifier, verifier.judge(evidence))

    def _add(self, verifier: Verifier, judgement: Judgement) -> None:
        for name, value in judgement.metrics.items():
            if name in self.metrics:
                raise ValueError(f"the verifier {verifier.id} repeats the metric {name}")
            if isinstance(value, Unavailable):
                self.metrics[name], self.unavailable[name] = None, value.reason
            else:
                self.metrics[name] = value
        self.findings += judgement.findings
        self._records.append(
            _VerifierRecord(
                id=verifier.id,
                version=verifier.version,
                package=package_of(verifier),
                findings=judgement.findings,
                metrics=tuple(judgement.metrics),
            )
        )

    @property
    def verdict(self) -> Verdict:
        return decide(self.findings)

    def files(self) -> dict[str, bytes]:
        """The ASSESSMENT_FILES by name, for `BundleWriter.write`."""
        stored = {
            METRICS_FILE: _MetricsFile(metrics=self.metrics, unavailable=self.unavailable),
            FINDINGS_FILE: _FindingsFile(verifiers=tuple(self._records)),
            VERDICT_FILE: _verdict_file(self.findings, self.gate.name, self.gate.sha256),
        }
        encoded = {name: encode_document(to_plain(document)) for name, document in stored.items()}
        return {GATE_FILE: self.gate.resolved, **encoded}

    def conclusion(self, **more: Any) -> Conclusion:
        """The result so far. `more` sets other fields of the Conclusion, such as `notes`."""
        return Conclusion(
            verdict=self.verdict,
            reason=explain(self.findings),
            findings=tuple(self.findings),
            metrics=self.metrics,
            unavailable=self.unavailable,
            gate=self.gate.info,
            **more,
        )

    def confirm(self, bundle: Bundle) -> tuple[str, ...]:
        """Require a bundle's stored results to equal these.

        Args:
            bundle: The bundle that was judged again.

        Returns:
            Notes that name each verifier whose version differs. Only such a one may disagree.

        Raises:
            hermes_evidence.InvalidEvidenceError: A stored finding, metric or verdict differs.
        """
        records = bundle.load(FINDINGS_FILE, _FindingsFile).verifiers
        metrics = bundle.load(METRICS_FILE, _MetricsFile)
        if [record.id for record in records] != [record.id for record in self._records]:
            raise invalid("these are not the verifiers that must judge it", file=FINDINGS_FILE)
        names = {name for record in records for name in record.metrics}
        absent = {name for name, value in metrics.metrics.items() if value is None}
        if names != metrics.metrics.keys() or absent != metrics.unavailable.keys():
            raise invalid("these are not the metrics that its verifiers gave", file=METRICS_FILE)
        changed = []
        for stored, fresh in zip(records, self._records, strict=True):
            if stored.version == fresh.version:
                self._confirm_record(stored, fresh, metrics)
            else:
                changed.append(f"{stored.id} was version {stored.version}, now {fresh.version}")
        verdict = _follows(bundle, records, self.gate.name)
        if not changed:
            return ()
        return (f"Judged again ({'; '.join(changed)}). The stored verdict was {verdict}.",)

    def _confirm_record(
        self, stored: _VerifierRecord, fresh: _VerifierRecord, metrics: _MetricsFile
    ) -> None:
        if stored.metrics != fresh.metrics:
            raise invalid(f"{stored.id} gives other metrics than these", file=METRICS_FILE)
        for name in fresh.metrics:
            claimed = metrics.metrics[name], metrics.unavailable.get(name)
            if claimed != (self.metrics[name], self.unavailable.get(name)):
                why = (
                    f"{name} is stored as {claimed[0]}, but the evidence gives {self.metrics[name]}"
                )
                raise invalid(why, file=METRICS_FILE)
        if stored.findings != fresh.findings:
            why = f"the findings of {stored.id} are not those that the evidence gives"
            raise invalid(why, file=FINDINGS_FILE)
