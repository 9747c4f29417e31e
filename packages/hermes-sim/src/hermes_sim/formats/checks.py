"""Let another package refuse a scenario file, as hermes-adas does one that is not as approved."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from hermes_evidence._kit.plugins import installed
from hermes_sim.formats.files import Files


def check_scenario_files(files: Files, names: Iterable[str]) -> None:
    """A check is registered under a pattern, and loaded only for a folder with such a file."""
    folders: dict[Path, dict[str, bytes]] = {}
    for name in names:
        folders.setdefault(Path(name).parent, {})[Path(name).name] = files.read(name)
    for folder, scenarios in folders.items():
        points = installed("scenario_checks").items()
        for check in dict.fromkeys(p.load() for pattern, p in points if any(folder.glob(pattern))):
            check(folder, scenarios)
