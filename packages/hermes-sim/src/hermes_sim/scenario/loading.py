"""Read a scenario file of either format, and write the resolved form that a bundle keeps."""

from __future__ import annotations

import functools
import os
from collections.abc import Sequence
from typing import Literal

import attrs

from hermes_evidence._kit import documents
from hermes_evidence._kit.errors import ConfigurationError
from hermes_sim.openscenario import OpenScenarioSource, parse_xml
from hermes_sim.roads import RoadMap
from hermes_sim.scenario.checks import check_scenario_files
from hermes_sim.scenario.files import DiskFiles, Files
from hermes_sim.scenario.model import Scenario
from hermes_sim.scenario.reading import ReadOptions, ScenarioSource, Values
from hermes_sim.scenario.yaml_source import YamlSource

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


def dump_scenario(scenario: Scenario) -> bytes:
    """Self-contained YAML that `load_scenario` reads back to the same scenario."""
    head = documents.dump_yaml(attrs.evolve(scenario, road_map=None, resolved=True))
    return head + (_dump_roads(scenario.road_map) if scenario.road_map else b"")


@functools.lru_cache(maxsize=16)
def _dump_roads(roads: RoadMap) -> bytes:
    return documents.dump_yaml({"road_map": roads})
