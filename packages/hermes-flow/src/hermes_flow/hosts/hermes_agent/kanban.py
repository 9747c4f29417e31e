"""Join worker sessions to the Kanban cards that they worked on."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...model.records import Attempt, Card, Interaction, new_interaction
from ...model.values import LATEST_TIME, mapping, moment, name
from ...sources.capture import Capture, Session
from ...sources.sqlite import columns, read_only, records, view
from .outcome import cause

RUN_COLUMNS = (
    "id",
    "task_id",
    "profile",
    "status",
    "outcome",
    "started_at",
    "ended_at",
    "metadata",
    "error",
)


@dataclass
class BoardCard:
    id: str
    board: str
    status: str | None
    created_by: str | None
    depends_on: list[str] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)

    def windows(self) -> list[tuple[float, float]]:
        return [_window(attempt) for attempt in self.attempts]


def _window(attempt: Attempt) -> tuple[float, float]:
    # The board rounds down to whole seconds.
    return attempt["started_at"] or 0, (attempt["ended_at"] or LATEST_TIME) + 1


def read_boards(boards: dict[Path, str], capture: Capture) -> list[BoardCard]:
    cards: list[BoardCard] = []
    for path, board in boards.items():
        board_name = name(board) or "default"
        try:
            with read_only(path) as connection:
                cards += _read_board(connection, board_name)
        except sqlite3.Error:
            capture.note("unreadable_board", board_name)
    return cards


def _read_board(connection: sqlite3.Connection, board: str) -> list[BoardCard]:
    tasks = view(connection, "tasks", ("id", "status", "session_id"))
    cards = {
        card_id: BoardCard(card_id, board, name(status), name(creator))
        for raw_id, status, creator in connection.execute(f"SELECT * FROM {tasks}")
        if (card_id := name(raw_id))
    }
    runs = view(connection, "task_runs", RUN_COLUMNS)
    for run in records(connection, f"SELECT * FROM {runs} ORDER BY id"):
        if card := cards.get(name(run["task_id"]) or ""):
            attempt = Attempt(
                number=len(card.attempts) + 1,
                profile=name(run["profile"]),
                outcome=name(run["outcome"] or run["status"]),
                cause=cause(run["error"]),
                started_at=moment(run["started_at"]),
                ended_at=moment(run["ended_at"]),
                session=name(mapping(run["metadata"]).get("worker_session_id")),
            )
            card.attempts.append(attempt)
    if {"parent_id", "child_id"} <= columns(connection, "task_links"):
        for parent, child in connection.execute("SELECT parent_id, child_id FROM task_links"):
            if parent in cards and child in cards:
                cards[child].depends_on.append(parent)
    return list(cards.values())


def join(board: list[BoardCard], capture: Capture, *, whole_board: bool) -> None:
    """Give workers their card and attempt, and add the hand-offs that the board shows."""
    claims = defaultdict(list)
    for session in capture.sessions.values():
        if session.claimed_card and not session.agent["parent"]:
            claims[session.claimed_card].append(session)
    for card in board:
        _find_workers(card, claims[card.id], capture.sessions)
        if any(a["session"] for a in card.attempts) or (whole_board and card.attempts):
            capture.cards.append(
                Card(id=card.id, board=card.board, status=card.status, attempts=card.attempts)
            )
            for attempt in card.attempts:
                if not attempt["session"]:
                    capture.note("attempt_without_session", f"{card.id} #{attempt['number']}")
    capture.interactions += _handoffs(board, capture.sessions)


def _find_workers(card: BoardCard, claimants: list[Session], sessions: dict[str, Session]) -> None:
    """The board names the session of a completed attempt only; the others are inferred."""
    for attempt in reversed(card.attempts):
        worker = _root(attempt["session"], sessions)
        if not worker:
            start, end = _window(attempt)
            fitting = (
                session
                for session in claimants
                if not session.agent["card"]
                and attempt["profile"] in (None, session.agent["profile"])
                and start <= (session.agent["started_at"] or 0) <= end
            )
            if worker := max(fitting, key=lambda s: s.agent["started_at"] or 0, default=None):
                worker.agent["inferred"].append("card")
        attempt["session"] = worker.agent["id"] if worker else None
        if worker:
            worker.agent["card"], worker.agent["attempt"] = card.id, attempt["number"]


def _root(session_id: str | None, sessions: dict[str, Session]) -> Session | None:
    """A card can be completed by the worker's delegate, or after a compression."""
    root, seen = None, set()
    while session_id in sessions and session_id not in seen:
        seen.add(session_id)
        root = sessions[session_id]
        session_id = root.agent["parent"]
    return root


def _handoffs(board: list[BoardCard], sessions: dict[str, Session]) -> Iterator[Interaction]:
    """To each worker: from the session that made its card, and from the cards that it waited on."""
    last_worker = {c.id: a["session"] for c in board for a in c.attempts if a["session"]}
    for card in board:
        givers = dict.fromkeys([card.created_by, *map(last_worker.get, card.depends_on)])
        for attempt in card.attempts:
            for giver in givers:
                if giver in sessions and (worker := attempt["session"]):
                    started = sessions[worker].agent["started_at"]
                    yield new_interaction(giver, "handoff", worker, None, started)
