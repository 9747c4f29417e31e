"""Latitude and longitude on WGS 84, against the plane that touches the earth at a drive's start."""

from __future__ import annotations

import numpy as np
from attrs import frozen

from hermes_sim.formats.logs.samples import Floats

_RADIUS_M, _FLATTENING = 6_378_137.0, 1 / 298.257223563
_ECCENTRICITY_SQUARED = _FLATTENING * (2 - _FLATTENING)
_REFINEMENTS = 8


@frozen(repr=False)
class Plane:
    """Angles are in radians."""

    latitude: float
    longitude: float

    def local(self, latitudes: Floats, longitudes: Floats) -> tuple[Floats, Floats]:
        """Metres east and north."""
        out, up = _meridian(latitudes)
        own_out, own_up = _meridian(np.array(self.latitude))
        apart = longitudes - self.longitude
        further = out * np.cos(apart) - own_out
        north = np.cos(self.latitude) * (up - own_up) - np.sin(self.latitude) * further
        return out * np.sin(apart), north

    def turn(self, east_m: Floats) -> Floats:
        """How far true north is turned anticlockwise on the plane, this far east."""
        return east_m * float(np.tan(self.latitude)) / _RADIUS_M

    def geographic(self, east_m: Floats, north_m: Floats) -> tuple[Floats, Floats]:
        latitudes = np.full(len(east_m), self.latitude)
        longitudes = np.full(len(east_m), self.longitude)
        for _ in range(_REFINEMENTS):
            east, north = self.local(latitudes, longitudes)
            latitudes = latitudes + (north_m - north) / _RADIUS_M
            longitudes = longitudes + (east_m - east) / (_RADIUS_M * np.cos(latitudes))
        return latitudes, longitudes


def _meridian(latitudes: Floats) -> tuple[Floats, Floats]:
    """The distance from the earth's axis, and along it from the equator."""
    sin = np.sin(latitudes)
    normal = _RADIUS_M / np.sqrt(1 - _ECCENTRICITY_SQUARED * sin * sin)
    return normal * np.cos(latitudes), normal * (1 - _ECCENTRICITY_SQUARED) * sin
