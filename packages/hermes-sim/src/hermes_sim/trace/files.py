"""The files of a run's bundle that hold its inputs and its trace."""

from __future__ import annotations

import io
from typing import Literal

from attrs import evolve, frozen

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import encode_document, sha256
from hermes_evidence.chain import ChainWriter
from hermes_sim.trace.events import events_of
from hermes_sim.trace.model import Trace
from hermes_sim.trace.root import trace_root
from hermes_sim.trace.setup import Setup

RUN_KIND = "hermes.driving-run"
FORMAT_VERSION = 2
CONTEXT_FILE = "execution-context.json"
SCENARIO_FILE = "scenario.resolved.yaml"
EVENTS_FILE = "events.jsonl"
TRACE_FILE = "trace.sha256"


@frozen(kw_only=True)
class ExecutionContext(Setup):
    kind: Literal["hermes.execution-context"] = "hermes.execution-context"
    schema_version: Literal[1] = 1
    scenario_sha256: str


def context_file(setup: Setup, scenario_sha256: str) -> bytes:
    """Its digest starts the hash chains."""
    return encode_document(to_plain(ExecutionContext.of(setup, scenario_sha256=scenario_sha256)))


def root_in(version: int, trace: Trace) -> str:
    """The root as that version of the format defines it. In the first it ends the event log."""
    if version > 1:
        return trace.sha256
    chain = ChainWriter(sha256(context_file(trace.setup, sha256(trace.stage.resolved))))
    for event in events_of(trace, version):
        chain.append(event)
    return chain.root


def rerooted(trace: Trace) -> Trace:
    """A trace that was read under an older root, with the one that a new bundle must hold."""
    genesis = sha256(context_file(trace.setup, sha256(trace.stage.resolved)))
    return evolve(trace, sha256=trace_root(genesis, trace.names, trace.columns))


def trace_files(trace: Trace) -> dict[str, bytes]:
    context, events = context_file(trace.setup, sha256(trace.stage.resolved)), io.BytesIO()
    chain = ChainWriter(sha256(context), events.write)
    for event in events_of(trace, FORMAT_VERSION):
        chain.append(event)
    return {
        SCENARIO_FILE: trace.stage.resolved,
        CONTEXT_FILE: context,
        TRACE_FILE: f"{trace.sha256}\n".encode(),
        EVENTS_FILE: events.getvalue(),
    }
