import codecs
from typing import Literal

import pytest
from attrs import field, frozen
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from hermes_evidence import ConfigurationError, Severity
from hermes_evidence._kit.documents import dump_yaml, limits, load, parse, structure
from hermes_evidence._kit.encoding import encode


@frozen(kw_only=True)
class Brake:
    type: Literal["brake"] = "brake"
    rate_mps2: float = field(validator=limits(gt=0, le=12))


@frozen(kw_only=True)
class Wait:
    type: Literal["wait"] = "wait"
    duration_s: int


@frozen(kw_only=True)
class Plan:
    kind: Literal["plan"] = "plan"
    schema_version: Literal[1] = 1
    name: str
    speed_mps: float = 0.0
    armed: bool = False
    severity: Severity = Severity.HARD
    steps: tuple[Brake | Wait, ...] = ()
    tags: dict[str, int] = field(factory=dict)


GOOD = """\
name: no
speed_mps: 36 km/h
severity: Soft
steps:
  - {type: brake, rate_mps2: 1 g}
  - {type: wait, duration_s: 1.5 min}
"""
EXPECTED = Plan(
    name="no",
    speed_mps=10.0,
    severity=Severity.SOFT,
    steps=(Brake(rate_mps2=9.80665), Wait(duration_s=90)),
)


def problems(text, file="plan.yaml"):
    with pytest.raises(ConfigurationError) as caught:
        structure(parse(text.encode(), file), Plan)
    return caught.value.problems


@pytest.mark.parametrize(
    "data",
    [
        GOOD.encode(),
        codecs.BOM_UTF8 + GOOD.replace("\n", "\r\n").encode(),
        GOOD.encode("utf-16"),
        codecs.BOM_UTF16_BE + GOOD.encode("utf-16-be"),
        GOOD.encode("utf-32"),
        f"\n# title\n---\n{GOOD}\n\n---\n".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "plan.yaml").write_bytes(data)
    assert load(tmp_path / "plan.yaml", Plan) == EXPECTED


@pytest.mark.parametrize(
    ("line", "field_name", "why", "fix"),
    [
        ("speed: 3", "speed", "unknown key", "'speed_mps'"),
        ("name: b", "name", "repeated", "keep one"),
        ("speed_mps: .nan", "speed_mps", "finite", "finite"),
        ("speed_mps: 1e999", "speed_mps", "finite", "finite"),
        ("speed_mps: true", "speed_mps", "expected a number", "number"),
        ("speed_mps: 3 m", "speed_mps", "expected a number", "km/h"),
        ("speed_mps: 3,5", "speed_mps", "expected a number", "point"),
        ('armed: "false"', "armed", "expected true or false", "true"),
        ("tags: {a: 1.9}", "tags.a", "whole number", "whole"),
        ("steps: abc", "steps", "expected a list", "list"),
        ("severity: sofft", "severity", "not allowed", "'soft'"),
        ("steps: [{type: brak}]", "steps[0].type", "not allowed", "'brake'"),
        ("steps: [{type: brake}]", "steps[0].rate_mps2", "required", "add"),
        ("steps: [{type: brake, rate_mps2: 13}]", "steps[0].rate_mps2", "range", "at most 12"),
        ("schema_version: 2", "schema_version", "newer", "upgrade"),
        ("kind: gate", "kind", "expected 'plan'", "right kind"),
        ("tags: !!python/object:os.system {}", "tags", "tag", "remove"),
    ],
)
def test_a_mistake_is_refused_with_file_line_field_and_fix(line, field_name, why, fix):
    (problem,) = problems(f"name: a\n{line}\n")
    assert (problem.file, problem.line, problem.field) == ("plan.yaml", 2, field_name)
    assert why in problem.why
    assert fix in problem.fix


@pytest.mark.parametrize(
    ("entry", "why"),
    [('"name": "b"', "repeated"), ('"speed_mps": NaN', "finite"), ('"sped_mps": 1', "unknown")],
)
def test_json_is_as_strict_and_has_lines_too(entry, why):
    (problem,) = problems(f'{{\n\t"name": "a",\n\t{entry}\n}}', "plan.json")
    assert problem.line == 3
    assert why in problem.why


def test_every_problem_is_reported_in_one_pass():
    found = problems("name: 3\nsped_mps: 1\nsteps:\n- {type: brake, rate_mps2: 0}\n- {type: x}\n")
    assert [problem.line for problem in found] == [1, 2, 4, 5]


def test_too_many_plain_values_are_not_blamed_on_aliases(monkeypatch):
    monkeypatch.setattr("hermes_evidence._kit.documents.syntax.MAX_VALUES", 3)
    assert problems("steps: [1, 2, 3]")[0].why == "it holds more than 3 values"


def test_an_alias_bomb_is_refused_before_it_expands():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    assert "aliases expanded" in problems("\n".join(["a0: &a0 [x]", *levels]))[0].why


def test_aliases_and_merges_work():
    document = parse(b"a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\n", "f.yaml")
    assert document.data["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize("file", ["plan.yaml", "plan.json"])
@pytest.mark.parametrize("depth", [70, 5000])
def test_deep_nesting_is_refused(file, depth):
    assert "deeper than 64" in problems("[" * depth + "]" * depth, file)[0].why


def test_a_refusal_leaves_no_parser_for_the_garbage_collector(monkeypatch):
    disposed = []
    monkeypatch.setattr("ruamel.yaml.parser.Parser.dispose", lambda _: disposed.append(True))
    with pytest.raises(ConfigurationError) as caught:
        parse(b"a: 1\na: 2\n", "plan.yaml")
    assert caught.traceback  # It holds the parser's frames alive.
    assert disposed


def test_an_oversized_file_is_refused(tmp_path):
    with (tmp_path / "big.yaml").open("wb") as stream:
        stream.truncate(2**31)
    with pytest.raises(ConfigurationError, match="larger than the limit of 16 MiB"):
        load(tmp_path / "big.yaml", Plan)


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "plan.yaml").touch()
    with pytest.raises(ConfigurationError, match=r"did you mean 'plan\.yaml'"):
        load(tmp_path / "plan.yml", Plan)


leaves = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.text(max_size=30)
leaves |= st.floats(allow_nan=False, allow_infinity=False)
keys = st.text(max_size=12).filter(lambda key: key != "<<")
trees = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(keys, inner))


@given(st.dictionaries(keys, trees, min_size=1, max_size=4))
def test_written_yaml_reads_back_here_and_in_ruamel(data):
    text = dump_yaml(data)
    assert parse(text, "f.yaml").data == data
    assert YAML(typ="safe", pure=True).load(text) == data


def test_an_object_survives_writing():
    assert structure(parse(dump_yaml(EXPECTED), "f.yaml"), Plan) == EXPECTED


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("```yaml\nname: a\n```", "Markdown fence"),
        ("name:\N{NO-BREAK SPACE}a\narmed: true", "no-break space"),
        ("name: a\nspeed_mps: '10'", "remove the quotes"),
        ("name: a\nschema_version: '1'", "remove the quotes"),
    ],
)
def test_text_pasted_from_elsewhere_is_refused_with_its_cause(text, fix):
    assert fix in problems(text)[0].fix


def test_an_empty_file_is_not_taken_for_the_defaults(tmp_path):
    @frozen
    class Settings:
        armed: bool = False

    (path := tmp_path / "settings.yaml").write_text("\n")
    with pytest.raises(ConfigurationError, match="it is empty"):
        load(path, Settings)
    path.write_text("{}")
    assert load(path, Settings) == Settings()


@pytest.mark.parametrize(("length", "line"), [(10, 2), (2**20, None)])
def test_only_a_long_json_file_has_no_line_in_its_errors(length, line):
    (problem,) = problems(f'{{"name": "{"x" * length}",\n"armed": 3}}', "plan.json")
    assert (problem.field, problem.line) == ("armed", line)


def test_a_file_name_that_is_not_utf8_is_refused_by_name():
    with pytest.raises(ConfigurationError, match=r"'caf\\udce9.py': it is not UTF-8"):
        encode({"policy": [{"name": "caf\udce9.py"}]})
