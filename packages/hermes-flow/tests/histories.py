"""Small databases and event rows in the host's shape, built by hand."""

import json
import sqlite3
from pathlib import Path

START = 1_772_000_000.0
OK = '{"output": "", "exit_code": 0}'
FAILED = '{"output": "", "exit_code": 3}'
HOSTILE_NAMES = [
    "</script><script>window.hacked=1</script>",
    '<img src=x onerror="window.hacked=1">',
    '"]; click n0 call alert(1)\n%%{init: {}}%%',
    "\x1b[2J\x1b]0;title\x07\x9b31m\r",
    "\u202eevil\u2028{{ 7*7 }}",
    "<!--<script>",
    "`**bold**` direction TB #quot; &amp; 1. _x_ www.example.org",
    "__proto__",
    "\ud800",
]


def insert(connection, table, **row):
    marks = ", ".join("?" * len(row))
    connection.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])


class State:
    """A state.db. Every row is a second later than the last."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.now = path, START
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.executescript("PRAGMA synchronous = OFF;")
        self.db.executescript(Path(__file__).with_name("schema.sql").read_text())

    def tick(self):
        self.now += 1
        return self.now

    def session(self, id, parent=None, config=None, **columns):
        row = {"source": "cli", "started_at": self.tick(), "model_config": json.dumps(config)}
        insert(self.db, "sessions", id=id, parent_session_id=parent, **row | columns)

    def delegate(self, id, parent, **columns):
        self.session(id, parent, {"_delegate_from": parent}, source="subagent", **columns)

    def end(self, id, reason):
        update = "UPDATE sessions SET end_reason = ?, ended_at = ? WHERE id = ?"
        self.db.execute(update, [reason, self.tick(), id])

    def message(self, session, role, **columns):
        row = {"timestamp": self.tick(), **columns}
        insert(self.db, "messages", session_id=session, role=role, **row)

    def call(self, session, id, tool="terminal", result=OK, arguments="{}", **columns):
        calls = json.dumps([{"id": id, "function": {"name": tool, "arguments": arguments}}])
        self.message(session, "assistant", tool_calls=calls, **columns)
        if result is not None:
            self.message(session, "tool", tool_call_id=id, content=result, **columns)


def row(session, tool, parent=None, **more):
    return {
        "session_id": session,
        "agent_role": session,
        "parent_session_id": parent,
        "tool": tool,
        **more,
    }


def sends(session, target, kind="message", **more):
    return row(session, None, interaction={"target_session_id": target, "kind": kind}, **more)


def save(path, rows):
    path.write_text("".join(json.dumps(each) + "\n" for each in rows))
    return path


def by_id(report, key):
    return {agent["id"]: agent[key] for agent in report["agents"]}


def notes(report):
    return {note["code"]: note["count"] for note in report["coverage"]["notes"]}
