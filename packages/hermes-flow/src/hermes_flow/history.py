"""The three ways to a report: the host's databases, a file, or rows in memory."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .capture import Capture
from .home import STATE_FILE, all_homes, boards, current_home, root_of
from .lineage import assemble
from .report import Report
from .selection import Ids, Selection, When
from .sources import kanban
from .sources.json_files import read_rows
from .sources.rows import RowReader
from .sources.saved_report import is_saved_report, restore
from .sources.state import read_state
from .values import FlowError, name


def load(
    db: str | os.PathLike[str] | None = None,
    *,
    all_profiles: bool = False,
    session_ids: Ids = (),
    cards: Ids = (),
    since: When = None,
    last: int | None = None,
) -> Report:
    """Read the host's history without changing it. `db` is a state.db, or the folder of one."""
    selection = Selection.of(session_ids, cards, since, last)
    path = Path(db).expanduser().absolute() if db is not None else current_home() / STATE_FILE
    if path.is_dir():
        path /= STATE_FILE
    home, paths = path.parent, [path]
    # A card's workers run in whichever profile it was assigned to.
    if all_profiles := all_profiles or bool(selection.cards and db is None):
        others = [other / STATE_FILE for other in all_homes(home)]
        paths = [each for each in dict.fromkeys([*others, path]) if each.is_file()]
    if not paths or not paths[0].is_file():
        raise FlowError(
            f"there is no Hermes Agent database at {path}; set HERMES_HOME or pass --db, "
            "or try `demo`"
        )
    capture = Capture()
    board = kanban.read_boards(boards(home, use_environment=db is None), capture)
    windows = [window for card in board if card.id in selection.cards for window in card.windows()]
    for each in paths:
        capture.sources.append(name(str(each.relative_to(root_of(home)))) or STATE_FILE)
        try:
            read_state(each, selection, windows, capture)
        except FlowError:
            if len(paths) == 1:
                raise
            capture.note("damaged_database", capture.sources[-1])
    kanban.join(board, capture, whole_board=all_profiles and selection == Selection())
    return selection.apply(assemble(capture))


def load_file(
    path: str | os.PathLike[str],
    *,
    session_ids: Ids = (),
    cards: Ids = (),
    since: When = None,
    last: int | None = None,
) -> Report:
    """Read a session export, event rows or a saved report, as JSON or JSONL."""
    selection = Selection.of(session_ids, cards, since, last)
    capture = Capture(sources=[name(Path(path).name) or "file"])
    return selection.apply(_from_rows(read_rows(Path(path), capture), capture))


def observe(rows: Iterable[Mapping[str, Any]]) -> Report:
    """Make a report from event rows, or from sessions as the host exports them."""
    numbered = ((f"row {place}", row) for place, row in enumerate(rows, 1))
    return _from_rows(numbered, Capture(sources=["rows"]))


def _from_rows(rows: Iterable[tuple[str, Any]], capture: Capture) -> Report:
    reader, saved = RowReader(capture), []
    for where, row in rows:
        if is_saved_report(row):
            saved.append(row)
        else:
            reader.read(row, where)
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
    reader.adopt_named_children()
    return assemble(capture)
