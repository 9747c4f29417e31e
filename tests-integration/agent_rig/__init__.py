"""The real Hermes Agent, driven by a scripted model. README.md beside this file shows how."""

from .environment import HOST_VERSION, host_environment
from .host import Host, running_host
from .model import Reply, Request, ScriptedModel, call, fail, say, together
from .network import Network

__all__ = [
    "HOST_VERSION",
    "Host",
    "Network",
    "Reply",
    "Request",
    "ScriptedModel",
    "call",
    "fail",
    "host_environment",
    "running_host",
    "say",
    "together",
]
