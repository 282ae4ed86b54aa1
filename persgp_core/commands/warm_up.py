"""Loads, and the first time compiles, the kernels of the main analysis."""

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.pathways.hits import CONTROLS
from persgp_core.reading.gene_set_files import load_gene_sets
from persgp_core.results.themes import themes_of
from persgp_core.settings import Settings, Window
from persgp_core.study.build import load_study


def load_kernels() -> None:
    """By analysing a tiny study, so that they are compiled for the very types that a real one brings."""
    visits = [(f"{subject}-{time}", subject, subject % 2, time) for subject in range(8) for time in range(3)]
    sheet = pd.DataFrame(visits, columns=["sample", "subject", "group", "time"])
    genes = [f"G{number}" for number in range(10)]
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(len(genes), len(sheet))), genes, sheet["sample"])
    study = load_study(values, sheet, case="1", control="0", scale="log2")
    analysis = Analysis(study, load_gene_sets({"set": genes}), Settings(bf=-9, permutations=2))
    # In the order in which the first page needs them.
    themes_of(analysis, None, CONTROLS, analysis.against_controls().index)
    analysis.pathways()
    analysis.scores(Window(0, 1))


if __name__ == "__main__":
    load_kernels()
