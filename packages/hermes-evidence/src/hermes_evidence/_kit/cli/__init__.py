"""What every lab command shares: options, output, progress, error reports and exit codes."""

from hermes_evidence._kit.cli import options
from hermes_evidence._kit.cli.output import Format, emit, print_json, prints_to_stderr, progress_bar
from hermes_evidence._kit.cli.running import Command, command, library_main, new_app
from hermes_evidence._kit.exit_codes import ExitCode

__all__ = [
    "Command",
    "ExitCode",
    "Format",
    "command",
    "emit",
    "library_main",
    "new_app",
    "options",
    "print_json",
    "prints_to_stderr",
    "progress_bar",
]
