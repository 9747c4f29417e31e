"""What the owner allows. It is read once, and no tool can change it."""

from __future__ import annotations

import enum
import os
from pathlib import Path
from typing import Literal, Self

import attrs
from attrs import field, frozen

from hermes_adas.regression.records import DEFAULT_REGRESSIONS
from hermes_evidence._kit import documents
from hermes_evidence._kit.documents import limits

REFERENCE = "reference"


class Level(enum.StrEnum):
    """READ writes nothing, EXECUTE adds artifacts, and MUTATE changes the regression cases."""

    READ = "READ"
    EXECUTE = "EXECUTE"
    MUTATE = "MUTATE"

    def allows(self, needed: Level) -> bool:
        return list(Level).index(needed) <= list(Level).index(self)


@frozen(kw_only=True)
class Controller:
    """As `--policy` and `--policy-config`. Its files are read again for every call."""

    policy: str
    config: str | None = None


@frozen(kw_only=True)
class Settings:
    """Every other path is relative to `root`. `protocols` are files, besides the shipped ones."""

    kind: Literal["hermes.agent-tools"] = "hermes.agent-tools"
    schema_version: Literal[1] = 1
    root: str = "."
    level: Level = Level.EXECUTE
    controllers: dict[str, Controller] = field(factory=dict)
    protocols: dict[str, str] = field(factory=dict)
    vehicle: str | None = None
    gate: str = "adas"
    max_calls: int = field(default=200, validator=limits(ge=0))
    max_runs: int = field(default=8, validator=limits(ge=0))
    max_search_budget: int = field(default=200, validator=limits(ge=1))
    timeout_s: float = field(default=900.0, validator=limits(gt=0))
    jobs: int | None = field(default=None, validator=limits(ge=1, le=1024))
    artifact_root: str = "artifacts"
    regressions: str = str(DEFAULT_REGRESSIONS)
    trust: str | None = None
    audit_log: str | None = None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """In a file, `root` is relative to the file."""
        settings = documents.load(path, cls)
        return attrs.evolve(settings, root=str(Path(path).parent / settings.root))

    @property
    def audit_path(self) -> Path:
        return Path(self.root, self.audit_log or Path(self.artifact_root, "agent-audit.jsonl"))
