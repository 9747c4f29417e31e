"""What Hermes Agent calls when it loads Flow as a plugin."""

import argparse
from typing import Any

from .hosts.hermes_agent.home import current_home
from .hosts.hermes_agent.recorder import HOOKS, Recorder, switch_path


def register(ctx: Any) -> None:
    """Add `hermes flow`, and the recorder's hooks if it is on. Flow gives the model no tools."""
    ctx.register_cli_command("flow", "See what your agents did", _take_every_argument, _run)
    home = current_home()
    if switch_path(home).exists():
        recorder = Recorder(home)
        for hook in HOOKS:
            ctx.register_hook(hook, getattr(recorder, hook))


def _take_every_argument(parser: argparse.ArgumentParser) -> None:
    # With no option prefix, the host's parser hands all words on to Flow's own.
    parser.prefix_chars = "\0"
    parser.add_argument("flow_arguments", nargs=argparse.REMAINDER)


def _run(arguments: argparse.Namespace) -> None:
    from .cli import main

    raise SystemExit(main(arguments.flow_arguments))  # The host drops a returned exit code.
