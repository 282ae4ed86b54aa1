"""The pages on the real studies, and at ten times paper size."""

import tempfile

import numpy as np

from benchmarks.measure import paper_sets, paper_simulation, show
from benchmarks.pages import ROUTE, answer_time, clicks, open_study
from benchmarks.scaling import SIZES, STUDIES, files_of
from persgp_core import Analysis, load_study
from tests.browser.driver import Server, chromium


def analyses():
    for study in STUDIES:
        if files := files_of(study):
            yield study, Analysis(load_study(*files)), ROUTE
    # At these sizes the first pass through the mixed models would take most of the run.
    route = {title: sections for title, sections in ROUTE.items() if title not in ("LMMS", "TcGSA")}
    for size in list(SIZES)[1:]:
        yield size, Analysis(paper_simulation.__wrapped__(**SIZES[size]).study(), paper_sets()), route


def main():
    with chromium() as browser:
        for name, analysis, route in analyses():
            with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
                tab = open_study(browser, server, analysis)
                slider = tab.go("Thresholds").page.get_by_role("slider", name="BF threshold")
                show(
                    f"Slider to a page at rest, {name}",
                    np.median([answer_time(tab, slider, "ArrowRight") for _ in range(3)]),
                )
                clicks(tab, name, route)
                print(f"The server's peak: {server.status('VmHWM') / 1e6:.2f} GB")
                tab.context.close()
