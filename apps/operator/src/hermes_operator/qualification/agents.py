"""A real Hermes Agent gateway, with its own home, environment, API key and token."""

from __future__ import annotations

import json
import os
import secrets
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from hermes_evidence import OperationalError
from hermes_operator.loopback import HOST
from hermes_operator.qualification.model import Model
from hermes_operator.qualification.processes import Service, free_port, listens
from hermes_operator.qualification.record import Component
from hermes_operator.urls import on_loopback

_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE")
# No tool but ours, and nothing that fetches or that calls the model on the side.
_CONFIG = {
    "platform_toolsets": {"api_server": ["aip"]},
    "tools": {"tool_search": {"enabled": "off"}},
    "model_catalog": {"enabled": False},
    "curator": {"enabled": False},
    "security": {"allow_lazy_installs": False, "tirith_enabled": False},
    "auxiliary": {"title_generation": {"enabled": False}},
    "kanban": {"dispatch_in_gateway": False},
}


def describe(environment: Path) -> Component:
    what = f"cannot use Hermes Agent in {environment}"
    fix = (
        f"python3 -m venv {environment} && "
        f"{environment}/bin/pip install 'hermes-agent[mcp]==0.19.0' aiohttp"
    )
    python, script = environment / "bin" / "python", Path(__file__).with_name("describe_agent.py")
    try:
        done = subprocess.run([python, "-I", script], capture_output=True, text=True)
    except OSError:
        raise OperationalError(what, "it is not a virtual environment", fix=fix) from None
    if done.returncode:
        raise OperationalError(what, done.stderr.strip().rpartition(": ")[2], fix=fix)
    version, digest = done.stdout.split()
    return Component(name="hermes-agent", version=version, sha256=digest)


class AgentProcess(Service):
    def __init__(self, name: str, environment: Path, folder: Path) -> None:
        port, self.api_key = free_port(), secrets.token_urlsafe()
        self.url, self.principal = f"http://{HOST}:{port}", f"agent:hermes_operator:{name}"
        self.token, self.home = secrets.token_urlsafe(), folder / name
        self.home.mkdir()
        env = {
            "HOME": str(self.home),
            "HERMES_HOME": str(self.home),
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            "API_SERVER_ENABLED": "true",
            "API_SERVER_HOST": HOST,
            "API_SERVER_PORT": str(port),
            "API_SERVER_KEY": self.api_key,
        }
        command = [str(environment.absolute() / "bin" / "hermes"), "gateway", "run"]
        super().__init__(name, command, self.home, ready=lambda: listens(port), env=env)

    def configure(self, daemon_url: str, model: Model, version: str, fence: str) -> None:
        """`fence` is a proxy that refuses everything: the agent needs only its model."""
        provider = {
            "provider": "custom",
            "base_url": model.url,
            "default": model.name,
            "api_key": model.api_key or "none",
            "context_length": 128_000,
        }
        server = {
            "url": f"{daemon_url}/mcp",
            "headers": {"Authorization": f"Bearer {self.token}"},
            "tools": {"resources": False, "prompts": False},
        }
        files = {
            "config.yaml": _CONFIG | {"model": provider, "mcp_servers": {"aip": server}},
            # These two fetches have no switch, but a fresh cache stops them.
            "models_dev_cache.json": {"custom": {"models": {}}},
            ".update_check": {"ts": time.time(), "behind": 0, "rev": None, "ver": version},
        }
        for name, content in files.items():
            (self.home / name).write_text(json.dumps(content))
        direct = f"{HOST},{urlsplit(model.url).hostname}"
        self.env |= {"HTTP_PROXY": fence, "HTTPS_PROXY": fence, "NO_PROXY": direct}
        if not on_loopback(model.url):
            self._use_callers_proxy()

    def _use_callers_proxy(self) -> None:
        given = {name.upper(): value for name, value in os.environ.items() if value}
        if "HTTPS_PROXY" in given:
            given["NO_PROXY"] = f"{HOST},{given.get('NO_PROXY', '')}"
        else:
            given.pop("NO_PROXY", None)
        self.env |= {name: given[name] for name in _PROXY_VARIABLES if name in given}

    def holds(self, secrets: Iterable[str]) -> int:
        """How many of these are in its environment, or in a file under its home."""
        places = [json.dumps(self.env).encode()]
        places += [path.read_bytes() for path in self.home.rglob("*") if path.is_file()]
        return sum(any(secret.encode() in place for place in places) for secret in secrets)
