"""Start every part that the campaign needs, in order, and stop them all."""

from __future__ import annotations

import contextlib
import hashlib
import json
import logging
import re
import secrets
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import attrs
import psycopg
from attrs import frozen

import hermes_operator
from hermes_evidence._kit import documents
from hermes_evidence._kit.encoding import digest_of, sha256
from hermes_operator.issuer import Issuer, running_issuer
from hermes_operator.loopback import HOST
from hermes_operator.model.records import AGENT_SCOPES
from hermes_operator.qualification.agents import AgentProcess, describe
from hermes_operator.qualification.model import Model, scripted_model
from hermes_operator.qualification.processes import find_program
from hermes_operator.qualification.record import ALLOWED, Component
from hermes_operator.qualification.services import DaemonProcess, Nats, Postgres, running_postgres
from hermes_operator.settings import Delegation, Endpoint, Settings

log = logging.getLogger(__name__)
TENANT = "support"
RUN_TIMEOUT_S = 600
_HERE = Path(__file__).parent


@frozen(kw_only=True)
class Stack:
    components: tuple[Component, ...]
    model: Model
    issuer: Issuer
    postgres: Postgres
    nats: Nats
    daemon: DaemonProcess
    agents: tuple[AgentProcess, ...]
    case_reference: str

    @property
    def secrets(self) -> set[str]:
        """Every credential but the provider's."""
        keys = [agent.api_key for agent in self.agents]
        return {*self.issuer.secrets, *self.postgres.secrets, self.nats.token, *keys}


@contextlib.contextmanager
def running_stack(agent_env: Path, provider: Model | None) -> Iterator[Stack]:
    host = describe(agent_env)
    components = (_own_package(), host, _program("postgres"), _program("nats-server"))
    with contextlib.ExitStack() as started:
        folder = Path(started.enter_context(tempfile.TemporaryDirectory(prefix="hermes-qualify-")))
        log.info("Starting PostgreSQL, NATS and the introspection server")
        postgres = started.enter_context(running_postgres())
        nats = started.enter_context(Nats(folder)).wait_until_ready()
        issuer = started.enter_context(running_issuer())
        model = provider or started.enter_context(scripted_model())
        agents = tuple(AgentProcess(name, agent_env, folder) for name in ("hermes-1", "hermes-2"))
        reference = f"ref_{secrets.token_hex(8)}"
        env = {
            "OPERATOR_DATABASE": postgres.create("operator", "operator"),
            "OPERATOR_NATS": nats.url,
            "SUPPORT_DATABASE": _create_support(postgres, reference),
        }
        log.info("Starting the daemon")
        daemon = DaemonProcess(_write_settings(folder, issuer, agents), env)
        started.enter_context(daemon).wait_until_ready()
        log.info("Starting two Hermes Agent %s processes", host.version)
        fence = started.enter_context(socket.socket())
        fence.bind((HOST, 0))  # It never listens.
        proxy = f"http://{HOST}:{fence.getsockname()[1]}"
        for agent in agents:
            issuer.issue(agent.principal, TENANT, AGENT_SCOPES, token=agent.token)
            agent.configure(daemon.url, model, host.version, proxy)
            started.enter_context(agent)
        try:
            yield Stack(
                components=components,
                model=model,
                issuer=issuer,
                postgres=postgres,
                nats=nats,
                daemon=daemon,
                agents=tuple(agent.wait_until_ready() for agent in agents),
                case_reference=reference,
            )
        finally:
            log.info("Stopping everything")


def _create_support(postgres: Postgres, reference: str) -> str:
    reader = postgres.create("support", "support_reader", owner=False)
    with psycopg.connect(postgres.url("admin", "support")) as connection:
        connection.execute((_HERE / "support.sql").read_bytes())
        connection.execute("UPDATE cases SET reference = %s WHERE id = 'case_1001'", [reference])
    return reader


def _write_settings(folder: Path, issuer: Issuer, agents: tuple[AgentProcess, ...]) -> Path:
    endpoints = {
        agent.name: Endpoint(
            url=agent.url,
            api_key=agent.api_key,
            principal=agent.principal,
            tenant=TENANT,
            capabilities=(ALLOWED,),
            delegation=Delegation(capabilities=(ALLOWED,)),
            timeout_s=RUN_TIMEOUT_S,
        )
        for agent in agents
    }
    settings = documents.load(_HERE / "daemon.yaml", Settings)
    settings = attrs.evolve(settings, introspection=issuer.settings, endpoints=endpoints)
    path = folder / "daemon.json"
    path.write_text(json.dumps(documents.to_plain(settings)))
    return path


def _own_package() -> Component:
    root = Path(hermes_operator.__file__).parent
    files = [path for kind in ("py", "txt", "sql", "yaml") for path in root.rglob(f"*.{kind}")]
    names = {path.relative_to(root).as_posix(): path for path in files}
    digests = {n: sha256(p.read_bytes()) for n, p in names.items() if not n.startswith("starter/")}
    version = metadata.version("hermes-operator")
    return Component(name="hermes-operator", version=version, sha256=digest_of(digests))


def _program(name: str) -> Component:
    path = find_program(name)
    said = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
    version = re.search(r"\d+(\.\d+)+", said)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Component(name=name, version=version[0] if version else "unknown", sha256=digest)
