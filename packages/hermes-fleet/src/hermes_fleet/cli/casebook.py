"""Commands for what ships: the casebook and the presets."""

from typing import Annotated

from typer import Argument

import hermes_fleet as fleet
from hermes_evidence._kit.cli import Format, emit, new_app, options, print_json
from hermes_evidence._kit.cli.options import DEFAULT_ARTIFACT_ROOT
from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.tables import text_table
from hermes_fleet.cli import experiments

app = new_app("Runnable lessons, each saying what it stands for and what it misses.")
presets_app = new_app("Vehicle profiles, weather and demand patterns, for --preset.")


@app.command("list")
def list_cases(output: options.OutputFormat = Format.TEXT) -> int:
    """List every case."""
    emit(fleet.open_casebook(), output)
    return 0


@app.command()
def run(
    name: Annotated[str, Argument(help="A case, as `casebook list` names it.")],
    fail_on_hold: experiments.FailOnHold = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    run_id: options.RunId = None,
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Run a case as an experiment, and seal its decision record."""
    spec = str(fleet.open_casebook().case(name).path)
    return experiments.run(spec, fail_on_hold, jobs, scheduler, run_id, artifact_root, output)


@presets_app.command("list")
def list_presets(output: options.OutputFormat = Format.TEXT) -> int:
    """List every shipped preset."""
    rows = to_plain(fleet.list_presets())
    if output is Format.JSON:
        print_json({"kind": "hermes.fleet-presets", "schema_version": 1, "presets": rows})
    else:
        print(text_table([{k: row[k] for k in ("category", "name", "title")} for row in rows]))
    return 0
