"""The three ways to a report: the host's databases, a file, or rows in memory."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .hosts import readers
from .hosts.hermes_agent.reader import HermesAgent
from .model.values import FlowError, name
from .report import Report
from .sources.capture import Capture
from .sources.json_files import read_rows
from .sources.lineage import assemble
from .sources.rows import RowReader, folded
from .sources.saved_report import is_saved_report, restore
from .sources.selection import Ids, Selection, When


def load(
    db: str | os.PathLike[str] | None = None,
    *,
    all_profiles: bool = False,
    session_ids: Ids = (),
    cards: Ids = (),
    since: When = None,
    last: int | None = None,
) -> Report:
    """Read Hermes Agent's history, without changing it.

    Args:
        db: A state.db, or the folder of one. By default, that of the current profile.
        all_profiles: Read every profile's database.
        session_ids: Only these sessions and their descendants.
        cards: Only the attempts at these Kanban cards. They add to `session_ids`.
        since: Only activity since an age such as `7d`, an ISO date, an epoch or a datetime.
        last: Only this many of the newest session trees.

    Returns:
        The report. What could not be read is listed in its `["coverage"]["notes"]`.

    Raises:
        FlowError: The database is missing or unreadable, or a selector is wrong or names nothing.
    """
    selection = Selection.of(session_ids, cards, since, last)
    path = None if db is None else Path(db).expanduser().absolute()
    capture = Capture()
    owners = (reader for reader in readers(capture) if path and reader.owns(path))
    next(owners, HermesAgent(capture)).read_store(path, selection, all_profiles=all_profiles)
    return selection.apply(assemble(capture))


def load_file(
    path: str | os.PathLike[str],
    *,
    session_ids: Ids = (),
    cards: Ids = (),
    since: When = None,
    last: int | None = None,
) -> Report:
    """Read a session export, event rows or a saved report from the JSON or JSONL file at `path`.

    The other arguments and the result are those of `load`.

    Raises:
        FlowError: The file cannot be read or holds no usable row, or a selector is wrong.
    """
    selection = Selection.of(session_ids, cards, since, last)
    capture = Capture(sources=[name(Path(path).name) or "file"])
    return selection.apply(_from_rows(read_rows(Path(path)), capture))


def observe(rows: Iterable[Mapping[str, Any]]) -> Report:
    """Return the report of `rows`: event rows, or sessions as the host exports them.

    Raises:
        FlowError: There are rows, but none is usable.
    """
    numbered = ((f"row {place}", row) for place, row in enumerate(rows, 1))
    return _from_rows(numbered, Capture(sources=["rows"]))


def _from_rows(rows: Iterable[tuple[str, Any]], capture: Capture) -> Report:
    hosts, events, saved = readers(capture), RowReader(capture), []
    for where, given in rows:
        if is_saved_report(given):
            saved.append(given)
            continue
        row = folded(given)
        if not any(host.read_row(row, where) for host in hosts):
            events.read(row, where)
    source = capture.sources[0]
    if saved:
        if len(saved) > 1 or capture.sessions or capture.notes:
            raise FlowError(f"{source} holds a saved report among other rows; keep one to a file")
        return restore(saved[0], source)
    if not capture.sessions and (note := capture.notes.get("unreadable_row")):
        raise FlowError(
            f"{source} holds no usable row ({note['examples'][0]}); an event row needs "
            '"session_id" and "tool", and an exported session "id" and "messages"'
        )
    events.adopt_named_children()
    return assemble(capture)
