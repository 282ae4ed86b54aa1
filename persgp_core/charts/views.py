"""The figures of the personalised analysis, each of which can be drawn again from a `Recipe`."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.charts import genes, pathways, themes, thresholds
from persgp_core.charts import personal as personal_charts
from persgp_core.charts.band import on_the_band
from persgp_core.charts.figure import MOST_PEOPLE, Figure, Recipe, time_title
from persgp_core.charts.heat_map import share_map
from persgp_core.charts.subtypes import patient_map, subtype_pathways
from persgp_core.errors import InputError, counted
from persgp_core.methods.combined import pooled
from persgp_core.pathways.hits import CONTROLS, PAPER, Test
from persgp_core.pathways.names import readable
from persgp_core.reading.choices import CASE
from persgp_core.results.courses import gene_band, pathway_activity, patient_grid
from persgp_core.results.details import gene_curves, pathway_grid
from persgp_core.results.patients import patient_profile, patient_themes, standing_table
from persgp_core.results.sentences import paper_standing, period, standing
from persgp_core.results.subtypes import patient_subtypes
from persgp_core.results.themes import by_theme, themes_of
from persgp_core.settings import Window
from persgp_core.study.genes import features_named

_PANELS = 7  # and the pooled one


def score_name(window: Window | None) -> str:
    return "BF" if window is None else "KL"


def ranking_title(analysis: Analysis, window: Window | None, test: Test, what: str) -> str:
    return f"Top {what}{' by the paper’s test' if test == PAPER else ''}, {period(analysis, window)}"


def can_draw(recipe: Recipe | None) -> bool:
    return recipe is not None and recipe.kind in _DRAWERS


def draw(analysis: Analysis, recipe: Recipe) -> Figure:
    if not can_draw(recipe):
        raise InputError("This chart cannot be drawn again.")
    return replace(_DRAWERS[recipe.kind](analysis, recipe), recipe=recipe)


def _chosen_cases(analysis: Analysis, recipe: Recipe) -> list[str]:
    return [
        name
        for name in analysis.study.subjects_in(CASE)
        if name in recipe.people and name in analysis.people(recipe.window).names
    ]


def _chosen_pairs(analysis: Analysis, recipe: Recipe) -> list[str]:
    return [pair.name for pair in analysis.pairs_in(recipe.window) if pair.case in recipe.people]


def _ranked(analysis: Analysis, recipe: Recipe) -> Figure:
    window, test = recipe.window, recipe.test
    table, hits = analysis.listed(window, test), analysis.listed_hits(window, test)
    themed = recipe.kind == "themes" and len(hits) > 0
    table = by_theme(hits, themes_of(analysis, window, test, hits.index)) if themed else table
    title = ranking_title(analysis, window, test, "themes" if themed else "pathways")
    return pathways.ranked_pathways(table.head(recipe.rows), test, title)


def _map(analysis: Analysis, recipe: Recipe) -> Figure:
    if (hits := analysis.listed_hits(recipe.window, recipe.test)).empty:
        raise InputError("There is no hit to map at these settings.")
    return themes.enrichment_map(hits, themes_of(analysis, recipe.window, recipe.test, hits.index), recipe.test)


def _pathway(analysis: Analysis, recipe: Recipe) -> Figure:
    name, window = recipe.subject, recipe.window
    if recipe.test == CONTROLS:
        return pathways.patient_grid(
            patient_grid(analysis, name, window),
            f"{readable(name)}: genes",
            recipe.rows,
            _chosen_cases(analysis, recipe),
        )
    figure = pathways.pair_grid(
        pathway_grid(analysis, name, window),
        readable(name),
        score_name(window),
        recipe.rows,
        _chosen_pairs(analysis, recipe),
    )
    return replace(figure, caption=f"{paper_standing(analysis, window, name)} {figure.caption}")


def _activity(analysis: Analysis, recipe: Recipe) -> Figure:
    course = pathway_activity(analysis, recipe.subject, recipe.window)
    caption = "" if analysis.why_exploratory(recipe.window) else standing(analysis, recipe.window, recipe.subject)
    return on_the_band(
        course, readable(recipe.subject), _clock(analysis, recipe), "Activity (log2)", caption, recipe.people
    )


def _band(analysis: Analysis, recipe: Recipe) -> Figure:
    course = gene_band(analysis, recipe.subject, recipe.window)
    cases = course.points[course.points["group"] == CASE].groupby("subject")["beyond"].first()
    title = (
        f"{recipe.subject} is beyond the healthy range in {cases.sum()} of {counted(len(cases), 'case')}, "
        f"{period(analysis, recipe.window)}"
    )
    return on_the_band(course, title, _clock(analysis, recipe), "log2 level", "", recipe.people)


def _clock(analysis: Analysis, recipe: Recipe) -> str:
    title = time_title(analysis.study.time_unit)
    return f"{title} from the event" if recipe.window and recipe.window.from_event else title


def _gene(analysis: Analysis, recipe: Recipe) -> Figure:
    calls, features = analysis.calls(recipe.window), features_named(recipe.subject, analysis.study, analysis.gene_map())
    scores = pd.Series(np.fmax.reduce(calls.feature_scores[features]), calls.pairs).dropna()
    de = pd.Series(calls.feature_de[features].any(axis=0), calls.pairs)[scores.index]
    shown, choice = _chosen_pairs(analysis, recipe), ""
    if not shown and len(calls.pairs) > MOST_PEOPLE:
        shown = list(scores.nlargest(_PANELS).index) or list(calls.pairs[:_PANELS])
        choice = f"The {len(shown)} highest scoring pairs are shown. "
    curves = gene_curves(analysis, recipe.subject, recipe.window, shown)
    found = f"is DE in {de.sum()} of {counted(len(de), 'pair')}" if len(de) else "was tested in no pair"
    title = f"{recipe.subject} {found}, {period(analysis, recipe.window)}"
    level = "log2, centred" if analysis.settings.baseline else "log2 level"
    figure = genes.curve_panels(curves, title, score_name(recipe.window), time_title(analysis.study.time_unit), level)
    figure = replace(figure, caption=choice + figure.caption)
    in_pair, in_pool = analysis.threshold(recipe.window), pooled(analysis, recipe.window).threshold
    limits = f"DE takes {score_name(recipe.window)} {in_pair:,.0f} in a pair, and {in_pool:,.0f} in the pooled panel."
    return replace(figure, caption=f"{figure.caption} {limits}") if in_pair != in_pool else figure


def _counts(analysis: Analysis, recipe: Recipe) -> Figure:
    between_controls = None
    if analysis.settings.specificity:
        with suppress(InputError):  # no two pairs have a control of their own
            between_controls = analysis.control_counts(recipe.window)
    return thresholds.de_counts(analysis.calls(recipe.window).counts, between_controls)


def _kl(analysis: Analysis, recipe: Recipe) -> Figure:
    assert recipe.window is not None
    derived = analysis.derived_kl_threshold(recipe.window)
    return thresholds.kl_density(derived, analysis.threshold(recipe.window), analysis.name_of(recipe.window))


def _people(analysis: Analysis, recipe: Recipe) -> Figure:
    """The leading themes, then the cases' own leading sets in turn."""
    window, cases = recipe.window, analysis.people(recipe.window).cases
    z, beyond = standing_table(analysis, window)
    shown: list[str] = []
    if analysis.deciding_test(window) == CONTROLS:
        hits = analysis.listed_hits(window, CONTROLS).index
        shown += list(themes_of(analysis, window, CONTROLS, hits).leaders.unique()[: recipe.rows // 2])
    own = [patient_themes(analysis, name, window) for name in beyond.iloc[:, :cases].sum().nlargest(recipe.rows).index]
    shown += [name for turn in zip_longest(*own) for name in turn if name is not None]
    shown = list(dict.fromkeys(shown))[: recipe.rows]
    if not shown:
        raise InputError("No pathway is a hit, or lies beyond the healthy range in any case.")
    z, beyond, is_case = z.loc[shown], beyond.loc[shown], np.arange(z.shape[1]) < cases
    if (chosen := z.columns.isin(recipe.people)).any():
        z, beyond, cases = z.loc[:, chosen], beyond.loc[:, chosen], int(is_case[chosen].sum())
    elif len(is_case) > 2 * MOST_PEOPLE:
        shares = beyond.T.groupby(np.where(is_case, f"cases ({cases})", f"controls ({(~is_case).sum()})")).mean().T
        return share_map(shares.sort_values(shares.columns[0], ascending=False), "Pathways in cases and controls")
    return personal_charts.people_side_by_side(z, beyond, cases)


def _patient(analysis: Analysis, recipe: Recipe) -> Figure:
    profile = patient_profile(analysis, recipe.subject, recipe.window)
    what = "gene" if recipe.kind == "patient genes" else "pathway"
    if (profile.genes if what == "gene" else profile.pathways).empty:
        raise InputError(f"No {what} lies beyond the healthy range in {recipe.subject} at these settings.")
    chart = personal_charts.own_genes if what == "gene" else personal_charts.own_pathways
    return chart(profile, recipe.subject, recipe.rows)


_DRAWERS: dict[str, Callable[[Analysis, Recipe], Figure]] = {
    "themes": _ranked,
    "ranked": _ranked,
    "map": _map,
    "pathway": _pathway,
    "activity": _activity,
    "band": _band,
    "gene": _gene,
    "counts": _counts,
    "people": _people,
    "subtypes": lambda analysis, recipe: subtype_pathways(patient_subtypes(analysis, recipe.window), recipe.rows),
    "patient map": lambda analysis, recipe: patient_map(patient_subtypes(analysis, recipe.window)),
    "patient pathways": _patient,
    "patient genes": _patient,
    "bf": lambda analysis, _: thresholds.bf_distribution(analysis.scores().to_numpy(), analysis.settings.bf),
    "kl": _kl,
    "overlap": lambda analysis, recipe: thresholds.de_overlap(analysis.calls(recipe.window)),
}
