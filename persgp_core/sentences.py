"""Results in a sentence, for pages and reports alike."""

from collections.abc import Sequence

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import counted, listing
from persgp_core.gp.windows import Window
from persgp_core.methods.peep.analysis import Peep
from persgp_core.pathways.specificity import CONFIRMED, NO_HIT, UNCHECKED
from persgp_core.study.records import CASE, CONTROL, Study


def study_sentence(study: Study) -> str:
    people = " and ".join(
        counted(len(study.subjects_in(group)), group) for group in (CASE, CONTROL) if group in study.labels
    )
    sentence = f"{counted(len(study.features), 'feature')} in {counted(len(study.samples), 'sample')} from {people}"
    if not study.has_time:
        return f"{sentence}, with no time axis."
    span = f"{study.times.min():.4g} to {study.times.max():.4g} {study.time_unit or 'time units'}"
    return f"{sentence}, sampled from {span}" + (f", in {counted(len(study.pairs), 'pair')}." if study.pairs else ".")


def gene_set_sentence(analysis: Analysis) -> str:
    """Needs no scores."""
    genes = analysis.gene_map()
    usable = analysis.sets_within(genes).sets
    return (
        f"{genes.keys.isin(analysis.gene_sets.genes).mean():.0%} of the study's {len(genes.names):,} genes "
        "are in the gene sets. "
        f"{len(usable):,} of {len(analysis.gene_sets):,} sets have at least {analysis.settings.min_size} of them."
    )


def period(analysis: Analysis, window: Window | None) -> str:
    return "whole time course" if window is None else analysis.name_of(window)


def hits_sentence(analysis: Analysis, window: Window | None, table: pd.DataFrame) -> str:
    """`table` as from `Analysis.pathways`."""
    counts = table["status"].value_counts()
    hits = len(table) - int(counts.get(NO_HIT, 0))
    found = (
        f"{counted(hits, 'pathway') if hits else 'No pathway'} of {len(table):,} {'stand' if hits > 1 else 'stands'}"
    )
    sentence = f"{found} out at FDR {analysis.settings.fdr:g} ({period(analysis, window)})"
    if not hits:
        return f"{sentence}."
    return f"{sentence}; " + (
        "not checked against controls." if UNCHECKED in counts else f"{counts.get(CONFIRMED, 0):,} {CONFIRMED}."
    )


def pool_sentence(peep: Peep) -> str:
    perturbed = peep.profiles().sum()[peep.groups == CASE]
    return (
        f"A typical case perturbs {perturbed.median():,.0f} genes. "
        f"The disease pool holds {counted(len(peep.pool()), 'gene')}, "
        f"each perturbed in at least {peep.pool_threshold} of {counted(len(perturbed), 'case')}."
    )


def funnel_sentence(pathways: pd.DataFrame) -> str:
    found = (pathways["bonferroni"] <= 0.05).groupby("group").sum()
    parts = [f"{count:,} in the {group}s" for group, count in found.items()]
    return f"Pathways that change over time more than other genes do: {' and '.join(parts)} (Bonferroni 0.05)."


def lmms_sentence(tests: pd.DataFrame) -> str:
    found = (tests[["fdr_time", "fdr_group", "fdr_group_time"]] <= 0.05).sum().to_list()
    sentence = f"Of {counted(tests['p_time'].count(), 'feature')}, {found[0]:,} change over time"
    if tests["p_group"].notna().any():
        sentence += f", {found[1]:,} differ in level between the groups, and {found[2]:,} differ in trend"
    return f"{sentence} (FDR 0.05)."


def tcgsa_sentence(pathways: pd.DataFrame, groups: Sequence[str]) -> str:
    what = (
        f"differ in trend between the groups {listing(groups)}"
        if len(groups) > 1
        else f"change over time in the group {groups[0]}"
    )
    return (
        f"{(pathways['fdr'] <= 0.05).sum():,} of {counted(len(pathways), 'set')} {what} (FDR 0.05, "
        "Benjamini-Yekutieli)."
    )
