"""The command line's grammar."""

import argparse
from pathlib import Path

from .. import __version__
from .samples import EXAMPLES

# Options may stand before or after a command, so only those given are set, over these.
DEFAULTS = {
    **dict.fromkeys(["command", "file", "db", "since", "last", "limit", "out", "otlp"]),
    **dict.fromkeys(["trusted_paths", "rules", "directory"]),
    **dict.fromkeys(["all_profiles", "all_sessions", "json", "force", "open"], False),
    "fail_on_deviation": False,
    **dict.fromkeys(["session_ids", "cards", "aliases", "hosts"]),
    "graph": "text",
}
EPILOG = """With no command, Flow draws the recorded history and writes an HTML report.
Exit codes: 0 done, 1 a deviation with --fail-on-deviation, 2 an error."""
Parser = argparse.ArgumentParser


def parse(argv: list[str] | None) -> argparse.Namespace:
    database, selectors, checks, output = _database(), _selectors(), _checks(), _output()
    parser = Parser(
        prog="hermes-flow",
        usage="%(prog)s [COMMAND] [options]",
        description="See what your agents did, from the history that they already keep.",
        epilog=EPILOG,
        parents=[database, selectors, checks, output],
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"hermes-flow {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog=parser.prog)

    def command(name: str, summary: str, *parents: Parser) -> Parser:
        return commands.add_parser(
            name,
            help=summary,
            description=summary,
            parents=parents,
            argument_default=argparse.SUPPRESS,
        )

    file_help = "a transcript, spans, an export, event rows or a saved report (default: history)"
    sessions = command("sessions", "list recorded runs, newest first", database, selectors)
    sessions.add_argument("--limit", type=_positive, metavar="N", help="how many (default 20)")
    sessions.add_argument("--json", action="store_true", help="print JSON")

    show = command("show", "report on a JSON or JSONL file", database, selectors, checks, output)
    show.add_argument("file", nargs="?", metavar="FILE", help=file_help)

    actions = command("baseline", "make a trusted-paths file").add_subparsers(required=True)
    create = actions.add_parser(
        "create",
        help="trust every connection of a known-good run",
        parents=[database, selectors],
        argument_default=argparse.SUPPRESS,
    )
    create.add_argument("file", nargs="?", metavar="FILE", help=file_help)
    create.add_argument("--out", type=_path, help="a new file (default trusted-paths.json)")
    create.add_argument(
        "--alias", dest="aliases", action="append", metavar="OLD=NEW", help="count OLD as NEW"
    )

    diff = command("diff", "show what changed between two runs", database)
    for side in ("before", "after"):
        diff.add_argument(side, metavar=side.upper(), help="a file, a card id or session ids")
    diff.add_argument("--json", action="store_true", help="print JSON")
    diff.add_argument(
        "--fail-on-deviation", action="store_true", help="exit 1 if AFTER adds a connection"
    )

    demo = command("demo", "report on a made-up example", checks, output)
    demo.add_argument("example", nargs="?", choices=list(EXAMPLES), default=next(iter(EXAMPLES)))
    examples = command("examples", "list the examples, or copy their files")
    examples.add_argument("--directory", type=_path, help="copy them here")
    prototype = command("prototype", "run five scripted agents and report on them", checks, output)
    prototype.add_argument("--directory", type=_path, help="keep their files in this new folder")

    record = command("record", "switch the recorder of exact roles, hand-offs and durations")
    record.add_argument("state", choices=["on", "off", "status"])
    install = command("install", "add `hermes flow` to Hermes Agent, as a directory plugin")
    uninstall = command("uninstall", "remove that plugin")
    for each in (record, install, uninstall):
        each.add_argument("--all-profiles", action="store_true", help="in every profile")
    options = parser.parse_args(argv, argparse.Namespace(**DEFAULTS))
    if options.all_sessions and (options.session_ids or options.cards):
        parser.error("--all-sessions does not go with --session-id or --card")
    return options


def _group(title: str) -> tuple[Parser, "argparse._ArgumentGroup"]:
    parser = Parser(add_help=False, argument_default=argparse.SUPPRESS)
    return parser, parser.add_argument_group(title)


def _database() -> Parser:
    parser, group = _group("where to read")
    group.add_argument(
        "--host",
        dest="hosts",
        action="append",
        metavar="NAME",
        help="claude-code, codex or hermes-agent (default: each that has history here)",
    )
    group.add_argument("--db", type=_path, help="a state.db, or a host's folder")
    group.add_argument("--all-profiles", action="store_true", help="every Hermes Agent profile")
    return parser


def _selectors() -> Parser:
    parser, group = _group("what to select")
    group.add_argument(
        "--session-id",
        dest="session_ids",
        action="append",
        metavar="ID[,ID]",
        help="these sessions and their descendants",
    )
    group.add_argument("--all-sessions", action="store_true", help="everything (the default)")
    group.add_argument(
        "--card",
        dest="cards",
        action="append",
        metavar="ID[,ID]",
        help="every attempt at these cards",
    )
    group.add_argument("--since", metavar="TIME", help="activity since 12h, 7d or 2026-03-01")
    group.add_argument("--last", type=_positive, metavar="N", help="the newest N session trees")
    return parser


def _checks() -> Parser:
    parser, group = _group("what to check")
    group.add_argument(
        "--compare-with-trusted-paths",
        dest="trusted_paths",
        type=_path,
        metavar="FILE",
        help="mark the connections that this baseline lacks",
    )
    group.add_argument("--rules", type=_path, metavar="FILE", help="check these order rules")
    group.add_argument(
        "--fail-on-deviation", action="store_true", help="exit 1 on a new connection or broken rule"
    )
    return parser


def _output() -> Parser:
    parser, group = _group("what to write")
    group.add_argument("--out", type=_path, help="the HTML report (default: a new file, here)")
    group.add_argument("--force", action="store_true", help="replace an existing report")
    group.add_argument("--open", action="store_true", help="open the report in a browser")
    group.add_argument("--json", action="store_true", help="print JSON; HTML only if asked for")
    group.add_argument(
        "--graph",
        nargs="?",
        const="text",
        choices=["text", "mermaid", "none"],
        help="what to print",
    )
    group.add_argument("--limit", type=_positive, metavar="N", help="runs to print (default 50)")
    group.add_argument("--otlp", type=_path, metavar="FILE", help="also write OpenTelemetry spans")
    return parser


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)
