"""Whatever saves time gives what the plain way gives: caches, masks and rows that stream."""

import itertools
import random

import pytest

import hermes_evidence
from hermes_sim import load_scenario, run_suite
from hermes_sim.formats import spaces
from hermes_sim.formats.admission import admitted_mask
from hermes_sim.formats.files import StoredFiles
from hermes_sim.formats.loading import open_source
from hermes_sim.formats.reading import ReadOptions
from hermes_sim.scenario.dumping import dump_scenario
from hermes_sim.suites import count_cases, open_suite, rows

NAMES = "abcde"
ROAD = """<OpenDRIVE><road id="0" length="{length}" junction="-1"><planView>
<geometry s="0" x="{zero}" y="0" hdg="0" length="{length}"><line/></geometry></planView>
<lanes><laneSection s="0"><right><lane id="-1" type="driving">
<width sOffset="0" a="3.5" b="0" c="0" d="0"/></lane></right></laneSection></lanes>
</road></OpenDRIVE>"""
CATALOG = """<OpenSCENARIO><Catalog name="things"><MiscObject name="box">
<ParameterDeclarations><ParameterDeclaration name="a" parameterType="double" value="{width}"/>
</ParameterDeclarations><BoundingBox><Center x="0" y="0"/>
<Dimensions length="$b" width="$a" height="1"/></BoundingBox></MiscObject>
</Catalog></OpenSCENARIO>"""
BASE = """<OpenSCENARIO><ParameterDeclarations>{declarations}</ParameterDeclarations>
<CatalogLocations><MiscObjectCatalog><Directory path="things"/></MiscObjectCatalog>
</CatalogLocations>
<RoadNetwork><LogicFile filepath="road.xodr"/></RoadNetwork><Entities><ScenarioObject name="Ego">
<CatalogReference catalogName="things" entryName="box"/></ScenarioObject></Entities>
<Storyboard><Init><Actions><Private entityRef="Ego"><PrivateAction><TeleportAction><Position>
<WorldPosition x="$a" y="{y}"/></Position></TeleportAction></PrivateAction></Private>
</Actions></Init>
</Storyboard></OpenSCENARIO>"""


def declaration(name, value, at_most=None):
    limit = f'<ValueConstraint rule="lessOrEqual" value="{at_most}"/>'
    group = f"<ConstraintGroup>{limit}</ConstraintGroup>" if at_most else ""
    head = f'name="{name}" parameterType="double" value="{value}"'
    return f"<ParameterDeclaration {head}>{group}</ParameterDeclaration>"


def test_no_cache_serves_another_files_content_or_another_value(tmp_path):
    rng, base = random.Random(1), tmp_path / "base.xosc"
    (tmp_path / "things").mkdir()
    for _ in range(150):
        # Few choices under the same names, so that every cache meets near twins.
        length, zero = rng.choice([100, 200]), rng.choice(["0.0", "-0.0"])
        width, y, b = rng.choice([1, 2]), rng.choice([-1, -2]), rng.choice([1, 2.0, "3"])
        a = rng.choice([0.0, -0.0, "0", "-0", 1, "1.5"])
        (tmp_path / "road.xodr").write_text(ROAD.format(length=length, zero=zero))
        (tmp_path / "things" / "things.xosc").write_text(CATALOG.format(width=width))
        base.write_text(BASE.format(declarations=declaration("a", 9) + declaration("b", 9), y=y))
        scenario = load_scenario(base, {"a": a, "b": b})
        box, place = scenario.actors["Ego"].box, scenario.init[0].position
        assert (box.length_m, box.width_m) == (float(b), width)
        assert (repr(place.x_m), place.y_m) == (repr(float(a)), y)
        head, roads = dump_scenario(scenario).decode().split("road_map:")
        assert f"x_m: {float(a)!r}, y_m: {y}.0" in head
        assert f"x_m: {zero}," in roads
        assert f"length_m: {length}.0" in roads


def random_source(rng):
    """Each rule says that one parameter is at most another, or a number. `z` is twice one."""
    twice = rng.choice(NAMES)
    rules = {n: rng.choice([*NAMES, "z", 2, 3]) for n in rng.sample(NAMES, rng.randint(0, 3))}
    spelt = {n: f"${most}" if isinstance(most, str) else most for n, most in rules.items()}
    if rng.random() < 0.5:
        parts = [declaration(name, 1, spelt.get(name)) for name in NAMES]
        declarations = "".join([*parts, declaration("z", f"${{2 * ${twice}}}")])
        name, text = "s.xosc", BASE.format(declarations=declarations, y=0)
    else:
        constraints = [f"${{${name} <= {most}}}" for name, most in spelt.items()]
        parameters = dict.fromkeys(NAMES, 1) | {"z": f"${{2 * ${twice}}}"}
        name, text = "s.yaml", f"parameters: {parameters}\nconstraints: {constraints}"
    files = StoredFiles({name: text.encode(), "r": b""}, {name: {"road.xodr": ("r",)}})

    def admits(given):
        values = dict.fromkeys(NAMES, 1) | given
        values |= {n: values["a"] for n, value in values.items() if value == "$a"}
        values["z"] = 2 * values[twice]
        return all(values[name] <= values.get(most, most) for name, most in rules.items())

    return open_source(files, name, ReadOptions()), admits


@pytest.mark.parametrize("seed", range(60))
def test_the_mask_is_what_trying_every_combination_gives(seed):
    rng = random.Random(seed)
    source, admits = random_source(rng)
    choices = []
    for _ in range(rng.randint(3, 4)):
        names = rng.sample(NAMES, rng.choice([1, 1, 1, 2]))
        values = {n: [0, 1, 2, 3, 4, *["$a"] * (n != "a")] for n in names}
        size = rng.randint(1, 5)
        choices.append([{n: rng.choice(values[n]) for n in names} for _ in range(size)])
    merged = ({k: v for part in c for k, v in part.items()} for c in itertools.product(*choices))
    assert admitted_mask(source, list(map(spaces.listed, choices))) == bytes(map(admits, merged))


@pytest.fixture
def large(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "parameters: {a: 1, b: 1, c: 1, d: 1}\nconstraints: ['${$a < $b}']\n"
        "actors: {ego: {speed_mps: $c}}\nduration_s: 0.1\n"
    )
    grid = {name: list(range(1, 31)) for name in "acbd"}
    (tmp_path / "suite.yaml").write_text(f"scenarios: [{{path: a.yaml, grid: {grid}}}]")
    return tmp_path / "suite.yaml"


def test_a_large_grid_is_counted_from_few_of_its_combinations(large, monkeypatch):
    tried, values_at = [], spaces.values_at
    monkeypatch.setattr(spaces, "values_at", lambda *given: tried.append(1) or values_at(*given))
    count = count_cases(large)
    assert (count.admitted, count.rejected) == (30 * 29 // 2 * 900, 30 * 31 // 2 * 900)
    assert len(tried) < 1000


def test_a_sample_has_the_cases_of_its_numbers_whether_rows_are_held_or_stream(large, monkeypatch):
    choices = {"policy": "cruise", "sample": 20, "jobs": 1, "artifact_root": large.parent / "out"}
    held = run_suite(large, **choices)
    every = [v for v in itertools.product(range(1, 31), repeat=4) if v[0] < v[2]]
    assert [tuple(r.parameters.values()) for r in held.cases] == [
        every[int(row.case)] for row in held.cases
    ]
    monkeypatch.setattr(rows, "_HELD_BYTES", 0)
    streamed = run_suite(large, **choices)
    assert list(streamed.cases) == list(open_suite(streamed.path).cases) == list(held.cases)
    last = list(held.cases)[-1]
    assert streamed.open_case(last.case).trace.sha256 == last.trace_sha256
    with pytest.raises(hermes_evidence.UsageError, match="no such row"):
        streamed.open_case(str(int(last.case) - 1))
