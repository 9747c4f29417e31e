"""Connects Nerve to a Hermes Agent process."""

from __future__ import annotations

import argparse
import json
import sys
from functools import partial
from typing import Any

from .. import __version__
from ..errors import NerveError
from ..hosts.hermes_agent import layout
from ..hosts.hermes_agent.controller import ControllerHooks
from ..hosts.hermes_agent.services import Services
from ..hosts.hermes_agent.solo.folder import RunFolder
from ..hosts.hermes_agent.tools import handle, register_tools
from ..hosts.hermes_agent.worker import LAST_WORDS_SECONDS, WorkerHooks


def attach(ctx: Any) -> None:
    services = Services(ctx)
    folder = RunFolder.of_this_process()
    if folder:
        ctx.register_hook("post_api_request", folder.meter)
    if not folder or folder.read("spec").get("supervised", True):  # Not a matrix's plain arm.
        (WorkerHooks if layout.in_worker() else ControllerHooks)(services).register(ctx)
    register_tools(ctx, services)
    # Last, so that the command exists only where everything else loaded. `doctor` relies on it.
    ctx.register_cli_command(
        layout.PLUGIN_ID, "Supervise Kanban workers", _add_commands, partial(_run, services)
    )


def _add_commands(parser: argparse.ArgumentParser) -> None:
    from ..cli.commands import add_commands

    commands = add_commands(parser)
    for name in ("loaded", "stage", "call"):  # For Nerve's own use, and so not in the help.
        commands.add_parser(name).set_defaults(nerve_command=name)


def _run(services: Services, arguments: argparse.Namespace) -> None:
    from ..cli.commands import run
    from ..hosts.hermes_agent.staging import stage

    arguments.nerve_call = partial(handle, services)
    try:
        if arguments.nerve_command == "loaded":
            print(json.dumps({"nerve": __version__, **_self_check(services)}))
        elif arguments.nerve_command == "call":
            print(arguments.nerve_call(*json.load(sys.stdin)))
        else:
            if arguments.nerve_command == "stage":
                arguments.nerve_command = lambda _: stage(services)
            raise SystemExit(run(arguments))  # The host drops a return value.
    finally:
        services.settle(LAST_WORDS_SECONDS)


def _self_check(services: Services) -> dict[str, Any]:
    try:
        settings = services.settings()
    except NerveError as error:
        return {"error": str(error)}
    if "jev" in settings.backends and not services.secret(settings.jev.api_key_env):
        return {"warning": f"the jev backend needs {settings.jev.api_key_env}, which is not set"}
    return {"detail": f"{settings.trajectory_mode} mode, backend {settings.backend}"}
