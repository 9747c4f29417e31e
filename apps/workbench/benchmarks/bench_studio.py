"""How soon the default day plays, and how a day of 2,000 vehicles replays from its saved file.

The peer is `hermes fleet simulate`, which runs the same day and draws nothing.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page
from rig import Server, browsing, peer_cpu_s, serving

FRAMES = 300
NOTE_PLAYING = """requestAnimationFrame(function look() {
    const button = document.querySelector("[data-play]");
    if (button?.textContent === "Pause") window.playingAt = Date.now();
    else if (location.protocol !== "file:") requestAnimationFrame(look);
})"""
PLAY = f"""() => new Promise((done) => {{
    const times = [];
    document.querySelector("[data-play]").click();
    requestAnimationFrame(function note(now) {{
        times.push(now);
        if (times.length <= {FRAMES}) requestAnimationFrame(note);
        else done(times.slice(1).map((time, n) => time - times[n]));
    }});
}})"""


def page_cpu_s(page: Page) -> Callable[[], float]:
    """A clock of the CPU time of the page's main thread."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def read() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    return read


def settle(server: Server) -> None:
    """Wait for the workers to start, as they do while a person reads the form."""
    last = -1.0
    while (now := server.cpu_s()) > last + 0.02:
        last = now
        time.sleep(2)


def default_day(page: Page, server: Server, folder: Path) -> None:
    costs = []
    page.add_init_script(NOTE_PLAYING)
    for seed in range(1, 6):
        page.goto(server.home)
        page.get_by_label("Seed").fill(str(seed))
        settle(server)
        start, cpu_s = time.time(), server.cpu_s()
        page.get_by_role("button", name="Run the day").click()
        playing_s = page.wait_for_function("() => window.playingAt").json_value() / 1000 - start
        costs.append((playing_s, server.cpu_s() - cpu_s))
        page.wait_for_selector("[data-drawn]")
    wall_s, cpu_s = map(statistics.median, zip(*costs, strict=True))
    print(f"click to playing: first {costs[0][0]:.2f} s, median {wall_s:.2f} s (goal: 3)")
    simulate = ("fleet", "simulate", "bay-area", "--artifact-root", folder)
    peer = peer_cpu_s(sys.executable, "-m", "hermes_fleet", *simulate)
    print(f"server and worker: {cpu_s:.2f} CPU s, {cpu_s / peer:.2f} times simulate's {peer:.2f}")


def large_day(page: Page, server: Server, folder: Path) -> None:
    cpu_s = server.cpu_s()
    page.goto(f"{server.home}/?region=grid-city&seed=1&t=0")
    with page.expect_download() as download:
        page.get_by_role("link", name="Save as a file").click()
    download.value.save_as(file := folder / "day.html")
    print(f"2,000 vehicles: {server.cpu_s() - cpu_s:.1f} CPU s to run and save")
    print(f"its file: {file.stat().st_size / 1e6:.1f} MB (goal: 20)")
    for view in ("flat", "isometric"):
        page.goto(f"{file.as_uri()}?t=61200&map={view}")
        page.wait_for_selector("[data-ready]:not(:has(.plot:not([data-drawn])))")
        clock = page_cpu_s(page)
        before, gaps_ms = clock(), page.evaluate(PLAY)
        cpu_ms, slow_ms = (
            (clock() - before) * 1000 / FRAMES,
            statistics.quantiles(gaps_ms, n=20)[-1],
        )
        rate = 1000 / statistics.mean(gaps_ms)
        print(f"{view}: {rate:.0f} frames/s, 95% within {slow_ms:.0f} ms, {cpu_ms:.1f} CPU ms each")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(Path(scratch), "fleet.studio") as studio,
        browsing(height=1100) as tab,
    ):
        default_day(tab, studio, Path(scratch))
        large_day(tab, studio, Path(scratch))
    print(f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
