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
@options.with_groups(without=["synchronize"])
def validate(
    *,
    paths: Annotated[list[Path], Argument(help="Scenarios, variation files, suites or folders.")],
    assignments: options.Assignments = None,
    reading: options.Reading,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Report every problem in one pass. Exits 0, or 40 if there is any."""
    parameters = options.parse_assignments(assignments)
    result = suites.validate(
        paths,
        parameters=parameters,
        ego=reading.ego,
        catalog_paths=reading.catalog_paths or (),
        ignore=reading.ignore or (),
    )
    emit(result, output)
    return result.exit_code


@app.command()
@options.with_groups(without=["synchronize"])
def show(
    *,
    path: Annotated[Path, Argument(help="A YAML or OpenSCENARIO file.")],
    assignments: options.Assignments = None,
    reading: options.Reading,
    resolved: Annotated[
        bool, Option("--resolved", help="Print it as self-contained YAML.")
    ] = False,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Show a scenario's parameters, starting poses and events, and what in it is ignored."""
    values = options.parse_assignments(assignments)
    description = describe(load_scenario(path, values, **reading.keywords()))
    if resolved:
        print(description.to_yaml(), end="")
    else:
        emit(description, output)
    return 0
