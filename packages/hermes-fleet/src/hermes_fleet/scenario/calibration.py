"""The file that `hermes fleet calibrate` writes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from attrs import field, frozen

from hermes_evidence._kit import documents
from hermes_evidence._kit.documents import FieldError, limits
from hermes_evidence._kit.encoding import sha256
from hermes_fleet.scenario.periods import check_hourly
from hermes_fleet.scenario.settings import Settings

SLOWEST, FASTEST = 0.02, 10.0


@frozen(kw_only=True)
class HeldOutError:
    """Modelled minus observed trip times, on days that the fit never saw."""

    days: int
    trips: int
    mean_absolute_s: float
    median_absolute_fraction: float
    bias_s: float
    uncalibrated_mean_absolute_s: float

    def __str__(self) -> str:
        return (
            f"trip times are off by {self.mean_absolute_s:.0f} s on average "
            f"({self.uncalibrated_mean_absolute_s:.0f} s with no speed factors), "
            f"{self.median_absolute_fraction:.0%} at the median, with a bias of "
            f"{self.bias_s:+.0f} s, over {self.trips:,} trips on {self.days} held-out days"
        )


@frozen(kw_only=True)
class Calibration:
    """`speed_factors` multiply the network's speeds, by hour. `sigma` is the spread left over."""

    kind: Literal["hermes.fleet-calibration"] = "hermes.fleet-calibration"
    schema_version: Literal[1] = 1
    network_sha256: str
    trips_sha256: str
    fit_dates: tuple[str, ...]
    held_out_dates: tuple[str, ...]
    speed_factors: tuple[float, ...]
    sigma: float = field(validator=limits(ge=0, le=1.5))
    held_out_error: HeldOutError

    def __attrs_post_init__(self) -> None:
        check_hourly(self.speed_factors, "speed_factors", least=SLOWEST)


def calibration_of(settings: Settings, files: Mapping[str, bytes]) -> Calibration | None:
    if (name := settings.travel.calibration) is None:
        return None
    calibration = documents.structure(documents.parse(files[name], name), Calibration)
    network_file = getattr(settings.network, "file", None)
    if network_file is None or sha256(files[network_file]) != calibration.network_sha256:
        why, fix = "it was fitted to another network", "run `hermes fleet calibrate` on this one"
        raise FieldError(why, "travel", "calibration", fix=fix)
    return calibration
