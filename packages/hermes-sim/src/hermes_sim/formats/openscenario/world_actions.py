"""Global actions: those on the world, and on no actor's motion."""

from __future__ import annotations

from typing import Any

from hermes_evidence._kit.documents import Scalar
from hermes_sim.formats.openscenario.catalogs import Catalogs
from hermes_sim.formats.openscenario.dialects import Dialect
from hermes_sim.formats.openscenario.elements import Element
from hermes_sim.formats.openscenario.environment import read_environment
from hermes_sim.formats.openscenario.signals import SignalReader
from hermes_sim.formats.openscenario.variables import Variables
from hermes_sim.scenario import actions
from hermes_sim.scenario.actions import ScenarioAction


class WorldActionReader:
    def __init__(
        self, catalogs: Catalogs, variables: Variables, signals: SignalReader, dialect: Dialect
    ) -> None:
        self._dialect = dialect
        self._catalogs, self._variables, self._signals = catalogs, variables, signals
        self.readers = {
            "VariableAction": self._variable,
            "ParameterAction": self._variable,
            "SetMonitorAction": self._monitor,
            "EnvironmentAction": self._environment,
            "TrafficSignalStateAction": self._signal,
            "TrafficSignalControllerAction": self._phase,
        }

    def _variable(self, e: Element) -> ScenarioAction | None:
        name, type_name = self._variables.named_by(e)
        change, modifies = e.choose({"SetAction": False, "ModifyAction": True})
        if not modifies:
            return actions.SetVariable(name=name, value=change.value("value", type_name))
        operations: dict[str, Any] = {"AddValue": "add", "MultiplyByValue": "multiply"}
        rule, operation = change.child("Rule").choose(operations)
        value: Scalar = rule.number("value")
        return actions.SetVariable(name=name, value=value, operation=operation)

    def _monitor(self, e: Element) -> ScenarioAction | None:
        return actions.SetMonitor(name=e.text("monitorRef"), value=e.flag("value"))

    def _environment(self, e: Element) -> ScenarioAction | None:
        given = e.child("Environment", "CatalogReference")
        with self._catalogs.resolved(given, "Environment") as environment:
            return read_environment(environment, self._dialect)

    def _signal(self, e: Element) -> ScenarioAction | None:
        return actions.SetSignal(signal=self._signals.named(e, "name"), state=e.text("state"))

    def _phase(self, e: Element) -> ScenarioAction | None:
        controller = e.text("trafficSignalControllerRef")
        return actions.SetPhase(controller=controller, phase=e.text("phase"))
