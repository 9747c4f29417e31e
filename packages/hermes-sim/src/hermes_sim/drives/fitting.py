"""Estimate a car's brakes from its logged stops, and write them as a vehicle file."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
from attrs import frozen

from hermes_evidence import UsageError
from hermes_evidence._kit import documents
from hermes_evidence._kit.layout import SEAL
from hermes_evidence._kit.tables import html_table, printable, text_table
from hermes_sim.drives.folders import log_files
from hermes_sim.drives.outputs import write_output
from hermes_sim.drives.results import imported_from
from hermes_sim.drives.signals import period_s as period_of
from hermes_sim.drives.sources import StrPath
from hermes_sim.drives.stops import Stop, stops_in
from hermes_sim.formats.logs.maps import LogMap
from hermes_sim.world.vehicle import GRAVITY_MPS2, Brakes, Vehicle

MAX_STOPS = 200
# With no size of demand, only stops about as hard as the hardest are taken for full braking.
_FULL_SHARE = 0.85
_DOUBTFUL_SHARE = 0.5
_POOR_FIT = {"m/s": 0.3, "m": 0.2}


@frozen(kw_only=True)
class FittedFigure:
    """`error` is one standard error. Without one the logs do not tell, and `note` says why."""

    name: str
    value: float
    error: float | None
    note: str | None = None


@frozen(kw_only=True)
class BrakeFit:
    """The fitted `vehicle`, its `figures` with their errors, and a row for each of its `stops`."""

    vehicle: Vehicle
    figures: tuple[FittedFigure, ...]
    stops: tuple[dict[str, Any], ...]
    notes: tuple[str, ...]
    path: Path | None = None

    def to_rows(self) -> list[dict[str, Any]]:
        return [attrs.asdict(figure) for figure in self.figures]

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": "hermes.brake-fit",
            "schema_version": 1,
            "vehicle": self.path and str(self.path),
            "brakes": documents.to_plain(self.vehicle.brakes),
            "errors": {figure.name: figure.error for figure in self.figures},
            "figures": self.to_rows(),
            "stops": list(self.stops),
            "notes": list(self.notes),
        }

    def to_text(self) -> str:
        ending = [*self.notes, *([f"Wrote {self.path}"] if self.path else [])]
        tables = text_table(self.to_rows()), text_table(self.stops)
        return "\n\n".join([self._headline(), *tables, "\n".join(map(printable, ending))]).rstrip()

    def to_yaml(self) -> bytes:
        """The vehicle file, with the errors in a comment."""
        lines = [self._headline(), *text_table(self.to_rows(), indent="").splitlines(), *self.notes]
        comment = "".join(f"# {printable(line)}\n" for line in lines)
        return comment.encode() + documents.dump_yaml(self.vehicle)

    def _repr_html_(self) -> str:
        return html_table(self.to_rows(), self._headline()) + html_table(self.stops)

    def _headline(self) -> str:
        count = len(self.stops)
        return f"Brakes fitted to {count} stop{'s' * (count != 1)}. Each error is a standard error."


def _logs(given: Sequence[StrPath]) -> Iterator[Path]:
    for path in map(Path, given):
        yield from log_files(path) if path.is_dir() and not (path / SEAL).exists() else [path]


def _usable(stops: list[Stop]) -> list[Stop]:
    """Those of which the logs tell most."""
    for asks in "size", "onset", "nothing":
        if own := [stop for stop in stops if stop.asks == asks]:
            hardest = sorted(own, key=lambda stop: -stop.decel_mps2)[:MAX_STOPS]
            least = 0.0 if asks == "size" else _FULL_SHARE * hardest[0].decel_mps2
            return [stop for stop in own if stop in hardest and stop.decel_mps2 >= least]
    why = "the logs hold no stop: a braking at 2 m/s2 or more that takes off 1.5 m/s, with no gap"
    raise UsageError("cannot fit the brakes", why, fix="give a log of hard braking")


def _figure(name: str, value: float, error: float | None, note: str | None = None) -> FittedFigure:
    rounded = None if error is None else float(f"{error:.2g}")
    return FittedFigure(name=name, value=float(f"{value:.4g}"), error=rounded, note=note)


def _fitted(stops: list[Stop], base: Vehicle) -> BrakeFit:
    from hermes_sim.drives.brake_model import fit

    found, kept = fit(stops), "so it is not fitted"
    delay = _figure("delay_s", base.brakes.delay_s, None, f"no demand or pedal is logged, {kept}")
    delay = _figure("delay_s", *found.delay) if found.delay else delay
    jerk = _figure("jerk_mps3", *found.jerk)
    if found.jerk.error > _DOUBTFUL_SHARE * found.jerk.value:
        jerk = _figure(
            "jerk_mps3", base.brakes.jerk_mps3, None, f"the samples do not show it, {kept}"
        )
    period_s = min(period_of(stop.observed) for stop in stops)
    if found.jerk.value > (fastest := 2 * found.decel.value / period_s):
        note = "the braking rises within one sample, so the jerk is at least this"
        jerk = _figure("jerk_mps3", fastest, None, note)
    decel = _figure("max_decel_mps2", *found.decel)
    if stops[0].asks != "size":
        decel = attrs.evolve(decel, note="what these stops reached; the brakes may give more")
    elif not found.saturated:
        note = "no stop asked for more than the car gave, so its brakes give at least this"
        decel = _figure("max_decel_mps2", found.decel.value, None, note)
    brakes = Brakes(delay_s=delay.value, jerk_mps3=jerk.value, max_decel_mps2=decel.value)
    friction = min(max(base.friction, math.ceil(100 * decel.value / GRAVITY_MPS2) / 100), 2.0)
    rows, poor = [], 0
    for stop, own_delay, misfit in zip(stops, found.delays, found.misfits, strict=True):
        unit = "m" if stop.is_distance else "m/s"
        poor += misfit > _POOR_FIT[unit] + 2 * stop.noise
        rows.append(
            {
                "log": stop.name,
                "at_s": stop.at_s,
                "from_kph": round(stop.speed_mps * 3.6, 1),
                "delay_s": None if stop.asks == "nothing" else round(own_delay, 3),
                "misfit": round(misfit, 4),
                "unit": unit,
            }
        )
    notes = [f"The model fits {poor} of the stops poorly, so trust the errors less."] * bool(poor)
    vehicle = attrs.evolve(base, brakes=brakes, friction=friction)
    return BrakeFit(
        vehicle=vehicle, figures=(delay, jerk, decel), stops=tuple(rows), notes=tuple(notes)
    )


def fit_brakes(
    logs: StrPath | Sequence[StrPath],
    out: StrPath | None = None,
    *,
    vehicle: StrPath | Vehicle | None = None,
    replace: bool = False,
    ego: str | int | None = None,
    map: StrPath | LogMap | None = None,
) -> BrakeFit:
    """Estimate the brakes' delay, jerk and deceleration from every stop in some logs.

    Args:
        logs: Logs of one car, folders of them, or their bundles.
        out: Where to write the vehicle file, if anywhere.
        vehicle: Gives all that is not fitted. By default it is the default car.
        replace: Whether a file at `out` may be replaced.
        ego: As for `judge_log`, like `map`.

    Returns:
        The vehicle, and the error of each figure.

    Raises:
        HermesError: A log cannot be read, or none has a stop.
    """
    if isinstance(vehicle, str | os.PathLike):
        vehicle = documents.load(vehicle, Vehicle)
    paths = _logs([logs] if isinstance(logs, str | os.PathLike) else logs)
    stops = [stop for path in paths for stop in stops_in(imported_from(path, ego=ego, map=map))]
    result = _fitted(_usable(stops), vehicle or Vehicle(name="fitted"))
    if out is None:
        return result
    return attrs.evolve(result, path=write_output(out, result.to_yaml(), replace=replace))
