"""Connects Nerve to a Hermes Agent process."""

from __future__ import annotations

import argparse
import json
from functools import partial
from typing import Any

from .. import __version__
from ..errors import NerveError
from . import layout
from .controller import ControllerHooks
from .services import Services
from .tools import register_tools
from .worker import WorkerHooks


def attach(ctx: Any) -> None:
    services = Services(ctx)
    (WorkerHooks if layout.in_worker() else ControllerHooks)(services).register(ctx)
    register_tools(ctx, services)
    # Last, so that the command exists only where everything else loaded. `doctor` relies on it.
    ctx.register_cli_command(
        layout.PLUGIN_ID, "Supervise Kanban workers", _add_commands, partial(_run, services)
    )


def _add_commands(parser: argparse.ArgumentParser) -> None:
    from ..cli import add_commands

    add_commands(parser).add_parser("loaded").set_defaults(nerve_command=None)


def _run(services: Services, arguments: argparse.Namespace) -> None:
    from ..cli import run

    if arguments.nerve_command is None:
        print(json.dumps({"nerve": __version__, **_self_check(services)}))
    else:
        raise SystemExit(run(arguments))  # The host drops a return value.


def _self_check(services: Services) -> dict[str, Any]:
    try:
        settings = services.settings()
    except NerveError as error:
        return {"error": str(error)}
    if "jev" in settings.backends and not services.secret(settings.jev.api_key_env):
        return {"warning": f"the jev backend needs {settings.jev.api_key_env}, which is not set"}
    return {"detail": f"{settings.trajectory_mode} mode, backend {settings.backend}"}
