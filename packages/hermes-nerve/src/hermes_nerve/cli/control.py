"""The `remote`, `matrix`, `stats` and `label` commands."""

from __future__ import annotations

import argparse
import contextlib
import json
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..control.decisions.calibration import label as label_decision
from ..control.decisions.stats import stats as board_stats
from ..errors import NerveError
from ..hosts.hermes_agent import layout, tools
from ..matrix import ARMS, Matrix, read_cards
from ..supervision.store import Store
from ..text import printable, suggestion
from . import matrix_report, render

_REMOTE = {
    "delegate": "nerve_remote_delegate_task",
    **{name: f"nerve_remote_worker_{name}" for name in ("status", "result", "cancel", "control")},
}


def add(command: Callable[..., argparse.ArgumentParser]) -> None:
    actions = command("remote", _remote).add_subparsers(metavar="ACTION", required=True)
    for name, tool in _REMOTE.items():
        _add_tool(actions, name, tools.schemas()[tool])

    sub = command("matrix", _matrix, "format")
    sub.add_argument("cards", metavar="CARD.md", type=Path, nargs="+")
    sub.add_argument("--workspace", metavar="DIR", type=Path, default=Path(), help="default: .")
    sub.add_argument("--out", metavar="DIR", type=Path, required=True, help="give again to resume")
    sub.add_argument(
        "--arms", default="plain,rules", help=f"of {','.join(ARMS)}; default: %(default)s"
    )
    sub.add_argument("--repeat", metavar="N", type=_count, default=1)
    sub.add_argument("--profile", metavar="P", dest="nerve_profile", help="the workers' profile")
    sub.add_argument("--max-turns", metavar="N", type=_count, default=100)
    sub.add_argument("--timeout", metavar="SECONDS", type=_count, default=3600, help="for one run")
    sub.add_argument("--max-tokens", metavar="N", type=_count, default=2_000_000, help="likewise")
    sub.add_argument("--scripted", action="store_true", help="declare the models to be stand-ins")

    command("stats", _stats, "board", "format")
    sub = command("label", _label, "board")
    sub.add_argument("decision_id", metavar="DECISION")
    sub.add_argument("answers", metavar="ANSWER", nargs="+", help="or QUESTION=ANSWER for each")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _add_tool(actions: Any, name: str, schema: dict[str, Any]) -> None:
    about = schema["description"].replace(_REMOTE["result"], "`remote result`")
    sub = actions.add_parser(name, help=about, description=about)
    sub.set_defaults(nerve_tool=schema["name"])
    for field, rule in schema["parameters"]["properties"].items():
        options: dict[str, Any] = {"help": rule.get("description"), "default": None}
        if rule["type"] == "boolean":
            options["action"] = "store_true"
        else:
            options |= {"type": int if rule["type"] == "integer" else str}
            options |= {"choices": rule["enum"]} if "enum" in rule else {"metavar": field.upper()}
        # The host takes --profile for itself, wherever it stands.
        flag = "remote-profile" if field == "profile" else field.replace("_", "-")
        sub.add_argument(f"--{flag}", dest=f"tool_{field}", **options)
    sub.add_argument("--profile", metavar="P", dest="nerve_profile", help="has the hosts' settings")
    sub.add_argument("--format", choices=("text", "json"), default="text")


def _profile(arguments: argparse.Namespace) -> str:
    profile = (arguments.nerve_profile or layout.current_profile()).lower()
    layout.profile_home(profile)
    return profile


def _remote(arguments: argparse.Namespace) -> int:
    """Run a card on an SSH host, follow it, and collect its result."""
    layout.refuse_workers("remote")
    given = {name[5:]: value for name, value in vars(arguments).items() if name[:5] == "tool_"}
    if given.get("task") == "-":
        given["task"] = sys.stdin.read().removeprefix("\ufeff")
    if given.get("repository"):
        given["repository"] = str(Path(given["repository"]).expanduser().absolute())
    call = getattr(arguments, "nerve_call", None)  # Set where this process is the host.
    tool = arguments.nerve_tool
    result = json.loads(
        call(tool, given) if call else _through_host(_profile(arguments), tool, given)
    )
    if "error" in result:
        raise NerveError(result["error"])
    render.show(arguments.format, result, render.remote(result))
    if tool == _REMOTE["result"]:
        return int(result.get("card_status") != "done" or result["fenced"])
    return int(bool(result.get("problem")))


def _through_host(profile: str, tool: str, given: dict[str, Any]) -> str:
    """Only the host can read a profile's settings, and claim a card."""
    try:
        printed = layout.run(profile, layout.PLUGIN_ID, "call", feed=json.dumps([tool, given]))
    except NerveError as error:
        if "invalid choice" not in str(error):
            raise
        raise NerveError(f"First run: hermes-nerve install --profile {profile}") from None
    return printed.strip().rpartition("\n")[2]


def _matrix(arguments: argparse.Namespace) -> int:
    """Run the same cards with no supervision and with each backend, and compare."""
    layout.refuse_workers("matrix")
    arms = list(dict.fromkeys(arguments.arms.lower().replace(",", " ").split()))
    for arm in arms or [""]:
        if arm not in ARMS:
            raise NerveError(f"There is no arm {arm!r}. {suggestion(arm, ARMS)}")
    worker = {"profile": _profile(arguments), "timeout_seconds": arguments.timeout}
    worker |= {"max_turns": arguments.max_turns, "max_tokens": arguments.max_tokens}
    matrix = Matrix(arguments.out, arguments.workspace, read_cards(arguments.cards), worker)

    def tell(line: str) -> None:
        print(printable(line), file=sys.stderr, flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it ends its worker too.
    record = matrix.run(arms, arguments.repeat, tell, scripted=arguments.scripted)
    summary = matrix_report.summarise(record)
    render.show(arguments.format, summary, matrix_report.text(summary))
    return int(bool(summary["not_measured"]))


def _records(board: str | None) -> contextlib.closing[Store]:
    known, name = layout.boards(), board or layout.current_board()
    if name not in known:
        raise NerveError(f"There is no board {name!r}. {suggestion(name, known)}")
    path = layout.records_beside(known[name])
    return contextlib.closing(Store(path if path.exists() else None))


def _stats(arguments: argparse.Namespace) -> int:
    """Show a board's counters, and each backend's calibration."""
    with _records(arguments.board) as store:
        counters = board_stats(store)
    render.show(arguments.format, counters, render.stats(counters))
    return 0


def _label(arguments: argparse.Namespace) -> int:
    """Record which answer to a decision proved right."""
    layout.refuse_workers("label")
    given = arguments.answers
    if len(given) > 1 and not all("=" in answer for answer in given):
        raise NerveError("Give one ANSWER, or QUESTION=ANSWER for each question.")
    outcome = dict(answer.split("=", 1) for answer in given) if "=" in given[0] else given[0]
    with _records(arguments.board) as store:
        labelled = label_decision(store, arguments.decision_id, outcome)
    print(f"{len(labelled['answers'])} answer(s) of this decision have a label.")
    return 0
