"""How soon a root of 10,000 bundles is listed, and the public Euro NCAP suite is opened.

The peers are what a reviewer would do without the workbench: `find`, and `verify-artifact`.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from playwright.sync_api import Page
from rig import CHECKOUT, Server, browsing, peer_cpu_s, serving

import hermes_sim

NCAP = CHECKOUT / os.environ.get("HERMES_PUBLIC_DATA", "../shared/data") / "driving" / "ncap"
BUNDLES = 10_000
REPEATS = 3


def visit(page: Page, server: Server, path: str, words: str) -> tuple[float, float]:
    """Wall seconds until the page has loaded, and the server's CPU seconds."""
    start, cpu_s = time.perf_counter(), server.cpu_s()
    page.goto(server.home + path)
    if path.startswith("/overview"):  # It shows its progress until the suite is verified.
        page.get_by_text("NOT_AUTHENTICATED").first.wait_for(timeout=120_000)
    if page.locator(".plot").count():
        page.wait_for_selector("[data-drawn]")
    cost = time.perf_counter() - start, server.cpu_s() - cpu_s
    if words not in page.inner_text("main"):
        raise SystemExit(f"{path} does not show {words!r}")
    return cost


def measure(page: Page, root: Path, visits: dict[str, tuple[str, str]]) -> float:
    """Each repeat has a new server, which has verified nothing. Returns the first visit's CPU."""
    costs = []
    for _ in range(REPEATS):
        with serving(root, "workbench", "--artifact-root=.") as server:
            page.goto(f"{server.home}/limitations")
            costs.append([visit(page, server, *each) for each in visits.values()])
    medians = [
        list(map(statistics.median, zip(*column, strict=True)))
        for column in zip(*costs, strict=True)
    ]
    for label, (wall_s, cpu_s) in zip(visits, medians, strict=True):
        print(f"{label}: {wall_s:.2f} s, {cpu_s:.2f} server CPU s")
    return medians[0][1]


def listing(page: Page, root: Path) -> None:
    first = hermes_sim.run(CHECKOUT / "scenarios/sim/nominal.yaml", artifact_root=root).path
    for number in range(1, BUNDLES):
        shutil.copytree(first, root / f"run-{number:05}", copy_function=os.link)
    visits = {
        "list 10,000 bundles (goal: 1 s)": ("/", "10,000 bundles"),
        "search them": ("/?q=run-099&order=newest", "run-099"),
    }
    ours, peer = measure(page, root, visits), peer_cpu_s("find", root, "-name", "manifest.json")
    print(f"find: {peer:.2f} CPU s; the list takes {ours / peer:.2f} times that")


def suite(page: Page, root: Path, keep: str) -> None:
    print(f"with --keep {keep}:")
    hermes_sim.run_suite(NCAP, policy="cruise", keep=keep, run_id="ncap", artifact_root=root)
    visits = {
        "verify and open the suite (goal: 2 s)": ("/overview/ncap", "1,183 cases"),
        "then its cases": ("/cases/ncap", "1,183 of 1,183"),
        "then its heat map": ("/heat-map/ncap", "Colour by"),
    }
    ours = measure(page, root, visits)
    peer = peer_cpu_s(sys.executable, "-m", "hermes_evidence", "verify-artifact", root / "ncap")
    print(f"verify-artifact: {peer:.2f} CPU s; opening takes {ours / peer:.2f} times that")


if __name__ == "__main__":
    with browsing() as tab:
        for part in (listing, partial(suite, keep="none"), partial(suite, keep="failures")):
            with tempfile.TemporaryDirectory() as folder:
                part(tab, Path(folder))
    print(f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
