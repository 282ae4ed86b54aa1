"""The result tables of an analysis, under the names of their files."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError, listing
from persgp_core.methods.catalogue import PERSONALISED
from persgp_core.methods.combined import combined_method
from persgp_core.methods.rank_product import rank_product_method
from persgp_core.results import stability
from persgp_core.results.agreement import compare_methods
from persgp_core.results.pairs import pathways_by_pair
from persgp_core.results.patients import patient_pathways
from persgp_core.results.prediction import leave_one_visit_out
from persgp_core.results.subtypes import patient_subtypes
from persgp_core.results.themes import pathway_themes
from persgp_core.settings import TIME_COURSE, Window
from persgp_core.sharing.summary import resolved_settings, study_summary
from persgp_core.study.matching import chosen_covariates, match_quality

Result = TypeVar("Result")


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


def gene_tables(analysis: Analysis, notes: list[str]) -> dict[str, pd.DataFrame]:
    """They need no gene set."""
    genes = _stacked(analysis, Analysis.genes, notes).reset_index().set_index(["analysis", "feature"])
    return {"genes": genes, "features": pd.DataFrame({"gene": analysis.feature_genes.array}, analysis.study.features)}


def score_tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """The paper's scores."""
    scores = per_analysis(analysis, analysis.scores, [])
    bf = scores.pop(TIME_COURSE)
    by_window = {name: table.reindex(columns=bf.columns) for name, table in scores.items()}
    kl = pd.concat(by_window or {"": bf.iloc[:0]}, names=["analysis"])
    return {"bf": bf.astype(np.float32), "kl": kl.astype(np.float32)}


def pathway_tables(analysis: Analysis, notes: list[str]) -> dict[str, pd.DataFrame]:
    tables = {
        "pathways": _stacked(analysis, Analysis.pathways, notes),
        "themes": _stacked(analysis, pathway_themes, [])[
            ["theme", "z", "fdr", "status", "specificity_fdr", "pattern", "genotype"]
        ],
    }
    return tables | _those_possible(
        analysis, pathways_by_pair=pathways_by_pair, patient_pathways=patient_pathways, subtypes=_subtypes
    )


def _subtypes(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    found = patient_subtypes(analysis, window)
    return (
        found.patients[["subtype"]]
        .join(found.groups[["stability", "pathway"]], on="subtype")
        .assign(survives=found.survive)
    )


def _those_possible(
    analysis: Analysis, **steps: Callable[[Analysis, Window | None], pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """Less those that need pairs, or more controls, than the study has."""
    tables = {}
    for name, step in steps.items():
        with suppress(InputError):
            tables[name] = _stacked(analysis, step, [])
    return tables


def pair_table(analysis: Analysis) -> pd.DataFrame:
    """A row per case and control, with how well they match."""
    study = analysis.study
    return match_quality(study.samples, study.pairs, chosen_covariates(study.samples, study.dataset.choices.match_on))


def comparison_tables(analysis: Analysis, notes: list[str]) -> dict[str, pd.DataFrame]:
    agreement = compare_methods(analysis, None if analysis.study.pairs else [PERSONALISED.title])
    # What is said of the main analysis has been said already.
    notes += [note for note in agreement.notes if not note.startswith(PERSONALISED.title)]
    tables = {"hit_counts": agreement.counts(), "overlaps": agreement.overlaps()}
    tables |= _those_possible(analysis, combined=combined_method, rank_product=rank_product_method)
    return tables | {
        "hits_by_analysis": agreement.hits_by("analysis", method=PERSONALISED.title).loc[
            lambda hits: hits.sum(axis=1) > 0
        ]
    }


def robustness_tables(analysis: Analysis, notes: list[str]) -> dict[str, pd.DataFrame]:
    checks: dict[str, Callable[[], pd.DataFrame]] = {
        "leave_one_visit_out": lambda: leave_one_visit_out(analysis),
        "added_noise": lambda: _stacked(analysis, stability.added_noise, notes),
        "leave_one_pair_out": lambda: _stacked(analysis, stability.leave_one_pair_out, notes),
        "across_thresholds": lambda: _stacked(analysis, stability.across_thresholds, notes),
    }
    tables = {}
    for name, check in checks.items():
        try:
            tables[name] = check()
        except InputError as error:
            notes.append(str(error))
    return tables


def _stacked(
    analysis: Analysis, step: Callable[[Analysis, Window | None], pd.DataFrame], notes: list[str]
) -> pd.DataFrame:
    return pd.concat(per_analysis(analysis, partial(step, analysis), notes), names=["analysis"])


def settings_table(analysis: Analysis) -> pd.DataFrame:
    settings = resolved_settings(analysis)
    values = pd.json_normalize(
        study_summary(analysis.study) | {"read": dict(analysis.study.readings)} | settings, sep=": "
    ).iloc[0]
    return (
        values.map(lambda value: listing(value, 99) if isinstance(value, list | tuple) else str(value))
        .rename_axis("setting")
        .to_frame("value")
    )


def all_tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """Those that this study can give without the slow checks."""
    tables: dict[str, pd.DataFrame] = {}
    for group in (pathway_tables, comparison_tables, gene_tables):
        with suppress(InputError):
            tables |= group(analysis, [])
    with suppress(InputError):
        tables |= score_tables(analysis) | {"pairs": pair_table(analysis)}
    return tables
