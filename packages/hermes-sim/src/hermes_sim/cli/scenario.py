"""`hermes scenario`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hermes_evidence._kit.cli import Command, Format, emit, new_app
from hermes_evidence._kit.cli import options as shared
from hermes_sim import load_scenario, suites
from hermes_sim.cli import options
from hermes_sim.evaluation.inspection import describe

app = new_app("Check and inspect scenarios.")
main = Command("scenario", app)


@app.command()
def validate(
    paths: Annotated[list[Path], Argument(help="Scenarios, variation files, suites or folders.")],
    assignments: options.Assignments = None,
    ego: options.Ego = None,
    catalog_paths: options.CatalogPaths = None,
    ignore: options.Ignore = None,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Report every problem in one pass. Exits 0, or 40 if there is any."""
    result = suites.validate(
        paths,
        parameters=options.parse_assignments(assignments),
        ego=ego,
        catalog_paths=catalog_paths or (),
        ignore=ignore or (),
    )
    emit(result, output)
    return result.exit_code


@app.command()
def show(
    path: Annotated[Path, Argument(help="A YAML or OpenSCENARIO file.")],
    assignments: options.Assignments = None,
    ego: options.Ego = None,
    catalog_paths: options.CatalogPaths = None,
    ignore: options.Ignore = None,
    resolved: Annotated[
        bool, Option("--resolved", help="Print it as self-contained YAML.")
    ] = False,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Show a scenario's parameters, starting poses and events, and what in it is ignored."""
    values = options.parse_assignments(assignments)
    description = describe(
        load_scenario(path, values, ego=ego, catalog_paths=catalog_paths or (), ignore=ignore or ())
    )
    if resolved:
        print(description.to_yaml(), end="")
    else:
        emit(description, output)
    return 0
