"""The scores of a study's pairs, and of its controls against each other."""

import numpy as np

from persgp_core.errors import InputError
from persgp_core.gp.comparison import Comparison, Side
from persgp_core.gp.scorer import Scorer
from persgp_core.gp.threshold import DerivedThreshold, derive_kl_threshold
from persgp_core.reading.choices import Pair
from persgp_core.runtime.steps import step
from persgp_core.runtime.work import in_turn
from persgp_core.settings import Window
from persgp_core.study.records import Study
from persgp_core.study.scores import Scores
from persgp_core.study.windows import origins_in, pairs_in


def pair_comparison(study: Study, pair: Pair, window: Window | None) -> Comparison:
    origins = dict.fromkeys(pair.subjects, study.event_of(pair)) if window and window.from_event else None
    return Comparison(Side.of(study, [pair.case], origins), Side.of(study, pair.controls, origins))


@step
def pair_scores(scorer: Scorer, study: Study, window: Window | None) -> Scores:
    """(features, pairs)."""
    label = "Scoring genes" if window is None else f"Scoring genes, {window.name(study.time_unit)}"
    scores = _stacked(scorer, [pair_comparison(study, pair, window) for pair in pairs_in(study, window)], window, label)
    if np.isnan(scores.values).all():
        raise InputError(
            "No feature has 3 observed values on both sides of any pair, so nothing can be scored. "
            "Each subject needs at least 3 samples."
        )
    return scores


@step
def derived_threshold(scorer: Scorer, study: Study, window: Window, bf: float) -> DerivedThreshold:
    taking_part = set(pairs_in(study, window))
    bf_scores = pair_scores(scorer, study, None).values[:, [pair in taking_part for pair in study.pairs]]
    return derive_kl_threshold(bf_scores, pair_scores(scorer, study, window).values, bf)


@step
def control_scores(scorer: Scorer, study: Study, window: Window | None) -> tuple[list[str], Scores]:
    """Some pairs' names, and the scores of each one's control against the next one's."""
    own = {pair.controls[0]: pair.name for pair in pairs_in(study, window) if len(pair.controls) == 1}
    if len(own) < 2:
        raise InputError("Comparing two controls takes two pairs with a single control of their own.")
    origins = origins_in(study, window)
    sides = {name: Side.of(study, [name], origins) for name in own}
    # In order of time, so that neighbours were sampled at like times.
    names = sorted(own, key=lambda name: (float(f"{sides[name].times.mean():.10g}"), own[name]))
    comparisons = [
        Comparison(sides[one], sides[other]) for one, other in zip(names, [*names[1:], names[0]], strict=True)
    ]
    return [own[name] for name in names], _stacked(scorer, comparisons, window, "Comparing controls")


def _stacked(scorer: Scorer, comparisons: list[Comparison], window: Window | None, label: str) -> Scores:
    columns = in_turn(label, lambda comparison: scorer.score(comparison, window), comparisons)
    values = np.array([column.values for column in columns], dtype=float).T
    return Scores(values, np.array([column.eligible for column in columns]).T)
