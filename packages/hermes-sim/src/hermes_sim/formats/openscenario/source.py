"""An OpenSCENARIO file as a source of scenarios."""

from __future__ import annotations

import functools
from pathlib import PurePath
from typing import Any

import attrs

from hermes_evidence._kit.documents import FieldError, Scalar
from hermes_evidence._kit.errors import ConfigurationError, suggest
from hermes_sim.formats.expressions import names_in
from hermes_sim.formats.files import Files, as_unicode
from hermes_sim.formats.openscenario import scenario_runner
from hermes_sim.formats.openscenario.actions import ActionReader
from hermes_sim.formats.openscenario.catalogs import Catalogs
from hermes_sim.formats.openscenario.conditions import ConditionReader
from hermes_sim.formats.openscenario.dialects import dialect_of
from hermes_sim.formats.openscenario.elements import Element, Report, Scope, type_of
from hermes_sim.formats.openscenario.entities import (
    Entity,
    choose_ego,
    read_entity,
    read_selections,
)
from hermes_sim.formats.openscenario.locating import map_name, roads_for
from hermes_sim.formats.openscenario.opendrive import MapFile, read_map
from hermes_sim.formats.openscenario.parameters import declare, scoped, violations
from hermes_sim.formats.openscenario.positions import PositionReader
from hermes_sim.formats.openscenario.reuse import Readings, readings_of
from hermes_sim.formats.openscenario.scoping import with_nearest_names
from hermes_sim.formats.openscenario.signals import SignalReader
from hermes_sim.formats.openscenario.stories import StoryReader
from hermes_sim.formats.openscenario.variables import Variables
from hermes_sim.formats.openscenario.world_actions import WorldActionReader
from hermes_sim.formats.openscenario.xml import Node, parse_xml
from hermes_sim.formats.reading import ReadOptions, Values
from hermes_sim.scenario.actions import Engage, Remove, SetEnvironment
from hermes_sim.scenario.model import Actor, Requirement, Scenario, all_events
from hermes_sim.scenario.references import NEVER_PLACED, mistakes
from hermes_sim.world.weather import FAIR

_NO_MAP = MapFile()
_OF_ACTORS = ("actors", "ego")


def is_scenario(root: Node) -> bool:
    return root.first("Storyboard") is not None


def is_variation(root: Node) -> bool:
    return root.first("ParameterValueDistribution") is not None


def _optional_events(root: Node) -> dict[str, Node]:
    """The standard has no such mark, so the header's properties hold it."""
    header = root.first("FileHeader")
    return {
        node.attributes.get("value", ""): node
        for node in (header.walk() if header else ())
        if node.tag == "Property" and node.attributes.get("name") == "hermes.optional_event"
    }


class OpenScenarioSource:
    def __init__(self, root: Node, files: Files, options: ReadOptions) -> None:
        self._root, self._files, self._options = root, files, options
        header = root.first("FileHeader")
        self._header = header.attributes if header else {}
        what = f"cannot use {root.file} as a scenario"
        if is_variation(root):
            raise ConfigurationError(what, "it is a variation file", fix="use hermes suite run")
        if root.tag != "OpenSCENARIO" or not is_scenario(root):
            raise ConfigurationError(
                what, "it has no OpenSCENARIO Storyboard", fix="name a scenario file"
            )
        if self._header.get("revMajor", "1").strip() != "1":
            raise ConfigurationError(
                what, f"it is OpenSCENARIO {self._header['revMajor']}", fix="use version 1.x"
            )

    def _require_sound(self, report: Report) -> None:
        if report.problems:
            problems = sorted(
                report.problems, key=lambda p: (p.file != self._root.file, p.file, p.line)
            )
            raise ConfigurationError(f"{self._root.file} cannot be used", problems)

    def admit(self, values: Values) -> dict[str, Scalar] | None:
        def check(root: Element) -> dict[str, Scalar] | None:
            root, declared = declare(root, values)
            if any(violations(declared)):
                return None
            Catalogs(root, self._files)
            map_name(root, self._files)
            return {name: root.scope[name] for name in values}

        report = Report(self._options.ignore)
        admitted = Element(self._root, Scope(), report).attempt(check)
        self._require_sound(report)
        return admitted

    def ties(self) -> list[set[str]]:
        def named_in(node: Node) -> set[str]:
            texts = (text for part in node.walk() for text in part.attributes.values())
            return {name for text in texts for name in names_in(text)}

        root = self._root
        places = [*root.all("CatalogLocations"), *root.all("RoadNetwork")]
        return [set().union(*map(named_in, places))] + [
            {node.attributes.get("name", "").strip().removeprefix("$"), *named_in(node)}
            for node in root.all("ParameterDeclarations", "ParameterDeclaration")
        ]

    def build(self, values: Values) -> Scenario:
        report = Report(self._options.ignore)
        scenario = Element(self._root, Scope(), report).attempt(
            lambda root: self._read(scoped(root, values))
        )
        self._require_sound(report)
        assert scenario is not None
        return scenario

    def _map(self, root: Element) -> MapFile:
        if (name := map_name(root, self._files)) is None:
            return _NO_MAP
        found = read_map(parse_xml(self._files.read(name), name))
        root.report.ignored |= found.ignored
        root.report.waived |= found.unmodelled
        for refusal in found.refusals:
            root.report.record(refusal)
        return found

    def _read(self, root: Element) -> Scenario:
        report, catalogs = root.report, Catalogs(root, self._files)
        map_file = root.attempt(self._map, whole=False) or _NO_MAP
        dialect = dialect_of(self._root, catalogs.identity or ())
        readings = readings_of(self._root, catalogs.identity, self._options)
        holder = root.child("Entities")
        objects, entities = _entities(holder, catalogs, readings)
        actors = {name: a for entity in entities.values() for name, a in entity.actors.items()}
        ego = holder.attempt(lambda e: choose_ego(e, entities, self._options.ego), whole=False)
        ego = ego or next(iter(objects), "")

        variables, signals = Variables(root), SignalReader(map_file, dialect.sign)
        positions = PositionReader(catalogs, dialect, map_file.projection)
        selections = read_selections(holder, actors)
        types = tuple((name, type_of(value)) for name, value in variables.values.items())
        # Few files have a part that depends on the map, and the cases of a suite often change it.
        context = ego, types, tuple(selections.items()), _reads_map(self._root) and map_file
        stories = StoryReader(
            catalogs,
            ActionReader(
                positions, WorldActionReader(catalogs, variables, signals, dialect), dialect, ego
            ),
            ConditionReader(positions, variables, signals, dialect, selections),
            _optional_events(self._root),
            lambda element, read, actors: readings.read(element, read, actors, context),
        )
        storyboard = root.child("Storyboard")
        init, events = stories.init(storyboard), stories.stories(storyboard)
        stop, controllers = stories.stop(storyboard), signals.controllers(root)
        requirements = _criteria(storyboard) if dialect.tool == "ScenarioRunner" else ()
        for node in (self._root, *report.entries):
            report.account_for(node)

        every_action = (*init, *(a for _, event in all_events(events) for a in event.actions))
        friction_scale, weather = 1.0, FAIR
        for action in init:
            if isinstance(action, SetEnvironment):
                friction_scale = action.friction_scale or friction_scale
                weather = action.weather_after(weather)
        scenario = Scenario(
            name=as_unicode(PurePath(self._root.file).stem),
            description=self._header.get("description") or None,
            resolved=True,
            parameters=dict(root.scope),
            ego=ego,
            engaged=not any(
                isinstance(a, Engage) and (a.longitudinal or a.lateral) for a in every_action
            ),
            slow_for_bends=True,
            synchronize=self._options.synchronize or "unbraked",
            friction_scale=friction_scale,
            weather=None if weather == FAIR else weather,
            actors=actors,
            variables=variables.values
            | {n: value for n, value in report.parameters.items() if n not in variables.values},
            monitors=variables.monitors or None,
            signal_controllers=controllers or None,
            init=tuple(action for action in init if not isinstance(action, SetEnvironment)),
            events=events,
            stop=stop,
            requirements=requirements,
            ignored=tuple(sorted(report.ignored)),
            road_map=roads_for(map_file, init, report.assumed),
        )
        if dialect.tool == "ScenarioRunner":
            scenario = scenario_runner.completed(scenario, report)
        return self._checked(scenario, report, objects, lenient=dialect.tool == "ScenarioRunner")

    def _checked(
        self, scenario: Scenario, report: Report, objects: dict[str, Element], *, lenient: bool
    ) -> Scenario:
        """`lenient` lets a condition name an element that is not there."""
        optional = _optional_events(self._root)
        names = {event.name for _, event in all_events(scenario.events) if event.level == "event"}
        for name in optional.keys() - names:
            problem = optional[name].problem(f"no event is called '{name}'", suggest(name, names))
            report.problems[problem] = None
        scenario, had_problems = _with_remarks(scenario, report), bool(report.problems)
        if found := list(mistakes(scenario, ego_has_default=False)):
            absent = {str(m.path[1]) for m in found if m.why == NEVER_PLACED} - {scenario.ego}
            report.waived |= {f"{name}, which is never placed" for name in absent}
            removals = tuple(Remove(actor=name) for name in sorted(absent))
            mended = with_nearest_names(scenario, report.waived if lenient else None)
            mended = _with_remarks(attrs.evolve(mended, init=mended.init + removals), report)
            left = {mistake.path for mistake in mistakes(mended, ego_has_default=False)}
            for mistake in found:
                # An actor whose placement was refused above is not worth a second message.
                if mistake.path in left and not (had_problems and mistake.path[0] in _OF_ACTORS):
                    node = _origin(scenario, mistake, report, objects) or self._root
                    fix = "place it in Init" if mistake.why == NEVER_PLACED else mistake.fix
                    report.problems[node.problem(mistake.why, fix)] = None
            return mended
        return scenario


def _with_remarks(scenario: Scenario, report: Report) -> Scenario:
    waived, assumed = tuple(sorted(report.waived)), tuple(sorted(report.assumed)) or None
    return attrs.evolve(scenario, waived=waived, assumed=assumed) if waived or assumed else scenario


@functools.lru_cache(maxsize=16)
def _reads_map(root: Node) -> bool:
    return any(node.tag.startswith(("GeoPosition", "TrafficSignal")) for node in root.walk())


def _entities(
    holder: Element, catalogs: Catalogs, readings: Readings
) -> tuple[dict[str, Element], dict[str, Entity]]:
    def read(e: Element) -> Entity:
        return read_entity(catalogs, e, e.text("name"))

    objects: dict[str, Element] = {}
    for element in holder.all("ScenarioObject"):
        if objects.setdefault(element.text("name"), element) is not element:
            holder.report.record(element.wrong("another entity has this name", "rename it", "name"))
            element.settle()
    return objects, {
        name: element.attempt(lambda e: readings.read(e, read)) or Entity({name: Actor()})
        for name, element in objects.items()
    }


def _criteria(storyboard: Element) -> tuple[Requirement, ...]:
    nodes = [node for node in storyboard.node.walk() if node.tag == "Condition"]
    conditions = (Element(node, storyboard.scope, storyboard.report) for node in nodes)
    criteria = filter(scenario_runner.is_criterion, conditions)
    found = (each.attempt(scenario_runner.requirement_of) for each in criteria)
    return tuple({each.id: each for each in found if each}.values())


def _origin(
    scenario: Scenario, mistake: FieldError, report: Report, objects: dict[str, Element]
) -> Node | None:
    if mistake.path[0] == "actors":
        given = objects.get(str(mistake.path[1]))
        return given.node if given else None
    found = None
    part: Any = scenario
    for key in mistake.path:
        part = part[key] if isinstance(key, int) or type(part) is dict else getattr(part, key)
        found = report.origins.get(id(part), found)
    return found
