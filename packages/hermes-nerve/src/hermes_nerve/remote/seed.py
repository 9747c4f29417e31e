"""What a worker elsewhere is given of a card's records, and what is taken back from it."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, replace
from typing import Any

from ..contract.criteria import Contract
from ..errors import NerveError
from ..proof.report import State, Verdict
from ..redaction import is_confidential, redact
from ..supervision.store import Binding, Store
from ..supervision.supervisor import CardSupervisor
from ..text import clip, printable
from ..workspace import git
from ..workspace.baseline import Baseline

Json = dict[str, Any]
_CREDENTIAL = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD)$")
_SHORTEST_CREDENTIAL = 12
# The remote's word is taken only for these, which verify nothing and move no card.
_REPORTED: dict[str, dict[str, type]] = {
    "FAILURE": {"fingerprint": str, "count": int, "action": str, "excerpt": str},
    "ASSESSMENT": {"decision": str, "concern": str, "source": str, "directive": bool},
    "HOLD": {"reason": str, "cause": str, "applied": bool},
    "EXTENSION": {"tokens": int},
    "TEST_PASSED": {"criterion": str},
    "TEST_FAILED": {"criterion": str},
}
REPORTED_TYPES = tuple(_REPORTED)


def export(supervisor: CardSupervisor) -> Json | None:
    """The locked contract, its baseline and its verdicts. None for an unsupervised card."""
    store, task_id = supervisor.store, supervisor.task_id
    if supervisor.binding is None or (stored := store.baseline(task_id)) is None:
        return None
    baseline = Baseline.from_bytes(stored)
    withheld = {path for path in baseline.copies if is_confidential(path)}
    copies = {path: data for path, data in baseline.copies.items() if path not in withheld}
    refuse_credentials(copies.items())
    head, files = baseline.snapshot.head, baseline.snapshot.files
    absent = withheld - _committed(supervisor, head, withheld)
    snapshot = replace(baseline.snapshot, files={p: files[p] for p in files.keys() - absent})
    seed = {
        "contract": supervisor.contract.to_dict(),
        "verdicts": [astuple(verdict) for verdict in store.verdicts(task_id)],
        "events": [(e.type, e.data) for e in store.events(task_id, "HANDOFF", "REJECTED")],
    }
    refuse_credentials([("the card's records", json.dumps(seed).encode())])
    return {**seed, "baseline": base64.b64encode(Baseline(snapshot, copies).to_bytes()).decode()}


def _committed(supervisor: CardSupervisor, head: str | None, paths: set[str]) -> set[str]:
    workspace = supervisor.store.workspace(supervisor.task_id)
    if not (head and paths and workspace):
        return set()
    return paths.intersection(git.names(workspace, "ls-tree", "-r", "--name-only", head))


def plant(store: Store, task_id: str, seed: Mapping[str, Any]) -> None:
    with store.transaction():
        store.note_card(task_id, None)
        binding = Binding(Contract.from_dict(seed["contract"]), 1, seed.get("source", "controller"))
        store.add_contract(task_id, binding, "bound")
        if "baseline" in seed:
            store.keep_first_baseline(task_id, base64.b64decode(seed["baseline"]))
        for criterion, subject, state, *rest in seed.get("verdicts", ()):
            store.add_verdict(task_id, Verdict(criterion, subject, State(state), *rest))
        for kind, data in seed.get("events", ()):
            store.add_event(task_id, None, kind, data)


def reported(events: Iterable[Any]) -> Iterator[tuple[str, Json]]:
    """The remote's events that have a known shape, made safe to show."""
    for kind, data in events:
        shape = _REPORTED.get(kind, {})
        if shape and all(type(data.get(name)) is wanted for name, wanted in shape.items()):
            yield kind, {n: text(data[n]) if shape[n] is str else data[n] for n in shape}


def text(said: object, limit: int = 2000) -> str:
    return redact(clip(printable(str(said or "")), limit))


def refuse_credentials(contents: Iterable[tuple[str, bytes]]) -> None:
    """Raises if anything that is about to be sent holds one of this process's credentials."""
    credentials = {
        name: os.fsencode(value)
        for name, value in os.environ.items()
        if _CREDENTIAL.search(name) and len(value) >= _SHORTEST_CREDENTIAL and value[0] not in "/~"
    }
    for where, content in contents:
        for name, value in credentials.items():
            if value in content:
                raise NerveError(f"The value of {name} is in {where}, so it was not sent.")
