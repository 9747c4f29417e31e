"""What Nerve needs from a Kanban board. The board alone owns the state of a task."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, Protocol


@dataclass(frozen=True)
class Card:
    id: str
    title: str
    body: str
    status: str
    assignee: str | None = None
    workspace: Path | None = None
    run_id: int | None = None  # Of the run that holds the claim now.
    claim_lock: str | None = None


class Review(Enum):
    FINISHED = auto()  # New work that lacks only a judgement.
    UNFINISHED = auto()
    PERSON = auto()  # No reviewing agent can help: it has had its turn, or Nerve cannot work.


class Board(Protocol):
    """Transitions raise `BoardError` when they did not happen."""

    def card(self, task_id: str) -> Card | None: ...

    def complete(self, task_id: str, handoff: Mapping[str, Any]) -> None:
        """`handoff` holds the summary and metadata, and whatever else the worker handed in."""

    def request_review(self, task_id: str, reason: str, why: Review) -> None: ...

    def heartbeat(self, task_id: str) -> None: ...
