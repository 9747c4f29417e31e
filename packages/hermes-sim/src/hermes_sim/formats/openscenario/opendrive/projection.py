"""Latitude and longitude on a map's plane, by Krüger's series for transverse Mercator."""

from __future__ import annotations

import re

from hermes_evidence._kit.documents import FieldError
from hermes_evidence.portable import atan2, exp, log, pi, sincos, sqrt

# WGS 84. GRS 80 differs from it by a tenth of a millimetre.
_RADIUS_M, _FLATTENING = 6_378_137.0, 1 / 298.257223563
_N = _FLATTENING / (2 - _FLATTENING)
_ECCENTRICITY = sqrt(_FLATTENING * (2 - _FLATTENING))
_MERIDIAN_M = _RADIUS_M / (1 + _N) * (1 + _N * _N / 4)
_SERIES = (
    _N * (1 / 2 - _N * (2 / 3 - _N * 5 / 16)),
    _N * _N * (13 / 48 - _N * 3 / 5),
    _N * _N * _N * 61 / 240,
)
_DEGREE = pi / 180


def projected(reference: str, latitude_rad: float, longitude_rad: float) -> tuple[float, float]:
    """`reference` is a PROJ string. Raises FieldError for one that this does not cover."""
    given = dict(re.findall(r"\+(\w+)=?(\S*)", reference))
    ellipsoid = given.get("ellps", given.get("datum", "WGS84")).upper()
    kind = given.get("proj", "tmerc" if "lat_0" in given else None)
    if kind not in ("tmerc", "etmerc", "utm") or ellipsoid not in ("WGS84", "GRS80", "NAD83"):
        why = "the map's geoReference is not a tmerc or utm projection on WGS 84 or GRS 80"
        raise FieldError(why, fix="use a WorldPosition")
    try:
        if kind == "utm":
            given = {"lon_0": str(6 * int(given["zone"]) - 183), "k": "0.9996", "x_0": "5e5"} | (
                {"y_0": "1e7"} if "south" in given else {}
            )
        lat_0, lon_0, x_0, y_0 = (float(given.get(n, 0)) for n in ("lat_0", "lon_0", "x_0", "y_0"))
        scale = float(given.get("k_0", given.get("k", 1)))
        x, y = _plane(latitude_rad, longitude_rad - lon_0 * _DEGREE)
        return x_0 + scale * x, y_0 + scale * (y - _plane(lat_0 * _DEGREE, 0.0)[1])
    except (KeyError, ValueError, ArithmeticError):
        why = "it cannot be projected by the map's geoReference"
        raise FieldError(why, fix="check both, and that degrees are not given as radians") from None


def _atanh(value: float) -> float:
    return 0.5 * log((1 + value) / (1 - value))


def _hyperbolic(value: float) -> tuple[float, float]:
    growth = exp(value)
    return 0.5 * (growth - 1 / growth), 0.5 * (growth + 1 / growth)


def _plane(latitude: float, longitude: float) -> tuple[float, float]:
    if not abs(latitude) < pi / 2:
        raise ValueError(latitude)
    sine, (sin_lon, cos_lon) = sincos(latitude)[0], sincos(longitude)
    t, secant = _hyperbolic(_atanh(sine) - _ECCENTRICITY * _atanh(_ECCENTRICITY * sine))
    north = y = atan2(t, cos_lon)
    east = x = _atanh(sin_lon / secant)
    for number, weight in enumerate(_SERIES, 1):
        (sin, cos), (sinh, cosh) = sincos(2 * number * north), _hyperbolic(2 * number * east)
        x, y = x + weight * cos * sinh, y + weight * sin * cosh
    return _MERIDIAN_M * x, _MERIDIAN_M * y
