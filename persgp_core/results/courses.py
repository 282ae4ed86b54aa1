"""A pathway or a gene in each person, against the healthy range."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.controls.band import Courses, activity_course, gene_courses
from persgp_core.controls.differences import differences
from persgp_core.controls.healthy_range import check_range, own_genes, standings
from persgp_core.controls.participants import Participants
from persgp_core.errors import InputError
from persgp_core.reading.choices import CASE, CONTROL
from persgp_core.results.directions import directions
from persgp_core.runtime.arrays import peak
from persgp_core.settings import Window

ALL_CASES = "all cases"  # the name of the shared BF among the patients


@dataclass(frozen=True)
class OnTheBand:
    points: pd.DataFrame  # subject, group, sample, time, value, beyond (whether the subject is)
    band: pd.DataFrame  # time, mean, low, high: where 90% of a healthy person's samples lie


def pathway_activity(analysis: Analysis, pathway: str, window: Window | None = None) -> OnTheBand:
    """A set's activity in each sample: a weighted mean of its genes, in log2 units from the controls' mean.

    Args:
        analysis: The study and its settings.
        pathway: Its name.
        window: A `Window`, or None for the whole time course.

    Returns:
        The people's `points` and the healthy `band`.
    """
    taking_part = analysis.participants(window)
    background = analysis.sets_within(taking_part.genes)
    row = background.row_of(pathway)
    beyond = standings(analysis.cache, taking_part, background, analysis.settings.bf).beyond[row]
    return _on_the_band(taking_part, activity_course(analysis.cache, taking_part, background, row), beyond)


def gene_band(analysis: Analysis, gene: str, window: Window | None = None) -> OnTheBand:
    """A gene's log2 level in each sample, by its brightest feature.

    Args:
        analysis: The study and its settings.
        gene: A gene or a feature.
        window: A `Window`, or None for the whole time course.

    Returns:
        The people's `points` and the healthy `band`.
    """
    taking_part = analysis.participants(window)
    check_range(taking_part.people)
    name = analysis.gene_named(gene)
    if not len(rows := np.flatnonzero(taking_part.genes.keys == name.upper())):
        raise InputError(f"{gene} is constant here, or has no gene name, so it has no healthy range.")
    beyond = own_genes(analysis.cache, taking_part).log_bf[rows[0]] > analysis.settings.bf
    return _on_the_band(taking_part, gene_courses(analysis.cache, taking_part, rows), beyond)


def patient_grid(analysis: Analysis, pathway: str, window: Window | None = None) -> pd.DataFrame:
    """One pathway's genes in each case, against the healthy range.

    Args:
        analysis: The study and its settings.
        pathway: Its name.
        window: A `Window`, or None for the whole time course.

    Returns:
        A row per gene and case: gene, subject, feature, score (log BF), beyond, direction, and difference (log2
        from the healthy course, where it is largest). The last "subject" is all cases, by the shared BF.
    """
    taking_part, cache = analysis.participants(window), analysis.cache
    people, genes = taking_part.people, analysis.sets_within(taking_part.genes).genes_in(pathway)
    shared, own = differences(cache, taking_part), own_genes(cache, taking_part).log_bf[genes][:, people.is_case]
    courses = gene_courses(cache, taking_part, genes)
    curves = [
        *(courses.departures(people, case) for case in np.flatnonzero(people.is_case).tolist()),
        shared.curves[genes],
    ]
    scores = np.column_stack([own, shared.shared_log_bf[genes]])
    columns = {
        "score": scores,
        "beyond": scores > analysis.settings.bf,
        "difference": np.column_stack([peak(own) for own in curves]),
        "direction": np.column_stack([directions(own) for own in curves]),
    }
    support = columns["beyond"][:, :-1].sum(axis=1) + people.cases * columns["beyond"][:, -1]
    order, subjects = np.lexsort((-scores[:, -1], -support)), [*np.array(people.names)[people.is_case], ALL_CASES]
    labels = {
        "gene": taking_part.genes.names[genes[order]].repeat(len(subjects)),
        "subject": subjects * len(genes),
        "feature": analysis.study.features[taking_part.genes.features[genes[order]]].repeat(len(subjects)),
    }
    return pd.DataFrame(labels | {name: values[order].ravel() for name, values in columns.items()})


def _on_the_band(taking_part: Participants, course: Courses, beyond: np.ndarray) -> OnTheBand:
    people = taking_part.people
    subject = people.visits.by_sample(np.arange(len(people.names)))
    times, mean, half = people.sample_times, course.healthy[:, 0], course.half_width[0]
    points = {
        "subject": np.array(people.names)[subject],
        "group": np.where(people.is_case[subject], CASE, CONTROL),
        "sample": taking_part.study.samples.index[people.samples],
        "time": times,
        "value": course.values[:, 0],
        "beyond": beyond[subject],
    }
    band = pd.DataFrame({"time": times, "mean": mean, "low": mean - half, "high": mean + half})
    return OnTheBand(pd.DataFrame(points).dropna(), band.drop_duplicates("time").sort_values("time").dropna())
