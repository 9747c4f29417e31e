"""Check scenario files, and describe one, without running a policy."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from attrs import frozen

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.tables import html_table, printable, text_table
from hermes_sim.engine.storyboard import Storyboard
from hermes_sim.scenario.dumping import dump_scenario
from hermes_sim.scenario.model import Scenario, all_events
from hermes_sim.scenario.stage import set_stage
from hermes_sim.world.roads import network_of
from hermes_sim.world.roads.description import RoadDescription


def _lines(texts: Iterable[str]) -> str:
    return "\n".join(f"  {printable(text)}" for text in texts)


def _features(roads: tuple[RoadDescription, ...]) -> list[str]:
    kinds = Counter(signal.kind for road in roads for signal in road.signals or ())
    lanes = [lane for road in roads for section in road.sections for lane in section.lanes]
    counts = {
        "solid objects": sum(len(road.objects or ()) for road in roads),
        "traffic lights": kinds["light"],
        "stop signs": kinds["stop_sign"],
        "roads with a height": sum(bool(road.elevation) for road in roads),
        "banked roads": sum(bool(road.banking) for road in roads),
        "lanes with their own friction": sum(bool(lane.surface) for lane in lanes),
    }
    return [f"{what}: {count:,}" for what, count in counts.items() if count]


@frozen
class Description:
    """A scenario with where its actors start, once the events of time 0 have run."""

    scenario: Scenario
    actors: tuple[dict[str, Any], ...]

    def to_rows(self) -> list[dict[str, Any]]:
        return list(self.actors)

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": "hermes.scenario-description",
            "schema_version": 1,
            "start": self.to_rows(),
            "scenario": to_plain(self.scenario),
        }

    def to_text(self) -> str:
        s = self.scenario
        events = [path for path, event in all_events(s.events) if event.level == "event"]
        ends = [f"at {s.duration_s:g} s"] if s.duration_s else []
        ends += ["on its stop trigger"] if s.stop else []
        roads = network_of(s.roads).description.roads
        sections = {
            "Parameters": text_table(
                [{"": k, " ": str(v)} for k, v in s.parameters.items()], header=False
            ),
            "Actors at the start": text_table(self.to_rows()),
            "The road has": _lines(_features(roads)),
            "Weather at the start, which the default sensor ignores": _lines(
                [s.weather.in_words()] if s.weather else []
            ),
            "Events": _lines(events),
            "Requirements": text_table(to_plain(s.requirements)) if s.requirements else "",
            "Ends": f"  {' or '.join(ends) or 'only at the time limit'}",
            "Ignored, with no effect on motion": "  " + ", ".join(s.ignored),
            "Waived, capping the verdict at CONDITIONAL": _lines(s.waived),
            "Not simulated, capping the verdict of a drive on that road": _lines(
                f"road {road.id}: {what}" for road in roads for what in road.unmodelled or ()
            ),
            "Assumed": _lines(s.assumed or ()),
        }
        title = printable(f"{s.name}: {s.description}" if s.description else s.name)
        return "\n\n".join(
            [title, *(f"{name}\n{body}" for name, body in sections.items() if body.strip())]
        )

    def to_yaml(self) -> str:
        return dump_scenario(self.scenario).decode()

    def _repr_html_(self) -> str:
        return html_table(self.to_rows(), self.scenario.name)


def describe(scenario: Scenario) -> Description:
    """Raises ConfigurationError if its actors cannot be placed."""
    stage = set_stage(scenario)
    board = Storyboard(stage)
    board.update()
    actors = []
    for name, kind, body in zip(stage.names, stage.kinds, board.bodies, strict=True):
        start = {
            field: round(getattr(body, field), 6) if body else None
            for field in ("x_m", "y_m", "heading_rad", "speed_mps")
        }
        actors.append({"actor": name, "kind": "ego" if name == scenario.ego else kind, **start})
    return Description(scenario, tuple(actors))
