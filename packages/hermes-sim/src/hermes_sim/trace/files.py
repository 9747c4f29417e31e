"""The files of a run's bundle that hold its inputs and its trace."""

from __future__ import annotations

from typing import Literal

from attrs import frozen

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import encode_document, sha256
from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.model import Trace
from hermes_sim.trace.setup import Setup

RUN_KIND = "hermes.driving-run"
CONTEXT_FILE = "execution-context.json"
SCENARIO_FILE = "scenario.resolved.yaml"
EVENTS_FILE = "events.jsonl"
TRACE_FILE = "trace.sha256"


@frozen(kw_only=True)
class ExecutionContext(Setup):
    kind: Literal["hermes.execution-context"] = "hermes.execution-context"
    schema_version: Literal[1] = 1
    scenario_sha256: str


def context_file(stage: Stage, setup: Setup) -> bytes:
    context = ExecutionContext.of(setup, scenario_sha256=sha256(stage.resolved))
    return encode_document(to_plain(context))


def trace_files(trace: Trace, events: bytes) -> dict[str, bytes]:
    return {
        SCENARIO_FILE: trace.stage.resolved,
        CONTEXT_FILE: context_file(trace.stage, trace.setup),
        TRACE_FILE: f"{trace.sha256}\n".encode(),
        EVENTS_FILE: events,
    }
