"""The storyboard's tree: stories, acts, maneuver groups, maneuvers, events and actions."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

from hermes_sim.formats.openscenario.actions import ActionReader
from hermes_sim.formats.openscenario.catalogs import Catalogs
from hermes_sim.formats.openscenario.conditions import NEVER, ConditionReader
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.formats.openscenario.parameters import scoped
from hermes_sim.scenario.actions import ScenarioAction
from hermes_sim.scenario.conditions import Condition
from hermes_sim.scenario.model import Event

_PRIORITIES: dict[str, Any] = {
    "override": "override",
    "overwrite": "override",
    "skip": "skip",
    "parallel": None,
}


def _each(elements: list[Element], read: Callable[[Element], Event]) -> tuple[Event, ...]:
    return tuple(event for element in elements if (event := element.attempt(read)) is not None)


def _runs(element: Element) -> int | None:
    count: int = element.integer("maximumExecutionCount", 1)
    return None if count == 1 else count


class StoryReader:
    """`once` reads a part for some actors, unless an earlier case has read it alike."""

    def __init__(
        self,
        catalogs: Catalogs,
        actions: ActionReader,
        conditions: ConditionReader,
        optional: Collection[str],
        once: Callable[[Element, Callable[[Element], Any], tuple[str, ...]], Any],
    ) -> None:
        self._optional, self._once = optional, once
        self._catalogs, self._actions, self._conditions = catalogs, actions, conditions
        self._actors: list[str] = []
        self._triggering: set[str] = set()

    def init(self, storyboard: Element) -> tuple[ScenarioAction, ...]:
        found: list[ScenarioAction] = []
        for holder in storyboard.within("Init", "Actions"):
            for element in holder.all("GlobalAction", "UserDefinedAction", "Private"):
                found += element.attempt(self._initial) or ()
        return tuple(found)

    def _initial(self, e: Element) -> list[ScenarioAction]:
        if e.tag != "Private":
            return list(self._once(e, self._actions.read, ()))
        actor = e.text("entityRef")

        def read(part: Element) -> Any:
            return self._once(part, lambda p: self._actions.read(p, actor), (actor,))

        return [action for part in e.all("PrivateAction") for action in part.attempt(read) or ()]

    def stories(self, storyboard: Element) -> tuple[Event, ...]:
        return _each(storyboard.all("Story"), self._story)

    def stop(self, holder: Element) -> Condition | None:
        trigger = self._trigger(holder.optional("StopTrigger"))
        return None if trigger == NEVER else trigger

    def _trigger(self, e: Element | None) -> Condition | None:
        return None if e is None else self._once(e, self._conditions.trigger, ())

    def _story(self, e: Element) -> Event:
        e = scoped(e)
        return Event(
            name=e.text("name", None), level="story", events=_each(e.all("Act"), self._act)
        )

    def _act(self, e: Element) -> Event:
        start = e.optional("StartTrigger")
        when = self._trigger(start)
        holders = (
            [node for node in start.node.walk() if node.tag == "TriggeringEntities"]
            if start
            else []
        )
        references = [Element(node, e.scope, e.report).all("EntityRef") for node in holders]
        self._triggering = {name for each in references for name in self._conditions.entities(each)}
        groups = _each(e.all("ManeuverGroup"), self._group)
        return Event(
            name=e.text("name", None), level="act", when=when, until=self.stop(e), events=groups
        )

    def _group(self, e: Element) -> Event:
        self._actors = self._conditions.entities(e.within("Actors", "EntityRef"))
        for actors in e.all("Actors"):
            if actors.flag("selectTriggeringEntities", False):
                if len(self._triggering) > 1:
                    raise actors.unsupported(
                        "with several triggering entities", "selectTriggeringEntities"
                    )
                self._actors += self._triggering.difference(self._actors)
        maneuvers = _each(
            e.all("Maneuver", "CatalogReference"),
            lambda maneuver: self._once(maneuver, self._maneuver, tuple(self._actors)),
        )
        return Event(name=e.text("name", None), level="group", max_runs=_runs(e), events=maneuvers)

    def _maneuver(self, reference: Element) -> Event:
        with self._catalogs.resolved(reference, "Maneuver") as e:
            return Event(
                name=e.text("name", None),
                level="maneuver",
                events=_each(e.all("Event"), self._event),
            )

    def _event(self, e: Element) -> Event:
        return Event(
            name=e.text("name", None),
            when=self._conditions.trigger(e.optional("StartTrigger")),
            priority=e.option("priority", _PRIORITIES, "parallel"),
            max_runs=_runs(e),
            optional=e.text("name", None) in self._optional or None,
            events=tuple(self._action(action) for action in e.all("Action")),
        )

    def _action(self, e: Element) -> Event:
        def read(action: Element) -> list[ScenarioAction]:
            if not action.node.children:
                return []
            inner = action.only()
            if inner.tag != "PrivateAction":
                return self._actions.read(inner)
            if not self._actors:
                raise inner.wrong("its maneuver group has no actor", "add an EntityRef to Actors")
            return [found for actor in self._actors for found in self._actions.read(inner, actor)]

        # A waived action stays, empty, so that conditions on its state still work.
        return Event(
            name=e.text("name", None), level="action", actions=tuple(e.attempt(read) or ())
        )
