"""The real agent hosts, driven by a scripted model. README.md beside this file shows how."""

from .clients import ClaudeCode, Client, Codex, running_client
from .environment import HOST_VERSION, host_environment
from .host import Host, running_host
from .model import Reply, Request, ScriptedModel, call, fail, say, together
from .network import Network

__all__ = [
    "HOST_VERSION",
    "ClaudeCode",
    "Client",
    "Codex",
    "Host",
    "Network",
    "Reply",
    "Request",
    "ScriptedModel",
    "call",
    "fail",
    "host_environment",
    "running_client",
    "running_host",
    "say",
    "together",
]
