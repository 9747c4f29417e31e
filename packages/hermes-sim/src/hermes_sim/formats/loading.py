"""Read a scenario file of either format."""

from __future__ import annotations

import functools
import os
from collections.abc import Sequence
from typing import Literal

from hermes_evidence._kit import documents
from hermes_evidence._kit.errors import ConfigurationError, UsageError
from hermes_sim.formats.checks import check_scenario_files
from hermes_sim.formats.files import DiskFiles, Files
from hermes_sim.formats.openscenario import OpenScenarioSource, parse_xml
from hermes_sim.formats.reading import ReadOptions, ScenarioSource, Values
from hermes_sim.formats.yaml_source import YamlSource
from hermes_sim.scenario.model import Scenario

parse_document = functools.lru_cache(maxsize=256)(documents.parse)


def is_xml(name: str) -> bool:
    return name.lower().endswith((".xosc", ".xml", ".xodr"))


def open_source(files: Files, name: str, options: ReadOptions) -> ScenarioSource:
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
    """Read a YAML, JSON or OpenSCENARIO file. A ConfigurationError lists every problem in it."""
    options = ReadOptions(ego=ego, ignore=tuple(ignore), synchronize=synchronize)
    disk, name = DiskFiles(catalog_paths), os.fspath(path)
    source = open_source(disk, name, options)
    check_scenario_files(disk, [name])
    return source.build(parameters or {})


def given_scenario(
    scenario: str | os.PathLike[str] | Scenario, parameters: Values | None
) -> Scenario:
    if isinstance(scenario, str | os.PathLike):
        return load_scenario(scenario, parameters)
    if parameters:
        why = "the scenario is already loaded"
        raise UsageError("cannot set parameters", why, fix="give them to load_scenario")
    return scenario
