"""The dashboard under large studies, many projects and many pins."""

import tempfile
import time
from dataclasses import replace

from benchmarks.measure import PAPER_SIZE, SEED, cohort_simulation, paper_sets, paper_simulation, show
from benchmarks.pages import RANKED, answer_time, open_study, slider
from persgp_core import Analysis, save_project, simulate
from persgp_core.sharing.pins import default_pins
from tests.browser.driver import Server, Tab, chromium


def large_study(browser, server, title, analysis):
    tab, start = open_study(browser, server, analysis), time.perf_counter()
    tab.go("Pathways")
    show(f"First results, {title}", time.perf_counter() - start)
    slider(tab, title)
    print(f"| The server's peak, {title} | | {server.status('VmHWM') / 1e6:.2f} GB |")
    tab.context.close()


def many_projects(browser, server):
    tab, project, held = Tab(browser, server).visit("data"), server.folder / "study.persgp", []
    for number in range(30):
        save_project(project, Analysis(simulate(seed=SEED + number, **PAPER_SIZE).study()))
        tab.upload("project", project).go("Pathways").page.locator(RANKED).wait_for()
        tab.go("Data").click("Open another")
        held.append(server.status("VmRSS") / 1e6)
    levels = ", ".join(f"{max(held[start : start + 10]):.2f}" for start in (0, 10, 20))
    print(f"| Most held over each 10 of 30 projects of {project.stat().st_size / 1e6:.0f} MB | | {levels} GB |")
    tab.context.close()


def many_pins(browser, server):
    analysis, project = Analysis(simulate(seed=SEED).study()), server.folder / "pins.persgp"
    pins = default_pins(analysis)
    for count in (100, 500):
        save_project(project, analysis, [replace(pins[at % len(pins)], identity=f"{at:x}") for at in range(count)])
        tab = Tab(browser, server).visit("data").upload("project", project).shows(f"{count} pinned").settle()
        link = tab.page.locator(".st-key-menu").get_by_role("link", name="Report", exact=True)
        show(f"Report page, {count} pins", answer_time(tab, link))
        show(f"Present, {count} pins", answer_time(tab, tab.control("Present", "exports")))
        tab.context.close()


def sixty_pairs(browser, server):
    large_study(browser, server, "60 pairs", Analysis(paper_simulation(pairs=60, samples=800).study(), paper_sets()))


def cohort(browser, server):
    large_study(browser, server, "200 pairs", Analysis(cohort_simulation().study()))


def main():
    with chromium() as browser:
        for measure in (sixty_pairs, cohort, many_projects, many_pins):
            with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
                measure(browser, server)
