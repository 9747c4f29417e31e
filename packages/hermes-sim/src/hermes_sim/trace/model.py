"""A run in memory, as verifiers and notebooks read it."""

from __future__ import annotations

from typing import Literal

from attrs import frozen

from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.columns import Columns, Step
from hermes_sim.trace.drive import Drive
from hermes_sim.trace.setup import Setup

EndReason = Literal["contact", "stop_trigger", "road_end", "max_time"]


@frozen(kw_only=True, eq=False, repr=False)
class Trace(Drive):
    """A `Drive` with the controller's side: what it was asked to do, saw and answered.

    Attributes:
        columns: One list for each attribute of a step. `steps` are views across them.
        stage: The scenario, joined with the car under test.
        setup: Everything else that decided the run.
        end: Why the run ended.
        never_fired: The scenario's events that never started.
        unresolved: An actor that the ego was still closing on at the end.
        sha256: The root of the hash chain over the inputs, the true states and the actions.
    """

    steps: tuple[Step, ...]
    columns: Columns
    stage: Stage
    setup: Setup
    end: EndReason
    never_fired: tuple[str, ...]
    unresolved: str | None
    sha256: str
