"""From a protocol to the suite that runs it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from hermes_adas.protocols.cases import CaseLimits
from hermes_adas.protocols.model import External, Procedure, Protocol
from hermes_adas.protocols.scoring import why_not_run
from hermes_adas.protocols.verifier import ProtocolResult
from hermes_adas.shipped import ASSIST_CONFIG, PROTOCOL_SCENARIOS
from hermes_evidence import ConfigurationError, UsageError
from hermes_evidence.documents import Scalar, to_plain
from hermes_evidence.errors import suggest
from hermes_evidence.gates import GateFile
from hermes_sim.suites import Entry, Suite


def plan_suite(
    verifier: ProtocolResult, folder: Path, scenarios: Path | None, width_m: float | None
) -> Suite:
    """`folder` holds the protocol file, and `scenarios` the external files, if they are wanted."""
    protocol, ids = verifier.protocol, [test.id for test in verifier.protocol.tests]
    for name in verifier.only:
        if name not in ids:
            why = f"{protocol.name} has no such test"
            raise UsageError(f"cannot run the test {name}", why, fix=suggest(name, ids))
    folders = None if scenarios is None else _external_folders(protocol, scenarios)
    width: dict[str, Scalar] = {}
    if protocol.width_parameter and width_m is not None:
        width[protocol.width_parameter] = width_m
    entries: list[Entry] = []
    for test in protocol.tests:
        why_not = why_not_run(test, external=verifier.external, only=verifier.only)
        if why_not and test.id in verifier.only:
            raise UsageError(f"cannot run the test {test.id}", why_not)
        if not why_not:
            entries += (
                _own_entries(protocol, test, folder, width)
                if folders is None
                else _external_entries(protocol, test, folders)
            )
    return Suite(
        name=protocol.name,
        description=f"{protocol.title}, {protocol.edition}",
        suite_gate=GateFile(name=protocol.name, verifiers={verifier.id: to_plain(verifier)}),
        scenarios=tuple(entries),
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
    protocol: Protocol, test: Procedure, band: str, external: External | None
) -> GateFile:
    limits = CaseLimits(
        criteria={name: protocol.criteria[name] for name in test.bands[band]},
        scored=protocol.scoring is not None,
        parameter_names=external.parameters if external else {},
    )
    return GateFile(name=f"{protocol.name} case", verifiers={limits.id: to_plain(limits)})


def _labels(test: Procedure, band: str) -> dict[str, Scalar]:
    return {"test": test.id, "band": band} if band else {"test": test.id}


def _own_entries(
    protocol: Protocol, test: Procedure, folder: Path, width: dict[str, Scalar]
) -> Iterator[Entry]:
    candidates = [base / (test.scenario or "") for base in (folder, PROTOCOL_SCENARIOS)]
    path = next((path for path in candidates if path.is_file()), None)
    if path is None:
        why = f"{test.scenario} is neither beside the protocol nor a shipped scenario"
        fix = suggest(test.scenario, (path.name for path in PROTOCOL_SCENARIOS.iterdir()))
        raise ConfigurationError(f"cannot run the test {test.id}", why, fix=fix)
    for band in test.bands:
        yield Entry(
            path=str(path),
            cases=tuple(test.set | width | c.parameters for c in test.cells() if c.band == band),
            labels=_labels(test, band),
            gate=_case_gate(protocol, test, band, None),
        )


def _external_entries(protocol: Protocol, test: Procedure, folders: list[Path]) -> Iterator[Entry]:
    for file in test.external:
        for folder in folders:
            yield Entry(
                path=str(folder / file.name),
                set=file.set,
                labels=_labels(test, file.band),
                gate=_case_gate(protocol, test, file.band, protocol.external),
            )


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
