"""Refuse to build without the starter files, which hatchling would leave out in silence."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RequireStarterFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for folder in ("config", "scenarios"):
            link = Path(self.root, "src/hermes_fleet/starter", folder, "fleet")
            if not any(link.glob("*.yaml")):
                raise FileNotFoundError(
                    f"{link} is a dead link: build from a whole checkout that keeps symbolic links"
                )
