"""Start and stop MetaDrive's engine, with no window, map or download. Imports MetaDrive."""

from __future__ import annotations

import contextlib
import logging
import threading
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

from metadrive.engine.base_engine import BaseEngine
from metadrive.engine.core import engine_core
from metadrive.engine.engine_utils import close_engine, engine_initialized
from metadrive.envs.base_env import BaseEnv
from panda3d.core import EventQueue, loadPrcFileData, unloadPrcFile

from hermes_evidence._kit.errors import OperationalError

# MetaDrive has one engine a process, so runs on several threads take turns.
_TURN = threading.RLock()


class _OfflineEngine(BaseEngine):  # type: ignore[misc]
    def try_pull_asset(self) -> None:
        """MetaDrive would download its 3D models into site-packages. Only drawing needs them."""

    def close(self) -> None:
        # Its two full garbage collections would take longer than most runs.
        with mock.patch.object(engine_core, "gc", SimpleNamespace(collect=lambda: 0)):
            super().close()
        # Panda3D's tasks and events would keep every engine alive, unseen by the collector.
        self.bufferViewer.ignoreAll()
        self._all_panda_tasks.clear()
        EventQueue.getGlobalEventQueue().clear()


@contextlib.contextmanager
def running_engine(physics_step_s: float) -> Iterator[Any]:
    """A new world of flat, endless ground. Nothing carries over from an earlier one."""
    with _TURN, contextlib.ExitStack() as stack:
        if engine_initialized():
            raise OperationalError(
                "cannot start MetaDrive",
                "this process already has a MetaDrive engine, and can hold only one",
                fix="close the other environment or simulator first",
            )
        config = {
            "physics_world_step_size": physics_step_s,
            "force_destroy": True,
            "log_level": logging.ERROR,
        }
        # Panda3D would swap a pose for a nearly equal one that it has cached, from any run.
        stack.callback(unloadPrcFile, loadPrcFileData("hermes", "transform-cache 0"))
        stack.callback(close_engine)
        engine = _OfflineEngine(BaseEnv(config).config)
        engine.terrain.reset((0, 0))
        yield engine
