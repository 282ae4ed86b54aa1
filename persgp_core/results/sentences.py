"""Results in a sentence, for pages and reports alike."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.controls.tables import OWN_GENES, SAME_GENES
from persgp_core.errors import InputError, counted, listing
from persgp_core.pathways.hits import CONFIRMED, EXPLORATORY, FDR_OF, PAPER, passing
from persgp_core.pathways.names import readable
from persgp_core.reading.choices import CASE, CONTROL
from persgp_core.reading.gene_set_files import BUNDLED
from persgp_core.results.patients import PatientProfile
from persgp_core.settings import Window
from persgp_core.study.matching import count_poor
from persgp_core.study.records import Study

_MOST_NAMED_SETS = 5


def study_sentence(study: Study) -> str:
    people = " and ".join(
        counted(len(study.subjects_in(group)), group) for group in (CASE, CONTROL) if group in study.labels
    )
    sentence = f"{counted(len(study.features), 'feature')} in {counted(len(study.samples), 'sample')} from {people}"
    if not study.has_time:
        return f"{sentence}, with no time axis."
    span = f"{study.times.min():.4g} to {study.times.max():.4g} {study.time_unit or 'time units'}"
    if not study.pairs:
        return f"{sentence}, sampled from {span}."
    paired, pairs = {name for pair in study.pairs for name in pair.subjects}, counted(len(study.pairs), "pair")
    if study.matched_on is not None and (poor := count_poor(study.samples, study.pairs, study.matched_on)):
        pairs += f", {poor} of them poorly matched"
    if len(paired) == len(study.subjects):
        return f"{sentence}, sampled from {span}, in {pairs}."
    return f"{sentence}, sampled from {span}. The paper's test uses only {len(paired)} of them, in {pairs}."


def gene_set_sentence(analysis: Analysis) -> str:
    """Needs no scores."""
    genes = analysis.gene_map()
    usable = analysis.sets_within(genes).sets
    sentence = (
        f"{genes.keys.isin(analysis.study_sets.genes).mean():.0%} of the study's {len(genes.names):,} genes "
        "are in the gene sets. "
        f"{len(usable):,} of {len(analysis.gene_sets):,} sets have at least {analysis.settings.min_size} of them."
    )
    if nameless := len(analysis.study.features) - len(genes.features):
        sentence += f" {nameless:,} of its {len(analysis.study.features):,} features have no gene."
    return sentence


def gene_set_notes(analysis: Analysis) -> list[str]:
    """What was noted on reading the sets, and which of the user's own cannot be tested."""
    sets, fitted, notes = analysis.gene_sets, analysis.study_sets, list(analysis.gene_sets.notes)
    with suppress(InputError):  # no feature has a gene
        measured = analysis.gene_map().keys
        sizes = fitted.members @ fitted.genes.isin(measured).astype(int)
        small = np.flatnonzero((sizes < analysis.settings.min_size) & ~sets.collections.isin(list(BUNDLED.values())))
        for row in small[:_MOST_NAMED_SETS]:
            absent = [gene for gene in sets[sets.names[row]] if gene not in measured]
            lacking = f" Not in the study: {listing(absent, 8)}." if absent else ""
            notes.append(
                f"The set {sets.names[row]} is not tested: it has {counted(sizes[row], 'gene')} of the study, and "
                f"needs {analysis.settings.min_size}.{lacking}"
            )
        if len(others := sets.names[small[_MOST_NAMED_SETS:]]):
            notes.append(f"Also too small to test: {listing(others, 20)}.")
    return notes


def period(analysis: Analysis, window: Window | None) -> str:
    if window is not None:
        return analysis.name_of(window)
    return "whole time course" if analysis.study.has_time else "all samples"


def hits_sentence(analysis: Analysis, window: Window | None, table: pd.DataFrame) -> str:
    """`table` as from `Analysis.pathways`; or from `against_controls`, while the paper's test is still running."""
    cut_off, test = analysis.settings.fdr, analysis.deciding_test(window)
    hits = int(passing(table, test, cut_off).sum())
    found = f"{counted(hits, 'pathway') if hits else 'No pathway'} of {table[FDR_OF[test]].count():,}"
    where = f"at FDR {cut_off:g} ({period(analysis, window)})"
    if test == PAPER:
        verb, pairs = "stand" if hits > 1 else "stands", counted(len(analysis.pairs_in(window)), "pair")
        return f"{found} {verb} out by the paper's test {where}, in {pairs}. {exploratory_note(analysis, window)}"
    people = analysis.people(window)
    who = f"{counted(people.cases, 'case')} and {counted(people.controls, 'control')}"
    sentence = f"{found} {'are' if hits > 1 else 'is'} {CONFIRMED} {where}, in {who}."
    if FDR_OF[PAPER] in table and table[FDR_OF[PAPER]].count():
        pairs = counted(len(analysis.pairs_in(window)), "pair")
        sentence += f" The paper's test lists {passing(table, PAPER, cut_off).sum():,}, in {pairs}."
    return sentence


def exploratory_note(analysis: Analysis, window: Window | None) -> str:
    """Empty if the test against controls decides the hits."""
    reason = analysis.why_exploratory(window)
    return f"The list is {EXPLORATORY}. {reason}" if reason else ""


def standing(analysis: Analysis, window: Window | None, pathway: str) -> str:
    """One set's verdict in the test against controls."""
    row = analysis.against_controls(window).loc[[pathway]].iloc[0]
    patterns = {OWN_GENES: "each case moves its own genes", SAME_GENES: "the cases move the same genes"}
    verdict = f"{row['status'].capitalize()} (FDR {row['specificity_fdr']:.2g})"
    if row["status"] == CONFIRMED:
        verdict += f": {patterns.get(row['pattern'], f'the whole pathway goes {row.pattern}')}"
    who = f"its genes are beyond the healthy range in {row['cases']} of {analysis.people(window).cases}"
    if not row["cases"]:
        who = "none is far enough out to be called alone"
    shift = row["log2_difference"]
    level = "The groups' means are alike" if abs(shift) < 0.005 else f"Cases differ by up to {shift:+.2f} log2"
    return f"{verdict}. {level}; {who}."


def paper_standing(analysis: Analysis, window: Window | None, pathway: str) -> str:
    row = analysis.pathways(window).loc[[pathway]].iloc[0]
    smallest = 1 / (1 + analysis.paper_test(window).result().shuffles.max())
    limit = " (the smallest possible)" if row["p"] <= smallest else ""
    return f"The paper's z {row['z']:.1f}, p {row['p']:.2g}{limit}, FDR {row['fdr']:.2g}; {row['status']}."


def patient_sentence(subject: str, profile: PatientProfile) -> str:
    genes, pathways = len(profile.genes), len(profile.pathways)
    if not pathways and genes <= profile.most_genes_in_a_control:
        return (
            f"Nothing stands out in {subject}: no pathway is beyond the healthy range, and "
            f"{counted(genes, 'gene is', 'genes are')}, where controls have up to {profile.most_genes_in_a_control:,}."
        )
    sentence = (
        f"In {subject}, {counted(genes, 'gene')} and {counted(pathways, 'pathway')} are beyond the healthy range "
        f"(in controls, up to {profile.most_genes_in_a_control:,} and {profile.most_pathways_in_a_control:,})."
    )
    if not pathways:
        return sentence
    leaders = profile.pathways.loc[profile.pathways["theme"].unique()]
    if len(own := leaders.index[leaders["only_here"]]):
        return f"{sentence} Only in this person: {listing(map(readable, own), 2)}."
    return f"{sentence} Every theme among them is shared with someone else."


def scan_sentence(analysis: Analysis, scan: pd.DataFrame, windows: Sequence[Window]) -> str:
    found, unit = scan.dropna(subset="onset"), analysis.study.time_unit or "time units"
    count = counted(found["pathway"].nunique(), "pathway stands", "pathways stand")
    sentence = f"{count} out in at least one of {len(windows)} windows of {windows[0].end - windows[0].start:g} {unit}."
    if len(found):
        first = found.sort_values(["onset", "p"]).iloc[0]
        clock = f"{unit} from the event" if windows[0].from_event else unit
        sentence += f" The first is {readable(first['pathway'])}, by {first['onset']:.3g} {clock}."
    return f"{sentence} {exploratory_note(analysis, None)}".strip()
