"""PostgreSQL, NATS and the daemon, each a throwaway on loopback with credentials of its own."""

from __future__ import annotations

import contextlib
import json
import os
import pwd
import secrets
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import httpx2
import psycopg
from psycopg import sql

from hermes_evidence import OperationalError
from hermes_operator.loopback import HOST
from hermes_operator.qualification.processes import Service, find_program, free_port, listens


class Postgres(Service):
    def __init__(self, folder: Path) -> None:
        self.port, self._passwords = free_port(), {"admin": secrets.token_hex()}
        program, account = find_program("postgres"), _account_for(folder)
        password_file = folder / "password"
        password_file.write_text(self._passwords["admin"])
        password_file.chmod(0o444)
        options = ["-Uadmin", "-Ascram-sha-256", "-EUTF8", "--no-locale", "--no-sync"]
        initdb = [str(program.with_name("initdb")), "-Ddata", "--pwfile=password", *options]
        done = subprocess.run(initdb, cwd=folder, capture_output=True, text=True, **account)
        password_file.unlink()
        if done.returncode:
            raise OperationalError("cannot start postgres", "initdb failed", details=done.stderr)
        super().__init__(
            "postgres",
            [program, "-Ddata", f"-h{HOST}", f"-p{self.port}", "--unix_socket_directories="],
            folder,
            ready=lambda: accepts(self.url("admin", "postgres")),
            stop_signal=signal.SIGINT,
            **account,
        )

    @property
    def secrets(self) -> list[str]:
        return list(self._passwords.values())

    def url(self, role: str, database: str) -> str:
        return f"postgresql://{role}:{self._passwords[role]}@{HOST}:{self.port}/{database}"

    def create(self, database: str, role: str, *, owner: bool = True) -> str:
        """A new database, and a new role that alone may connect to it. Gives the role's URL."""
        self._passwords[role] = password = secrets.token_hex()
        names = {"db": database, "role": role, "owner": role if owner else "admin"}
        quoted = {key: sql.Identifier(name) for key, name in names.items()}
        with psycopg.connect(self.url("admin", "postgres"), autocommit=True) as connection:
            for statement in (
                "CREATE ROLE {role} LOGIN PASSWORD {password}",
                "CREATE DATABASE {db} OWNER {owner}",
                "REVOKE ALL ON DATABASE {db} FROM PUBLIC",
                "GRANT CONNECT ON DATABASE {db} TO {role}",
            ):
                connection.execute(sql.SQL(statement).format(password=password, **quoted))
        return self.url(role, database)


def _account_for(folder: Path) -> dict[str, Any]:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def accepts(url: str) -> bool:
    try:
        psycopg.connect(url, connect_timeout=60).close()
    except psycopg.OperationalError:
        return False
    return True


@contextlib.contextmanager
def running_postgres() -> Iterator[Postgres]:
    with (
        tempfile.TemporaryDirectory(prefix="hermes-postgres-") as folder,
        Postgres(Path(folder)) as postgres,
    ):
        yield postgres.wait_until_ready()


class Nats(Service):
    def __init__(self, folder: Path) -> None:
        port, self.token = free_port(), f"t{secrets.token_hex()}"
        self.url = f"nats://{self.token}@{HOST}:{port}"
        config = folder / "nats.conf"
        settings = {"listen": f"{HOST}:{port}", "authorization": {"token": self.token}}
        config.write_text(json.dumps(settings))
        command = [str(find_program("nats-server")), f"--config={config}"]
        super().__init__("nats-server", command, folder, ready=lambda: listens(port))


class DaemonProcess(Service):
    def __init__(self, config: Path, env: Mapping[str, str] | None = None) -> None:
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        serve = ["operator", "serve", str(config), f"--port={self.port}"]
        super().__init__(
            f"daemon-{self.port}",
            [sys.executable, "-P", "-m", "hermes_operator", *serve],
            config.parent,
            ready=lambda: listens(self.port) and self.health().get("database") == "up",
            env={"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), **(env or {})},
        )

    def health(self) -> dict[str, str]:
        try:
            return dict(httpx2.get(f"{self.url}/health", trust_env=False).json())
        except httpx2.HTTPError:
            return {}
