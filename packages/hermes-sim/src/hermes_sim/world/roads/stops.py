"""Where lights and stop signs hold traffic, and which such places lie ahead of a car."""

from __future__ import annotations

import functools
from typing import Final, final

from hermes_sim.world.roads.furniture import Signal
from hermes_sim.world.roads.network import Leg, Network, Road

RED: Final = "red", "red_yellow"
MAY_GO: Final = "green", "yellow"
OFF: Final = "off"
UNKNOWN: Final = "unknown"

# A painted line belongs to a signal that stands at most this far beyond it, or a little before.
_LINE_BEFORE_M: Final = 30.0
_LINE_AFTER_M: Final = 5.0
_MAX_ROADS_AHEAD: Final = 32

_WORDS: Final = {
    "stop": "red",
    "stop_attention": "red_yellow",
    "amber": "yellow",
    "attention": "yellow",
    "go": "green",
    "go_exclusive": "green",
    **{colour: colour for colour in (*RED, *MAY_GO, OFF)},
}
_BULBS: Final = {"on": "1", "true": "1", "1": "1", "off": "0", "false": "0", "0": "0"}
_LIT: Final = {
    "100": "red", "110": "red_yellow", "010": "yellow", "001": "green", "10": "red", "01": "green",
    "000": OFF, "00": OFF, "0f0": "yellow", "00f": "green", "0f": "green",
}  # fmt: skip


def colour_of(state: str) -> str:
    """From a colour's name, or from the bulbs top down, such as `on;off;off`."""
    words = [word.strip() for word in state.lower().split(";")]
    if len(words) == 1:
        return _WORDS.get(words[0], UNKNOWN)
    bulbs = ["f" if word == "flashing" else _BULBS.get(word, "?") for word in words]
    return _LIT.get("".join(bulbs), UNKNOWN)


@final
class Stop:
    """`signal` holds the traffic of `leg` at `s_m`."""

    def __init__(self, signal: Signal, leg: Leg, s_m: float) -> None:
        self.signal, self.leg, self.s_m = signal.id, leg, s_m
        self.kind: str = signal.kind
        self._lanes = signal.lanes

    def holds(self, lane: int) -> bool:
        """Taking the oncoming lane does not get a car round a signal."""
        if self._lanes is None or lane in self._lanes:
            return True
        return self.leg.road.driving_direction(lane) != self.leg.direction


def _faces(signal: Signal, direction: int) -> bool:
    return signal.direction != ("backward" if direction > 0 else "forward")


def _stops_on(leg: Leg) -> list[Stop]:
    facing = [s for s in leg.road.description.signals or () if _faces(s, leg.direction)]
    lines = [signal.s_m for signal in facing if signal.kind == "stop_line"]
    stops = []
    for signal in facing:
        if signal.kind in ("light", "stop_sign"):
            before = [(signal.s_m - s) * leg.direction for s in lines]
            near = [m for m in before if -_LINE_AFTER_M <= m <= _LINE_BEFORE_M]
            stops.append(Stop(signal, leg, signal.s_m - leg.direction * min(near, default=0.0)))
    return sorted(stops, key=lambda stop: stop.s_m * leg.direction)


@final
class Stops:
    def __init__(self, network: Network) -> None:
        self._network = network
        roads = [road for road in network.roads.values() if road.description.signals]
        legs = [Leg(road, direction) for road in roads for direction in (1, -1)]
        self._by_leg = {leg: _stops_on(leg) for leg in legs}
        self.all = [stop for stops in self._by_leg.values() for stop in stops]

    def ahead(
        self, road: Road, direction: int, lane: int, s: float, route: tuple[Leg, ...], far_m: float
    ) -> list[tuple[float, Stop]]:
        """Each signal once, nearest first, with its distance. Off `route`, the way is straight."""
        found: dict[str, tuple[float, Stop]] = {}
        leg, covered = Leg(road, direction), 0.0
        for _ in range(_MAX_ROADS_AHEAD):
            for stop in self._by_leg.get(leg, ()):
                distance = covered + (stop.s_m - s) * leg.direction
                if 0.0 <= distance <= far_m and stop.holds(leg.road.carry_lane(lane, s, stop.s_m)):
                    found.setdefault(stop.signal, (distance, stop))
            covered += abs(leg.exit_s - s)
            ways = self._network.onward(leg, leg.road.carry_lane(lane, s, leg.exit_s))
            if covered > far_m or not ways:
                break
            route = route[route.index(leg) + 1 :] if leg in route else ()
            leg, lane = next((way for way in ways if (way[0],) == route[:1]), ways[0])
            s = leg.entry_s
        return list(found.values())


@functools.lru_cache(maxsize=16)
def stops_of(network: Network) -> Stops:
    return Stops(network)
