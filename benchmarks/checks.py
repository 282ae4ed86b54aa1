"""The checks at paper size, against the BF-scores."""

import persgp_core as pg
from benchmarks.measure import paper_sets, paper_simulation, seconds, show


def main():
    study = paper_simulation().study()
    pg.Analysis(study, paper_sets()).scores()
    bf = seconds(lambda: pg.Analysis(study, paper_sets()).scores(), 5)
    analysis = pg.Analysis(study, paper_sets())
    analysis.enrichment()
    show("Combined method", seconds(lambda: pg.combined_method(analysis)), bf, "the BF-scores")
    show("Leave one visit out", seconds(lambda: pg.leave_one_visit_out(analysis)), bf, "the BF-scores")
    analysis.hits()
    show("Leave each pair out", seconds(lambda: pg.leave_one_pair_out(analysis)))
    flu = pg.open_sample("flu")
    flu.scores()
    show("Scan of 20 windows, flu", seconds(lambda: pg.window_scan(flu)))
