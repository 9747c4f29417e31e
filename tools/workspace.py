"""The members of the workspace."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]


class Member(NamedTuple):
    name: str
    folder: Path
    project: dict[str, Any]

    @property
    def source(self) -> Path:
        (package,) = self.folder.glob("src/*/__init__.py")
        return package.parent


def members(root: Path = ROOT) -> dict[str, Member]:
    found = {}
    for path in sorted(
        [*root.glob("packages/*/pyproject.toml"), *root.glob("apps/*/pyproject.toml")]
    ):
        project = tomllib.loads(path.read_text())["project"]
        found[project["name"]] = Member(project["name"], path.parent, project)
    return found
