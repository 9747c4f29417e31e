"""Deriving a record resamples every seed, so a page does it only once."""

import pytest
from browsing import fetch

from hermes_fleet.experiments import record
from hermes_workbench import write_report


@pytest.fixture
def derived(records, monkeypatch):
    """The name of each record that is derived."""
    names, derive = [], record._derive
    monkeypatch.setattr(record, "_derive", lambda b: names.append(b.path.name) or derive(b))
    return names


def test_a_report_derives_its_record_once(records, derived, tmp_path):
    write_report(records / "more-bays", tmp_path / "page.html")
    assert derived == ["more-bays"]


@pytest.mark.parametrize("view", ["decision", "service"])
def test_studio_derives_the_record_that_it_shows_once(studio, derived, view):
    assert fetch(f"{studio}/record/more-bays?view={view}")[0] == 200
    assert derived.count("more-bays") == 1
