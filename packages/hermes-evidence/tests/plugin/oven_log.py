"""A kind of evidence that has nothing to do with driving: an oven's temperature log."""

import io
import os
import time
from pathlib import Path
from typing import ClassVar

from attrs import frozen

from hermes_evidence import Finding, Severity
from hermes_evidence.bundle import BundleWriter
from hermes_evidence.chain import ChainWriter
from hermes_evidence.findings import status_of
from hermes_evidence.judging import ASSESSMENT_FILES, Assessment, bundle_gate, load_gate
from hermes_evidence.kinds import EvidenceKind
from hermes_evidence.verifiers import Judgement, Unavailable

GATE = Path(__file__).with_name("oven-gate.yaml")
GENESIS = "0" * 64


@frozen
class Peak:
    id: ClassVar = "oven.peak"
    version: ClassVar = 1
    evidence_kind: ClassVar = "oven.log"
    finding_ids: ClassVar = ("oven.peak",)

    limit_c: float = 300.0

    def judge(self, readings):
        peak = max(readings, default=None)
        finding = Finding(
            id="oven.peak",
            severity=Severity.HARD,
            status=status_of(None if peak is None else peak <= self.limit_c),
            message=f"peak of {peak}",
            value=peak,
            limit=self.limit_c,
        )
        return Judgement([finding], {"oven.peak_c": peak or Unavailable("no readings")})


def assess(readings, gate):
    assessment = Assessment(gate)
    assessment.apply_gate(readings)
    return assessment


def record(root, name, readings, gate="oven"):
    log = io.BytesIO()
    chain = ChainWriter(GENESIS, log.write)
    for reading in readings:
        chain.append({"celsius": reading})
    with BundleWriter(root, name, kind="oven.log") as writer:
        writer.write({"log.jsonl": log.getvalue(), "root": chain.root.encode()})
        writer.write(assess(readings, load_gate(gate)).files())
        writer.publish()
    return writer.path


class OvenLog(EvidenceKind):
    def verify(self, bundle, gate):
        bundle.require_layout(["log.jsonl", "root", *ASSESSMENT_FILES])
        events = bundle.events("log.jsonl", genesis=GENESIS, root=bundle.read("root").decode())
        readings = [event["celsius"] for event in events]
        own = assess(readings, bundle_gate(bundle))
        notes = own.confirm(bundle)
        return (assess(readings, gate) if gate else own).conclusion(notes=notes)


def bake(job):
    """A job for the parallel tests, which misbehaves on request."""
    if job == "crash":
        os._exit(7)
    if job == "hang":
        time.sleep(600)
    if job == "pid":
        return os.getpid()
    print("a job may print")
    return 12 // job
