"""The schemas for editors are current, accept every shipped file, and flag a misspelt key."""

import json
import tomllib

import pytest
from jsonschema import Draft7Validator

from hermes_evidence._kit.documents import parse
from tools import schemas
from tools.workspace import ROOT

BY_KIND = {
    schema["properties"]["kind"]["default"]: name
    for name in schemas.CLASSES
    if "kind" in (schema := schemas.derive(name))["properties"]
}
OTHER_FILES = {
    "gate-profile": [".hermes/gate.toml"],
    "flow-rules": ["packages/hermes-flow/src/*/examples/*.rules.json"],
    "flow-trusted-paths": ["packages/hermes-flow/src/*/examples/*.trusted-paths.json"],
    "fmu-controller": ["packages/hermes-sim/tests/external_files/*_map.yaml"],
}


def read(path):
    if path.suffix == ".toml":
        return tomllib.loads(path.read_text())
    return parse(path.read_bytes(), path.name).data


def validator(name):
    return Draft7Validator(json.loads((schemas.FOLDER / f"{name}.schema.json").read_text()))


def shipped_files():
    for path in sorted([*ROOT.glob("config/**/*.yaml"), *ROOT.glob("scenarios/**/*.yaml")]):
        yield BY_KIND[read(path).get("kind", "hermes.scenario")], path
    for name, patterns in OTHER_FILES.items():
        paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
        assert paths
        yield from ((name, path) for path in paths)


@pytest.mark.parametrize("name", schemas.CLASSES)
def test_a_derived_schema_is_current(name):
    stored = (schemas.FOLDER / f"{name}.schema.json").read_text()
    assert stored == schemas.text(name), "run `nox -s record`"
    Draft7Validator.check_schema(json.loads(stored))


def test_every_shipped_file_fits_until_a_key_is_misspelt():
    for name, path in shipped_files():
        data, check = read(path), validator(name)
        assert [error.message[:300] for error in check.iter_errors(data)] == [], path
        assert not check.is_valid(data | {"nmae": "x"}), path


def test_a_scenario_takes_numbers_quantities_and_parameters():
    speeds, check = [20, "50 km/h", "$speed", "fast", "13,9", 1e4], validator("scenario")
    fitting = [s for s in speeds if check.is_valid({"actors": {"ego": {"speed_mps": s}}})]
    assert fitting == [20, "50 km/h", "$speed"]
