"""Close-ups of an analysis: one pathway's genes, and one gene's curves."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.gp.comparison import Comparison
from persgp_core.methods.combined import pooled
from persgp_core.reading.choices import CASE, CONTROL
from persgp_core.results.directions import directions
from persgp_core.runtime.arrays import Bools, Floats, Ints, peak
from persgp_core.runtime.statistics import NORMAL_90
from persgp_core.runtime.work import in_parallel
from persgp_core.settings import Window
from persgp_core.study.genes import features_named
from persgp_core.study.windows import points_in

JOINT = "joint"
COMBINED = "all pooled"  # the name of the combined method among the pairs
_CURVE_POINTS = 40


@dataclass(frozen=True)
class Column:
    """A comparison as a column of the grid, or a panel of curves."""

    name: str
    comparison: Comparison
    scores: Floats  # per feature
    de: Bools
    origin: float  # the time on the study's clock at which the comparison's clock reads 0
    event: float


def columns_of(analysis: Analysis, window: Window | None, pairs: Sequence[str] = ()) -> list[Column]:
    """These `pairs`, or all, then the combined method."""
    calls, study, combined = analysis.calls(window), analysis.study, pooled(analysis, window)
    event = 0.0 if window and window.from_event else np.nan
    return [
        Column(
            pair.name,
            analysis.pair_comparison(pair, window),
            calls.feature_scores[:, index],
            calls.feature_de[:, index],
            study.event_of(pair) if window and window.from_event else 0.0,
            study.event_of(pair),
        )
        for index, pair in enumerate(analysis.pairs_in(window))
        if pair.name in pairs or not pairs
    ] + [
        Column(
            COMBINED, combined.comparison, combined.scores.values, combined.scores.de(combined.threshold), 0.0, event
        )
    ]


def gene_ranking(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    """Against the controls, then by the paper's scores where there are pairs."""
    ranking = analysis.genes(window)
    with suppress(InputError):
        ranking = ranking.join(analysis.calls(window).ranking())
    return ranking


def pathway_grid(analysis: Analysis, pathway: str, window: Window | None = None) -> pd.DataFrame:
    """One pathway's genes in each of the paper's pairs.

    Args:
        analysis: The study and its settings.
        pathway: Its name.
        window: A `Window`, or None for the whole time course.

    Returns:
        A row per gene and pair: gene, pair, feature, score, de, direction, and difference (case minus control,
        log2, where their curves differ most). The last "pair" is the combined method.
    """
    background = analysis.background(window)
    members = background.genes_in(pathway)
    groups = [background.genes.features_of(gene) for gene in members]
    features, sizes = np.concatenate(groups), [len(group) for group in groups]
    gene_of = np.repeat(np.arange(len(groups)), sizes)

    def cells(column: Column) -> pd.DataFrame:
        by_score = np.lexsort((-column.scores[features], ~column.de[features], gene_of))
        best = features[by_score[np.cumsum(sizes) - sizes]]
        gaps = curve_differences(analysis, column.comparison, best, window)
        return pd.DataFrame(
            {
                "gene": background.genes.names[members],
                "pair": column.name,
                "feature": analysis.study.features[best],
                "score": column.scores[best],
                "de": column.de[best],
                "difference": peak(gaps),
                "direction": directions(gaps),
            }
        )

    grid = pd.concat(in_parallel("Fitting curves", cells, columns_of(analysis, window)), ignore_index=True)
    in_pairs = grid["pair"] != COMBINED
    by_gene = grid.assign(de=grid["de"] & in_pairs, score=grid["score"].where(in_pairs)).groupby("gene")
    order = np.lexsort((grid["gene"], -by_gene["score"].transform("median"), -by_gene["de"].transform("sum")))
    return grid.iloc[order].reset_index(drop=True)


def curve_differences(analysis: Analysis, comparison: Comparison, features: Ints, window: Window | None) -> Floats:
    """(features, times): the case's curve less the control's."""
    first, second = comparison.first.times, comparison.second.times
    shared = np.linspace(max(first.min(), second.min()), min(first.max(), second.max()), 12)
    if window is not None:
        times = points_in(window)[::5]
    elif analysis.settings.baseline:
        times = shared[len(shared) // 2 :]  # centred curves always cross, and the later half tells where they went
    else:
        times = shared
    case, control = (
        analysis.scorer.curves(side, times, features).mean for side in (comparison.first, comparison.second)
    )
    difference: Floats = (case - control).T
    return difference


@dataclass(frozen=True)
class GeneCurves:
    scores: pd.DataFrame  # by pair: feature, score, de, event, window_start, window_end
    points: pd.DataFrame  # pair, group, subject, sample, time, value
    curves: pd.DataFrame  # pair, group (case, control or joint), time, mean, low, high: the 90% band


def gene_curves(analysis: Analysis, gene: str, window: Window | None = None, pairs: Sequence[str] = ()) -> GeneCurves:
    """Points, curves and scores in each pair. Of a gene's features, each pair shows its highest scoring.

    Args:
        analysis: The study and its settings.
        gene: A gene or a feature.
        window: A `Window`, or None for the whole time course.
        pairs: By default, all.

    Returns:
        The tables `scores`, `points` and `curves`.
    """
    features, study = features_named(gene, analysis.study, analysis.gene_map()), analysis.study
    scores, points, curves = [], [], []
    for column in columns_of(analysis, window, pairs):
        feature = features[np.lexsort((-column.scores[features], ~column.de[features]))[:1]]
        score = column.scores[feature[0]]
        limits = np.array([window.start, window.end] if window else [np.nan, np.nan])
        scores.append(
            (
                column.name,
                study.features[feature[0]],
                score,
                column.de[feature[0]],
                column.event,
                *limits + column.origin,
            )
        )
        extent = np.append(column.comparison.pooled.times, limits)
        times = np.linspace(np.nanmin(extent), np.nanmax(extent), _CURVE_POINTS)
        for group, side in zip((CASE, CONTROL, JOINT), column.comparison.sides, strict=True):
            fit = analysis.scorer.curves(side, times, feature)
            bands = zip(times + column.origin, fit.mean[:, 0], NORMAL_90 * np.sqrt(fit.variance[:, 0]), strict=True)
            curves += [(column.name, group, time, mean, mean - half, mean + half) for time, mean, half in bands]
            if group != JOINT:
                values = side.values(analysis.settings.baseline, feature)[:, 0]
                subjects = study.samples["subject"].iloc[side.columns]
                visits = zip(subjects, subjects.index, side.times + column.origin, values, strict=True)
                points += [(column.name, group, *visit) for visit in visits]
    return GeneCurves(
        pd.DataFrame(
            scores, columns=["pair", "feature", "score", "de", "event", "window_start", "window_end"]
        ).set_index("pair"),
        pd.DataFrame(points, columns=["pair", "group", "subject", "sample", "time", "value"]).dropna(),
        pd.DataFrame(curves, columns=["pair", "group", "time", "mean", "low", "high"]).dropna(),
    )
