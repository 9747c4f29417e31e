"""What a tool is: a name, a level, and an attrs class whose fields are its typed arguments."""

from __future__ import annotations

import inspect
from typing import Any, ClassVar

from hermes_adas.agent.settings import Level
from hermes_adas.agent.workspace import Workspace
from hermes_evidence._kit.documents.schemas import SchemaWriter

Json = dict[str, Any]


class Tool:
    """A subclass's docstring is its description. One that `runs` a controller costs a run."""

    name: ClassVar[str]
    level: ClassVar[Level] = Level.READ
    runs: ClassVar[bool] = False

    def check(self, workspace: Workspace) -> None:
        """Refuse what can be refused before a run is charged."""

    def use(self, workspace: Workspace) -> Json:
        raise NotImplementedError

    @classmethod
    def describe(cls) -> Json:
        return {
            "name": cls.name,
            "level": cls.level.value,
            "costs_a_run": cls.runs,
            "description": " ".join((inspect.getdoc(cls) or "").split()),
            "arguments": SchemaWriter().of(cls),
        }


def about(description: str) -> Json:
    """An argument's metadata."""
    return {"description": description}
