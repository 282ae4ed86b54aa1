"""The result tables of an analysis, under the names of their files."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.gp.windows import Window
from persgp_core.study.matching import chosen_covariates, match_quality

Result = TypeVar("Result")
PATHWAY_COLUMNS = ["size", "score", "z", "p", "fdr", "specificity_p", "genes", "collection"]


def per_analysis(analysis: Analysis, step: Callable[[Window | None], Result], notes: list[str]) -> dict[str, Result]:
    """`step` for the time course and each window. One that cannot be done is noted; if none can, that is an error."""
    results, errors = {}, {}
    for name, window in analysis.windows.items():
        try:
            results[name] = step(window)
        except InputError as error:
            errors[name] = error
    if not results:
        raise next(iter(errors.values()))
    notes += [f"{name}: {error}" for name, error in errors.items()]
    return results


def score_tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    bf = analysis.scores()
    by_window = {
        name: analysis.scores(window).reindex(columns=bf.columns) for name, window in analysis.windows.items() if window
    }
    kl = pd.concat(by_window or {"": bf.iloc[:0]}, names=["analysis"])
    genes = pd.DataFrame({"gene": analysis.feature_genes.array}, analysis.study.features)
    return {"bf": bf.astype(np.float32), "kl": kl.astype(np.float32), "features": genes}


def pathway_tables(analysis: Analysis, notes: list[str]) -> dict[str, pd.DataFrame]:
    pathways = pd.concat(per_analysis(analysis, analysis.pathways, notes), names=["analysis"])
    return {"pathways": pathways.reindex(columns=PATHWAY_COLUMNS)}


def pair_table(analysis: Analysis) -> pd.DataFrame:
    """A row per case and control, with how well they match."""
    study = analysis.study
    return match_quality(study.samples, study.pairs, chosen_covariates(study.samples, study.dataset.choices.match_on))
