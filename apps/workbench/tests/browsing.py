"""A real server on a free loopback port, and a Chromium tab that notes whatever goes wrong."""

import contextlib
import hashlib
import http.client
import threading
from pathlib import Path
from urllib.parse import urlsplit

import axe_playwright_python
from playwright.sync_api import expect

from hermes_workbench.serving import listen, server_for, url_of

AXE = (Path(axe_playwright_python.__file__).parent / "axe.min.js").read_text()
PATIENCE_MS = 120_000
MARKUP = "<img src=x onerror=alert(1)></script><b id=injected>&amp;"
DESKTOP, ZOOMED, PHONE = (1280, 800), (640, 400), (375, 720)  # 200% zoom halves the viewport.

expect.set_options(timeout=PATIENCE_MS)


@contextlib.contextmanager
def serving(app):
    with listen("127.0.0.1", 0) as listener:
        server = server_for(app)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield url_of(listener).removesuffix("/")
        finally:
            server.should_exit = True
            thread.join()


def fetch(url, method="GET", body=None, **headers):
    """The status, text and headers of a request that is sent exactly as written."""
    host = urlsplit(url).netloc
    with contextlib.closing(http.client.HTTPConnection(host)) as connection:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, url.partition(host)[2], body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


def snapshot(folder):
    return {
        path: path.is_file() and hashlib.sha256(path.read_bytes()).digest()
        for path in folder.rglob("*")
    }


class Tab:
    def __init__(self, context, home):
        self.page, self.home, self.problems = context.new_page(), home, []
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("pageerror", self.problems.append)
        self.page.on("dialog", self.problems.append)
        self.page.on("console", self._logged)
        self.page.on("request", self._requested)

    def _logged(self, message):
        if message.type == "error":
            self.problems.append(message.text)

    def _requested(self, request):
        if not request.url.startswith((self.home, "data:")):
            self.problems.append(request.url)

    def open(self, path=""):
        self.page.goto(self.home + path)
        return self.page

    def resize(self, size):
        self.page.set_viewport_size({"width": size[0], "height": size[1]})

    def violations(self):
        """What axe-core rates serious or critical."""
        self.page.evaluate(AXE)
        found = self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        serious = (v for v in found if v["impact"] in ("serious", "critical"))
        return [(v["id"], v["nodes"][0]["html"]) for v in serious]

    def overflow_px(self):
        return self.page.evaluate("document.documentElement.scrollWidth - innerWidth")

    def reach(self, target):
        """Press Tab until the target has the focus."""
        for _ in range(150):
            self.page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        raise AssertionError(f"the keyboard cannot reach {target}")

    def press(self, target, key="Enter"):
        self.reach(target)
        self.page.keyboard.press(key)


def picture(canvas):
    return canvas.evaluate("canvas => canvas.toDataURL()")
