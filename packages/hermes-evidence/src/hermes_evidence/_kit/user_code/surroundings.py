"""What code shares with the whole process: random generators, environment and working folder."""

from __future__ import annotations

import contextlib
import decimal
import importlib
import logging
import os
import random
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from hermes_evidence._kit.user_code.scanning import find_spec

_NUMPY = "numpy.random"


def _seed_numpy(module: ModuleType, seed: int) -> None:
    module.seed([seed % 2**32, (seed >> 32) % 2**32])


class _SeedOnImport:
    """NumPy is not loaded for code that does not want it, so a case may be the first to load it."""

    serves_user_code = True

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = find_spec(name, path) if name == _NUMPY else None
        if spec and spec.loader:
            loader: Any = spec.loader

            def exec_module(module: ModuleType) -> None:
                del loader.exec_module
                loader.exec_module(module)
                _seed_numpy(module, self._seed)

            loader.exec_module = exec_module
        return spec


@contextlib.contextmanager
def seeded_surroundings(seed: int) -> Iterator[None]:
    """The global generators start from `seed`, and everything is put back afterwards."""
    with contextlib.ExitStack() as undo:
        undo.callback(os.chdir, Path.cwd())
        undo.callback(_restore_environment, _environment())
        undo.enter_context(decimal.localcontext())
        undo.callback(random.setstate, random.getstate())
        random.seed(seed)
        if _NUMPY in sys.modules:
            numpy = importlib.import_module("numpy")
            undo.enter_context(numpy.errstate())
            undo.callback(numpy.random.set_state, numpy.random.get_state())
            _seed_numpy(numpy.random, seed)
        else:
            sys.meta_path.insert(0, finder := _SeedOnImport(seed))
            undo.callback(sys.meta_path.remove, finder)
        yield


@contextlib.contextmanager
def own_log_handlers() -> Iterator[None]:
    """A module that adds a handler as it loads would otherwise add one more for each case."""
    before = _log_handlers()
    try:
        yield
    finally:
        for logger, handler in _log_handlers() - before:
            if not isinstance(handler, logging.NullHandler):
                logger.removeHandler(handler)
                handler.close()


def _log_handlers() -> set[tuple[logging.Logger, logging.Handler]]:
    named = (
        each
        for each in logging.root.manager.loggerDict.values()
        if isinstance(each, logging.Logger)
    )
    return {(logger, handler) for logger in (logging.root, *named) for handler in logger.handlers}


def _environment() -> dict[Any, Any]:
    """Undecoded, since decoding it twice would take a tenth of a short case."""
    return dict(os.environ._data)  # type: ignore[attr-defined]


def _restore_environment(before: dict[Any, Any]) -> None:
    if (after := _environment()) != before:
        for name in after.keys() - before.keys():
            del os.environ[os.fsdecode(name)]
        os.environ.update({os.fsdecode(name): os.fsdecode(text) for name, text in before.items()})
