"""`hermes fixtures`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hermes_adas.demos import fixtures
from hermes_evidence._kit.cli import Command, Format, emit, new_app
from hermes_evidence._kit.cli import options as shared

app = new_app()
main = Command("fixtures", app)


@app.callback()
def group() -> None:
    """Example bundles to try the other commands on."""


@app.command()
def regenerate(
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default the artifact root's examples/.")
    ] = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Build the example bundles, or build them again."""
    emit(fixtures.regenerate(out or artifact_root / "examples"), output)
    return 0
