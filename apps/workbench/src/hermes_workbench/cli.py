"""`hermes report` and `hermes workbench`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hermes_evidence.cli import Format, command
from hermes_evidence.cli import options as shared
from hermes_evidence.cli.output import print_json
from hermes_evidence.tables import printable
from hermes_workbench.report import write_report

Host = Annotated[str, Option(metavar="ADDRESS", help="A numeric loopback address.")]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Do not open a browser.")]


@command("workbench")
def workbench(
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    host: Host = "127.0.0.1",
    port: Port = 8501,
    no_browser: NoBrowser = False,
) -> int:
    """Review and compare the bundles of a folder in a browser. It changes nothing."""
    from hermes_workbench.review.app import create_app
    from hermes_workbench.serving import serve

    serve(create_app(artifact_root), "Hermes workbench", host, port, browser=not no_browser)
    return 0


@command("report")
def report(
    bundle: Annotated[Path, Argument(metavar="DIR", help="A run, suite or assessment.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The page; by default beside the bundle.")
    ] = None,
    force: shared.Force = False,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Verify a bundle, and write it as one self-contained HTML page."""
    path = write_report(shared.locate(bundle, artifact_root), out, replace=force)
    if output is Format.JSON:
        print_json({"kind": "hermes.report", "schema_version": 1, "report": str(path)})
    else:
        print(printable(f"Report: {path}"))
    return 0
