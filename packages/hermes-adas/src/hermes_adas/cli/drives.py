"""`hermes adas assess --drives`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import attrs
from attrs import frozen
from typer import Option

from hermes_evidence import UsageError
from hermes_evidence._kit.cli import Format, emit, progress_bar
from hermes_evidence._kit.plugins import installed
from hermes_sim.cli import options


@frozen
class LogOptions:
    """How the logs are read."""

    ego: Annotated[
        str | None, Option("--ego", metavar="NAME", help="With --drives: the car under test.")
    ] = None
    map: Annotated[
        Path | None, Option("--map", metavar="FILE", help="With --drives: the logs' channel map.")
    ] = None
    road: Annotated[
        Path | None, Option("--road", metavar="FILE", help="With --drives: their OpenDRIVE map.")
    ] = None

    def require_none(self) -> None:
        for name, value in attrs.asdict(self).items():
            if value is not None:
                raise UsageError(f"cannot use --{name}", "it is for logs", fix="add --drives DIR")


def refuse_beside_drives(
    driving: options.Driving, working: options.Working, more: Mapping[str, object]
) -> None:
    """An option of running would otherwise seem to have had an effect."""
    usual = attrs.asdict(options.Driving(policy="adas", vehicle=driving.vehicle))
    changed = {name: value != usual[name] for name, value in attrs.asdict(driving).items()}
    for name, given in {**changed, "scheduler": working.scheduler, **more}.items():
        if given:
            what = f"cannot use --{name.replace('_', '-')} with --drives"
            raise UsageError(what, "logs are scored, and nothing is run", fix="leave it out")


def assess_logs(
    protocol: str, drives: Path, reading: LogOptions, output: Format, *, report: bool, **more: Any
) -> int:
    from hermes_adas.recorded import assess_drives

    with progress_bar("Logs") as progress:
        result = assess_drives(protocol, drives, progress=progress, **attrs.asdict(reading), **more)
    try:
        if report and (reporter := installed("reporters").get("html")):
            result = attrs.evolve(result, report=reporter.load()(result))
    finally:  # The result is sealed, so it is shown even if its page cannot be written.
        emit(result, output)
    return result.exit_code
