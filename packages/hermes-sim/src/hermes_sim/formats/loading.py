"""Read a scenario file of either format."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Sequence
from typing import Literal

from hermes_evidence._kit import documents
from hermes_evidence._kit.errors import ConfigurationError, UsageError
from hermes_sim.formats.checks import check_scenario_files
from hermes_sim.formats.files import DiskFiles, Files, StoredFiles
from hermes_sim.formats.openscenario import OpenScenarioSource, parse_xml
from hermes_sim.formats.reading import ReadOptions, ScenarioSource, Values
from hermes_sim.formats.yaml_source import YamlSource
from hermes_sim.scenario.model import Scenario
from hermes_sim.scenario.references import mistakes

parse_document = functools.lru_cache(maxsize=256)(documents.parse)


def is_xml(name: str) -> bool:
    return name.lower().endswith((".xosc", ".xml", ".xodr"))


def open_source(files: Files, name: str, options: ReadOptions) -> ScenarioSource:
    if name.lower().endswith(".osc"):
        why = "it is OpenSCENARIO DSL (2.x), and only OpenSCENARIO XML (1.x) is supported"
        raise ConfigurationError(f"cannot use {name} as a scenario", why, fix="export it as .xosc")
    if is_xml(name):
        return OpenScenarioSource(parse_xml(files.read(name), name), files, options)
    document = parse_document(files.read(name), name)
    if is_suite(document):
        raise ConfigurationError(
            f"cannot use {name} as a scenario", "it is a suite", fix="use hermes suite run"
        )
    return YamlSource(document, options)


def is_suite(document: documents.Document) -> bool:
    return isinstance(document.data, dict) and "scenarios" in document.data


def load_scenario(
    path: str | os.PathLike[str],
    parameters: Values | None = None,
    *,
    ego: str | None = None,
    catalog_paths: Sequence[str | os.PathLike[str]] = (),
    ignore: Sequence[str] = (),
    synchronize: Literal["unbraked", "live"] | None = None,
) -> Scenario:
    """Read a YAML, JSON or OpenSCENARIO file.

    Args:
        path: The file.
        parameters: Values for its parameters, such as `{"speed": "60 km/h"}`.
        ego: The actor that the policy drives, where the file does not make that clear.
        catalog_paths: Folders in which to look first for OpenSCENARIO catalogs.
        ignore: Unsupported OpenSCENARIO elements to waive. A run is then CONDITIONAL at best.
        synchronize: Whether targets are timed against an unbraked ego or the live one.

    Returns:
        The scenario, which refers to no file.

    Raises:
        ConfigurationError: The file is wrong. It lists every problem.
    """
    source = open_scenario(
        path, ego=ego, catalog_paths=catalog_paths, ignore=ignore, synchronize=synchronize
    )
    return source.build(parameters or {})


def open_scenario(
    path: str | os.PathLike[str],
    *,
    ego: str | None = None,
    catalog_paths: Sequence[str | os.PathLike[str]] = (),
    ignore: Sequence[str] = (),
    synchronize: Literal["unbraked", "live"] | None = None,
    before_read: Callable[[str], object] | None = None,
    check: bool = True,
) -> ScenarioSource:
    """Parse a file once, to build many scenarios. Other arguments and errors are `load_scenario`'s.

    Args:
        before_read: Is given the path of each file, roads and catalogs too, and may raise.
        check: Lets installed packages refuse the file, such as a case edited since its approval.
    """
    options = ReadOptions(ego=ego, ignore=tuple(ignore), synchronize=synchronize)
    disk, name = DiskFiles(catalog_paths, before_read), os.fspath(path)
    source = open_source(disk, name, options)
    if check:
        check_scenario_files(disk, [name])
    return source


def parse_scenario(
    data: bytes, name: str = "scenario.yaml", parameters: Values | None = None
) -> Scenario:
    """Read a scenario that refers to no other file, such as the result of `dump_scenario`.

    Args:
        data: The file's bytes.
        name: Gives the format by its suffix, and is shown in errors.
        parameters: Values for its parameters.

    Raises:
        ConfigurationError: The scenario is wrong, or needs another file.
    """
    return open_source(StoredFiles({name: data}, {}), name, ReadOptions()).build(parameters or {})


def given_scenario(
    scenario: str | os.PathLike[str] | Scenario, parameters: Values | None
) -> Scenario:
    if isinstance(scenario, str | os.PathLike):
        return load_scenario(scenario, parameters)
    if parameters:
        why = "the scenario is already loaded"
        raise UsageError("cannot set parameters", why, fix="give them to load_scenario")
    for mistake in mistakes(scenario):  # One that was built in code has met no reader.
        raise ConfigurationError(f"cannot run {scenario.name}", str(mistake), fix=mistake.fix)
    return scenario
