"""Tools for agents. They read, run and propose; none approves, and none loads unlisted code."""

from hermes_adas.agent.settings import Controller, Level, Settings
from hermes_adas.agent.toolbox import Toolbox

__all__ = ["Controller", "Level", "Settings", "Toolbox"]
