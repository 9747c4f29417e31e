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
from ..hosts.hooks import doctor as hooks_doctor
from ..hosts.hooks import places
from ..hosts.hooks.task import named
from ..proof.prover import prover_for
from ..settings import Settings
from ..supervision.completion import close, settle
from ..supervision.status import card_status
from ..text import printable
from . import control, render, tasks

_RECENT_CARDS = 20


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="hermes-nerve",
        description="An agent's work counts as done only when its Definition of Done is proved.",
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
        if "hosts" in shared:
            which = sub.add_mutually_exclusive_group()
            about = "one Hermes Agent profile"
            which.add_argument("--profile", metavar="P", dest="nerve_profile", help=about)
            which.add_argument("--all-profiles", action="store_true", help="every profile")
            for client, title in places.CLIENTS.items():
                how: dict[str, Any] = {"action": "append_const", "const": client, "default": []}
                sub.add_argument(f"--{client}", dest="clients", help=f"{title}, here", **how)
            about = "with those two: in every folder, and not only in this repository"
            sub.add_argument("--user", action="store_true", help=about)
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
    sub.add_argument("--base", help="a Git revision or a folder; default: where the branch began")
    sub.add_argument("--explain", action="store_true", help="only show how each line is understood")

    command("install", _install, "hosts")
    command("uninstall", _uninstall, "hosts")
    command("doctor", _doctor, "format")

    sub = command("status", _status, "board", "format")
    sub.add_argument("task_id", metavar="CARD|TASK", nargs="?")
    sub.add_argument("--all", action="store_true", help="list the older ones too")
    about = "exit 1 unless it is proved; by default, the latest task in this folder"
    sub.add_argument("--check", action="store_true", help=about)
    sub.add_argument("--receipts", action="store_true", help="print the backend receipts as JSON")

    sub = command("accept", _accept, "board", "checks", "format")
    sub.add_argument("task_id", metavar="CARD|TASK")
    sub.add_argument("criteria", metavar="CRITERION", nargs="*", help="default: all that wait")
    sub.add_argument("--note", default="", help="why; the next worker reads a rejection's note")
    sub.add_argument("--reject", action="store_true", help="judge the criteria not met")

    command("drop", tasks.drop).add_argument("task_id", metavar="TASK")
    control.add(command)
    # What a controller runs over SSH, and so not in the help.
    subparsers.add_parser("remote-end").set_defaults(nerve_command=lambda _: remote_end.serve())
    return subparsers


def _verify(arguments: argparse.Namespace) -> int:
    """Try a Definition of Done on a folder, with no agent and no model."""
    contract = read_card(arguments.card, whole=arguments.card.name == DEFAULT_FILE)
    prover = prover_for(contract, arguments.workspace, arguments.base, arguments.pass_env)
    if arguments.explain:
        plan = prover.report()
        commands = {s.criterion.id: s.commands for s in plan.standings if s.commands}
        explained = {**contract.to_dict(), "hash": contract.hash, "commands": commands}
        render.show(arguments.format, explained, render.plan(plan))
        return 0
    report = prover.prove()
    render.show(arguments.format, report.to_dict(), render.report(report.to_dict()))
    return 0 if report.passed else 1


def _profiles(arguments: argparse.Namespace) -> list[str]:
    if arguments.all_profiles:
        return list(layout.profiles())
    if not (arguments.nerve_profile or arguments.clients):
        raise NerveError("Name the host: --claude-code, --codex, --profile P or --all-profiles.")
    return [arguments.nerve_profile.lower()] if arguments.nerve_profile else []


def _install(arguments: argparse.Namespace) -> int:
    """Set Nerve up in Claude Code, Codex or a Hermes Agent profile, after a backup."""
    layout.refuse_workers("install")
    profiles = _profiles(arguments)
    for profile in profiles:
        print(f"{profile}: Nerve is enabled and loads. Backup: {install.install(profile)}")
    if profiles:
        print("New workers are supervised. Restart a running gateway to give it Nerve too.")
    if arguments.clients:
        tasks.install_hooks(arguments)
    return 0


def _uninstall(arguments: argparse.Namespace) -> int:
    """Take Nerve out of a host again. Its records stay."""
    layout.refuse_workers("uninstall")
    for profile in _profiles(arguments):
        backup = install.uninstall(profile)
        print(
            f"{profile}: " + (f"Nerve is removed. Backup: {backup}" if backup else "no Nerve here.")
        )
    tasks.uninstall_hooks(arguments)
    return 0


def _doctor(arguments: argparse.Namespace) -> int:
    """Take trial work through refusal and completion, wherever Nerve is installed."""
    checks = list(hooks_doctor.checks(Path.cwd()))
    if not checks or doctor.is_in_use():
        checks += doctor.checks()
    rows = [dict(zip(("name", "status", "detail"), check, strict=True)) for check in checks]
    text = render.table([(status, name, detail) for name, status, detail in checks])
    render.show(arguments.format, {"checks": rows}, text)
    return int(any(status == "FAIL" for _, status, _ in checks))


def _status(arguments: argparse.Namespace) -> int:
    """Show what is claimed, observed and verified, for one card or task, or for all."""
    if arguments.task_id and (task_id := named(arguments.task_id)):
        return tasks.show(task_id, arguments)
    if arguments.check and not arguments.task_id:
        return tasks.check_latest(arguments)
    if arguments.task_id:
        with one_card(arguments.task_id, arguments.board) as supervisor:
            status = card_status(supervisor)
            if arguments.receipts:
                print(json.dumps(supervisor.store.receipts(supervisor.task_id), indent=2))
            else:
                render.show(arguments.format, status, render.status(status))
        return int(arguments.check and status["phase"] != "COMPLETE")
    if arguments.receipts:
        raise NerveError("--receipts needs a card.")
    with every_card(arguments.board) as supervisors:
        done = [supervisor for supervisor in supervisors if supervisor.card().status == "done"]
        hidden = set() if arguments.all else set(done[:-_RECENT_CARDS])
        statuses = [card_status(s) for s in supervisors if s not in hidden]
    more = f"\n{len(hidden)} older finished card(s) are shown by --all." if hidden else ""
    here = tasks.statuses(every=arguments.all)
    text = render.overview(statuses, here) + more
    render.show(arguments.format, {"cards": statuses, "tasks": here}, text)
    return 0


def _accept(arguments: argparse.Namespace) -> int:
    """Settle what only a person can judge, and finish the work if the rest is proved."""
    layout.refuse_workers("accept")
    if named(arguments.task_id):
        return tasks.accept(arguments)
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
