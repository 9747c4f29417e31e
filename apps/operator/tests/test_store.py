import contextlib
import sqlite3

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from operator_kit import STORED, approve

from hermes_evidence import OperationalError
from hermes_evidence._kit import documents
from hermes_operator import Principal, Status
from hermes_operator.store import intake, leases, rows, tables
from hermes_operator.store.database import Database, database_url

ALICE = Principal(subject="alice", tenant="acme", issuer="id", scopes=(), expires_at=9e9)


@pytest.fixture
def database(new_database, tmp_path):
    with contextlib.closing(Database(database_url(new_database(), tmp_path))) as database:
        database.migrate()
        yield database


def submit(database, **more):
    own = {"caller": ALICE, "capability_id": "c", "input": {}, "policy": None, "approval_ttl_s": 60}
    return database.transact(intake.submit, intake.Submission(**own | more))


def claim(database, lease_s):
    return database.transact(leases.claim, ["c"], [], 10, lease_s, "daemon")


def test_the_migrations_give_the_tables_that_the_code_uses(database):
    database.migrate()
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_newer_schema_is_refused(database):
    database.transact(lambda c: c.execute(sa.text("UPDATE alembic_version SET version_num = '9'")))
    with pytest.raises(OperationalError, match="upgrade Hermes"):
        database.migrate()


def test_a_lease_is_exclusive_until_it_runs_out_and_then_fences_its_holder(database):
    action = submit(database)
    (first,) = claim(database, lease_s=-1)
    (second,) = claim(database, lease_s=600)
    assert claim(database, lease_s=600) == []
    assert database.transact(leases.renew, {action.id: first.attempts}, 600) == {}
    with pytest.raises(leases.LeaseLost):
        database.transact(leases.finish, first, Status.COMPLETED, "stale", None)
    database.transact(leases.finish, second, Status.COMPLETED, "fresh", None)
    assert database.transact(rows.get, action.id).output == "fresh"


def test_what_a_run_left_waiting_ends_with_it(database):
    parent = submit(database)
    (run,) = claim(database, lease_s=600)
    child = submit(database, parent_id=parent.id, policy="p")
    database.transact(leases.finish, run, Status.FAILED, None, None)
    assert database.transact(rows.get, child.id).status is Status.CANCELLED


def test_a_flood_of_events_is_cut_off_and_the_stream_still_ends(database):
    def flood(connection, run):
        for _ in range(4100):
            rows.append_within_limit(connection, run.id, "data", {})
        leases.finish(connection, run, Status.COMPLETED, None, None)
        return rows.stream(connection, run.id)

    submit(database)
    stream = database.transact(flood, *claim(database, lease_s=600))
    assert [chunk.sequence for chunk in stream] == list(range(4098))
    assert (stream[-2].data, stream[-1].kind) == ({"event": "events.truncated"}, "done")


def test_the_first_releases_database_and_settings_open_and_its_approval_still_works(fresh):
    with contextlib.closing(sqlite3.connect(fresh.folder / "operator.db")) as old:
        old.executescript((STORED / "database-1.sql").read_text())
    settings = documents.parse((STORED / "operator-1.yaml").read_bytes(), "old.yaml").data
    alice = fresh.serve(**settings).client()
    waiting, denied, done = (alice.status(each.id) for each in alice.actions().actions)
    assert done.output == {"rows": [{"text": "done"}], "row_count": 1}
    assert list(alice.events(done.id))[-1].data["result_sha256"] == done.result_sha256
    assert denied.error.code == "approval_denied"
    assert alice.call("note.add", {"text": "done"}, idempotency_key="done") == done
    approve(fresh.client("bob"), waiting)
    assert alice.wait(waiting.id).status is Status.COMPLETED
