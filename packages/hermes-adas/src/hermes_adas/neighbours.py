"""Another actor in the axes of the ego's lane, whether it was sensed or is the true state."""

from __future__ import annotations

from typing import NamedTuple


class Neighbour(NamedTuple):
    """`gap_m` runs along the lane from the ego's front to its rear, and is negative alongside.

    `offset_m` is its centre, left of the lane's. It moves at `pace_mps` along the lane and at
    `drift_mps` to the left. `length_m` and `width_m` are its shadows on the lane's axes, and
    `skew_rad` is its heading less the lane's.
    """

    id: int
    gap_m: float
    offset_m: float
    pace_mps: float
    drift_mps: float
    accel_mps2: float
    length_m: float
    width_m: float
    skew_rad: float

    @property
    def inward_mps(self) -> float:
        """How fast it nears the middle of the lane."""
        return -self.drift_mps if self.offset_m > 0 else self.drift_mps

    def beside_m(self, width_m: float) -> float:
        """The room between it and a strip of this width down the lane; negative inside it."""
        return abs(self.offset_m) - 0.5 * (self.width_m + width_m)
