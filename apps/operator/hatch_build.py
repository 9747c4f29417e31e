"""Fail the build if a link to the shipped files is dead, rather than ship a wheel without them."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RequireStarterFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for link in Path(self.root).glob("src/*/starter/*/*"):
            # Git writes a link as a plain file where the file system has no links.
            if link.parent.name in ("config", "scenarios") and not link.is_dir():
                raise FileNotFoundError(f"{link} should be a link to a folder of the checkout")
