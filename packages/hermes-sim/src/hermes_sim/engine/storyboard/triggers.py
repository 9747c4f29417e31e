"""Turn a condition into a test that is made once a step."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, final

from hermes_sim.engine.storyboard.actor_tests import EPSILON, Limit, Test, actor_test
from hermes_sim.engine.storyboard.world import World
from hermes_sim.scenario import conditions
from hermes_sim.scenario.conditions import RULES, Condition

_STATES: Final = "standby", "running", "complete"


class HasState:
    """`transitions` has the last step at which each kind of change happened."""

    def __init__(self) -> None:
        self.state = "standby"
        self.transitions: dict[str, int] = {}


Find = Callable[[conditions.StateIs], HasState]


@final
class Trigger:
    """`waiting` is true while something that held is still delayed."""

    def __init__(self, world: World, condition: Condition, find: Find) -> None:
        self._world, self._find = world, find
        self._delays: list[_Delayed] = []
        self._test = self._build(condition)

    def test(self) -> bool:
        return self._test.holds()

    @property
    def waiting(self) -> bool:
        return any(delay.waiting for delay in self._delays)

    def _build(self, condition: Condition) -> Test:
        test = self._plain(condition)
        # A transition lasts one step, so it is its own rising edge, at the first test too.
        passing = isinstance(condition, conditions.StateIs) and condition.state not in _STATES
        if condition.edge and not (passing and condition.edge == "rising"):
            test = _Edge(test, condition.edge)
        if condition.delay_s:
            self._delays.append(_Delayed(self._world, test, condition.delay_s))
            test = self._delays[-1]
        return _Latched(test) if condition.latched else test

    def _plain(self, c: Condition) -> Test:
        if isinstance(c, conditions.AllOf | conditions.AnyOf):
            tests = [self._build(inner) for inner in c.of]
            needed = len(tests) if isinstance(c, conditions.AllOf) else 1
            return tests[0] if len(tests) == 1 else _Combined(tests, needed)
        if isinstance(c, conditions.TimeIs):
            return _Time(self._world, c)
        if isinstance(c, conditions.VariableIs):
            return _Variable(self._world, c)
        if isinstance(c, conditions.WarningIs):
            return _Warning(self._world, c)
        if isinstance(c, conditions.StateIs):
            return _State(self._world, c, self._find)
        if isinstance(c, conditions.SignalIs):
            return _Signal(self._world, c)
        if isinstance(c, conditions.PhaseIs):
            return _Phase(self._world, c)
        return actor_test(self._world, c)


@final
class _Combined(Test):
    def __init__(self, tests: list[Test], needed: int) -> None:
        self._tests, self._needed = tests, needed

    def holds(self) -> bool:
        """No short cut is taken: edges and delays must see every step."""
        held = 0
        for test in self._tests:
            if test.holds():
                held += 1
        return held >= self._needed


@final
class _Edge(Test):
    def __init__(self, test: Test, edge: str) -> None:
        self._test = test
        self._rising, self._falling = edge != "falling", edge != "rising"
        self._tested = self._held = False

    def holds(self) -> bool:
        """The first step has nothing before it, so it is no edge."""
        held = self._test.holds()
        changed = self._tested and held != self._held
        self._tested, self._held = True, held
        return changed and (self._rising if held else self._falling)


@final
class _Latched(Test):
    def __init__(self, test: Test) -> None:
        self._test, self._held = test, False

    def holds(self) -> bool:
        self._held = self._held or self._test.holds()
        return self._held


@final
class _Delayed(Test):
    def __init__(self, world: World, test: Test, delay_s: float) -> None:
        self._world, self._test, self._delay_s = world, test, delay_s
        self._sent = self._received = False
        # When each change on its way is due. They alternate between true and false.
        self._due_s: list[float] = []

    @property
    def waiting(self) -> bool:
        return len(self._due_s) > (1 if self._received else 0)

    def holds(self) -> bool:
        now_s = self._world.time_s
        if self._test.holds() != self._sent:
            self._sent = not self._sent
            self._due_s.append(now_s + self._delay_s - EPSILON)
        if self._due_s and self._due_s[0] <= now_s:
            self._due_s.pop(0)
            self._received = not self._received
        return self._received


@final
class _Time(Test):
    def __init__(self, world: World, c: conditions.TimeIs) -> None:
        self._world, self._limit, self._once = world, Limit(c.rule, c.value_s), c.rule == "equal"

    def holds(self) -> bool:
        world = self._world
        if self._once:
            return 0 <= world.time_s - self._limit.value + EPSILON < world.step_s
        return self._limit.met_by(world.time_s)


@final
class _Variable(Test):
    def __init__(self, world: World, c: conditions.VariableIs) -> None:
        self._variables: dict[str, Any] = world.variables
        self._name, self._rule = c.name, RULES[c.rule]
        self._value: object = c.value
        self._is_flag = isinstance(c.value, bool) and c.rule == "equal"

    def holds(self) -> bool:
        now: object = self._variables[self._name]
        return now == self._value if self._is_flag else self._rule(now, self._value)


@final
class _Warning(Test):
    def __init__(self, world: World, c: conditions.WarningIs) -> None:
        self._world, self._limit = world, Limit(c.rule, c.value)

    def holds(self) -> bool:
        return self._limit.met_by(self._world.warning)


@final
class _Signal(Test):
    def __init__(self, world: World, c: conditions.SignalIs) -> None:
        self._lights, self._signal, self._state = world.lights, c.signal, c.state

    def holds(self) -> bool:
        return self._lights.shows(self._signal, self._state)


@final
class _Phase(Test):
    def __init__(self, world: World, c: conditions.PhaseIs) -> None:
        self._lights, self._controller, self._phase = world.lights, c.controller, c.phase

    def holds(self) -> bool:
        return self._lights.phase(self._controller) == self._phase


@final
class _State(Test):
    def __init__(self, world: World, c: conditions.StateIs, find: Find) -> None:
        self._world, self._condition, self._find = world, c, find
        self._wanted: str = c.state
        self._lasting = c.state in _STATES
        self._node: HasState | None = None
        self._seen = -1

    def holds(self) -> bool:
        if self._node is None:  # It may not have been built before this test was.
            self._node = self._find(self._condition)
        if self._lasting:
            return self._node.state == self._wanted
        # A change that happens later in a step than this test is reported in the next.
        step, seen = self._node.transitions.get(self._wanted, -1), self._seen
        self._seen = step
        return step > seen and step >= self._world.step - 1
