"""A real campaign's record, broken on purpose in one way at a time."""

import json
import shutil

import pytest
from operator_kit import STORED

from hermes_evidence import verify
from hermes_evidence._kit import documents
from hermes_evidence._kit.encoding import digest_of
from hermes_evidence.bundle import BundleWriter
from hermes_evidence.judging import load_gate
from hermes_operator.qualification.campaign import without_secrets
from hermes_operator.qualification.evidence import assess, seal
from hermes_operator.qualification.record import KIND, RECORD_FILE, Record

BUNDLE = STORED / "qualification-1"
OPERATOR, DELEGATION = "endpoints.0.operator", "endpoints.0.delegation"
CHILD = f"{DELEGATION}.calls.0.action"


def record_with(path, value):
    data = node = json.loads((BUNDLE / RECORD_FILE).read_text())
    *parents, last = (int(part) if part.lstrip("-").isdigit() else part for part in path.split("."))
    for part in parents:
        node = node[part]
    node[last] = value(node[last]) if callable(value) else value
    return documents.structure(data, Record)


def failures(record):
    findings = assess(record, load_gate("operator")).findings
    return {finding.id: finding.message for finding in findings if finding.status != "pass"}


def test_the_first_releases_record_verifies():
    review = verify(BUNDLE)
    assert (review.verdict, len(review.findings), review.gate.shipped) == ("PASS", 21, True)
    assert (review.facts["isolation"], review.facts["model"]["route"]) == ("process", "scripted")


def without_tool_events(chunks):
    return [chunk | {"data": {}} if chunk["kind"] == "tool" else chunk for chunk in chunks]


@pytest.mark.parametrize(
    ("path", "value", "finding", "words"),
    [
        (f"{OPERATOR}.submitted.status", "queued", "1-approval", "did not wait"),
        (f"{OPERATOR}.self_approval", None, "1-approval", "no refusal"),
        (f"{OPERATOR}.self_approval", "insufficient_scope", "1-approval", "not self_approval"),
        (f"{DELEGATION}.replayed_approval", None, "1-approval", "approving twice"),
        (f"{OPERATOR}.action.approval.approver", "service:orchestrator", "1-approval", "independ"),
        (f"{OPERATOR}.action.approval.policy_hash", "0", "1-approval", "another policy"),
        (f"{OPERATOR}.chunks.1.kind", "started", "1-approval", "before approval"),
        (f"{OPERATOR}.chunks", lambda chunks: chunks[:4] + chunks[5:], "2-streaming", "gaps"),
        (f"{OPERATOR}.live_sha256", "0", "2-streaming", "replay differs"),
        (f"{OPERATOR}.action.run_id", "run_other", "2-streaming", "run.started is missing"),
        (f"{OPERATOR}.calls", [], "3-facts", "no call"),
        (f"{OPERATOR}.calls.0.action.output.rows.0.reference", "guess", "3-facts", "no call"),
        (f"{OPERATOR}.calls.0.action.caller.subject", "someone", "3-facts", "not this run's"),
        ("endpoints.0.foreign_secrets_held", 1, "3-facts", "not its own"),
        ("endpoints.0.disallowed_delegation", "unknown_capability", "4-policy", "not capability"),
        (f"{CHILD}.id", "act_invented", "5-delegation", "act_invented"),
        (f"{DELEGATION}.calls", lambda calls: calls * 2, "5-delegation", "2 children"),
        (f"{CHILD}.capability_id", "other", "5-delegation", "child_capability_mismatch"),
        (f"{CHILD}.input.case_id", "case_1002", "5-delegation", "child_input_mismatch"),
        (f"{CHILD}.caller.subject", "someone", "5-delegation", "identity_mismatch"),
        (f"{CHILD}.caller.tenant", "globex", "5-delegation", "tenant_mismatch"),
        (f"{CHILD}.caller.expires_at", 1.0, "5-delegation", "identity_unverified"),
        (f"{CHILD}.caller.scopes", [], "5-delegation", "identity_unverified"),
        (f"{CHILD}.status", "running", "5-delegation", "result_not_ready"),
        (f"{CHILD}.output.row_count", 2, "5-delegation", "result_integrity"),
        (f"{CHILD}.output.rows.0.status", "open", "6-result", "lacks the expected facts"),
        (f"{DELEGATION}.action.output.result", "it is resolved", "6-result", "not the child's"),
        (f"{OPERATOR}.action.status", "outcome_unknown", "7-independence", "outcome_unknown"),
        (f"{OPERATOR}.action.output", {}, "7-independence", "not the sealed one"),
        ("endpoints.0.principal", "agent:hermes_operator:hermes-2", "7-independence", "share"),
        ("endpoints.0.foreign_run", None, "7-independence", "other's run"),
        ("endpoints.0.foreign_action", None, "7-independence", "other agent's action"),
        ("boundary.status_without_token", 200, "boundary.authentication", "HTTP 200"),
        ("endpoints", [], "boundary.principals", "not four"),
        ("approver", "service:orchestrator", "boundary.principals", "not four"),
        ("endpoints.1.tools", ["aip_call", "aip_delegate"], "boundary.tools", "aip_delegate"),
        ("endpoints.1.tools", [], "boundary.tools", "not offered aip_call"),
        ("boundary.support_open_to", ["support_reader", "x"], "boundary.database", "let in"),
        ("boundary.nats", "down", "boundary.notices", "down"),
    ],
)
def test_each_fault_fails_its_own_finding(path, value, finding, words):
    name = finding if finding.startswith("boundary") else f"hermes-1.{finding}"
    assert words in failures(record_with(path, value))[name]


def test_a_stream_without_tool_events_fails():
    record = record_with(f"{OPERATOR}.chunks", without_tool_events)
    run = record.endpoints[0].operator
    object.__setattr__(run, "live_sha256", digest_of(documents.to_plain(run.chunks)))
    assert "tool.started is missing" in failures(record)["hermes-1.2-streaming"]


def test_a_secret_is_cut_out_and_fails_the_campaign():
    secret = 'key-"with"-quotes'
    record = record_with("endpoints.0.foreign_run", f"HTTP 404 for {secret}")
    clean = without_secrets(record, [secret, "another-long-secret", "none"])
    assert clean.endpoints[0].foreign_run == "HTTP 404 for [removed]"
    assert list(failures(clean)) == ["boundary.secrets"]


def test_a_failed_campaign_is_valid_evidence_that_holds(tmp_path):
    writer = BundleWriter(tmp_path, "failed", kind=KIND)
    seal(writer, record_with(f"{DELEGATION}.calls", []), load_gate("operator"))
    assert verify(writer.path).exit_code == 20


def test_a_changed_record_is_invalid_even_when_it_is_sealed_again(tmp_path):
    forged = json.dumps(documents.to_plain(record_with(f"{CHILD}.id", "act_invented"))).encode()
    edited = shutil.copytree(BUNDLE, tmp_path / "edited")
    (edited / RECORD_FILE).write_bytes(forged)
    with BundleWriter(tmp_path, "resealed", kind=KIND) as writer:
        kept = (path for path in edited.iterdir() if path.stem not in ("manifest", "bundle"))
        writer.write({path.name: path.read_bytes() for path in kept})
        writer.publish()
    assert "digest" in verify(edited).reason
    assert "not those that the evidence gives" in verify(writer.path).reason
    assert verify(edited).exit_code == verify(writer.path).exit_code == 30


def test_a_reviewer_can_demand_a_real_model(tmp_path):
    gate = tmp_path / "gate.yaml"
    gate.write_text("name: release\nverifiers: {operator.model: {require_provider: true}}\n")
    review = verify(BUNDLE, gate=gate)
    assert (review.verdict, "scripted" in review.reason) == ("HOLD", True)
