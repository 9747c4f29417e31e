"""The commands: `hermes adas`, `agent`, `regression` and `fixtures`."""

from hermes_adas.cli.adas import main

__all__ = ["main"]
