"""Reading against pandas, and scoring with missing values against the complete matrix."""

import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.measure import SEED, paper_sets, paper_simulation, seconds, show, write_study
from persgp_core import Analysis, load_study


def main():
    with tempfile.TemporaryDirectory() as folder:
        paths = write_study(paper_simulation(probes=50_000, pairs=15, samples=200), folder)
        bare = seconds(lambda: pd.read_csv(paths["expression"]), 5)
        ours = seconds(lambda: load_study(paths["expression"], paths["samples"]), 5)
        show("Load a 50,000 × 200 CSV as a study", ours, bare, "`pandas.read_csv`")

    study, random = paper_simulation().study(), np.random.default_rng(SEED)
    subject_of, subjects = pd.factorize(study.samples["subject"])
    holes = {
        "by subject": (random.random((len(study.features), len(subjects))) < 0.1)[:, subject_of],
        "at random": random.random(study.values.shape) < 0.1,
    }
    complete = seconds(lambda: Analysis(study, paper_sets()).scores(), 5)
    for kind, missing in holes.items():
        holed = replace(study, values=np.asfortranarray(np.where(missing, np.nan, study.values)))
        elapsed = seconds(lambda holed=holed: Analysis(holed, paper_sets()).scores(), 3)
        show(f"BF-scores, 10% missing {kind}", elapsed, complete, "the complete matrix")
