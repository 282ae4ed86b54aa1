"""What is wrong in this patient, and only in this one? Each person against the healthy range."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.controls.band import gene_courses
from persgp_core.controls.healthy_range import own_genes, standings
from persgp_core.errors import InputError, listing
from persgp_core.pathways.themes import group_hits
from persgp_core.reading.choices import CASE, CONTROL
from persgp_core.results.directions import directions
from persgp_core.runtime.arrays import Floats, peak
from persgp_core.runtime.steps import step
from persgp_core.settings import Window


@dataclass(frozen=True)
class PatientProfile:
    """What lies beyond the healthy range in one person, strongest first."""

    pathways: pd.DataFrame  # z, genes_beyond, other_cases, other_controls, only_here, genes, theme
    genes: pd.DataFrame  # feature, own_bf, difference, direction, other_cases, other_controls, only_here
    most_genes_in_a_control: int
    most_pathways_in_a_control: int


def standing_table(analysis: Analysis, window: Window | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Pathways x people, cases first: the z among the controls, and whether it is beyond the healthy range."""
    taking_part = analysis.participants(window)
    people, background = taking_part.people, analysis.sets_within(taking_part.genes)
    standing, order = (
        standings(analysis.cache, taking_part, background, analysis.settings.bf),
        _cases_first(people.is_case),
    )
    names = pd.Index(people.names, name="subject")[order]
    z, beyond = (pd.DataFrame(values[:, order], background.sets, names) for values in (standing.z, standing.beyond))
    return z, beyond


@step
def patient_pathways(analysis: Analysis, window: Window | None = None) -> pd.DataFrame:
    """Every pathway that is beyond the healthy range in anyone, cases first.

    Args:
        analysis: The study and its settings.
        window: A `Window`, or None for the whole time course.

    Returns:
        By subject and pathway: group, z, genes_beyond, other_cases, other_controls, only_here, genes. Others
        are counted if they come near the limit, so that `only_here` does not rest on a hair's breadth.
    """
    people = analysis.people(window)
    tables = {people.names[at]: _pathways_of(analysis, window, at) for at in _cases_first(people.is_case)}
    table = pd.concat(tables, names=["subject"])
    table.insert(0, "group", analysis.study.subjects["group"][table.index.get_level_values("subject")].to_numpy())
    return table


def patient_profile(analysis: Analysis, subject: str, window: Window | None = None) -> PatientProfile:
    """What is beyond the healthy range in one person.

    Args:
        analysis: The study and its settings.
        subject: A case or a control.
        window: A `Window`, or None for the whole time course.

    Returns:
        The tables `pathways` and `genes`, and the most of each that a control has.
    """
    taking_part, threshold = analysis.participants(window), analysis.settings.bf
    people, background = taking_part.people, analysis.sets_within(taking_part.genes)
    if subject not in people.names:
        raise InputError(f"{subject} has no sample in this analysis. Choose one of {listing(people.names, 12)}.")
    at, log_bf = people.names.index(subject), own_genes(analysis.cache, taking_part).log_bf
    called = log_bf > threshold
    top = np.argsort(-log_bf[:, at], kind="stable")[: called[:, at].sum()]
    departures: Floats = np.empty((0, 1))
    if len(top):
        departures = gene_courses(analysis.cache, taking_part, top).departures(people, at)
    genes = {
        "feature": analysis.study.features[taking_part.genes.features[top]],
        "own_bf": log_bf[top, at].astype(float),
        "difference": peak(departures),
        "direction": directions(departures),
        **_others(log_bf[top] > threshold - 1, people.is_case, at),
    }
    controls = ~people.is_case & (np.arange(len(people.names)) != at)
    beyond = standings(analysis.cache, taking_part, background, threshold).beyond
    return PatientProfile(
        _themed_pathways_of(analysis, window, at),
        pd.DataFrame(genes, taking_part.genes.names[top]),
        int(called[:, controls].sum(axis=0).max()),
        int(beyond[:, controls].sum(axis=0).max()),
    )


def patient_themes(analysis: Analysis, subject: str, window: Window | None = None) -> list[str]:
    """The leaders among one person's pathways."""
    return list(_themed_pathways_of(analysis, window, analysis.people(window).names.index(subject))["theme"].unique())


def _themed_pathways_of(analysis: Analysis, window: Window | None, at: int) -> pd.DataFrame:
    taking_part, table = analysis.participants(window), _pathways_of(analysis, window, at)
    called = own_genes(analysis.cache, taking_part).log_bf[:, at] > analysis.settings.bf
    return table.assign(
        theme=group_hits(analysis.sets_within(taking_part.genes), called.astype(int), table.index).leaders
    )


def _pathways_of(analysis: Analysis, window: Window | None, at: int) -> pd.DataFrame:
    taking_part, threshold = analysis.participants(window), analysis.settings.bf
    background = analysis.sets_within(taking_part.genes)
    standing = standings(analysis.cache, taking_part, background, threshold)
    rows = np.flatnonzero(standing.beyond_in(at))
    log_bf, found = own_genes(analysis.cache, taking_part).log_bf[:, at], standing.of_sets(rows)
    called = np.flatnonzero(log_bf > threshold)
    columns = {
        "z": found.z[:, at].astype(float),
        "genes_beyond": found.genes[:, at],
        **_others(found.near, taking_part.people.is_case, at),
        "genes": background.of_sets(rows).named(called[np.argsort(-log_bf[called], kind="stable")]),
    }
    return pd.DataFrame(columns, background.sets[rows]).sort_values("z", ascending=False, kind="stable")


def _others(near: np.ndarray, is_case: np.ndarray, at: int) -> dict[str, np.ndarray]:
    others = near & (np.arange(len(is_case)) != at)
    return {
        f"other_{CASE}s": others[:, is_case].sum(axis=1),
        f"other_{CONTROL}s": others[:, ~is_case].sum(axis=1),
        "only_here": ~others.any(axis=1),
    }


def _cases_first(is_case: np.ndarray) -> np.ndarray:
    return np.argsort(~is_case, kind="stable")
