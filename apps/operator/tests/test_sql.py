import pytest
import sqlalchemy as sa
from operator_kit import ANY

from hermes_operator import Status
from hermes_operator.store.database import database_url

ROWS = [("c1", "acme", "open"), ("c2", "acme", "open"), ("c3", "globex", "open")]
ONE_ROW = {"properties": {"row_count": {"const": 1}}}


@pytest.fixture(scope="module")
def engine(new_database, tmp_path_factory):
    engine = sa.create_engine(database_url(new_database(), tmp_path_factory.getbasetemp()))
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE cases (id text, tenant text, status text)")
        connection.exec_driver_sql(f"INSERT INTO cases VALUES {str(ROWS)[1:-1]}")
    yield engine
    engine.dispose()


@pytest.fixture(scope="module")
def alice(module_site, engine):
    def sql(statement, **more):
        return {
            "type": "sql",
            "description": statement,
            "database": engine.url.render_as_string(hide_password=False),
            "statement": statement,
            "input_schema": {"properties": {"id": {"type": "string"}}},
            "output_schema": ANY,
            "approval": False,
        } | more

    mine = "id = :id AND tenant = :caller_tenant"
    capabilities = {
        "get": sql(f"SELECT id, status FROM cases WHERE {mine}", read_only=True),
        "close": sql(f"UPDATE cases SET status = 'closed' WHERE {mine}", output_schema=ONE_ROW),
        "close_all": sql("UPDATE cases SET status = 'closed'", output_schema=ONE_ROW),
        "mislabelled": sql("DELETE FROM cases", read_only=True),
        "many": sql("SELECT id FROM cases", read_only=True, max_rows=2),
        "broken": sql("SELECT secret_column FROM cases", read_only=True),
    }
    return module_site.serve(capabilities=capabilities).client()


def table(engine):
    with engine.connect() as connection:
        return connection.exec_driver_sql("SELECT * FROM cases ORDER BY id").all()


def test_a_statement_reads_rows(alice):
    expected = {"rows": [{"id": "c1", "status": "open"}], "row_count": 1}
    assert alice.call("get", {"id": "c1"}).output == expected


@pytest.mark.parametrize(
    "value", [{"id": "c1' OR '1'='1"}, {"id": "c3"}, {"id": "c3", "caller_tenant": "globex"}]
)
def test_a_caller_changes_neither_the_statement_nor_the_tenant(alice, value):
    assert alice.call("get", value).output == {"rows": [], "row_count": 0}


def test_a_change_is_committed(alice, engine):
    assert alice.call("close", {"id": "c2"}).status is Status.COMPLETED
    assert [row.status for row in table(engine)] == ["open", "closed", "open"]


@pytest.mark.parametrize(
    ("capability", "code"),
    [
        ("close_all", "invalid_output"),
        ("mislabelled", "sql_failed"),
        ("many", "too_large"),
        ("broken", "sql_failed"),
    ],
)
def test_a_failed_statement_has_changed_nothing(alice, engine, capability, code):
    before, action = table(engine), alice.call(capability)
    assert (action.status, action.error.code) == (Status.FAILED, code)
    assert "secret_column" not in action.error.message
    assert table(engine) == before
