"""Read Hermes Agent's databases, and its session exports."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...model.values import FlowError, name
from ...sources.reader import Reader
from ...sources.selection import Selection
from . import kanban
from .home import STATE_FILE, all_homes, boards, current_home, root_of
from .state import read_state
from .transcript import MESSAGE_COLUMNS, host_session, read_messages


class HermesAgent(Reader):
    host = "hermes-agent"

    def places(self) -> list[Path]:
        return [path for path in [current_home() / STATE_FILE] if path.is_file()]

    def read_row(self, row: Mapping[str, Any], where: str) -> bool:
        if not isinstance(row.get("messages"), list):
            return False
        if not (session_id := name(row.get("session_id") or row.get("id"))):
            return False
        session = host_session(session_id, row, "default")
        session.agent["label"] = name(row.get("agent_role")) or name(row.get("agent")) or ""
        messages = []
        for message in row["messages"]:
            if isinstance(message, Mapping):
                messages.append([message.get(column) for column in MESSAGE_COLUMNS])
            else:
                self.capture.note("unreadable_row", f"a message in session {session_id}")
        read_messages(session, messages, self.capture)
        self.capture.add(session)
        if "export" not in self.capture.notes:
            self.capture.note("export", self.capture.sources[0])
        return True

    def read_store(self, path: Path | None, selection: Selection, *, all_profiles: bool) -> None:
        capture, is_default = self.capture, path is None
        path = path or current_home() / STATE_FILE
        if path.is_dir():
            path /= STATE_FILE
        home, paths = path.parent, [path]
        # A card's workers run in whichever profile it was assigned to.
        if all_profiles := all_profiles or bool(selection.cards and is_default):
            others = [other / STATE_FILE for other in all_homes(home)]
            paths = [each for each in dict.fromkeys([*others, path]) if each.is_file()]
        if not paths or not paths[0].is_file():
            raise FlowError(
                f"there is no Hermes Agent database at {path}; set HERMES_HOME or pass --db, "
                "or try `demo`"
            )
        board = kanban.read_boards(boards(home, use_environment=is_default), capture)
        windows = [
            window for card in board if card.id in selection.cards for window in card.windows()
        ]
        for each in paths:
            capture.sources.append(name(str(each.relative_to(root_of(home)))) or STATE_FILE)
            try:
                read_state(each, selection, windows, capture)
            except FlowError:
                if len(paths) == 1:
                    raise
                capture.note("damaged_database", capture.sources[-1])
        kanban.join(board, capture, whole_board=all_profiles and selection == Selection())
