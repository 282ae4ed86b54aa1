"""The paper's combined method: all cases against all controls, through the same scorer, then Fisher tests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.gp.comparison import Comparison, Side
from persgp_core.gp.threshold import derive_kl_threshold
from persgp_core.pathways.fisher import over_representation
from persgp_core.pathways.hits import marked
from persgp_core.runtime.work import part_of
from persgp_core.settings import Window
from persgp_core.study.scores import Scores
from persgp_core.study.windows import origins_in


@dataclass(frozen=True)
class Pooled:
    comparison: Comparison
    scores: Scores
    threshold: float


def pooled(analysis: Analysis, window: Window | None = None) -> Pooled:
    """Of the subjects in pairs, so that both methods see the same samples."""
    pairs, settings = analysis.pairs_in(window), analysis.settings
    cases, controls = sorted({pair.case for pair in pairs}), sorted({one for pair in pairs for one in pair.controls})
    origins = origins_in(analysis.study, window)
    comparison = Comparison(Side.of(analysis.study, cases, origins), Side.of(analysis.study, controls, origins))
    with part_of("Scoring all cases against all controls", 0, 1):
        scores = analysis.scorer.score(comparison, window)
        if window is None:
            return Pooled(comparison, scores, settings.bf)
        threshold = settings.kl
        if threshold is None and not np.isnan(scores.values).all():
            threshold = derive_kl_threshold(
                analysis.scorer.score(comparison, None).values, scores.values, settings.bf
            ).value
    return Pooled(comparison, scores, threshold or np.inf)


def combined_method(analysis: Analysis, window: Window | None = None) -> pd.DataFrame:
    """The paper's pooled baseline. It shuffles no people, so it is exploratory.

    Args:
        analysis: The study and its settings.
        window: A `Window`, or None for the whole time course.

    Returns:
        By pathway, best first: size, overlap, p, fdr, genes.
    """
    fit, background = pooled(analysis, window), analysis.background(window)
    return over_representation(background, background.genes.any(fit.scores.de(fit.threshold)))


def hits(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    return marked(combined_method(analysis, window), analysis.settings.fdr)
