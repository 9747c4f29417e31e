"""`hermes operator qualify` as a function."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

import attrs

from hermes_evidence import Review, UsageError, verify
from hermes_evidence._kit import documents
from hermes_evidence.bundle import BundleWriter, new_name
from hermes_evidence.judging import load_gate
from hermes_operator.qualification.evidence import seal
from hermes_operator.qualification.model import Model
from hermes_operator.qualification.observing import Observer
from hermes_operator.qualification.record import KIND, Record
from hermes_operator.qualification.stack import running_stack
from hermes_operator.urls import url_problem

__all__ = ["qualify"]

# Local model servers take a placeholder such as "none" for a key, which any text may hold.
_SHORTEST_SECRET = 12


def qualify(
    agent_env: str | os.PathLike[str],
    *,
    model_url: str | None = None,
    model: str | None = None,
    api_key: str | None = None,
    gate: str | os.PathLike[str] | None = None,
    run_id: str | None = None,
    artifact_root: str | os.PathLike[str] = "artifacts",
) -> Review:
    """Run the campaign on a real Hermes Agent, and verify the bundle that it seals.

    Args:
        agent_env: The Python environment that holds Hermes Agent.
        model_url: A provider's address. Without it and `model`, a script stands in for the model.
        model: The model's name at that provider.
        api_key: The provider's key. It is never stored.
        gate: A gate file to judge by, in place of the shipped one.
        run_id: The bundle's name. By default, a new one.
        artifact_root: The folder that gets the bundle.

    Returns:
        The bundle's review, with its verdict.

    Raises:
        hermes_evidence.HermesError: An argument cannot be used, or a part of the stack is missing
            or does not start.
    """
    provider = _provider(model_url, model, api_key and api_key.strip())
    exam = load_gate(gate or "operator")
    exam.require_kind(KIND)
    writer = BundleWriter(artifact_root, run_id or new_name("operator"), kind=KIND)
    writer.require_new()
    with (
        running_stack(Path(agent_env), provider) as stack,
        contextlib.closing(Observer(stack)) as observer,
    ):
        record = observer.record()
    seal(writer, without_secrets(record, [*stack.secrets, stack.model.api_key or ""]), exam)
    return verify(writer.path)


def _provider(url: str | None, name: str | None, api_key: str | None) -> Model | None:
    if url is None and name is None:
        return None
    if not (url and name):
        raise UsageError("cannot choose the model", "--model-url and --model go together")
    if why := url_problem(url, private=bool(api_key)):
        raise UsageError("cannot use --model-url", why)
    return Model(url=url, name=name, api_key=api_key)


def without_secrets(record: Record, secrets: Iterable[str]) -> Record:
    """The record says how many were cut, and any fails the campaign."""
    text, removed = json.dumps(documents.to_plain(record)), 0
    for secret in secrets:
        spelt = json.dumps(secret)[1:-1]
        if len(secret) >= _SHORTEST_SECRET and spelt in text:
            text, removed = text.replace(spelt, "[removed]"), removed + 1
    clean = documents.structure(json.loads(text), Record)
    return attrs.evolve(clean, boundary=attrs.evolve(clean.boundary, secrets_removed=removed))
