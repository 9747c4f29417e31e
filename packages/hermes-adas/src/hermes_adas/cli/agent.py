"""`hermes agent`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import attrs
from typer import Argument, Option

import hermes_adas
from hermes_adas.agent import Controller, Level, Settings, Toolbox
from hermes_adas.agent.audit import read_log
from hermes_adas.agent.toolbox import TOOLS
from hermes_adas.cli.options import Run
from hermes_evidence import UsageError
from hermes_evidence._kit import documents
from hermes_evidence._kit.cli import Command, Format, emit, new_app, print_json
from hermes_evidence._kit.cli import options as shared
from hermes_evidence._kit.tables import printable, text_table

app = new_app("Triage failures, and give agents tools without authority.")
main = Command("agent", app)

ProposalFile = Annotated[
    Path | None, Option("--proposal", metavar="FILE", help="An agent's own view, with citations.")
]
Config = Annotated[Path | None, Option(metavar="FILE", help="The owner's settings.")]
Root = Annotated[Path | None, Option(metavar="DIR", help="No tool leaves it; by default this one.")]
Controllers = Annotated[
    list[str] | None,
    Option("--controller", metavar="NAME=POLICY", help="List a controller; repeatable."),
]
Allow = Annotated[
    Level | None, Option("--level", case_sensitive=False, help="The highest; by default EXECUTE.")
]
MaxRuns = Annotated[int | None, Option(min=0, metavar="N", help="Runs a session; by default 8.")]
MaxCalls = Annotated[
    int | None, Option(min=0, metavar="N", help="Calls a session; by default 200.")
]
_SESSION = Option(metavar="NAME", help="Calls with one name share a budget.")


def _settings(
    config: Path | None, root: Path | None, controllers: list[str] | None = None, **given: Any
) -> Settings:
    settings = Settings.load(config) if config else Settings()
    listed = dict(settings.controllers)
    for text in controllers or ():
        name, _, policy = (part.strip() for part in text.partition("="))
        if not name or not policy:
            fix = "write NAME=POLICY, such as mine=my_aeb.py:MyAeb"
            raise UsageError(f"cannot list the controller {text}", "it needs a name", fix=fix)
        listed[name] = Controller(policy=policy)
    given = {name: value for name, value in given.items() if value is not None}
    return attrs.evolve(settings, root=str(root or settings.root), controllers=listed, **given)


@app.command()
def triage(
    run: Run,
    proposal: ProposalFile = None,
    no_record: Annotated[bool, Option("--no-record", help="Write nothing beside it.")] = False,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Name the cause of a run's failure, or group a suite's failures by cause."""
    result = hermes_adas.triage(
        run, proposal=proposal, record=not no_record, artifact_root=artifact_root
    )
    emit(result, output)
    return 0


@app.command()
def check_citations(
    run: Run,
    proposal: ProposalFile = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Resolve each citation again. Exits 30 if one is made up or stale."""
    report = hermes_adas.check_citations(run, proposal=proposal, artifact_root=artifact_root)
    emit(report, output)
    return report.exit_code


@app.command()
def tools(output: shared.OutputFormat = Format.TEXT) -> int:
    """List every tool, with its level and arguments."""
    described = [tool.describe() for tool in TOOLS.values()]
    if output is Format.JSON:
        print_json({"kind": "hermes.agent-catalogue", "schema_version": 1, "tools": described})
        return 0
    rows = [
        {
            "tool": tool["name"],
            "level": tool["level"],
            "costs": "a run" if tool["costs_a_run"] else None,
            "arguments": " ".join(
                name if name in tool["arguments"]["required"] else f"[{name}]"
                for name in tool["arguments"]["properties"]
            ),
        }
        for tool in described
    ]
    print(f"{text_table(rows)}\n\nNo tool approves. --format json gives descriptions and types.")
    return 0


@app.command()
def call(
    tool: Annotated[str, Argument(help="A name from `hermes agent tools`.")],
    arguments: Annotated[str, Argument(help="A JSON object.")] = "{}",
    config: Config = None,
    root: Root = None,
    controllers: Controllers = None,
    level: Allow = None,
    max_runs: MaxRuns = None,
    max_calls: MaxCalls = None,
    session: Annotated[str, _SESSION] = "command-line",
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Call one tool, under the same checks as over MCP. Exits 0 if it answers, whatever it says."""
    document = documents.parse(arguments.encode(errors="surrogateescape"), "arguments.json")
    settings = _settings(
        config, root, controllers, level=level, max_runs=max_runs, max_calls=max_calls
    )
    given = documents.structure(document, dict[str, Any])
    answer = Toolbox(settings, session=session).call(tool, given)
    if output is Format.JSON:
        print_json(answer)
    else:
        print(documents.dump_yaml(answer).decode(), end="")
    return 0


@app.command()
def serve(
    config: Config = None,
    root: Root = None,
    controllers: Controllers = None,
    level: Allow = None,
    max_runs: MaxRuns = None,
    max_calls: MaxCalls = None,
    session: Annotated[str | None, _SESSION] = None,
) -> int:
    """Serve the tools over MCP, on standard input and output."""
    from hermes_adas.agent import server

    settings = _settings(
        config, root, controllers, level=level, max_runs=max_runs, max_calls=max_calls
    )
    toolbox = Toolbox(settings, session=session)
    where = f"{toolbox.settings.root} at the level {settings.level}, as {toolbox.session}"
    print(printable(f"Serving {where}"), file=sys.stderr)
    server.serve(toolbox)
    return 0


@app.command()
def audit(
    config: Config = None, root: Root = None, output: shared.OutputFormat = Format.TEXT
) -> int:
    """Check the audit log's hash chain, and list its calls. Exits 30 if it was changed."""
    entries, head = read_log(_settings(config, root).audit_path)
    if output is Format.JSON:
        print_json(
            {
                "kind": "hermes.agent-audit-log",
                "schema_version": 1,
                "head": head,
                "entries": entries,
            }
        )
        return 0
    calls: dict[tuple[str, int], dict[str, object]] = {}
    for entry in entries:
        row = calls.setdefault(
            (entry["session"], entry["call"]),
            {name: entry[name] for name in ("time", "session", "tool")} | {"status": "unfinished"},
        )
        if entry["event"] == "result":
            row |= {
                "status": entry["status"],
                "about": str(entry.get("why", entry.get("run", "")))[:100],
            }
    print(f"{text_table(list(calls.values()))}\n\nThe chain holds. Its head is {head}")
    return 0
