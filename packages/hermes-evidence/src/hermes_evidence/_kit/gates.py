"""Gate files: which verifiers judge the evidence, with which limits and severities."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import attrs
from attrs import field, frozen

from hermes_evidence._kit import documents
from hermes_evidence._kit.documents import Document
from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.errors import (
    ConfigurationError,
    HermesError,
    InvalidEvidenceError,
    OperationalError,
    suggest,
)
from hermes_evidence._kit.layout import GATE_FILE
from hermes_evidence._kit.plugins import installed
from hermes_evidence.findings import Severity
from hermes_evidence.verifiers import Verifier

# Reading YAML is slow, and a suite's gates are read for its plan, its rows and its report.
_parsed = functools.lru_cache(maxsize=256)(documents.parse)


@frozen(kw_only=True)
class GateFile:
    kind: Literal["hermes.gate"] = "hermes.gate"
    schema_version: Literal[1] = 1
    name: str
    description: str | None = None
    verifiers: dict[str, dict[str, Any] | None]
    severity: dict[str, Severity] = field(factory=dict)


@frozen
class GateInfo:
    """Which exam was sat. `shipped` is true only if it equals an installed package's gate."""

    name: str
    sha256: str
    shipped: bool


@frozen
class Gate:
    """A gate file with its verifiers built. `resolved` is its text with every default written."""

    name: str
    verifiers: tuple[Verifier, ...]
    severity: Mapping[str, Severity]
    resolved: bytes = field(repr=False)

    @property
    def sha256(self) -> str:
        return sha256(self.resolved)

    @property
    def info(self) -> GateInfo:
        shipped = self.name in installed("gates") and _shipped(self.name).resolved == self.resolved
        return GateInfo(self.name, self.sha256, shipped)

    def require_kind(self, kind: str) -> None:
        for verifier in self.verifiers:
            if verifier.evidence_kind != kind:
                why = f"its verifier {verifier.id} judges a {verifier.evidence_kind}, not a {kind}"
                raise ConfigurationError(f"cannot use the gate {self.name}", why)


def package_of(verifier: Verifier) -> str:
    """The distribution to install to get this verifier."""
    return _package(verifier.id, type(verifier).__module__.partition(".")[0])


@functools.cache  # Reading a distribution's name parses its whole metadata.
def _package(verifier_id: str, module: str) -> str:
    point = installed("verifiers").get(verifier_id)
    return point.dist.name if point and point.dist else module.replace("_", "-")


def load_gate(source: str | os.PathLike[str] | Gate) -> Gate:
    """Read a gate, and build its verifiers.

    Args:
        source: A file, a shipped gate's name, or a gate, which is returned as it is.

    Returns:
        The gate.

    Raises:
        hermes_evidence.ConfigurationError: There is no such gate, or it is not valid.
    """
    if isinstance(source, Gate):
        return source
    if isinstance(source, str) and not Path(source).is_file():
        if source in installed("gates"):
            return _shipped(source)
        if not Path(source).suffix:
            why = "it is neither a file nor a shipped gate"
            fix = suggest(source, installed("gates"))
            raise ConfigurationError(f"cannot use the gate {source}", why, fix=fix)
    return parse_gate(documents.read_file(source), str(source))


def parse_gate(data: bytes, file: str) -> Gate:
    document = _parsed(data, file)
    return _build(document, documents.structure(document, GateFile))


def built_gate(file: GateFile, where: str) -> Gate:
    """A gate that is written inside another document, or in code. `where` is for errors."""
    document = Document(documents.to_plain(file), where)
    return _build(document, documents.structure(document, GateFile))


def stored_gate(data: bytes, packages: Mapping[str, str]) -> Gate:
    """A bundle's own gate. `packages` says where each verifier came from."""
    try:
        document = _parsed(data, GATE_FILE)
        file = documents.structure(document, GateFile)
        for name in file.verifiers.keys() - installed("verifiers").keys():
            package = packages.get(name, "its package")
            why = f"it needs the verifier {name}, which is not installed"
            raise OperationalError("cannot judge the bundle", why, fix=f"install {package}")
        return _build(document, file)
    except ConfigurationError as error:
        raise InvalidEvidenceError("the evidence is not valid", error.problems) from None


@functools.cache
def _shipped(name: str) -> Gate:
    return load_gate(Path(installed("gates")[name].load()))


def _build(document: Document, file: GateFile) -> Gate:
    def refuse(why: str, fix: str, *path: str) -> HermesError:
        return ConfigurationError(
            f"{document.file} is not valid", [document.problem(path, why, fix)]
        )

    verifiers: list[Verifier] = []
    for name in file.verifiers:
        if name not in installed("verifiers"):
            fix = suggest(name, installed("verifiers"))
            raise refuse("no installed package has this verifier", fix, "verifiers", name)
        cls = installed("verifiers")[name].load()
        verifiers.append(documents.structure(document, cls, at=("verifiers", name)))
    known = [name for verifier in verifiers for name in verifier.finding_ids]
    for name in file.severity:
        if name not in known:
            why = "none of this gate's verifiers gives this finding"
            raise refuse(why, suggest(name, known), "severity", name)
    parameters = {verifier.id: documents.to_plain(verifier) for verifier in verifiers}
    resolved = documents.dump_yaml(attrs.evolve(file, verifiers=parameters))
    return Gate(file.name, tuple(verifiers), file.severity, resolved)
