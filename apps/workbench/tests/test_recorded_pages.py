"""A recorded drive in the workbench, in a real Chromium."""

import pytest
from browsing import MARKUP, fetch, serving
from playwright.sync_api import expect

import hermes_sim
from hermes_sim.drives import judge_log, make_scenario
from hermes_workbench.review.app import create_app

MAP = """
time: {column: t, unit: s}
actors:
  ego:
    latitude: {column: lat, unit: deg}
    longitude: {value: 11.5678, unit: deg}
    speed: {value: 10, unit: m/s}
  %r:
    gap: {column: gap, unit: m}
"""


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    rows = (f"{n / 10},{47.1234 + n / 111_174},{'' if 5 < n < 12 else 60 - n}" for n in range(70))
    (folder / "a.csv").write_text("\n".join(["t,lat,gap", *rows]))
    (folder / "map.yaml").write_text(MAP % MARKUP)
    root = folder / "artifacts"
    log = judge_log(folder / "a.csv", map=folder / "map.yaml", run_id="log", artifact_root=root)
    twin = make_scenario(log.path, folder / "twin.yaml", from_s=2).path
    hermes_sim.run(twin, run_id="twin", artifact_root=root)
    with serving(create_app(root)) as home:
        yield home


def test_a_log_is_replayed_with_its_gaps_and_overlaid_on_its_twin(new_tab, logs):
    tab = new_tab(logs)
    expect(tab.open("/overview/log").locator("main")).to_contain_text("RECORDED_DATA")
    page = tab.open("/timeline/log?t=0.8")
    expect(page.locator("[data-hud=unlogged]")).to_have_text(f"Not logged: {MARKUP}")
    expect(page.locator("main")).not_to_contain_text("Observation age")
    page = tab.open("/compare?baseline=log&candidate=twin")
    expect(page.locator("main")).to_contain_text("Impact speed")
    expect(page.locator("canvas")).to_be_visible()


@pytest.mark.parametrize("view", ["overview", "evidence", "timeline", "provenance"])
def test_no_page_shows_where_on_earth_it_was(logs, view):
    page = str(fetch(f"{logs}/{view}/log"))
    assert "a.csv" in page
    assert "47.123" not in page
    assert "11.567" not in page
