"""The state of a scenario's traffic signals while it runs."""

from __future__ import annotations

from typing import Final, final

from hermes_sim.scenario.model import SignalController
from hermes_sim.world.roads.stops import OFF, UNKNOWN, colour_of

_EPSILON_S: Final = 1e-9


@final
class _Cycle:
    def __init__(self, controller: SignalController) -> None:
        self.phases = controller.phases
        length_s = 0.0
        for phase in self.phases:
            length_s += phase.duration_s
        # As if the last phase had just ended, at a start of the cycle before time 0.
        self.index, self.ends_s = len(self.phases) - 1, -(-controller.delay_s % length_s)


@final
class Lights:
    """`changed` is set whenever a signal gets a state."""

    def __init__(self, controllers: dict[str, SignalController]) -> None:
        self.changed = False
        self._states: dict[str, str] = {}
        self._cycles = {name: _Cycle(controller) for name, controller in controllers.items()}
        self.update(0.0)

    def update(self, time_s: float) -> None:
        for cycle in self._cycles.values():
            while cycle.ends_s <= time_s + _EPSILON_S:
                self._start(cycle, (cycle.index + 1) % len(cycle.phases), cycle.ends_s)

    def _start(self, cycle: _Cycle, index: int, time_s: float) -> None:
        phase = cycle.phases[index]
        cycle.index, cycle.ends_s = index, time_s + phase.duration_s
        for signal, state in phase.states.items():
            self.set(signal, state)

    def set(self, signal: str, state: str) -> None:
        self._states[signal], self.changed = state, True

    def set_phase(self, controller: str, phase: str, time_s: float) -> None:
        cycle = self._cycles[controller]
        self._start(cycle, [each.name for each in cycle.phases].index(phase), time_s)

    def phase(self, controller: str) -> str:
        cycle = self._cycles[controller]
        return cycle.phases[cycle.index].name

    def colour(self, signal: str) -> str:
        return colour_of(self._states.get(signal, OFF))

    def shows(self, signal: str, state: str) -> bool:
        """By colour, so that `red` is `on;off;off`. A state with no colour is matched as text."""
        if (colour := colour_of(state)) != UNKNOWN:
            return colour == self.colour(signal)
        return state.lower().split() == self._states.get(signal, OFF).lower().split()

    def lit(self) -> tuple[tuple[str, str], ...]:
        colours = [(signal, self.colour(signal)) for signal in sorted(self._states)]
        return tuple([pair for pair in colours if pair[1] != OFF])
