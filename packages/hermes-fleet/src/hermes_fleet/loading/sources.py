"""What a scenario names outside itself: data files and the user's policies."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from hermes_evidence import ConfigurationError, OperationalError
from hermes_evidence.documents import read_file
from hermes_evidence.plugins import UserCode, load_user_code
from hermes_fleet.scenario.settings import Settings

MAX_DATA_BYTES = 256 * 2**20


@frozen(kw_only=True)
class Sources:
    """Everything is keyed by the name as it was written, which is all that a record stores."""

    files: Mapping[str, bytes] = field(factory=dict, repr=False)
    locations: Mapping[str, str] = field(factory=dict)
    code_digests: Mapping[str, str | None] = field(factory=dict)
    code_files: Mapping[str, bytes] = field(factory=dict, repr=False)

    def including(self, settings: Settings, folder: Path | None) -> Sources:
        """With what `settings` newly names, found from `folder`. None finds nothing new."""
        files, locations = dict(self.files), dict(self.locations)
        for name in set(settings.data_files) - set(files):
            if folder is None:
                raise ConfigurationError(f"cannot read {name}", "it is not among the inputs")
            locations[name] = str((folder / name).absolute())
            files[name] = read_file(folder / name, MAX_DATA_BYTES)
        for policies in (settings.active_policies, *settings.policy_sets.values()):
            for choice in policies.by_role().values():
                if choice.is_user_code and folder is not None:
                    locations.setdefault(choice.name, code_location(choice.name, folder))
        return evolve(self, files=files, locations=locations)

    def carrying(self, names: Iterable[str]) -> Sources:
        """With these policies' files read now, for workers that may not see them."""
        paths = {name: _code_file(self.locations.get(name, "")) for name in names}
        return evolve(self, code_files={n: read_file(path) for n, path in paths.items() if path})

    def load_code(self, name: str) -> UserCode:
        if name not in self.locations:
            why = "a record never chooses the code that runs"
            raise ConfigurationError(f"cannot load {name}", why, fix="name it with --policy")
        code = load_user_code(self.locations[name], self.code_files.get(name))
        if code.sha256 != self.code_digests.get(name, code.sha256):
            why = "its source is not what it was when the experiment was frozen"
            raise OperationalError(f"cannot run {name}", why, fix="use the same file throughout")
        return code

    def seen_from(self, folder: Path) -> dict[str, str]:
        """How a document in `folder` must spell each name."""
        return {
            name: os.path.relpath(os.path.realpath(location), folder.resolve())
            for name, location in self.locations.items()
            if Path(location).is_absolute()
        }


def code_location(name: str, folder: Path) -> str:
    return str((folder / name).absolute()) if _code_file(name) else name


def _code_file(reference: str) -> str | None:
    source = reference.rpartition(":")[0]
    return source if source.lower().endswith(".py") else None


def respelt(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: respelt(item, names) for key, item in value.items()}
    return names.get(value, value) if isinstance(value, str) else value
