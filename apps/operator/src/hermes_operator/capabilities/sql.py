"""One fixed statement. A caller's values are only ever bound parameters."""

from __future__ import annotations

import base64
import datetime
import json
import logging
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from hermes_evidence import ConfigurationError
from hermes_evidence._kit.errors import suggest
from hermes_operator.capabilities.capability import Job, in_thread, interrupted
from hermes_operator.model.records import Action
from hermes_operator.model.refusals import Refusal
from hermes_operator.model.schemas import MAX_OUTPUT_BYTES, Schema, require_storable
from hermes_operator.settings import SqlSettings, expand
from hermes_operator.store.database import database_url

log = logging.getLogger(__name__)
_FROM_DAEMON = ("caller_tenant", "caller_subject", "action_id")


class SqlCapability:
    def __init__(self, name: str, settings: SqlSettings, folder: Path) -> None:
        self._settings = settings
        self._statement = sa.text(settings.statement)
        self._parameters = list(self._statement.compile().params)
        self._output_schema = Schema(settings.output_schema)
        what = f"cannot use the capability {name}"
        known = [*settings.input_schema.get("properties", ()), *_FROM_DAEMON]
        for parameter in self._parameters:
            if parameter not in known:
                why = f"its statement uses :{parameter}, which its input_schema does not list"
                raise ConfigurationError(what, why, fix=suggest(parameter, known))
        url = database_url(expand(settings.database), folder)
        if url.drivername == "sqlite" and not Path(str(url.database)).is_file():
            raise ConfigurationError(what, f"there is no file {url.database}")
        self._engine = sa.create_engine(url, hide_parameters=True, pool_pre_ping=True)

    async def __call__(self, job: Job) -> dict[str, Any]:
        return await in_thread(self._run, job.action)

    def _run(self, action: Action) -> dict[str, Any]:
        own = (action.caller.tenant, action.caller.subject, action.id)
        values = action.input | dict(zip(_FROM_DAEMON, own, strict=True))
        bound = {name: _bindable(values.get(name)) for name in self._parameters}
        committing = False
        try:
            with self._engine.connect() as connection:
                self._restrict(connection)
                output = self._output(connection.execute(self._statement, bound))
                if not self._settings.read_only:
                    committing = True
                    connection.commit()
        except sa.exc.DBAPIError as error:
            # The driver's words can name hosts, roles and other tenants' values.
            log.warning("%s: %s", action.id, error.orig)
            why = f"the database raised {type(error.orig).__name__}; the daemon's log has more"
            lost = committing and error.connection_invalidated
            raise interrupted(not lost, "sql_failed", why) from None
        return output

    def _restrict(self, connection: sa.Connection) -> None:
        read_only = self._settings.read_only
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA query_only=ON" if read_only else "BEGIN IMMEDIATE")
            return
        if read_only:
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        milliseconds = max(1, round(self._settings.timeout_s * 1000))
        connection.exec_driver_sql(f"SET LOCAL statement_timeout = {milliseconds}")

    def _output(self, result: sa.CursorResult[Any]) -> dict[str, Any]:
        """Checked before the commit, so that a failed action has changed nothing."""
        limit = self._settings.max_rows
        with result:
            found = result.mappings().fetchmany(limit + 1) if result.returns_rows else []
            count = len(found) if result.returns_rows else result.rowcount
        if len(found) > limit:
            raise Refusal("too_large", f"the statement gave more than max_rows ({limit})")
        rows = json.loads(json.dumps([dict(row) for row in found], default=_as_text))
        output = {"rows": rows, "row_count": count}
        require_storable(output, MAX_OUTPUT_BYTES, "invalid_output")
        self._output_schema.check(output, "invalid_output")
        return output


def _bindable(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, dict | list) else value


def _as_text(value: object) -> str:
    """Decimals stay exact, as text."""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
