"""An OpenSCENARIO file as a source of scenarios."""

from __future__ import annotations

import functools
from pathlib import PurePath
from typing import Any

from hermes_evidence._kit.documents import FieldError, Scalar
from hermes_evidence._kit.errors import ConfigurationError, suggest
from hermes_sim.formats.expressions import names_in
from hermes_sim.formats.files import Files, as_unicode
from hermes_sim.formats.openscenario.actions import ActionReader
from hermes_sim.formats.openscenario.catalogs import Catalogs
from hermes_sim.formats.openscenario.conditions import ConditionReader
from hermes_sim.formats.openscenario.elements import Element, Report, Scope, type_of
from hermes_sim.formats.openscenario.entities import choose_ego, read_actor
from hermes_sim.formats.openscenario.opendrive import read_roads
from hermes_sim.formats.openscenario.parameters import declare, scoped, violations
from hermes_sim.formats.openscenario.positions import PositionReader
from hermes_sim.formats.openscenario.reuse import readings_of
from hermes_sim.formats.openscenario.stories import StoryReader
from hermes_sim.formats.openscenario.variables import Variables
from hermes_sim.formats.openscenario.xml import Node, parse_xml
from hermes_sim.formats.reading import ReadOptions, Values
from hermes_sim.scenario.actions import Engage
from hermes_sim.scenario.model import Actor, Scenario, all_events
from hermes_sim.scenario.references import mistakes
from hermes_sim.world.roads import RoadMap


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
            self._road_file(root)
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

    def _road_file(self, root: Element) -> str | None:
        for logic in root.within("RoadNetwork", "LogicFile"):
            if path := logic.text("filepath"):
                found = self._files.follow(self._root.file, path)
                if len(found) != 1:
                    raise logic.wrong(
                        f"there is no file {path}",
                        "it is looked for beside the scenario",
                        "filepath",
                    )
                self._files.read(found[0])
                return found[0]
        return None

    def _roads(self, root: Element) -> RoadMap:
        for signals in root.within("RoadNetwork", "TrafficSignals"):
            signals.ignore()  # No actor obeys them, and a condition on one is refused.
        if (name := self._road_file(root)) is None:
            return RoadMap()
        roads, ignored, refusals = read_roads(parse_xml(self._files.read(name), name))
        root.report.ignored |= ignored
        for refusal in refusals:
            root.report.record(refusal)
        return roads

    def _read(self, root: Element) -> Scenario:
        report, catalogs = root.report, Catalogs(root, self._files)
        roads = root.attempt(self._roads, whole=False) or RoadMap()
        entities = root.child("Entities")
        objects: dict[str, Element] = {}
        for element in entities.all("ScenarioObject"):
            if objects.setdefault(element.text("name"), element) is not element:
                report.record(element.wrong("another entity has this name", "rename it", "name"))
                element.settle()
        readings = readings_of(self._root, catalogs.identity, self._options)
        actor_of = functools.partial(read_actor, catalogs)
        actors = {
            name: e.attempt(lambda e: readings.read(e, actor_of)) or Actor()
            for name, e in objects.items()
        }
        ego = entities.attempt(
            lambda e: choose_ego(e, objects, self._options.ego), whole=False
        ) or next(iter(objects), "")
        variables, positions = Variables(root), PositionReader(catalogs)
        actions = ActionReader(catalogs, positions, variables, ego)
        optional = _optional_events(self._root)
        types = tuple((name, type_of(value)) for name, value in variables.values.items())
        stories = StoryReader(
            catalogs,
            actions,
            ConditionReader(positions, variables),
            optional,
            lambda element, read, actors: readings.read(element, read, actors, ego, types),
        )
        storyboard = root.child("Storyboard")
        init, events, stop = (
            stories.init(storyboard),
            stories.stories(storyboard),
            stories.stop(storyboard),
        )
        for node in (self._root, *report.entries):
            report.account_for(node)
        every_action = (
            *init,
            *(action for _, event in all_events(events) for action in event.actions),
        )
        scenario = Scenario(
            name=as_unicode(PurePath(self._root.file).stem),
            description=self._header.get("description") or None,
            resolved=True,
            parameters=dict(root.scope),
            ego=ego,
            engaged=not any(
                isinstance(a, Engage) and (a.longitudinal or a.lateral) for a in every_action
            ),
            synchronize=self._options.synchronize or "unbraked",
            friction_scale=report.friction_scale,
            actors=actors,
            variables=variables.values
            | {n: value for n, value in report.parameters.items() if n not in variables.values},
            monitors=variables.monitors or None,
            init=init,
            events=events,
            stop=stop,
            ignored=tuple(sorted(report.ignored)),
            waived=tuple(sorted(report.waived)),
            road_map=roads,
        )
        names = {event.name for _, event in all_events(events) if event.level == "event"}
        for name in optional.keys() - names:
            problem = optional[name].problem(f"no event is called '{name}'", suggest(name, names))
            report.problems[problem] = None
        had_problems = bool(report.problems)
        for mistake in mistakes(scenario, ego_has_default=False):
            # An actor whose placement was refused above is not worth a second message.
            if not (had_problems and mistake.path[0] in ("actors", "ego")):
                node = _origin(scenario, mistake, report, objects) or self._root
                fix = "place it in Init" if mistake.path[0] == "actors" else mistake.fix
                report.problems[node.problem(mistake.why, fix)] = None
        return scenario


def _origin(
    scenario: Scenario, mistake: FieldError, report: Report, objects: dict[str, Element]
) -> Node | None:
    if mistake.path[0] == "actors":
        return objects[str(mistake.path[1])].node
    found = None
    part: Any = scenario
    for key in mistake.path:
        part = part[key] if isinstance(key, int) else getattr(part, key)
        found = report.origins.get(id(part), found)
    return found
