"""Hatchling leaves a dead link out in silence, and the campaign's gate lies behind one."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RequireGate(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        gate = Path(self.root, "src/hermes_operator/starter/config/operator/gate.yaml")
        if not gate.is_file():
            raise FileNotFoundError(f"no {gate}: build from a whole checkout with symbolic links")
