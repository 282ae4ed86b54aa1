"""A dashboard server on 127.0.0.1, and Chromium tabs that drive it. Benchmarks use them too."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
expect.set_options(timeout=30_000)


class Server:
    def __init__(self, folder, command=(sys.executable, "-m", "persgp_core", "--no-browser", "--port"), cwd=ROOT):
        self.folder, self.command, self.cwd = Path(folder), command, cwd
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.folder / "server.log"

    def __enter__(self):
        places = {"PERSGP_CACHE_DIR": str(self.folder / "cache"), "PERSGP_DATA_DIR": str(self.folder / "data")}
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*self.command, str(self.port)], cwd=self.cwd, env=os.environ | places, stdout=log, stderr=log
            )
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.1)
        raise TimeoutError(self.log.read_text())

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def status(self, field):
        """A number from Linux's process table; memory is in kB."""
        return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        yield browser
        browser.close()


class Tab:
    """A tab in a browser profile of its own."""

    def __init__(self, browser, server, width=1280, height=720, scheme="light"):
        self.server = server
        self.context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme)
        self.page = self.context.new_page()
        self.page.set_default_timeout(30_000)
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request.url))

    def visit(self, path=""):
        self.page.goto(f"{self.server.url}/{path}")
        self.page.locator("h1").wait_for(state="attached")
        return self.settle()

    def settle(self):
        """Wait until the script has ended and no work is in progress."""
        self.page.wait_for_function(
            """() => {
                const busy = !document.querySelector('[data-test-script-state="notRunning"]')
                    || document.querySelector('[data-testid="stProgress"], [data-testid="stSkeleton"]');
                window.calm = busy ? 0 : (window.calm || 0) + 1;
                if (window.calm < 7) return false;
                window.calm = 0;
                return true;
            }""",
            polling=50,
            timeout=180_000,
        )
        failures = self.page.get_by_test_id("stException")
        assert not failures.count(), failures.first.inner_text()
        return self

    def go(self, title, wait=True):
        self.page.locator(".st-key-menu").get_by_role("link", name=title, exact=True).click()
        expect(self.page.locator("h1")).to_have_text(title)
        return self.settle() if wait else self

    def click(self, name, within=None):
        self.control(name, within).click()
        return self.settle()

    def control(self, name, within=None):
        scope = self.page.locator(f".st-key-{within}") if within else self.page
        return (
            scope.locator("button:visible, summary:visible, label:visible")
            .filter(has=self.page.get_by_text(name, exact=True))
            .first
        )

    def choose(self, label, option, typed=False):
        """A long list shows an option only once it is `typed`."""
        box = self.page.get_by_role("combobox", name=label).first
        box.scroll_into_view_if_needed()
        self.page.wait_for_timeout(200)  # a scroll that arrives late would close the list
        box.click()
        if typed:
            box.press_sequentially(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.page.evaluate("document.activeElement.blur()")
        return self.settle()

    def fill(self, label, value):
        field = self.page.locator(f'input[aria-label="{label}"]:visible, textarea[aria-label="{label}"]:visible').first
        field.fill(str(value))
        field.blur()
        return self.settle()

    def upload(self, key, path):
        self.page.locator(f".st-key-{key} input[type=file]").set_input_files(path)
        self.page.wait_for_timeout(400)
        return self.settle()

    def nudge_slider(self, steps, label="BF threshold"):
        slider = self.page.get_by_role("slider", name=label).last
        for _ in range(abs(steps)):
            slider.press("ArrowRight" if steps > 0 else "ArrowLeft")

    def click_mark(self, figure, text, mark="rect"):
        """Click the chart's mark whose description holds `text`."""
        self.page.locator(f'.st-key-figure-{figure} .mark-{mark} path[aria-label*="{text}"]').last.click(force=True)
        return self.settle()

    def click_row(self, table, row):
        """A grid ignores a click that comes in the same instant as the pointer, which no hand can manage."""
        grid, position = self.page.locator(f".st-key-table-{table} .dvn-scroller"), {"x": 50, "y": 52 + 35 * row}
        grid.hover(position=position)
        self.page.wait_for_timeout(200)
        grid.click(position=position)
        return self.settle()

    def download(self, name, within=None):
        with self.page.expect_download() as started:
            self.control(name, within).click()
        return Path(started.value.path())

    def shows(self, text):
        expect(self.page.locator("body")).to_contain_text(text)
        return self

    def open_sample(self, name="flu"):
        self.visit("data")
        self.page.locator(f".st-key-sample-{name} button").click()
        expect(self.page.locator("h1")).not_to_have_text("Data")
        return self.settle()

    def load_files(self, **files):
        for role, path in files.items():
            self.upload(f"upload-{role}", path)
        return self
