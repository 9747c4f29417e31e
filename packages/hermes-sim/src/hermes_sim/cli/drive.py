"""`hermes drive`. Its work is imported late, since NumPy is slow to load."""

import enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hermes_evidence._kit.cli import Command, Format, emit, new_app, print_json
from hermes_evidence._kit.cli import options as shared
from hermes_evidence._kit.tables import printable

app = new_app("Judge, replay and fit drives that Hermes did not run. It only reads files.")
main = Command("drive", app)

File = Annotated[Path, Argument(metavar="FILE", help="CSV, Parquet, MDF4, .osi or MCAP.")]
Ego = Annotated[str | None, Option("--ego", metavar="NAME", help="The car under test, or its id.")]
Map = Annotated[Path | None, Option("--map", metavar="FILE", help="What the log's columns hold.")]
Road = Annotated[Path | None, Option("--road", metavar="FILE", help="The OpenDRIVE map it is on.")]
From = Annotated[
    float | None, Option("--from", metavar="SECONDS", help="Begin this long after the log's start.")
]
To = Annotated[
    float | None, Option("--to", metavar="SECONDS", help="End this long after the log's start.")
]


class Driver(enum.StrEnum):
    HOLD = "hold"
    REPLAY = "replay"


@app.command()
def judge(
    file: File,
    ego: Ego = None,
    log_map: Map = None,
    road: Road = None,
    from_s: From = None,
    to_s: To = None,
    vehicle: Annotated[
        Path | None, Option(metavar="FILE", help="The car's brakes, for what it could avoid.")
    ] = None,
    gate_config: shared.GateConfig = None,
    run_id: shared.RunId = None,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Read a log, judge it, and seal the evidence. Exits 0, 10 or 20 by the verdict."""
    from hermes_sim.drives import judge_log

    result = judge_log(
        file,
        ego=ego,
        map=log_map,
        road=road,
        from_s=from_s,
        to_s=to_s,
        vehicle=vehicle,
        gate=gate_config,
        run_id=run_id,
        artifact_root=artifact_root,
    )
    emit(result, output)
    return result.exit_code


@app.command("map")
def draft(
    file: File,
    ego: Ego = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save it here.")] = None,
    force: shared.Force = False,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Draft a channel map from a log's columns, or show the map of a known format."""
    from hermes_sim.drives import draft_map

    text = draft_map(file, out, ego=ego, replace=force)
    if output is Format.JSON:
        print_json({"map": text, "file": out and str(out)})
    else:
        print("\n".join(map(printable, [f"Wrote {out}"] if out else text.splitlines())))
    return 0


@app.command()
def scenario(
    file: Annotated[Path, Argument(metavar="FILE", help="A log, or the bundle of one.")],
    ego: Ego = None,
    log_map: Map = None,
    road: Road = None,
    list_only: Annotated[bool, Option("--list", help="Only list the critical moments.")] = False,
    moment: Annotated[int | None, Option(metavar="N", help="Take this moment's window.")] = None,
    from_s: From = None,
    to_s: To = None,
    driver: Annotated[
        Driver, Option(case_sensitive=False, help="With replay, the driver brakes as in the log.")
    ] = Driver.HOLD,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default named after the log.")
    ] = None,
    force: shared.Force = False,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Write a scenario in which the others replay and a controller takes the ego."""
    from hermes_sim.drives import make_scenario

    result = make_scenario(
        shared.locate(file, artifact_root),
        out,
        moment=moment,
        from_s=from_s,
        to_s=to_s,
        driver=driver.value,
        list_only=list_only,
        replace=force,
        ego=ego,
        map=log_map,
        road=road,
    )
    emit(result, output)
    return 0


@app.command()
def fit(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Logs, folders or bundles.")],
    ego: Ego = None,
    log_map: Map = None,
    vehicle: Annotated[
        Path | None, Option(metavar="FILE", help="Gives all that is not fitted.")
    ] = None,
    out: Annotated[Path, Option(metavar="FILE", help="The vehicle file.")] = Path("vehicle.yaml"),
    force: shared.Force = False,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Estimate brake delay, jerk and deceleration from logged stops, and write a vehicle file."""
    from hermes_sim.drives import fit_brakes

    logs = [shared.locate(file, artifact_root) for file in files]
    emit(fit_brakes(logs, out, vehicle=vehicle, replace=force, ego=ego, map=log_map), output)
    return 0
