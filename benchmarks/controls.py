"""The test against controls at paper size, against limma."""

import resource

import persgp_core as pg
from benchmarks.limma import limma_seconds
from benchmarks.measure import paper_sets, paper_simulation, seconds, show


def main():
    pg.open_sample("flu").against_controls()  # loads the kernels
    study = paper_simulation().study()
    analysis = pg.Analysis(study, paper_sets())
    first = seconds(analysis.against_controls)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    thresholds = iter(range(5, 10))
    moved = seconds(lambda: analysis.with_settings(bf=next(thresholds)).against_controls(), 5)
    show("Test against controls", first, limma_seconds(analysis), "limma's `duplicateCorrelation` and `fry`")
    show("The same, after a slider move", moved, against=f"{memory:.2f} GB")
