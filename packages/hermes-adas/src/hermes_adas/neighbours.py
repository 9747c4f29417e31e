"""Another actor in the axes of the ego's lane, whether it was sensed or is the true state."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import mypyc_attr


@final
@mypyc_attr(acyclic=True)
class Neighbour:
    """`gap_m` runs along the lane from the ego's front to its rear, and is negative alongside.

    `offset_m` is its centre, left of the lane's. It moves at `pace_mps` along the lane and at
    `drift_mps` to the left. `length_m` and `width_m` are its shadows on the lane's axes, and
    `skew_rad` is its heading less the lane's.
    """

    def __init__(
        self,
        id: int,
        gap_m: float,
        offset_m: float,
        pace_mps: float,
        drift_mps: float,
        accel_mps2: float,
        length_m: float,
        width_m: float,
        skew_rad: float,
    ) -> None:
        self.id: Final = id
        self.gap_m: Final = gap_m
        self.offset_m: Final = offset_m
        self.pace_mps: Final = pace_mps
        self.drift_mps: Final = drift_mps
        self.accel_mps2: Final = accel_mps2
        self.length_m: Final = length_m
        self.width_m: Final = width_m
        self.skew_rad: Final = skew_rad

    @property
    def inward_mps(self) -> float:
        """How fast it nears the middle of the lane."""
        return -self.drift_mps if self.offset_m > 0 else self.drift_mps

    def beside_m(self, width_m: float) -> float:
        """The room between it and a strip of this width down the lane; negative inside it."""
        return abs(self.offset_m) - 0.5 * (self.width_m + width_m)

    def nearer_by(self, distance_m: float) -> Neighbour:
        return Neighbour(
            self.id,
            self.gap_m - distance_m,
            self.offset_m,
            self.pace_mps,
            self.drift_mps,
            self.accel_mps2,
            self.length_m,
            self.width_m,
            self.skew_rad,
        )
