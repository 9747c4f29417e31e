"""Read-only access to a database that the host may be writing."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

BUSY_TIMEOUT_S = 10


@contextlib.contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        connection = _connect(path, "mode=ro")
    except sqlite3.OperationalError as error:
        # In a read-only folder SQLite cannot make a WAL's index. With no WAL, nobody is writing.
        unwritable = error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN"))
        if not unwritable or Path(f"{path.resolve()}-wal").exists():
            raise
        connection = _connect(path, "immutable=1")
    with contextlib.closing(connection):
        # One snapshot for the whole read, but only under WAL, where it does not block the writer.
        if connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
            connection.execute("BEGIN")
        yield connection


def _connect(path: Path, options: str) -> sqlite3.Connection:
    uri = f"{path.resolve().as_uri()}?{options}"
    connection = sqlite3.connect(uri, timeout=BUSY_TIMEOUT_S, isolation_level=None, uri=True)
    connection.text_factory = lambda raw: raw.decode(errors="replace")
    try:
        connection.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def columns(connection: sqlite3.Connection, table: str) -> set[str]:
    return {row[0] for row in connection.execute("SELECT name FROM pragma_table_info(?)", [table])}


def view(connection: sqlite3.Connection, table: str, wanted: Iterable[str]) -> str:
    """A subquery with exactly the wanted columns: NULL where this version of the host has none."""
    present = columns(connection, table) | {"rowid"}
    picks = ", ".join(f"{c if c in present else 'NULL'} AS {c}" for c in wanted)
    return f"(SELECT {picks} FROM {table})"


def records(
    connection: sqlite3.Connection, query: str, *parameters: object
) -> Iterator[dict[str, object]]:
    cursor = connection.execute(query, parameters)
    names = [description[0] for description in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)
