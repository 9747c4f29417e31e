"""Example bundles, one for each verdict and common cause, built from the shipped files."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any, Literal

from attrs import frozen

import hermes_sim
from hermes_adas.failure_triage.citations import EVENTS_FILE
from hermes_adas.shipped import CONFIG, TWINS
from hermes_evidence import UsageError, verify
from hermes_evidence._kit import documents
from hermes_evidence._kit.encoding import encode_document
from hermes_evidence._kit.system import write_new_file
from hermes_evidence._kit.tables import html_table, printable, text_table
from hermes_sim import Faults

INDEX_FILE = "fixtures.json"

# name: (scenario, the reference controller's configuration, faults)
_EXAMPLES = {
    "nominal": ("stationary_adjacent", "reference", None),
    "emergency-stop": ("stationary_in_lane", "reference", None),
    "late-braking": ("stationary_in_lane", "defect_late_braking", None),
    "no-braking": ("stationary_in_lane", "defect_no_aeb", None),
    "false-braking": ("stationary_adjacent", "defect_over_braking", None),
    "silent-warning": ("stationary_in_lane", "defect_silent_warning", None),
    "stale-input": ("stationary_in_lane", "reference", Faults(observation_delay_s=0.8)),
    "tampered": ("stationary_in_lane", "defect_no_aeb", None),
}


@frozen
class Fixture:
    name: str
    verdict: str
    trace_sha256: str | None = None


@frozen(kw_only=True)
class FixtureIndex:
    kind: Literal["hermes.fixtures"] = "hermes.fixtures"
    schema_version: Literal[1] = 1
    fixtures: tuple[Fixture, ...]


@frozen
class Fixtures:
    index: FixtureIndex
    folder: Path

    def to_rows(self) -> list[dict[str, Any]]:
        return [
            {"bundle": str(self.folder / f.name), "verdict": f.verdict} for f in self.index.fixtures
        ]

    def to_dict(self) -> dict[str, Any]:
        index: dict[str, Any] = documents.to_plain(self.index)
        return index | {"folder": str(self.folder)}

    def to_text(self) -> str:
        return f"{text_table(self.to_rows())}\n{printable(f'Rebuilt in: {self.folder}')}"

    def _repr_html_(self) -> str:
        return html_table(self.to_rows())


def regenerate(folder: str | os.PathLike[str] = "artifacts/examples") -> Fixtures:
    """Build the examples again. Only bundles that the folder's index lists are replaced."""
    folder = Path(folder)
    index = folder / INDEX_FILE
    ours = (
        {f.name for f in documents.load(index, FixtureIndex).fixtures} if index.exists() else set()
    )
    for name in _EXAMPLES:
        if name not in ours and os.path.lexists(folder / name):
            why = f"{folder / name} exists, and this command did not make it"
            raise UsageError("cannot rebuild the examples", why, fix="choose another --out")
    with (
        write_new_file(index, replace=True) as stream,
        tempfile.TemporaryDirectory(dir=folder) as new,
    ):
        built = FixtureIndex(fixtures=tuple(_build(name, Path(new)) for name in _EXAMPLES))
        stream.write(encode_document(documents.to_plain(built)))
        for name in _EXAMPLES:
            shutil.rmtree(folder / name, ignore_errors=True)
            Path(new, name).rename(folder / name)
    return Fixtures(built, folder)


def _build(name: str, root: Path) -> Fixture:
    scenario, controller, faults = _EXAMPLES[name]
    run = hermes_sim.run(
        TWINS / f"{scenario}.yaml",
        policy="adas",
        policy_config=CONFIG / f"{controller}.yaml",
        faults=faults,
        gate="adas",
        run_id=name,
        artifact_root=root,
    )
    if name != "tampered":
        return Fixture(name, str(run.verdict), run.trace_sha256)
    events = run.path / EVENTS_FILE
    events.write_bytes(b"".join(events.read_bytes().splitlines(keepends=True)[:-1]))
    return Fixture(name, str(verify(run.path).verdict))
