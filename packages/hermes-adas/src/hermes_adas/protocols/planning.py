"""From a protocol to the suite that runs it."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from attrs import evolve, field, frozen

from hermes_adas.protocols.cases import CaseLimits
from hermes_adas.protocols.model import Cell, Procedure, Protocol
from hermes_adas.protocols.repeats import MAX_REPEATS
from hermes_adas.shipped import ASSIST_CONFIG, PROTOCOL_SCENARIOS
from hermes_evidence import ConfigurationError, UsageError
from hermes_evidence._kit.documents import Scalar, limits, to_plain
from hermes_evidence._kit.errors import suggest
from hermes_evidence._kit.gates import GateFile
from hermes_sim.suites import Entry, Suite
from hermes_sim.world import Box

_IGNORES_LIGHT = (
    "the vehicle's sensors ignore light: use --vehicle config/sim/vehicle-radar-camera.yaml, "
    "which hermes init writes"
)
_OWN_ONLY = "it is not run from the external files: drop --scenarios"


@frozen(kw_only=True)
class Selection:
    """What of a protocol is run: its `external` files or its own, and `only` some tests or all.

    `senses_light` is true of a vehicle that can sit tests in the dark. `repeat` is the number of
    seeds, if there is more than one.
    """

    external: bool = False
    only: tuple[str, ...] = ()
    senses_light: bool | None = None
    repeat: int | None = field(default=None, validator=limits(ge=2, le=MAX_REPEATS))
    protocol: Protocol

    def why_not_run(self, test: Procedure) -> str | None:
        if self.only and test.id not in self.only:
            return "it was not selected"
        if self.external and not test.external:
            return _OWN_ONLY
        if not (self.external or test.scenario):
            return "it needs the external files: use --scenarios"
        return _IGNORES_LIGHT if test.dark and not self.senses_light else None

    def why_layer_not_run(self, name: str) -> str | None:
        if self.external:
            return _OWN_ONLY
        return _IGNORES_LIGHT if self.protocol.layer(name).dark and not self.senses_light else None

    def layers_of(self, test: Procedure) -> list[str]:
        return [name for name in test.layers if not self.why_layer_not_run(name)]

    @property
    def tests(self) -> list[Procedure]:
        return [test for test in self.protocol.tests if not self.why_not_run(test)]


def plan_suite(
    selection: Selection,
    gate: GateFile,
    folder: Path,
    scenarios: Path | None,
    box: Box | None,
) -> Suite:
    """`folder` holds the protocol file, and `scenarios` the external files, if they are wanted."""
    protocol, by_id = selection.protocol, {test.id: test for test in selection.protocol.tests}
    for name in selection.only:
        if name not in by_id:
            why = f"{protocol.name} has no such test"
            raise UsageError(f"cannot run the test {name}", why, fix=suggest(name, by_id))
    folders = None if scenarios is None else _external_folders(protocol, scenarios)
    for name in selection.only:
        if why_not := selection.why_not_run(by_id[name]):
            raise UsageError(f"cannot run the test {name}", why_not)
    return Suite(
        name=protocol.name,
        description=f"{protocol.title}, {protocol.edition}",
        suite_gate=gate,
        scenarios=entries_of(selection, functools.partial(_scenario, folder), folders, box),
    )


def entries_of(
    selection: Selection,
    scenario_of: Callable[[Procedure], Path],
    folders: Sequence[Path] | None,
    box: Box | None,
) -> tuple[Entry, ...]:
    """Layers and twins come last, so that the grids' own cases are the first to be kept."""
    protocol, tests = selection.protocol, selection.tests

    def grid(test: Procedure, twin: str | None) -> Iterator[Entry]:
        if folders:
            return _external_entries(protocol, test, twin, folders)
        cells = test.twin_cells(protocol.twins[twin]) if twin else list(test.cells())
        return _own_entries(protocol, test, twin, scenario_of(test), cells, box)

    entries = [entry for test in tests for entry in grid(test, None)]
    for test in tests:
        for name in selection.layers_of(test):
            entries += _layer_entries(protocol, test, name, scenario_of(test), box)
    entries += (entry for test in tests for twin in test.twins or () for entry in grid(test, twin))
    if selection.repeat is None:
        return tuple(entries)
    return tuple(
        evolve(entry, labels=entry.labels | {"repeat": index + 1}, seed_offset=index)
        for index in range(selection.repeat)
        for entry in entries
    )


def reference_config(protocol: Protocol, folder: Path) -> Path | None:
    """The file beside the protocol, or else the shipped one of that name."""
    if (name := protocol.reference_config) is None:
        return None
    for path in folder / name, ASSIST_CONFIG / name:
        if path.is_file():
            return path
    why = f"{name} is neither beside the protocol nor a shipped configuration"
    fix = suggest(name, (path.name for path in ASSIST_CONFIG.iterdir()))
    raise ConfigurationError("cannot configure the reference controller", why, fix=fix)


def _case_gate(
    protocol: Protocol, test: Procedure, band: str, *, twin: bool, external: bool
) -> GateFile:
    case = CaseLimits(
        criteria={} if twin else {name: protocol.criteria[name] for name in test.bands[band]},
        scored=protocol.scoring is not None,
        parameter_names=protocol.external.parameters if external and protocol.external else {},
        braking_onset=protocol.braking_onset,
        validity=protocol.validity.get(test.validity or ""),
        twin=twin,
    )
    return GateFile(name=f"{protocol.name} case", verifiers={case.id: to_plain(case)})


def _entry(
    protocol: Protocol, test: Procedure, twin: str | None, band: str, path: Path, *, external: bool
) -> Entry:
    labels = {"test": test.id, "band": band, "twin": twin}
    return Entry(
        path=str(path),
        labels={name: value for name, value in labels.items() if value},
        diversion=protocol.twins[twin].target if twin else None,
        gate=_case_gate(protocol, test, band, twin=twin is not None, external=external),
    )


def _scenario(folder: Path, test: Procedure) -> Path:
    candidates = [base / (test.scenario or "") for base in (folder, PROTOCOL_SCENARIOS)]
    path = next((path for path in candidates if path.is_file()), None)
    if path is None:
        why = f"{test.scenario} is neither beside the protocol nor a shipped scenario"
        fix = suggest(test.scenario, (path.name for path in PROTOCOL_SCENARIOS.iterdir()))
        raise ConfigurationError(f"cannot run the test {test.id}", why, fix=fix)
    return path


def _own_entries(
    protocol: Protocol,
    test: Procedure,
    twin: str | None,
    path: Path,
    cells: Sequence[Cell],
    box: Box | None,
) -> Iterator[Entry]:
    sizes: dict[str, Scalar] = {}
    if box is not None:
        width = {protocol.width_parameter: "width_m"} if protocol.width_parameter else {}
        sizes = {n: getattr(box, size) for n, size in (width | (test.box_parameters or {})).items()}
    for band in test.bands:
        cases = tuple(
            test.set | sizes | cell.parameters | way
            for cell in cells
            if cell.band == band
            for way in test.ways or ({},)
        )
        if cases:
            yield evolve(_entry(protocol, test, twin, band, path, external=False), cases=cases)


def _layer_entries(
    protocol: Protocol, test: Procedure, name: str, path: Path, box: Box | None
) -> Iterator[Entry]:
    standard = [cell for cell in test.cells() if not test.is_extended(cell)]
    for variation in protocol.layer(name).variations:
        cells = [cell._replace(parameters=cell.parameters | variation.set) for cell in standard]
        for entry in _own_entries(protocol, test, None, path, cells, box):
            yield evolve(entry, labels=entry.labels | {"layer": name, "variation": variation.title})


def _external_entries(
    protocol: Protocol, test: Procedure, twin: str | None, folders: Sequence[Path]
) -> Iterator[Entry]:
    assert protocol.external is not None
    names, fixed = protocol.external.parameters, protocol.twins[twin].set if twin else {}
    theirs = {names[name]: value for name, value in fixed.items() if name in names}
    for file in test.external:
        for folder in folders:
            entry = _entry(protocol, test, twin, file.band, folder / file.name, external=True)
            yield evolve(entry, set=file.set | theirs)


def _external_folders(protocol: Protocol, root: Path) -> list[Path]:
    what = f"cannot use the scenarios in {root}"
    if protocol.external is None:
        raise UsageError(what, f"{protocol.name} names no external files", fix="drop --scenarios")
    if not root.is_dir():
        raise ConfigurationError(what, "it is not a folder", fix="check the path")
    below = [Path(folder) for folder, _, _ in os.walk(root.resolve())]
    folders = []
    for wanted in protocol.external.folders:
        found = [path for path in below if path.as_posix().lower().endswith(f"/{wanted.lower()}")]
        if len(found) != 1:
            why = f"it holds {len(found) or 'no'} folders named {wanted}"
            raise ConfigurationError(what, why, fix=f"name one copy of {protocol.external.source}")
        folders += found
    return folders
