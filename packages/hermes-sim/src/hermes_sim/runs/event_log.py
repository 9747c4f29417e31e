"""A run's stored event log: its actions, and the trace that it claims."""

from __future__ import annotations

import contextlib
import functools
import io
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from hermes_evidence._kit.errors import invalid
from hermes_evidence.bundle import Bundle
from hermes_evidence.chain import last_link, read_chain
from hermes_sim.engine.pipeline import Ending, trace_of
from hermes_sim.engine.truth import Truth
from hermes_sim.scenario.model import all_events
from hermes_sim.scenario.stage import Stage
from hermes_sim.trace import event_reading
from hermes_sim.trace.columns import Columns
from hermes_sim.trace.events import Json
from hermes_sim.trace.files import CONTEXT_FILE, EVENTS_FILE, TRACE_FILE
from hermes_sim.trace.model import EndReason, Trace
from hermes_sim.trace.recording import Recording
from hermes_sim.trace.setup import MAX_STEPS, Setup
from hermes_sim.world.clock import time_at
from hermes_sim.world.scene import PLAIN


class EventLog:
    def __init__(self, bundle: Bundle) -> None:
        self.version = bundle.manifest.evidence_version
        self.genesis = bundle.digest(CONTEXT_FILE)
        self.root = bundle.read(TRACE_FILE).decode("ascii", "replace").removesuffix("\n")
        self._bundle = bundle

    @functools.cached_property
    def _data(self) -> bytes:
        return self._bundle.read(EVENTS_FILE)

    def __iter__(self) -> Iterator[Any]:
        """In the first format the last link is the trace root."""
        end = self.root if self.version == 1 else last_link(self._data)
        return read_chain(io.BytesIO(self._data), genesis=self.genesis, root=end, file=EVENTS_FILE)

    def recording(self, stage: Stage, setup: Setup) -> Recording:
        recording, ended = event_reading.empty_recording(setup.simulator), False
        for number, event in enumerate(self):
            if ended or number > MAX_STEPS:
                why = "an event follows the end of the run"
                raise invalid(why, file=EVENTS_FILE, line=number + 1)
            with _well_formed(number):
                event_reading.add_to_recording(recording, event, stage.names[0], number)
                ended = "end" in event
        if not ended:
            raise invalid("the episode is incomplete: no event ends it", file=EVENTS_FILE)
        return recording

    def claimed_trace(self, stage: Stage, setup: Setup) -> Trace:
        """The steps as stored, with what follows from their states, such as a contact."""
        columns, contact, scene = Columns(), None, PLAIN
        truth = Truth(stage, columns)
        known = {path for path, _ in all_events(stage.scenario.events)}
        for number, event in enumerate(self):
            with _well_formed(number):
                time_s = time_at(number, stage.scenario.step_s)
                scene = event_reading.scene_of(event, scene)
                bodies = event_reading.add_to_columns(columns, event, stage.names, time_s)
                if not known.issuperset(columns.started[-1]):
                    raise ValueError("it names an event that the scenario lacks")
                if scene.ego_road not in (None, *stage.network.roads):
                    raise ValueError("it names a road that the scenario lacks")
                truth.add(bodies, scene, event_reading.texts(event.get("placed", ())))
                contact = contact or truth.contact
        with _well_formed(len(columns) - 1):
            reason, never_fired = event["end"]["reason"], event["end"]["never_fired"]
            if reason not in get_args(EndReason) or (reason == "contact") != (contact is not None):
                raise ValueError("the run's end is not the one that its states show")
            looming = None if contact else truth.contacts.looming(bodies, columns.objects[-1])
            ending = Ending(reason, contact, event_reading.texts(never_fired), looming)
        return trace_of(stage, setup, columns, ending, self.genesis)


@contextlib.contextmanager
def _well_formed(number: int) -> Iterator[None]:
    try:
        yield
    except event_reading.MALFORMED as error:
        why = f"the event is malformed: {error!r}"
        raise invalid(why, file=EVENTS_FILE, line=number + 1) from None


def first_difference(stored: Iterable[Json], fresh: Iterable[Json]) -> tuple[int, str] | None:
    """The first step whose events differ, with the place and both values."""
    old: Any
    new: Any
    for step, (old, new) in enumerate(zip(stored, fresh, strict=False)):
        if old != new:
            path = []
            while isinstance(old, dict) and isinstance(new, dict):
                path.append(next(key for key in {**old, **new} if _differs(old, new, key)))
                old, new = old.get(path[-1]), new.get(path[-1])
            return step, f"{'.'.join(path)}: stored {str(old)[:120]}, but {str(new)[:120]}"
    return None


def _differs(old: Json, new: Json, key: str) -> bool:
    return (key in old, old.get(key)) != (key in new, new.get(key))
