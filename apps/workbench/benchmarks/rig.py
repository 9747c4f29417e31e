"""The real commands and a real Chromium, for benchmarks and screenshots."""

import contextlib
import re
import resource
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil
from playwright.sync_api import Page, sync_playwright

CHECKOUT = Path(__file__).resolve().parents[3]
PATIENCE_MS = 600_000


class Server(NamedTuple):
    home: str
    pid: int

    def cpu_s(self) -> float:
        """Of the server and its workers, running or ended."""
        server = psutil.Process(self.pid)
        return sum(sum(each.cpu_times()[:4]) for each in (server, *server.children()))


def peer_cpu_s(*command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


@contextlib.contextmanager
def serving(folder: Path, *command: str) -> Iterator[Server]:
    words = [sys.executable, "-m", "hermes_workbench", *command, "--port=0", "--no-browser"]
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(re.findall(r"(http://\S+)/", process.stdout.readline())[0], process.pid)
        finally:
            process.send_signal(signal.SIGINT)


@contextlib.contextmanager
def browsing(width: int = 1280, height: int = 800) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(PATIENCE_MS)
        yield page
