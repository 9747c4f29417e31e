"""Variables, monitors, and the global parameters that a scenario reads or sets while it runs."""

from __future__ import annotations

from hermes_evidence._kit.documents import Scalar
from hermes_evidence._kit.errors import suggest
from hermes_sim.formats.openscenario.elements import Element, type_of


class Variables:
    def __init__(self, root: Element) -> None:
        self.values: dict[str, Scalar] = {}
        self.monitors: dict[str, bool] = {}
        for declaration in root.within("VariableDeclarations", "VariableDeclaration"):
            declaration.attempt(self._declare)
        for declaration in root.within("MonitorDeclarations", "MonitorDeclaration"):
            declaration.attempt(self._declare_monitor)

    def _declare_monitor(self, e: Element) -> None:
        self.monitors[e.text("name")] = e.flag("value")

    def _declare(self, e: Element) -> None:
        self.values[e.literal("name")] = e.value("value", e.text("variableType"))

    def named_by(self, e: Element) -> tuple[str, str]:
        """The model's name for the variable or parameter that `e` refers to, and its type."""
        if e.tag.startswith("Variable"):
            name = e.literal("variableRef")
            if name not in self.values:
                raise e.wrong(
                    f"there is no variable {name}", suggest(name, self.values), "variableRef"
                )
            return name, type_of(self.values[name])
        parameter = e.literal("parameterRef")
        value = e.look_up(parameter)
        name = f"parameter {parameter}"
        # The same name can hold another value in each use of a catalog entry.
        if parameter in e.scope.local:
            name += f" at {value}"
        e.report.parameters.setdefault(name, value)
        return name, type_of(value)
