from browsing import picture, serving
from playwright.sync_api import expect

import hermes_sim
from hermes_sim.world.sensors import Camera, Radar
from hermes_workbench.review.app import create_app

JUNCTION = """
road:
  segments: [{length_m: 300, gradient: -0.05, friction: 0.8}]
  objects: [{name: skip, s_m: 50, t_m: -5.25, length_m: 3, width_m: 2, height_m: 1.2}]
  signals: [{id: main, s_m: 43.6}]
actors: {ego: {}}
init: [{type: signal, signal: main, state: green}]
events: [{when: {type: time, value_s: 0.5}, actions: [{type: signal, signal: main, state: red}]}]
duration_s: 1
"""


def test_the_replay_shows_a_light_change_and_names_the_slope(new_tab, tmp_path):
    (path := tmp_path / "junction.yaml").write_text(JUNCTION)
    quiet = Radar(false_tracks=Camera().false_tracks, detection_probability=0)
    car, root = hermes_sim.Vehicle(sensors=(quiet,)), tmp_path / "artifacts"
    hermes_sim.run(path, policy="cruise", vehicle=car, run_id="junction", artifact_root=root)
    with serving(create_app(root)) as address:
        tab = new_tab(address)
        page = tab.open("/timeline/junction?t=0")
        expect(page.locator("[data-hud=signal]")).to_have_text("Light green in 20 m")
        expect(page.locator("[data-hud=ground]")).to_have_text("5.0% downhill, friction 0.80")
        green = picture(page.locator("canvas"))
        tab.press(page.get_by_role("slider"), "End")
        expect(page.locator("[data-hud=signal]")).to_have_text("Light red in 20 m")
        assert picture(page.locator("canvas")) != green
