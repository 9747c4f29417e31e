"""One simulated day whose invariants hold, and what can be read from it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict, field, frozen

from hermes_evidence import HermesError, OperationalError, UsageError
from hermes_evidence.bundle import write_new_file
from hermes_evidence.documents import Document, dump_yaml
from hermes_evidence.encoding import encode_document
from hermes_evidence.plugins import user_code_error
from hermes_evidence.tables import html_table, printable, show, text_table
from hermes_fleet import figures
from hermes_fleet.arrays import Ints
from hermes_fleet.engine.simulation import Simulation
from hermes_fleet.events import NONE, Event, EventLog, State
from hermes_fleet.invariants import InvariantError, check_log, check_replay
from hermes_fleet.metrics import METRICS, Measure, Target
from hermes_fleet.metrics.history import History, Scope
from hermes_fleet.policies.loading import build_policies
from hermes_fleet.replay import Movements, StreetQueues, movements, street_queues
from hermes_fleet.reporting import ABSENT, labelled, labels, provenance, write_rows
from hermes_fleet.scenario.loading import Scenario, Source, load_scenario, located
from hermes_fleet.scenario.periods import clock_time
from hermes_fleet.scenario.sources import respelt
from hermes_fleet.tape import Requests, Tape, draw_tape
from hermes_fleet.world import JOULES_PER_KWH

DEFAULT_STEP_S = 900
MAX_STEPS = 10_000


@frozen
class Alarm:
    """The first step of a time series in which a threshold did not hold, if there was one."""

    threshold: str
    start_s: int | None
    end_s: int | None
    value: float | None
    steps_breached: int
    steps_measured: int

    def __str__(self) -> str:
        if self.start_s is None or self.end_s is None:
            held = f"held in all {self.steps_measured} measured steps"
            return f"{self.threshold} {held if self.steps_measured else 'was never measured'}"
        return (
            f"{self.threshold} was first breached from {clock_time(self.start_s)} to "
            f"{clock_time(self.end_s)}, at {show(self.value)} "
            f"({self.steps_breached} of {self.steps_measured} measured steps)"
        )


@frozen(eq=False, repr=False)
class Day:
    """One seed of one scenario: exploration, not evidence."""

    scenario: Scenario
    seed: int
    log: EventLog
    _requests: Requests
    _history: History = field(init=False)

    @_history.default
    def _read_log(self) -> History:
        return History(self.log, self.scenario.world, self._requests.party_size)

    def __repr__(self) -> str:
        return f"<Day of {self.scenario.name!r}, seed {self.seed}>"

    @property
    def requests_digest(self) -> str:
        return self._requests.digest

    def metric(self, measure: str | Measure) -> float | None:
        """Such as `wait.p90_s[area=downtown]`. None if there was nothing to measure."""
        return self._produce(*resolve(measure, self.scenario))

    def metrics(self, also: Iterable[str | Measure] = ()) -> dict[str, float | None]:
        """Every registered metric, then the scoped ones in `also`."""
        measures = [*(Measure(name=name) for name in METRICS), *also]
        resolved = (resolve(measure, self.scenario) for measure in measures)
        return {measure.key: self._produce(measure, scope) for measure, scope in resolved}

    def _produce(self, measure: Measure, scope: Scope) -> float | None:
        value = measure.metric.produce(self._history, scope)
        return None if value is None else float(value)

    def series(
        self, *measures: str | Measure, step_s: int = DEFAULT_STEP_S
    ) -> list[dict[str, Any]]:
        """A row for each step of time; by default, with every metric."""
        rows: dict[tuple[int, int], dict[str, Any]] = {}
        for measure, scope in (resolve(m, self.scenario) for m in measures or METRICS):
            for start_s, end_s in steps(self.scenario, step_s):
                part = scope._replace(
                    start_s=max(start_s, scope.start_s), end_s=min(end_s, scope.end_s)
                )
                value = self._produce(measure, part) if part.start_s < part.end_s else None
                rows.setdefault((start_s, end_s), {"start_s": start_s, "end_s": end_s})
                rows[start_s, end_s][measure.key] = value
        return list(rows.values())

    def watch(self, threshold: str | Target, *, step_s: int = DEFAULT_STEP_S) -> Alarm:
        """When a threshold such as `wait.p90_s<=300` first failed to hold."""
        target = Target.parse(threshold) if isinstance(threshold, str) else threshold
        rows = (tuple(row.values()) for row in self.series(target.measure, step_s=step_s))
        measured = [row for row in rows if row[2] is not None]
        breaches = [row for row in measured if not target.holds(row[2])]
        start_s, end_s, value = breaches[0] if breaches else (None, None, None)
        return Alarm(str(target), start_s, end_s, value, len(breaches), len(measured))

    def request_rows(self) -> Iterator[dict[str, Any]]:
        """Every request, the warm-up's too."""
        log, world, requests = self.log, self.scenario.world, self._requests
        places, measured_from_s = world.network.places, world.settings.clock.measured_from_s
        codes = (State.TO_PICKUP, State.ON_TRIP, Event.COMPLETED, Event.GAVE_UP)
        times = [self._history.by_request(code, log.time_s) for code in codes]
        vehicles = self._history.by_request(State.TO_PICKUP, log.vehicle)
        columns = (column.tolist() for column in (*requests[:4], vehicles, *times))
        for number, row in enumerate(zip(*columns, strict=True)):
            time_s, origin, destination, party_size, vehicle, *steps_s = row
            assigned_s, pickup_s, dropoff_s, gave_up_s = (None if t == NONE else t for t in steps_s)
            yield {
                "request": number,
                "time_s": time_s,
                "origin": places[origin],
                "destination": places[destination],
                "party_size": party_size,
                "in_warmup": time_s < measured_from_s,
                "outcome": "gave_up" if vehicle == NONE else "served",
                "vehicle": None if vehicle == NONE else world.vehicles[vehicle].name,
                "assigned_s": assigned_s,
                "pickup_s": pickup_s,
                "dropoff_s": dropoff_s,
                "gave_up_s": gave_up_s,
                "wait_s": None if pickup_s is None else pickup_s - time_s,
            }

    def vehicle_rows(self) -> Iterator[dict[str, Any]]:
        """Every vehicle's totals over the whole run."""
        spells, specs = self.log.spells, self.scenario.world.vehicles

        def totals(values: Ints) -> list[list[int]]:
            table = np.zeros((len(specs), len(State)), np.int64)
            np.add.at(table, (spells.vehicle, spells.state), values)
            rows: list[list[int]] = table.tolist()
            return rows

        each, duration_s = np.ones_like(spells.row), spells.end_s - spells.start_s
        columns = map(totals, (each, spells.distance_m, spells.gain_j, duration_s))
        for spec, counts, metres, gains_j, seconds in zip(specs, *columns, strict=True):
            charged_j, capacity_j = gains_j[State.CHARGING], spec.pack.capacity_j
            energy = {
                "energy_used_kwh": (charged_j - sum(gains_j)) / JOULES_PER_KWH,
                "energy_charged_kwh": charged_j / JOULES_PER_KWH,
                "final_charge_fraction": (spec.energy_j + sum(gains_j)) / (capacity_j or 1),
            }
            yield {
                "vehicle": spec.name,
                "group": spec.group,
                "trips": counts[State.ON_TRIP],
                "depot_visits": counts[State.AT_GATE],
                "occupied_km": metres[State.ON_TRIP] / 1000,
                "empty_km": (sum(metres) - metres[State.ON_TRIP]) / 1000,
                **(energy if capacity_j else dict.fromkeys(energy)),
                **{f"{state.name.lower()}_s": seconds[state] for state in State},
            }

    def movements(self, *, routes: bool = True) -> Movements:
        """Key frames for a replay. Without `routes`, only those at which a state changes."""
        world, party_size = self.scenario.world, self._requests.party_size
        return movements(self.log, world, party_size, routes=routes)

    def street_queues(self, step_s: int = 30) -> StreetQueues:
        """How many cars are on each link, and how many of them are held up, over time."""
        return street_queues(self.log, self.scenario.world, step_s)

    def export(
        self,
        folder: str | os.PathLike[str],
        also: Sequence[str | Measure] = (),
        *,
        step_s: int = DEFAULT_STEP_S,
    ) -> list[Path]:
        """Write three CSV files, and what `hermes report` replays. Nothing is overwritten."""
        tables = {
            "series.csv": self.series(*METRICS, *also, step_s=step_s),
            "requests.csv": self.request_rows(),
            "vehicles.csv": self.vehicle_rows(),
        }
        folder = Path(folder)
        written = [write_rows(folder / name, rows) for name, rows in tables.items()]
        scenario = respelt(self.scenario.to_dict(), self.scenario.sources.seen_from(folder))
        files = {"day.json": encode_document(self.to_dict()), "scenario.yaml": dump_yaml(scenario)}
        for name, data in files.items():
            with write_new_file(folder / name) as stream:
                stream.write(data)
        return [*written, *(folder / name for name in files)]

    def plot(self, *measures: str | Measure, step_s: int = DEFAULT_STEP_S) -> Any:
        """A Plotly figure of time series."""
        chosen = measures or ("wait.p90_s", "unserved.fraction", "fleet.utilization_fraction")
        return figures.series_figure(self.series(*chosen, step_s=step_s), self._title())

    def to_rows(self, also: Iterable[str | Measure] = ()) -> list[dict[str, Any]]:
        return [
            {"metric": key, "value": value, "unit": METRICS[key.partition("[")[0]].unit}
            for key, value in self.metrics(also).items()
        ]

    def to_dict(
        self, also: Iterable[str | Measure] = (), alarms: Iterable[Alarm] = ()
    ) -> dict[str, Any]:
        metrics = self.metrics(also)
        return {
            "kind": "hermes.fleet-day",
            "schema_version": 1,
            "label": "EXPLORATION",
            "validity": "VALID",
            "scenario": self.scenario.name,
            "scenario_digest": self.scenario.digest,
            "seed": self.seed,
            "events_digest": self.log.digest,
            **labels(self.scenario),
            "metrics": metrics,
            "unavailable": {key: ABSENT for key, value in metrics.items() if value is None},
            "thresholds": [asdict(alarm) for alarm in alarms],
        }

    def to_text(self, also: Iterable[str | Measure] = (), alarms: Iterable[Alarm] = ()) -> str:
        absent = {"value": "NOT_AVAILABLE", "unit": ""}
        rows = [row | absent if row["value"] is None else row for row in self.to_rows(also)]
        footer = {"Events digest": self.log.digest} | labels(self.scenario)
        footer |= provenance(self.scenario)
        blocks = [printable(self._title()), text_table(rows, header=False)]
        blocks.append("\n".join(printable(f"Threshold {alarm}") for alarm in alarms))
        return "\n\n".join(filter(None, [*blocks, labelled(footer)]))

    def _repr_html_(self) -> str:
        return html_table(self.to_rows(), self._title())

    def _title(self) -> str:
        return f"EXPLORATION: one day of {self.scenario.name}, seed {self.seed}"


def simulate(scenario: Source | Scenario, seed: int = 1, *, replay: bool = False) -> Day:
    """Run one day, or raise InvariantError. `replay` runs it twice to check that it repeats.

    It is the same day that this seed gives this scenario in any experiment or sweep.
    """
    scenario = load_scenario(scenario)
    return play(scenario, draw_tape([scenario.world], seed), seed, replay=replay)


def play(scenario: Scenario, tape: Tape, seed: int, *, replay: bool) -> Day:
    requests = tape.requests(scenario.world)
    log, refused_order = _run(scenario, requests, seed)
    if replay:
        check_replay(log, _run(scenario, requests, seed)[0])
    try:
        check_log(log, scenario.world, requests.party_size)
    except InvariantError as error:
        cause = f" (a policy's order: {refused_order})" if refused_order else ""
        raise InvariantError(error.number, error.detail + cause) from None
    return Day(scenario, seed, log, requests)


def _run(scenario: Scenario, requests: Requests, seed: int) -> tuple[EventLog, str | None]:
    policies = build_policies(scenario.settings, scenario.sources)
    simulation = Simulation(scenario.world, requests, policies, seed)
    try:
        return simulation.run(), simulation.refused_order
    except (Exception, SystemExit) as error:
        if isinstance(error, HermesError) or not scenario.user_policies:
            raise
        raise _policy_failure(error, simulation) from None


def _policy_failure(error: BaseException, simulation: Simulation) -> OperationalError:
    """An error whose traceback starts in the user's own code."""
    frame, ours = error.__traceback__, ("hermes_fleet", "simpy")
    while frame and frame.tb_frame.f_globals.get("__name__", "").partition(".")[0] in ours:
        frame = frame.tb_next
    what = f"a policy failed at {clock_time(simulation.timeline.now)}, seed {simulation.seed}"
    return user_code_error(what, error.with_traceback(frame))


def resolve(measure: str | Measure, scenario: Scenario) -> tuple[Measure, Scope]:
    measure = Measure.parse(measure) if isinstance(measure, str) else measure
    with located(Document(None, measure.key)):
        return measure, measure.scope_in(scenario.world)


def steps(scenario: Scenario, step_s: int) -> list[tuple[int, int]]:
    clock = scenario.settings.clock
    starts = range(clock.measured_from_s, clock.end_s, max(step_s, 1))
    if step_s < 1 or len(starts) > MAX_STEPS:
        fix = f"use a step that gives from 1 to {MAX_STEPS:,} of them"
        raise UsageError("cannot make a time series", f"a step of {step_s} s is too short", fix=fix)
    return [(start_s, min(start_s + step_s, clock.end_s)) for start_s in starts]
