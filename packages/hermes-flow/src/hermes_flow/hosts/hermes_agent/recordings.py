"""Replace inferred facts with those that the recorder saw."""

from collections import defaultdict
from pathlib import Path

from ...model.records import STATUSES, Event
from ...model.values import mapping, moment, name, number
from ...sources.capture import Capture, Session
from .recorder import SCHEMA, recording_path, recordings_folder


class Recordings:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.exist = recordings_folder(home).is_dir()

    def apply(self, session: Session, capture: Capture) -> None:
        if not self.exist:
            return
        agent = session.agent
        try:
            lines = recording_path(self.home, agent["id"]).read_bytes().splitlines()
        except FileNotFoundError:
            return
        except OSError:
            capture.note("unreadable_recording", agent["id"])
            return
        calls: defaultdict[str | None, list[Event]] = defaultdict(list)
        for call in session.calls:
            calls[call["call_id"]].append(call)
        for record in map(mapping, lines):
            kind = record.get("record") if record.get("schema") == SCHEMA else None
            if kind == "delegated":
                agent["role"] = name(record.get("role"))
                agent["parent_call_id"] = name(record.get("parent_call_id"))
            elif kind == "finished":
                agent["end_reason"] = name(record.get("status")) or agent["end_reason"]
            elif kind != "call":
                capture.note("unreadable_recording", agent["id"])
            elif queue := calls[name(record.get("call_id"))]:
                call = queue.pop(0)
                call["timestamp"] = moment(record.get("started_at")) or call["timestamp"]
                call["duration_ms"] = number(record.get("duration_ms"))
                call["duration_inferred"] = False
                if record.get("status") in STATUSES:
                    call["status"] = record["status"]
