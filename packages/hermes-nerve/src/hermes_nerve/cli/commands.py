"""`hermes-nerve`. Exit 0 for success or PASS, 1 for any other verdict, 2 if it could not run."""

from __future__ import annotations

import argparse
import getpass
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .. import __version__
from ..contract.reading import DEFAULT_FILE, read_card
from ..errors import BoardError, NerveError
from ..hosts.hermes_agent import doctor, install, layout, remote_end
from ..hosts.hermes_agent.records import every_card, one_card
from ..proof.prover import verify
from ..settings import Settings
from ..supervision.completion import close, settle
from ..supervision.status import card_status
from ..text import printable
from . import control, render

_RECENT_CARDS = 20


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="hermes-nerve",
        description="A Kanban worker's card closes only when its Definition of Done is proved.",
    )
    parser.add_argument("--version", action="version", version=f"hermes-nerve {__version__}")
    add_commands(parser)
    return run(parser.parse_args(argv))


def run(arguments: argparse.Namespace) -> int:
    try:
        return int(arguments.nerve_command(arguments))
    except (NerveError, OSError) as error:
        print(f"hermes-nerve: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def add_commands(parser: argparse.ArgumentParser) -> Any:
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, action: Callable[..., int], *shared: str) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(name, help=action.__doc__, description=action.__doc__)
        sub.set_defaults(nerve_command=action)
        if "profiles" in shared:
            which = sub.add_mutually_exclusive_group(required=True)
            which.add_argument("--profile", metavar="P", dest="nerve_profile", help="one profile")
            which.add_argument("--all-profiles", action="store_true", help="every profile")
        if "board" in shared:
            sub.add_argument("--board", help="look on this board only")
        if "checks" in shared:
            about = "let checks see this variable although it looks like a credential"
            sub.add_argument("--pass-env", metavar="NAME", action="append", default=[], help=about)
        if "format" in shared:
            sub.add_argument("--format", choices=("text", "json"), default="text")
        return sub

    sub = command("verify", _verify, "checks", "format")
    sub.add_argument("card", metavar="CARD.md", type=Path)
    sub.add_argument("--workspace", metavar="DIR", type=Path, default=Path(), help="default: .")
    sub.add_argument("--base", help="the starting state: a Git revision (default HEAD) or a folder")
    sub.add_argument("--explain", action="store_true", help="only show how each line is understood")

    command("install", _install, "profiles")
    command("uninstall", _uninstall, "profiles")
    command("doctor", _doctor, "format")

    sub = command("status", _status, "board", "format")
    sub.add_argument("task_id", metavar="CARD", nargs="?")
    sub.add_argument("--all", action="store_true", help="list every finished card too")
    sub.add_argument("--receipts", action="store_true", help="print the backend receipts as JSON")

    sub = command("accept", _accept, "board", "checks", "format")
    sub.add_argument("task_id", metavar="CARD")
    sub.add_argument("criteria", metavar="CRITERION", nargs="*", help="default: all that wait")
    sub.add_argument("--note", default="", help="why; the next worker reads a rejection's note")
    sub.add_argument("--reject", action="store_true", help="judge the criteria not met")

    control.add(command)
    # What a controller runs over SSH, and so not in the help.
    subparsers.add_parser("remote-end").set_defaults(nerve_command=lambda _: remote_end.serve())
    return subparsers


def _verify(arguments: argparse.Namespace) -> int:
    """Try a Definition of Done on a folder, with no agent and no model."""
    contract = read_card(arguments.card, whole=arguments.card.name == DEFAULT_FILE)
    if arguments.explain:
        render.show(
            arguments.format,
            {**contract.to_dict(), "hash": contract.hash},
            render.contract(contract),
        )
        return 0
    report = verify(contract, arguments.workspace, base=arguments.base, pass_env=arguments.pass_env)
    render.show(arguments.format, report.to_dict(), render.report(report.to_dict()))
    return 0 if report.passed else 1


def _profiles(arguments: argparse.Namespace) -> list[str]:
    return list(layout.profiles()) if arguments.all_profiles else [arguments.nerve_profile.lower()]


def _install(arguments: argparse.Namespace) -> int:
    """Back up a Hermes Agent profile, copy Nerve into it and enable it."""
    layout.refuse_workers("install")
    for profile in _profiles(arguments):
        print(f"{profile}: Nerve is enabled and loads. Backup: {install.install(profile)}")
    print("New workers are supervised. Restart a running gateway to give it Nerve too.")
    return 0


def _uninstall(arguments: argparse.Namespace) -> int:
    """Disable Nerve in a profile and remove its copy. Its records stay."""
    layout.refuse_workers("uninstall")
    for profile in _profiles(arguments):
        backup = install.uninstall(profile)
        print(
            f"{profile}: " + (f"Nerve is removed. Backup: {backup}" if backup else "no Nerve here.")
        )
    return 0


def _doctor(arguments: argparse.Namespace) -> int:
    """Check that every assignee's profile loads Nerve."""
    checks = list(doctor.checks())
    rows = [dict(zip(("name", "status", "detail"), check, strict=True)) for check in checks]
    text = render.table([(status, name, detail) for name, status, detail in checks])
    render.show(arguments.format, {"checks": rows}, text)
    return int(any(status == "FAIL" for _, status, _ in checks))


def _status(arguments: argparse.Namespace) -> int:
    """Show what is claimed, observed and verified, for one card or for all."""
    if arguments.task_id:
        with one_card(arguments.task_id, arguments.board) as supervisor:
            if arguments.receipts:
                print(json.dumps(supervisor.store.receipts(supervisor.task_id), indent=2))
            else:
                status = card_status(supervisor)
                render.show(arguments.format, status, render.status(status))
        return 0
    if arguments.receipts:
        raise NerveError("--receipts needs a card.")
    with every_card(arguments.board) as supervisors:
        done = [supervisor for supervisor in supervisors if supervisor.card().status == "done"]
        hidden = set() if arguments.all else set(done[:-_RECENT_CARDS])
        statuses = [card_status(s) for s in supervisors if s not in hidden]
    more = f"\n{len(hidden)} older finished card(s) are shown by --all." if hidden else ""
    render.show(arguments.format, {"cards": statuses}, render.overview(statuses) + more)
    return 0


def _accept(arguments: argparse.Namespace) -> int:
    """Settle what only a person can judge, and close the card if the rest is proved."""
    layout.refuse_workers("accept")
    settings = Settings(pass_env=tuple(arguments.pass_env), login_shell=False)
    with one_card(arguments.task_id, arguments.board, settings) as supervisor:
        accept = not arguments.reject
        settle(
            supervisor, getpass.getuser(), arguments.criteria, accept=accept, note=arguments.note
        )
        try:
            closed = close(supervisor, None)
            outcome = "The card is closed." if closed else "The card stays open."
        except BoardError as error:
            closed, outcome = False, f"The board did not close the card: {error}"
        status = card_status(supervisor)
    render.show(arguments.format, status, f"{render.report(status)}\n{outcome}")
    return 0 if closed or arguments.reject else 1
