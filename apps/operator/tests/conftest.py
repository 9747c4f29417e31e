import os
import secrets

import pytest
from operator_kit import Site

from hermes_evidence import OperationalError
from hermes_operator.issuer import running_issuer
from hermes_operator.qualification.processes import find_program
from hermes_operator.qualification.services import Nats, running_postgres


def require(program):
    try:
        find_program(program)
    except OperationalError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture(scope="session")
def issuer():
    with running_issuer() as issuer:
        yield issuer


@pytest.fixture(scope="session")
def postgres():
    require("postgres")
    with running_postgres() as postgres:
        yield postgres


@pytest.fixture
def nats(tmp_path):
    require("nats-server")
    with Nats(tmp_path) as nats:
        yield nats.wait_until_ready()


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def new_database(request, tmp_path_factory):
    def create():
        if request.param == "sqlite":
            return f"sqlite:///{tmp_path_factory.mktemp('database')}/data.db"
        name = f"test_{secrets.token_hex(4)}"
        return request.getfixturevalue("postgres").create(name, name)

    return create


@pytest.fixture(scope="module")
def module_site(tmp_path_factory, issuer, new_database):
    """Not yet serving, on each database in turn."""
    site = Site(tmp_path_factory.mktemp("site"), issuer, new_database())
    with site.cleanup:
        yield site


@pytest.fixture
def fresh(tmp_path, issuer):
    """Not yet serving, on SQLite."""
    site = Site(tmp_path, issuer, "sqlite:///operator.db")
    with site.cleanup:
        yield site
