"""A folder with a daemon's settings, its callers, and a ledger of what really ran."""

import contextlib
import json
import socket
import threading
import time
from pathlib import Path

import pytest

from hermes_evidence._kit import documents
from hermes_operator import Client, Refusal
from hermes_operator.daemon.server import Daemon
from hermes_operator.model.records import Scope
from hermes_operator.settings import Settings

STORED = Path(__file__).with_name("stored")
ANY = {"type": "object"}


def python(function, **more):
    entry_point = f"{Path(__file__).with_name('sample_capabilities.py')}:{function}"
    schemas = {"input_schema": ANY, "output_schema": ANY}
    return {"type": "python", "description": function, "entry_point": entry_point} | schemas | more


CAPABILITIES = {
    "echo": python("echo", read_only=True),
    "read": python("work", read_only=True, timeout_s=300),
    "write": python("work", approval=False, timeout_s=300),
    "refund": python("work", timeout_s=300),
}


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def refusal(call, *arguments, **options):
    with pytest.raises(Refusal) as raised:
        call(*arguments, **options)
    return raised.value.code


def approve(client, action, **options):
    return client.decide(action.id, action.approval.policy_hash, **{"approve": True, **options})


class Site:
    def __init__(self, folder, issuer, database):
        self.folder, self.issuer, self.database = folder, issuer, database
        self.config, self.ledger = folder / "operator.json", folder / "ledger"
        self.ledger.touch()
        self.cleanup = contextlib.ExitStack()
        self.url = None

    def configure(self, **more):
        introspection = documents.to_plain(self.issuer.settings)
        base = {"database": self.database, "introspection": introspection, "poll_s": 0.2}
        self.config.write_text(json.dumps(base | {"capabilities": CAPABILITIES} | more))
        return self.config

    def serve(self, **more):
        """A daemon on a thread of this process."""
        server = Daemon(documents.load(self.configure(**more), Settings), self.folder).server()
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        self.cleanup.callback(thread.join)
        self.cleanup.callback(setattr, server, "should_exit", True)
        return self

    def token(self, subject="alice", tenant="acme", scopes=Scope, **claims):
        return self.issuer.issue(subject, tenant, scopes, **claims)

    def client(self, *who, url=None, **claims):
        return self.cleanup.enter_context(Client(url or self.url, self.token(*who, **claims)))

    def job(self, until=None):
        """Input for `work`, which goes on until `release(until)`."""
        held = {"until": str(self.folder / until)} if until else {}
        return {"ledger": str(self.ledger), **held}

    def release(self, until):
        (self.folder / until).touch()

    def runs(self, action):
        return self.ledger.read_text().split().count(action.id)
