"""Nerve's SQLite file, shared by the dispatcher, workers, controllers and the command line."""

from __future__ import annotations

import contextlib
import json
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from ..contract.criteria import Contract
from ..durable import document, fields_of
from ..errors import NerveError
from ..proof.report import State, Verdict

SCHEMA_VERSION = 1
_BUSY_SECONDS = 10
Json = dict[str, Any]


@dataclass(frozen=True)
class Binding:
    contract: Contract
    revision: int
    source: str


@dataclass(frozen=True)
class Run:
    task_id: str
    run_id: int
    claim_lock: str | None
    owner: str | None
    target: int
    extension: int
    input_tokens: int
    output_tokens: int
    reasoning_tokens: int
    hold: str | None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Event:
    run_id: int | None
    type: str
    data: Json
    at: float


@dataclass(frozen=True)
class Completion:
    closed: bool
    proposal: Json
    report: Json


class Store:
    """Every write is committed before its method returns. Safe to share between threads."""

    def __init__(self, path: Path | None) -> None:
        """With no path, the records are kept in memory."""
        self.path = path or ":memory:"
        self.folder = path and path.resolve().parent
        self._lock = threading.RLock()
        try:
            # Private, as it holds source code. Exclusive, since closing a plain descriptor of an
            # open database would drop this process's locks on it.
            with contextlib.suppress(FileExistsError):
                if path:
                    path.touch(0o600, exist_ok=False)
            self._db = sqlite3.connect(
                self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            raise NerveError(f"Cannot open Nerve's records at {path}: {error}") from None
        try:
            self._prepare()
        except NerveError:
            self._db.close()
            raise

    def _prepare(self) -> None:
        version = self._one("PRAGMA user_version")
        if version > SCHEMA_VERSION:
            raise NerveError(f"{self.path} was written by a newer Nerve. Upgrade hermes-nerve.")
        self._rows("PRAGMA synchronous = NORMAL")  # With WAL, a killed process loses nothing.
        if version == SCHEMA_VERSION:
            return
        schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:  # Switching to WAL does not wait for another process that is doing the same.
                self._db.executescript(
                    f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {schema}"
                    f"PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;"
                )
                return
            except sqlite3.Error as error:
                self._db.rollback()
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise NerveError(f"Cannot set up {self.path}: {error}") from None
                time.sleep(0.02)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _rows(self, sql: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return self._db.execute(sql, values).fetchall()
            except sqlite3.Error as error:
                raise NerveError(f"Cannot use Nerve's records at {self.path}: {error}") from None

    def _one(self, sql: str, *values: object) -> Any:
        rows = self._rows(sql, *values)
        return rows[0][0] if rows else None

    @contextlib.contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[None]:
        """All or nothing. A durable one also survives a power cut."""
        with self._lock, contextlib.ExitStack() as cleanup:
            if durable:
                self._rows("PRAGMA synchronous = FULL")
                cleanup.callback(self._rows, "PRAGMA synchronous = NORMAL")
            self._rows("BEGIN IMMEDIATE")
            cleanup.callback(self._db.rollback)
            yield
            self._rows("COMMIT")

    # Cards

    def note_card(self, task_id: str, workspace: Path | None, problem: str | None = None) -> None:
        self._rows(
            "INSERT INTO cards (task_id, workspace, problem) VALUES (?, ?, ?) ON CONFLICT (task_id)"
            " DO UPDATE SET workspace = coalesce(excluded.workspace, workspace),"
            " problem = excluded.problem",
            *(task_id, workspace and str(workspace), problem),
        )

    def workspace(self, task_id: str) -> Path | None:
        path = self._one("SELECT workspace FROM cards WHERE task_id = ?", task_id)
        return Path(path) if path else None

    def problem(self, task_id: str) -> str | None:
        return self._one("SELECT problem FROM cards WHERE task_id = ?", task_id) or None

    def baseline(self, task_id: str) -> bytes | None:
        return self._one("SELECT baseline FROM cards WHERE task_id = ?", task_id) or None

    def keep_first_baseline(self, task_id: str, baseline: bytes) -> None:
        sql = "UPDATE cards SET baseline = ? WHERE task_id = ? AND baseline IS NULL"
        self._rows(sql, baseline, task_id)

    # Contracts

    def revision(self, task_id: str) -> int:
        """0 for a card with no contract."""
        return self._one("SELECT max(revision) FROM contracts WHERE task_id = ?", task_id) or 0

    def binding(self, task_id: str) -> Binding | None:
        sql = "SELECT document, hash, revision, source FROM contracts WHERE task_id = ?"
        for stored, locked, *rest in self._rows(f"{sql} ORDER BY revision DESC LIMIT 1", task_id):
            contract = Contract.from_dict(json.loads(stored))
            if contract.hash != locked:
                raise NerveError(
                    f"The stored contract of {task_id} does not match its locked hash."
                )
            return Binding(contract, *rest)
        return None

    def add_contract(self, task_id: str, binding: Binding, reason: str) -> None:
        contract = binding.contract
        self._rows(
            "INSERT INTO contracts VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(task_id, binding.revision, contract.hash, json.dumps(contract.to_dict())),
            *(binding.source, reason, time.time()),
        )

    # Runs

    def runs(self, task_id: str) -> list[Run]:
        rows = self._rows("SELECT * FROM runs WHERE task_id = ? ORDER BY run_id", task_id)
        return [Run(*row) for row in rows]

    def run(self, task_id: str, run_id: int) -> Run | None:
        rows = self._rows("SELECT * FROM runs WHERE task_id = ? AND run_id = ?", task_id, run_id)
        return Run(*rows[0]) if rows else None

    def open_run(
        self, task_id: str, run_id: int, claim_lock: str | None, owner: str | None, target: int
    ) -> None:
        """The first owner stays."""
        self._rows(
            "INSERT INTO runs (task_id, run_id, claim_lock, owner, target) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (task_id, run_id) DO UPDATE SET owner = coalesce(owner, excluded.owner),"
            " target = excluded.target",
            *(task_id, run_id, claim_lock, owner, target),
        )

    def _update_run(self, task_id: str, run_id: int, change: str, *values: object) -> None:
        sql = f"UPDATE runs SET {change} WHERE task_id = ? AND run_id = ?"
        self._rows(sql, *values, task_id, run_id)

    def add_usage(self, task_id: str, run_id: int, sent: int, output: int, reasoning: int) -> None:
        change = (
            "input_tokens = input_tokens + ?, output_tokens = output_tokens + ?,"
            " reasoning_tokens = reasoning_tokens + ?"
        )
        self._update_run(task_id, run_id, change, sent, output, reasoning)

    def extend(self, task_id: str, run_id: int, tokens: int) -> None:
        self._update_run(task_id, run_id, "extension = ?", tokens)

    def hold(self, task_id: str, run_id: int, reason: str) -> None:
        self._update_run(task_id, run_id, "hold = coalesce(hold, ?)", reason)

    # Evidence

    def verdicts(self, task_id: str) -> list[Verdict]:
        sql = "SELECT criterion, subject, state, detail, judge FROM verdicts WHERE task_id = ?"
        rows = self._rows(f"{sql} ORDER BY id", task_id)
        return [Verdict(c, subject, State(state), *rest) for c, subject, state, *rest in rows]

    def add_verdict(self, task_id: str, verdict: Verdict) -> None:
        sql = "INSERT INTO verdicts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
        self._rows(sql, task_id, *astuple(verdict), time.time())

    def events(self, task_id: str, *types: str) -> list[Event]:
        only = f"AND type IN ({', '.join('?' * len(types))})" if types else ""
        sql = f"SELECT run_id, type, data, at FROM events WHERE task_id = ? {only} ORDER BY id"
        rows = self._rows(sql, task_id, *types)
        return [Event(run_id, kind, json.loads(data), at) for run_id, kind, data, at in rows]

    def add_event(self, task_id: str, run_id: int | None, kind: str, data: Json) -> None:
        sql = "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)"
        self._rows(sql, task_id, run_id, kind, json.dumps(data), time.time())

    # Directives

    def add_directive(self, task_id: str, run_id: int, text: str) -> None:
        self._rows("INSERT INTO directives VALUES (NULL, ?, ?, ?, NULL)", task_id, run_id, text)

    def directives(self, task_id: str, run_id: int) -> list[str]:
        sql = "SELECT text FROM directives WHERE task_id = ? AND run_id = ? ORDER BY id"
        return [row[0] for row in self._rows(sql, task_id, run_id)]

    def take_directives(self, task_id: str, run_id: int) -> list[str]:
        """Each directive is returned once, whichever thread or process asks."""
        waiting = "task_id = ? AND run_id = ? AND delivered_at IS NULL"
        select = f"SELECT text FROM directives WHERE {waiting} ORDER BY id"
        if not self._rows(select, task_id, run_id):
            return []
        with self.transaction():
            rows = self._rows(select, task_id, run_id)
            update = f"UPDATE directives SET delivered_at = ? WHERE {waiting}"
            self._rows(update, time.time(), task_id, run_id)
        return [row[0] for row in rows]

    # Completion

    def completion(self, task_id: str) -> Completion | None:
        sql = "SELECT closed, proposal, report FROM completions WHERE task_id = ?"
        for closed, proposal, report in self._rows(sql, task_id):
            return Completion(bool(closed), json.loads(proposal), json.loads(report))
        return None

    def set_completion(self, task_id: str, completion: Completion | None) -> None:
        if completion is None:
            self._rows("DELETE FROM completions WHERE task_id = ?", task_id)
            return
        self._rows(
            "INSERT OR REPLACE INTO completions VALUES (?, ?, ?, ?, ?)",
            *(task_id, completion.closed, json.dumps(completion.proposal)),
            *(json.dumps(completion.report), time.time()),
        )

    # Receipts

    def add_receipt(self, receipt: Mapping[str, Any]) -> None:
        self._rows(
            "INSERT INTO receipts VALUES (NULL, ?, ?, ?, ?, ?)",
            *(receipt["task_id"], receipt["run_id"], receipt["tokens"]),
            *(json.dumps(receipt), time.time()),
        )

    def receipts(self, task_id: str | None = None) -> list[Json]:
        """One card's, or all."""
        where, values = ("WHERE task_id = ?", [task_id]) if task_id else ("", [])
        rows = self._rows(f"SELECT document FROM receipts {where} ORDER BY id", *values)
        return [json.loads(row[0]) for row in rows]

    def totals(self) -> dict[str, int]:
        queries = {
            "cards_supervised": "count(DISTINCT task_id) FROM contracts",
            "cards_proved": "count(*) FROM completions",
            "runs": "count(*) FROM runs",
            "worker_tokens": "sum(input_tokens + output_tokens) FROM runs",
            "completions_refused": "count(*) FROM events WHERE type = 'REFUSED'",
            "review_handoffs": "count(*) FROM events WHERE type = 'HANDOFF'",
        }
        return {name: self._one(f"SELECT {sql}") or 0 for name, sql in queries.items()}

    # Documents

    def keep(self, kind: str, key: str, fields: Json, task_id: str | None = None) -> None:
        self._rows(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (kind, key) DO UPDATE SET document = excluded.document",
            *(kind, key, task_id, json.dumps(document(kind, fields)), time.time()),
        )

    def documents(
        self, kind: str, *, key: str | None = None, task_id: str | None = None
    ) -> list[Json]:
        """Oldest first."""
        given = {"kind": kind, "key": key, "task_id": task_id}
        filters = {name: value for name, value in given.items() if value is not None}
        where = " AND ".join(f"{name} = ?" for name in filters)
        sql = f"SELECT document FROM documents WHERE {where} ORDER BY rowid"
        rows = self._rows(sql, *filters.values())
        return [fields_of(kind, json.loads(row[0]), self.path) for row in rows]

    def count(self, kind: str) -> int:
        return int(self._one("SELECT count(*) FROM documents WHERE kind = ?", kind))
