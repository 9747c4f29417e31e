"""What a scenario decides at one step besides where its actors are."""

from __future__ import annotations

from typing import NamedTuple

from hermes_sim.world.weather import Weather


class Scene(NamedTuple):
    """Actors are given by their place in a step's `bodies`.

    Attributes:
        apart: Actors that the ego can neither sense nor touch: those on another level, and its
            own trailers.
        hidden: Actors that no sensor reports, although they are there.
        lights: The id and colour of each traffic light that is not off.
        friction_scale: The road's friction, if it is no longer the scenario's first.
        ego_road: On a map with heights, the road that the ego was last put on.
        weather: The weather, if it is no longer the scenario's first.
    """

    apart: tuple[int, ...] = ()
    hidden: tuple[int, ...] = ()
    lights: tuple[tuple[str, str], ...] = ()
    friction_scale: float | None = None
    ego_road: str | None = None
    weather: Weather | None = None


PLAIN = Scene()
