"""`hermes workbench`, `hermes fleet studio` and `hermes report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hermes_evidence import UsageError
from hermes_evidence._kit.cli import Format, command, print_json
from hermes_evidence._kit.cli import options as shared
from hermes_evidence._kit.tables import printable
from hermes_workbench.report import Source, write_report, write_site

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


@command("fleet studio")
def studio(
    scenarios: Annotated[
        list[Path] | None,
        Argument(metavar="SCENARIO", help="Your own scenario files, to offer as regions."),
    ] = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    jobs: shared.Jobs = None,
    host: Host = "127.0.0.1",
    port: Port = 8502,
    no_browser: NoBrowser = False,
) -> int:
    """Watch a fleet's day, then test a change, in a browser."""
    from hermes_workbench.serving import serve
    from hermes_workbench.studio.app import create_studio

    app = create_studio(artifact_root, scenarios or (), jobs)
    serve(app, "FleetLab Studio", host, port, browser=not no_browser)
    return 0


def _simulated(scenario: Path, seed: int) -> Source:
    from hermes_workbench.fleet.sources import simulated

    return simulated(scenario, seed)


@command("report")
def report(
    bundles: Annotated[
        list[Path],
        Argument(metavar="DIR...", help="A run, suite, assessment, fleet record or day."),
    ],
    seed: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Also take fleet scenarios, and report this day of each."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The page; by default beside the bundle.")
    ] = None,
    site: Annotated[
        Path | None, Option(metavar="DIR", help="Write a folder of pages, for a static host.")
    ] = None,
    force: shared.Force = False,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Verify a bundle, and write it as one self-contained HTML page."""
    if out if site else len(bundles) > 1:
        fix = "write one with --out FILE, or several with --site DIR"
        raise UsageError("cannot write the report", "one file holds one bundle", fix=fix)
    paths = (shared.locate(bundle, artifact_root) for bundle in bundles)
    sources = (p if seed is None or p.is_dir() else _simulated(p, seed) for p in paths)
    if site:
        path = write_site(sources, site, replace=force)
    else:
        path = write_report(next(sources), out, replace=force)
    if output is Format.JSON:
        print_json({"kind": "hermes.report", "schema_version": 1, "report": str(path)})
    else:
        print(printable(f"Report: {path}"))
    return 0
