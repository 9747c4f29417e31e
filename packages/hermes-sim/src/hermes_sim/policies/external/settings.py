"""What `--policy-config` says of any external controller."""

from __future__ import annotations

import json
import os
from typing import Any, TypeVar

import attrs
from attrs import field, frozen

from hermes_evidence._kit import documents
from hermes_evidence._kit.documents import Document, limits
from hermes_evidence._kit.user_code.starting import DEADLINE_VARIABLE

MIN_CYCLE_S, MAX_CYCLE_S = 1e-4, 10.0

# These are about wall time. They decide whether a run finishes, never what it records.
_NOT_STORED = ("deadline_s", "start_deadline_s", "wait_for_debugger")


@frozen(kw_only=True)
class Settings:
    """A `deadline_s` of None lifts both deadlines."""

    cycle_s: float | None = field(default=None, validator=limits(ge=MIN_CYCLE_S, le=MAX_CYCLE_S))
    parameters: dict[str, Any] = field(factory=dict)
    deadline_s: float | None = field(default=5.0, validator=limits(gt=0))
    start_deadline_s: float = field(default=60.0, validator=limits(gt=0))
    wait_for_debugger: bool = False

    @property
    def lifted(self) -> bool:
        return self.deadline_s is None or self.wait_for_debugger

    def stored(self) -> dict[str, Any]:
        """The part that decides the trace, in the key order that a bundle gives back."""
        plain = documents.to_plain(self)
        kept = {key: value for key, value in plain.items() if key not in _NOT_STORED}
        ordered: dict[str, Any] = json.loads(json.dumps(kept, sort_keys=True))
        return ordered


SomeSettings = TypeVar("SomeSettings", bound=Settings)


def read_settings(document: Document, cls: type[SomeSettings]) -> SomeSettings:
    settings = documents.structure(document, cls)
    # `reproduce` takes its settings from the bundle, which holds no deadline.
    if text := os.environ.get(DEADLINE_VARIABLE):
        override = Document({"deadline_s": documents.parse_scalar(text)}, DEADLINE_VARIABLE)
        return attrs.evolve(settings, deadline_s=documents.structure(override, Settings).deadline_s)
    return settings
