"""The command line's grammar and help."""

import argparse
import json
import sys
from typing import Any, NoReturn

from hermes_gate import __version__

OPTIONS: dict[str, dict[str, Any]] = {
    "--base": {"metavar": "REV", "help": "check what differs from REV (or set HERMES_GATE_BASE)"},
    "--all": {"action": "store_true", "dest": "all_files", "help": "check every file"},
    "--staged": {"action": "store_true", "help": "check the index, leaving your files alone"},
    "--commit": {"metavar": "REV", "help": "take the commit REV and what pushing it would send"},
    "--jobs": {"type": int, "metavar": "N", "help": "run up to N stages at once"},
    "--no-cache": {"action": "store_true", "help": "run every stage again"},
    "--force": {"action": "store_true", "help": "replace existing files, keeping a backup"},
    "--runner-only": {"action": "store_true", "help": "update the runner and nothing else"},
    "--no-run": {"action": "store_true", "help": "take the checks as found, without trying them"},
    "name": {"choices": ("commit", "push", "pr-create", "pr-ready")},
}
SELECTION = ("--base", "--all", "--staged", "--commit", "--jobs")
COMMANDS = {
    "init": (
        "find and try this project's checks; write a profile, the runner and a CI workflow",
        *("--force", "--runner-only", "--no-run"),
    ),
    "fast": ("check the changed files, reusing receipts that still hold", *SELECTION, "--no-cache"),
    "repair": ("run the repair stages and formatters on the changed files",),
    "review": ("have the reviewer judge what passed fast", "--base", "--commit"),
    "full": ("run every full stage", *SELECTION),
    "boundary": ("say whether a commit, push or pull request has its receipts", "name", "--commit"),
    "doctor": ("report on the installation, and prove that a commit is checked",),
    "install-git-hooks": ("check commits, merges and pushes, beside any hooks that exist",),
    "uninstall-git-hooks": ("remove those hooks and put the earlier ones back",),
    "uninstall-repo": ("undo init",),
    "install-codex": (),
    "uninstall-codex": (),
}
EPILOG = (
    "For coding agents: install-codex, uninstall-codex, hook EVENT, delegate-judge. "
    "Exit codes: 0 PASS or NOT_APPLICABLE, 1 FAIL, 2 ERROR or NOT_CONFIGURED, "
    "3 PARKED or REVIEW_UNAVAILABLE."
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Programs read stdout, and people stderr."""
        envelope = {"schema": "hermes-gate/result-v1", "command": "usage", "elapsed_ms": 0}
        document = {**envelope, "status": "ERROR", "reason": message}
        if not sys.stdout.isatty():
            print(json.dumps(document, indent=2, sort_keys=True))
        super().error(message)


def build_parser() -> Parser:
    output = Parser(add_help=False)
    output.add_argument(
        "--format", choices=("json", "text"), default=argparse.SUPPRESS, help="json by default"
    )
    parser = Parser(
        prog="hermes-gate",
        description="Run this repository's own checks, and keep receipts for what they checked.",
        epilog=EPILOG,
        parents=[output],
    )
    parser.add_argument("--version", action="version", version=f"hermes-gate {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, entry in COMMANDS.items():
        listed: dict[str, Any] = {"help": entry[0], "description": entry[0]} if entry else {}
        command = commands.add_parser(name, parents=[output], **listed)
        for option in entry[1:]:
            command.add_argument(option, **OPTIONS[option])
    return parser
