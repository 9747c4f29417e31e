"""A daemon on PostgreSQL and NATS in front of the real Hermes Agent, and its model's turns."""

import contextlib
import json
import os
import secrets
import subprocess
import threading
import time
from pathlib import Path

import httpx2
import pytest
from agent_rig import call, running_host, say

from hermes_evidence import OperationalError
from hermes_evidence._kit.documents import to_plain
from hermes_operator import Client, Status
from hermes_operator.issuer import running_issuer
from hermes_operator.model.records import Scope
from hermes_operator.qualification.model import asked_call, next_call
from hermes_operator.qualification.processes import find_program, free_port
from hermes_operator.qualification.services import DaemonProcess, Nats, running_postgres

SAMPLES = Path(__file__).parents[1] / "apps/operator/tests/sample_capabilities.py"
AIP_CALL = "mcp__aip__aip_call"
API_KEY = "key-of-the-agents-api"


def require_programs():
    try:
        return find_program("postgres"), find_program("nats-server")
    except OperationalError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


def eventually(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)


def obey(**changes):
    """A model's turn: the call that the prompt asks for, with these changes."""
    return lambda request: call(AIP_CALL, **asked_call(request.texts("user")[0]) | changes)


def follow_the_prompt(request):
    """A model that knows no tool's name beforehand."""
    tools = {tool["function"]["name"]: tool["function"] for tool in request.body["tools"]}
    step = next_call(request.texts("user")[0], request.texts("tool"), tools)
    return call(step[0], **step[1]) if step else say("done")


class Hold:
    """A model's turn that waits to be released."""

    def __init__(self, step):
        self.step, self.reached, self.release = step, threading.Event(), threading.Event()

    def __call__(self, request):
        self.reached.set()
        self.release.wait(300)
        return self.step(request) if callable(self.step) else self.step


def start_gateway(host, port, **env):
    def is_up():
        assert gateway.poll() is None
        with contextlib.suppress(httpx2.HTTPError):
            return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    env |= {"API_SERVER_ENABLED": "true", "API_SERVER_PORT": str(port), "API_SERVER_KEY": API_KEY}
    gateway = host.start(host.hermes, "gateway", "run", env=env, stdout=subprocess.DEVNULL)
    eventually(is_up)
    return gateway


class Site:
    def __init__(self, folder, started):
        self.folder, self.started = folder, started
        self.ledger = folder / "ledger"
        self.ledger.touch()
        self.issuer = started.enter_context(running_issuer())
        self.nats = started.enter_context(Nats(folder)).wait_until_ready()
        self.agent_port = free_port()
        self.config = self.write_settings(started.enter_context(running_postgres()))
        self.daemon = started.enter_context(DaemonProcess(self.config)).wait_until_ready()
        self.alice, self.bob = self.client("alice"), self.client("bob")
        token = self.issuer.issue("model", "acme", Scope)
        server = {"url": f"{self.daemon.url}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
        config = {
            "mcp_servers": {"aip": server},
            "platform_toolsets": {"api_server": ["aip", "terminal"]},
        }
        self.host = started.enter_context(running_host(folder / "host", config))
        self.model = self.host.model
        self.host.network.allow(self.daemon.port)
        self.host.network.publish(self.agent_port)
        self.gateway = start_gateway(self.host, self.agent_port)

    def write_settings(self, postgres):
        work = {"type": "python", "description": "Work.", "entry_point": f"{SAMPLES}:work"}
        work |= {"input_schema": {"type": "object"}, "output_schema": {"type": "object"}}
        capabilities = {"write": work | {"approval": False}, "refund": work, "other": work}
        endpoint = {
            "url": f"http://127.0.0.1:{self.agent_port}",
            "api_key": API_KEY,
            "principal": "model",
            "tenant": "acme",
            "capabilities": ["write", "refund"],
            "delegation": {"capabilities": ["write", "refund"], "without_approval": ["write"]},
            "max_calls": 2,
            "cancel_grace_s": 120,
        }
        settings = {
            "database": postgres.create("operator", "operator"),
            "nats": self.nats.url,
            "introspection": to_plain(self.issuer.settings),
            "capabilities": capabilities,
            "endpoints": {"one": endpoint, "hasty": endpoint | {"principal": "p", "timeout_s": 1}},
            "lease_s": 3,
        }
        (self.folder / "operator.json").write_text(json.dumps(settings))
        return self.folder / "operator.json"

    def client(self, subject, daemon=None, scopes=Scope):
        token = self.issuer.issue(subject, "acme", scopes)
        return self.started.enter_context(Client((daemon or self.daemon).url, token))

    def script(self, *steps):
        """Input for a capability, which also makes the model take these steps."""
        trigger = f"script-{secrets.token_hex(4)}"
        self.model.script(trigger, *steps)
        self.ledger.write_text("")
        return {"ledger": str(self.ledger), "trigger": trigger}

    def approve(self, action):
        if action.status is Status.PENDING_APPROVAL:
            self.bob.decide(action.id, action.approval.policy_hash, approve=True)
        return action

    def begin(self, operation, **values):
        return self.approve(self.alice.call(f"cap:hermes_agent:one:{operation}", values, wait_s=0))

    def operate(self, *steps, capabilities=("write",)):
        task = {"objective": "Do it.", "context": self.script(*steps)}
        return self.begin("operator", **task, capabilities=capabilities)

    def delegate(self, *steps, capability="write"):
        return self.alice.delegate("one", capability, self.script(*steps), wait_s=0)

    def end(self, action):
        action = self.alice.wait(action.id, 300)
        assert not self.model.errors
        return action

    def chunks(self, action, kind):
        return [chunk.data for chunk in self.alice.events(action.id) if chunk.kind == kind]

    @property
    def executed(self):
        return self.ledger.read_text().split()

    def starts(self, action):
        """How many conversations the model was given for this action."""
        opening = [each for each in self.model.requests if each.tools and not each.texts("tool")]
        return sum(action.id in each.texts("user")[0] for each in opening)
