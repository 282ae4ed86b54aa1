"""What a user waits for in Chromium."""

import os
import tempfile
import time
from unittest.mock import patch

import numpy as np

from benchmarks.measure import paper_sets, paper_simulation, show
from persgp_core import Analysis, save_project
from tests.browser.driver import Server, Tab, chromium

_SHOWN = """([selector, before]) => {
    const now = document.querySelector(selector);
    return now && now.textContent && now.innerHTML !== before;
}"""
HITS, PAPER_HITS = ".st-key-figure-hits svg.marks", ".st-key-figure-paper-hits svg.marks"
HEADLINE, RANKED = "p.headline", ".st-key-figure-ranked svg.marks"


def waits(tab, action, *selectors):
    """Seconds from the action until each element has new text."""
    before = [tab.page.evaluate("s => document.querySelector(s)?.innerHTML", selector) for selector in selectors]
    start, times = time.perf_counter(), []
    action()
    for selector, text in zip(selectors, before, strict=True):
        tab.page.wait_for_function(_SHOWN, arg=[selector, text], polling=20, timeout=600_000)
        times.append(time.perf_counter() - start)
    tab.settle()
    return times


def slider(tab, study):
    tab.go("Thresholds")
    hits, both = np.median([waits(tab, lambda: tab.nudge_slider(1), HITS, PAPER_HITS) for _ in range(5)], axis=0)
    show(f"Slider to the hits, {study}", hits)
    show(f"Slider to the paper's list too, {study}", both)


def open_flu(browser, server):
    tab = Tab(browser, server).visit("data")
    return tab, waits(tab, tab.page.locator(".st-key-sample-flu button").click, RANKED)[0]


_IDLE = (
    "() => document.querySelector('[data-test-script-state=notRunning]') && "
    "!document.querySelector('[data-testid=stProgress]')"
)
_STARTED = "() => window.reran"
_WATCH = """() => {
    window.reran = false;
    const watcher = new MutationObserver(() => { window.reran = true; watcher.disconnect(); });
    const app = document.querySelector("[data-test-script-state]");
    watcher.observe(app, { attributeFilter: ["data-test-script-state"] });
}"""
ROUTE = {
    "Data": ["Quality", "Sample sheet", "This study"],
    "Pairs and windows": [],
    "Thresholds": [],
    "Pathways": ["Map", "Hits", "All sets", "Themes"],
    "Genes": [],
    "Personal": [],
    "Compare": [],
    "Robustness": ["Prediction", "A lost pair"],
    "PEEP": ["Heterogeneity", "Classification", "Profiles"],
    "LMMS": ["Filter", "Tests and curves"],
    "TcGSA": [],
    "Report": [],
}


def answer_time(tab, target, key=None):
    """Seconds from a click on the target, or a key pressed on it, until the page is at rest."""
    tab.page.evaluate(_WATCH)
    (target.focus if key else target.hover)()
    start = time.perf_counter()
    target.press(key) if key else target.click()
    tab.page.wait_for_function(_STARTED, polling=10)
    tab.page.wait_for_function(_IDLE, polling=10, timeout=600_000)
    elapsed = time.perf_counter() - start
    tab.settle()
    return elapsed


def clicks(tab, study, route=ROUTE):
    """The route is walked twice; the second time, everything is computed."""
    times = {}
    for _ in range(2):
        for title, sections in route.items():
            times[title] = answer_time(
                tab, tab.page.locator(".st-key-menu").get_by_role("link", name=title, exact=True)
            )
            times |= {f"{title}: {section}": answer_time(tab, tab.control(section, "page")) for section in sections}
    slowest = ", ".join(f"{name} {times[name]:.2f} s" for name in sorted(times, key=times.get)[:-4:-1])
    show(
        f"Median of {len(times)} clicks on computed results, {study}",
        np.median(list(times.values())),
        against=f"slowest: {slowest}",
    )


def open_study(browser, server, analysis):
    project = server.folder / "study.persgp"
    save_project(project, analysis)
    tab = Tab(browser, server).visit("data").upload("project", project)
    tab.page.locator(".st-key-study").wait_for(timeout=300_000)
    return tab.settle()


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
            tab.go("PEEP")
            show(
                "PEEP's slider, flu",
                np.median([waits(tab, lambda: tab.nudge_slider(1, "z threshold"), HEADLINE) for _ in range(5)]),
            )
            tab.context.close()
            tab = open_study(browser, server, Analysis(paper_simulation().study(), paper_sets()))
            slider(tab, "paper size")
            clicks(tab, "paper size")
