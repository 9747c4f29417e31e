"""An Environment as the friction, light, fog and rain that it sets."""

from __future__ import annotations

import re

from hermes_evidence.portable import exp, pi
from hermes_sim.formats.openscenario.dialects import Dialect
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.scenario.actions import SetEnvironment
from hermes_sim.scenario.stage import MAX_FRICTION, MIN_FRICTION
from hermes_sim.world.weather import CLEAR_M, DAYLIGHT_LUX, MAX_LIGHT_LUX, MAX_RAIN_MMPH

_NIGHT_LUX = 0.1
_SUNSET_LUX = 400.0
# Civil twilight ends at 3.4 lux, with the sun 6 degrees below the horizon.
_DUSK_PER_DEGREE = 0.8
_DAY_HOURS = range(5, 21)
# What the older scale from 0 to 1 is taken to end at.
_VIOLENT_RAIN_MMPH = 50.0


def read_environment(environment: Element, dialect: Dialect) -> SetEnvironment | None:
    road, weather = environment.optional("RoadCondition"), environment.optional("Weather")
    sun, fog, rain = (
        weather.optional(tag) if weather else None for tag in ("Sun", "Fog", "Precipitation")
    )
    clock = environment.optional("TimeOfDay")
    by_day = _is_day(clock) if clock else None
    action = SetEnvironment(
        friction_scale=_within(road.number("frictionScaleFactor"), MIN_FRICTION, MAX_FRICTION)
        if road
        else None,
        light_lux=_sunlight(sun, dialect, by_day) if sun else _by_the_clock(environment, by_day),
        visibility_m=_visibility(fog) if fog else None,
        rain_mmph=_rain(rain) if rain else None,
    )
    for part in filter(None, (weather, clock)):
        part.settle()
    if weather and weather.optional("Wind"):
        environment.report.ignored.add("Wind")
    return None if action == SetEnvironment() else action


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _visibility(fog: Element) -> float:
    if (range_m := fog.limit("visualRange")) is None:
        fog.report.assumed.add("A Fog has a visual range of 0 or INF, so the air is clear.")
    return _within(range_m or CLEAR_M, 1.0, CLEAR_M)


def _sunlight(sun: Element, dialect: Dialect, by_day: bool | None) -> float:
    lux = sun.number("illuminance" if sun.has("illuminance") else "intensity", 0.0)
    if dialect.tool == "ScenarioRunner" and lux <= 1.0:
        lux *= DAYLIGHT_LUX
    degrees = sun.number("elevation", 1.0) * 180.0 / pi
    if degrees >= 0.0 and lux <= 1.0 and not sun.has("illuminance"):
        # The standard's own examples give the noon sun an intensity of 1.
        if by_day and lux:
            lux *= DAYLIGHT_LUX
            sun.report.assumed.add("By day, a Sun's intensity up to 1 is a share of daylight.")
        else:
            sun.report.assumed.add("A Sun is up but gives 1 lux or less, so it is dark.")
    if degrees < 0.0:
        lux = min(lux, max(_SUNSET_LUX * exp(_DUSK_PER_DEGREE * max(degrees, -90.0)), _NIGHT_LUX))
    return _within(lux, 0.0, MAX_LIGHT_LUX)


def _is_day(clock: Element) -> bool | None:
    hour = re.search(r"T(\d\d):", clock.text("dateTime", ""))
    return int(hour[1]) in _DAY_HOURS if hour else None


def _by_the_clock(environment: Element, by_day: bool | None) -> float | None:
    if by_day is None:
        return None
    if by_day:
        return DAYLIGHT_LUX
    environment.report.assumed.add(
        "An Environment gives a time at night and no Sun, so it is dark."
    )
    return _NIGHT_LUX


def _rain(rain: Element) -> float:
    """Snow counts as its water."""
    if rain.text("precipitationType", "rain").strip() == "dry":
        return 0.0
    if rain.has("precipitationIntensity"):
        return _within(rain.number("precipitationIntensity"), 0.0, MAX_RAIN_MMPH)
    return _VIOLENT_RAIN_MMPH * _within(rain.number("intensity", 0.0), 0.0, 1.0)
