"""When the controller was first shown a threat, and whether that left it time to act."""

from __future__ import annotations

from attrs import frozen

from hermes_adas.oracle.threats import REACTION_S, Threat
from hermes_sim import Trace

# After a gap as long as this, an object has to be found again.
_LOST_S = 0.5


@frozen
class Sighting:
    """It is `late` if it left no time to react, and the controller did not then ignore it."""

    actor: str
    seen_s: float | None
    late: bool = False
    weather: str = ""

    @property
    def account(self) -> str:
        weather = f" ({self.weather})" if self.weather else ""
        if self.seen_s is None:
            return f"it was never shown {self.actor}{weather}"
        return f"it was shown {self.actor} from {self.seen_s:g} s{weather}"


def before_braking(trace: Trace, threat: Threat) -> Sighting | None:
    """None if the bundle cannot say which object a track was."""
    if (shown := _times_shown(trace, threat)) is None:
        return None
    due_s = threat.arose_s if threat.last_chance_s is None else threat.last_chance_s
    if (seen_s := _start_of_sighting(shown, due_s)) is None:
        return Sighting(threat.actor, None, weather=_weather(trace, due_s))
    is_shown_at_last = shown[-1] > due_s - _LOST_S
    acted_s = min(shown[-1], threat.impact_s) if threat.braked_s is None else threat.braked_s
    prompt = acted_s <= max(seen_s, due_s) + REACTION_S
    late = (seen_s > due_s - REACTION_S and prompt) or not is_shown_at_last
    return Sighting(threat.actor, seen_s, late, _weather(trace, due_s))


def before_warning(trace: Trace, threat: Threat) -> Sighting | None:
    """A warning that followed the sighting at once could not have come sooner."""
    if (shown := _times_shown(trace, threat)) is None:
        return None
    warned_s = next((step.time_s for step in trace.steps if step.warning), None)
    seen_s = _start_of_sighting(shown, threat.impact_s if warned_s is None else warned_s)
    late = bool(seen_s and warned_s is not None and 0 <= warned_s - seen_s <= REACTION_S)
    return Sighting(threat.actor, seen_s, late, _weather(trace, threat.arose_s))


def _weather(trace: Trace, time_s: float) -> str:
    """Nothing for the perfect sensor, since the weather then explains nothing."""
    step = next((step for step in trace.steps if step.time_s >= time_s), trace.steps[-1])
    weather = step.scene.weather or trace.stage.scenario.weather
    return weather.in_words() if weather and trace.stage.vehicle.sensors else ""


def _times_shown(trace: Trace, threat: Threat) -> list[float] | None:
    if trace.stage.vehicle.sensors and not trace.columns.origins:
        return None
    return [
        step.time_s for step in trace.steps if threat.actor in map(trace.name_of, step.perceived)
    ]


def _start_of_sighting(shown: list[float], moment_s: float) -> float | None:
    """Of the unbroken one that holds the moment, or else the next, or else the last."""
    start_s, last_s = None, -_LOST_S - 1.0
    for time_s in shown:
        if time_s - last_s > _LOST_S:
            if start_s is not None and last_s >= moment_s - _LOST_S:
                break
            start_s = time_s
        last_s = time_s
    return start_s
