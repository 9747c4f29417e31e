"""The real commands and a real Chromium, for benchmarks and screenshots."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Page, sync_playwright

CHECKOUT = Path(__file__).resolve().parents[3]
PATIENCE_MS = 600_000


class Server(NamedTuple):
    home: str
    pid: int

    def cpu_s(self) -> float:
        """Of the server and the children that it has waited for. Linux only."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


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
