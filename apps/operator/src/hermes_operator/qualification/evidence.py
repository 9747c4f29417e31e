"""Seal a campaign's record, and verify a sealed one."""

from __future__ import annotations

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import encode_document
from hermes_evidence._kit.errors import ConfigurationError, InvalidEvidenceError
from hermes_evidence.bundle import Bundle, BundleWriter
from hermes_evidence.judging import ASSESSMENT_FILES, Assessment, Gate, bundle_gate
from hermes_evidence.kinds import Conclusion, EvidenceKind
from hermes_operator.qualification.assertions import Assertions
from hermes_operator.qualification.record import KIND, RECORD_FILE, EndpointRecord, Record

_BY_PROCESS = (
    "Isolation was by process: separate homes, environments and credentials, but one user and "
    "one network. No container was used."
)
_SCRIPTED = "A scripted model shows that the operator works, and nothing about any real model."


def assess(record: Record, gate: Gate) -> Assessment:
    gate.require_kind(KIND)
    assessment = Assessment(gate)
    assessment.apply(Assertions(), record)
    assessment.apply_gate(record)
    return assessment


def seal(writer: BundleWriter, record: Record, gate: Gate) -> None:
    with writer:
        writer.write({RECORD_FILE: encode_document(to_plain(record))})
        writer.write(assess(record, gate).files())
        writer.publish()


class QualificationKind(EvidenceKind):
    limitations = (
        "It qualifies the operator on a throwaway stack, and is no claim about a deployment.",
    )

    def verify(self, bundle: Bundle, gate: Gate | None) -> Conclusion:
        bundle.require_layout((RECORD_FILE, *ASSESSMENT_FILES))
        record = bundle.load(RECORD_FILE, Record)
        try:
            stored = assess(record, bundle_gate(bundle))
        except ConfigurationError as error:  # Its gate is for another kind of evidence.
            raise InvalidEvidenceError("the evidence is not valid", error.problems) from None
        notes = (*stored.confirm(bundle), _BY_PROCESS)
        facts = {
            "isolation": record.isolation,
            "model": to_plain(record.model),
            "components": to_plain(record.components),
            "orchestrator": record.orchestrator,
            "approver": record.approver,
            "endpoints": {endpoint.name: _identifiers(endpoint) for endpoint in record.endpoints},
        }
        if record.model.route == "scripted":
            notes += (_SCRIPTED,)
        return (assess(record, gate) if gate else stored).conclusion(facts=facts, notes=notes)


def _identifiers(endpoint: EndpointRecord) -> dict[str, object]:
    operator, delegation = endpoint.operator, endpoint.delegation
    return {
        "principal": endpoint.principal,
        "operator_action": operator.action.id,
        "approval": operator.action.approval and operator.action.approval.id,
        "run": operator.action.run_id,
        "chunks": len(operator.chunks),
        "downstream_actions": [call.action.id for call in operator.calls],
        "delegation_action": delegation.action.id,
        "assigned_child": delegation.submitted.child_id,
        "delegated_actions": [call.action.id for call in delegation.calls],
    }
