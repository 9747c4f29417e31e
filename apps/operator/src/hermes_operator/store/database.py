"""Open SQLite or PostgreSQL, bring its schema up to date, and run transactions off the loop."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from hermes_evidence import ConfigurationError, OperationalError

P = ParamSpec("P")
T = TypeVar("T")

# InternalError is PostgreSQL's for a standby, and for a transaction that it ended.
UNAVAILABLE = (
    sa.exc.OperationalError,
    sa.exc.InterfaceError,
    sa.exc.InternalError,
    sa.exc.TimeoutError,
)
_MIGRATION_LOCK = 0x4865726D6573  # "Hermes"
_CONNECTIONS = 8


def database_url(text: str, folder: Path) -> sa.URL:
    """A relative SQLite path starts at `folder`."""
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        fix = "write sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME"
        raise ConfigurationError("cannot use a database", "it is not a URL", fix=fix) from None
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        options = {"connect_timeout": "10", **url.query}
        return url.set(drivername="postgresql+psycopg", query=options)
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(database=str(folder / str(url.database)))
    why = "it is neither a SQLite file nor PostgreSQL"
    raise ConfigurationError(f"cannot use the database {_shown(url)}", why)


def _shown(url: sa.URL) -> str:
    return url.set(query={}).render_as_string(hide_password=True)


class Database:
    def __init__(self, url: sa.URL) -> None:
        self._is_sqlite = url.drivername == "sqlite"
        self.engine = sa.create_engine(url, pool_size=_CONNECTIONS + 1, hide_parameters=True)
        self._readers = self._writers = ThreadPoolExecutor(_CONNECTIONS, "store")
        if not self._is_sqlite:
            sa.event.listen(self.engine, "connect", _prepare_postgresql)
        else:
            sa.event.listen(self.engine, "connect", _prepare_sqlite)
            # SQLite has one writer, and a queue is fairer to it than its own busy waiting.
            self._writers = ThreadPoolExecutor(1, "store-writer")

    def migrate(self) -> None:
        what = f"cannot open the database {_shown(self.engine.url)}"
        try:
            if self._is_sqlite:  # Inputs and results are for the daemon's user alone.
                os.close(os.open(str(self.engine.url.database), os.O_CREAT | os.O_RDWR, 0o600))
            self.transact(_upgrade)
        except CommandError:
            why = "a newer release, or another program, wrote its schema"
            raise OperationalError(what, why, fix="upgrade Hermes") from None
        except (sa.exc.DBAPIError, OSError) as error:
            why = str(getattr(error, "orig", error)).partition("\n")[0]
            raise OperationalError(what, why, fix="check `database`") from None

    def transact(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with self.engine.begin() as connection:
            if self._is_sqlite:  # It has no row locks, so take the whole file from the start.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            return work(connection, *args, **kwargs)

    async def write(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        written = self._writers.submit(lambda: self.transact(work, *args, **kwargs))
        return await asyncio.wrap_future(written)

    async def read(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def run() -> T:
            with self.engine.connect() as connection:
                return work(connection, *args, **kwargs)

        return await asyncio.wrap_future(self._readers.submit(run))

    def close(self) -> None:
        self._writers.shutdown()
        self._readers.shutdown()
        self.engine.dispose()


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _prepare_postgresql(connection: Any, _record: object) -> None:
    # A daemon that freezes, or whose machine vanishes, must not keep rows locked.
    connection.execute("SET idle_in_transaction_session_timeout = '30s'")
    connection.commit()


def _upgrade(connection: sa.Connection) -> None:
    if connection.dialect.name == "postgresql":  # Daemons may start together.
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    config = Config(attributes={"connection": connection})
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    command.upgrade(config, "head")
