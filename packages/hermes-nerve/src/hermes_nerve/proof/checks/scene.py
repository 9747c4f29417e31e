"""What a check may look at, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import Unprovable
from ...workspace.baseline import MAX_SOURCE_BYTES, Baseline
from ...workspace.snapshots import Snapshot, differences
from .shell import Shell

Params = Mapping[str, Any]


@dataclass(frozen=True)
class Finding:
    passed: bool
    detail: str  # The evidence, or the counterexample.
    disputable: bool = False  # The task may have called for it, which a person can judge.


@dataclass(frozen=True)
class Scene:
    root: Path
    now: Snapshot
    baseline: Baseline | None
    shell: Shell

    @property
    def start(self) -> Baseline:
        if self.baseline is None:
            raise Unprovable("There is no earlier state to compare with. Give one with --base.")
        return self.baseline

    def changes(self, wanted: Callable[[str], bool] = lambda _: True) -> dict[str, str]:
        every = differences(self.start.snapshot.files, self.now.files)
        return {path: how for path, how in every.items() if wanted(path)}

    def read(self, path: str) -> bytes:
        """The file now; empty if it is gone."""
        file = self.root / path
        if path not in self.now.files or not file.is_file():
            return b""
        if file.stat().st_size > MAX_SOURCE_BYTES:
            raise Unprovable(f"{path} is over {MAX_SOURCE_BYTES:,} bytes, too large to read.")
        return file.read_bytes()

    def read_original(self, path: str) -> bytes:
        """The file at the start; empty if it was not there."""
        return self.start.read(self.root, path) if path in self.start.snapshot.files else b""
