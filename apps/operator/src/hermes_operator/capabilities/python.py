"""A function of the user's, which takes the Action and returns JSON."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import Any

from hermes_evidence import ConfigurationError
from hermes_evidence._kit.plugins import load_user_code
from hermes_operator.capabilities.capability import Job, in_thread
from hermes_operator.settings import PythonSettings


class PythonCapability:
    def __init__(self, settings: PythonSettings, folder: Path) -> None:
        reference = settings.entry_point
        in_file = reference.rpartition(":")[0].lower().endswith(".py")
        self.code = load_user_code(str(folder / reference) if in_file else reference)
        if not callable(self.code.target):
            raise ConfigurationError(f"cannot load {reference}", "it is not a function")

    async def __call__(self, job: Job) -> Any:
        try:
            result = await in_thread(self.code.target, job.action)
            return await result if inspect.isawaitable(result) else result
        except SystemExit as error:  # asyncio would let it end the daemon.
            raise RuntimeError("the capability called exit()") from error
