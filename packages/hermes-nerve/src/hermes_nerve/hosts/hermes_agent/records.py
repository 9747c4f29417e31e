"""The boards and Nerve's records, as seen from outside an agent."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ...errors import NerveError
from ...settings import Settings
from ...supervision.store import Store
from ...supervision.supervisor import CardSupervisor
from ...text import suggestion
from . import layout
from .kanban import KanbanBoard


@contextlib.contextmanager
def every_card(
    board: str | None = None, settings: Settings | None = None
) -> Iterator[list[CardSupervisor]]:
    """A supervisor for each card that is not archived, on one board or on all."""
    known = layout.boards()
    if board is not None and board not in known:
        raise NerveError(f"There is no board {board!r}. {suggestion(board, known)}")
    with contextlib.ExitStack() as stack:
        found = []
        for database in dict.fromkeys([known[board]] if board else known.values()):
            if database.exists():
                kanban = KanbanBoard(database)
                records = layout.records_beside(database)
                # Looking creates nothing.
                store = stack.enter_context(
                    contextlib.closing(Store(records if records.exists() else None))
                )
                found += [CardSupervisor(c.id, store, kanban, settings) for c in kanban.cards()]
        yield found


@contextlib.contextmanager
def one_card(
    task_id: str, board: str | None = None, settings: Settings | None = None
) -> Iterator[CardSupervisor]:
    with every_card(board, settings) as cards:
        found = [card for card in cards if card.task_id == task_id]
        if len(found) != 1:
            how = "Several boards have it: name one with --board." if found else "Is it archived?"
            raise NerveError(
                f"Cannot find a task, or a card {task_id!r} under {layout.root()}. {how}"
            )
        yield found[0]
