"""Many browsers, a hammered slider and a killed server. LOAD=full runs them at full size."""

import os
import re
import sys

import pytest

import persgp_core as pg
from persgp_core.results.sentences import hits_sentence
from tests.browser.driver import Server, Tab

BROWSERS, MOVES = (8, 200) if os.environ.get("LOAD") == "full" else (3, 40)


def sentence(analysis):
    return hits_sentence(analysis, None, analysis.pathways())


def test_browsers_at_once_each_get_their_own_numbers(browser, tmp_path):
    analyses = []
    for seed in range(BROWSERS):
        simulation = pg.simulate(genes=1500 + 100 * seed, seed=seed)
        analyses.append(
            pg.Analysis(
                pg.load_study(simulation.expression, simulation.samples, simulation.annotation, name=f"Cohort {seed}")
            )
        )
        pg.save_project(tmp_path / f"{seed}.persgp", analyses[-1])
    with Server(tmp_path) as server:
        tabs = [
            Tab(browser, server).visit("data").upload("project", tmp_path / f"{seed}.persgp")
            for seed in range(BROWSERS)
        ]
        for tab in tabs:
            tab.go("Pathways", wait=False)
        for seed, (tab, analysis) in enumerate(zip(tabs, analyses, strict=True)):
            tab.shows(sentence(analysis)).go("Data").click("What is kept on this computer")
            assert set(re.findall(r"Cohort \d", tab.page.inner_text("body"))) == {f"Cohort {seed}"}
            tab.context.close()
        assert "Traceback" not in server.log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's process table")
def test_the_last_of_many_slider_moves_wins_and_nothing_piles_up(browser, tmp_path):
    with Server(tmp_path) as server:
        tab = Tab(browser, server).open_sample().go("Thresholds")
        threads, memory = server.status("Threads"), []
        for _ in range(MOVES // 20):
            for step in [1] * 10 + [-1] * 10:
                tab.nudge_slider(step)
                tab.page.wait_for_timeout(230)  # just long enough for the browser to send each move
            memory.append(server.status("VmRSS") / 1000)
        tab.nudge_slider(3)
        tab.shows("At BF above 5.5").shows(sentence(pg.open_sample("flu").with_settings(bf=5.5))).settle()
        print(f"MB after each 20 moves: {memory}")
        assert server.status("Threads") <= threads + 6
        assert memory[-1] - memory[len(memory) // 2 - 1] < 200
        assert "Traceback" not in server.log.read_text()
        tab.context.close()


def test_a_server_killed_in_mid_computation_loses_nothing(browser, tmp_path):
    with Server(tmp_path) as server:
        tab = Tab(browser, server).open_sample("simulated").click("Pin", "figure-grid").click("Pin it")
        tab.go("Robustness").control("When").click()
        tab.page.get_by_test_id("stProgress").first.wait_for()
    for entry in sorted((tmp_path / "cache").rglob("*.val"))[::2]:
        entry.write_bytes(entry.read_bytes()[:500])
    sample = pg.open_sample("simulated")
    scanned = pg.window_scan(sample).query("fdr <= 0.1")["pathway"].nunique()
    with server:
        tab.page.reload()
        tab.shows("1 pinned").settle().shows(f"{scanned} pathways stand out in at least one")
        tab.go("Pathways").shows(sentence(sample))
        tab.context.close()
