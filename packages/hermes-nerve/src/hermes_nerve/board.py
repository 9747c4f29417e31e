"""What Nerve needs from a Kanban board. The board alone owns the state of a task."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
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


class Board(Protocol):
    """Transitions raise `BoardError` when they did not happen."""

    def card(self, task_id: str) -> Card | None: ...

    def complete(self, task_id: str, handoff: Mapping[str, Any]) -> None:
        """`handoff` holds the summary and metadata, and whatever else the worker handed in."""

    def request_review(self, task_id: str, reason: str, *, person: bool) -> None:
        """With `person`, block for input even where the board has reviewing agents."""

    def heartbeat(self, task_id: str) -> None: ...
