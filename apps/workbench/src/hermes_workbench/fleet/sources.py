"""The offline page of a fleet record or day."""

from __future__ import annotations

from pathlib import Path

import hermes_fleet as fleet
from hermes_evidence import HermesError, Review
from hermes_workbench.fleet.days import Replay, day_page, run_day, view_of
from hermes_workbench.fleet.limits import check_size
from hermes_workbench.fleet.records import RecordView, record_page
from hermes_workbench.web.rendering import Page


def page_of_record(path: Path, review: Review) -> Page:
    view = RecordView(fleet.open_record(path), review)
    try:
        return record_page(view, view.replay(list(map(run_day, view.days()))), None)
    except HermesError as error:
        return record_page(view, None, error.problems)


def page_of_day(day: fleet.Day) -> Page:
    check_size(day.scenario)
    return day_page(Replay([view_of(day)]))


def simulated(source: Path, seed: int) -> fleet.Day:
    check_size(scenario := fleet.load_scenario(source))
    return fleet.simulate(scenario, seed)
