"""What an admin allows on a host, and whether a caller's wishes stay within that."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from ..errors import NerveError
from ..text import suggestion

_PROFILE = re.compile(r"[a-z0-9][a-z0-9_-]*")


@dataclass(frozen=True)
class RemoteHost:
    ssh_host: str = ""
    workspace_root: str = ""
    enabled: bool = True
    default_workspace: str = "."
    control_root: str = ""
    profile: str = "default"
    allowed_profiles: tuple[str, ...] = ()
    model: str = ""
    allowed_models: tuple[str, ...] = ()
    provider: str = ""
    toolsets: tuple[str, ...] = ()
    max_turns: int = field(default=100, metadata={"range": (1, 100_000)})
    task_timeout_seconds: int = field(default=3600, metadata={"range": (1, 604_800)})
    connect_timeout_seconds: int = field(default=15, metadata={"range": (1, 600)})
    ssh_config: str = ""
    ssh_binary: str = "ssh"
    nerve_binary: str = "hermes-nerve"
    hermes_binary: str = ""

    def check(self, where: str) -> None:
        if not re.fullmatch(r"\w[\w.@:%/\[\]-]*", self.ssh_host):
            raise NerveError(f"{where}.ssh_host must be one destination, such as me@build.")
        for name in ("workspace_root", "control_root"):
            if not (getattr(self, name) or self.workspace_root).startswith(("/", "~/")):
                raise NerveError(f"{where}.{name} must be a path that starts with / or ~/.")
        for profile in (self.profile, *self.allowed_profiles):
            if not _PROFILE.fullmatch(profile):
                raise NerveError(f"{where}: {profile!r} cannot be the name of a profile.")
        self.folder(self.default_workspace)

    @property
    def places(self) -> dict[str, str]:
        control_root = self.control_root or str(PurePosixPath(self.workspace_root, ".nerve"))
        return {"workspace_root": self.workspace_root, "control_root": control_root}

    def folder(self, given: str) -> str:
        """Relative to the root. The remote checks again, since it alone can see symbolic links."""
        root = PurePosixPath(self.workspace_root)
        path = PurePosixPath(given) if given.startswith("~/") else root / given
        if "\0" in given or ".." in path.parts[len(root.parts) :] or not path.is_relative_to(root):
            raise NerveError(f"The workspace {given!r} is not inside {self.workspace_root}.")
        return str(path.relative_to(root))

    def allow(self, wishes: Mapping[str, Any]) -> dict[str, Any]:
        """How the worker is to be run."""
        if not self.enabled:
            raise NerveError("This host is not enabled for new jobs.")
        chosen: dict[str, Any] = {}
        for name, others in (("profile", self.allowed_profiles), ("model", self.allowed_models)):
            allowed = [value for value in (getattr(self, name), *others) if value]
            chosen[name] = wishes.get(name, getattr(self, name))
            if name in wishes and wishes[name] not in allowed:
                hint = suggestion(wishes[name], allowed) if allowed else "Leave it out."
                raise NerveError(f"This host does not allow the {name} {wishes[name]!r}. {hint}")
        limits = {"max_turns": self.max_turns, "timeout_seconds": self.task_timeout_seconds}
        for name, limit in limits.items():
            chosen[name] = wishes.get(name, limit)
            if not 1 <= chosen[name] <= limit:
                raise NerveError(f"{name} must be from 1 to {limit} on this host.")
        fixed = {"provider": self.provider, "toolsets": list(self.toolsets)}
        return {**chosen, **fixed, "hermes_binary": self.hermes_binary}
