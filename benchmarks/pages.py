"""What a user waits for in Chromium."""

import os
import tempfile
import time
from unittest.mock import patch

import numpy as np

from benchmarks.measure import PAPER_SETS, paper_simulation, show, write_study
from tests.browser.driver import Server, Tab, chromium

_SHOWN = """([selector, before]) => {
    const now = document.querySelector(selector);
    return now && now.textContent && now.textContent !== before;
}"""
HITS, COUNTS, RANKED = ".st-key-figure-hits p.label", "p.headline", ".st-key-figure-ranked svg.marks"


def waits(tab, action, *selectors):
    """Seconds from the action until each element has new text."""
    before = [tab.page.evaluate("s => document.querySelector(s)?.textContent", selector) for selector in selectors]
    start, times = time.perf_counter(), []
    action()
    for selector, text in zip(selectors, before, strict=True):
        tab.page.wait_for_function(_SHOWN, arg=[selector, text], polling=20)
        times.append(time.perf_counter() - start)
    tab.settle()
    return times


def slider(tab, study):
    tab.go("Thresholds")
    counts, hits = np.median([waits(tab, lambda: tab.nudge_slider(1), COUNTS, HITS) for _ in range(5)], axis=0)
    show(f"Slider to gene counts, {study}", counts)
    show(f"Slider to hits, {study}", hits)


def open_flu(browser, server):
    tab = Tab(browser, server).visit("data")
    return tab, waits(tab, tab.page.locator(".st-key-sample-flu button").click, RANKED)[0]


def main():
    with chromium() as browser:
        with (
            tempfile.TemporaryDirectory() as folder,
            patch.dict(os.environ, NUMBA_CACHE_DIR=folder),
            Server(folder) as server,
        ):
            show("Click the flu sample to hits, first time ever", open_flu(browser, server)[1])
        with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
            tab, elapsed = open_flu(browser, server)
            show("Click the flu sample to hits", elapsed)
            slider(tab, "flu")

            tab = Tab(browser, server).visit("data").load_files(**write_study(paper_simulation(), folder))
            tab.choose("Time unit", "weeks")
            if PAPER_SETS.exists():
                tab.click("Add your own").upload("draft-files", PAPER_SETS).page.keyboard.press("Escape")
            tab.click("Load study")
            slider(tab, "paper size")
