"""Each subject's z-scores against the controls, the genes that they perturb, and the disease pool."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc, ndtr, stdtrit

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading.choices import CASE
from persgp_core.runtime.arrays import Bools, Floats, observed_mean
from persgp_core.settings import PeepSettings
from persgp_core.study.interpolation import interpolate
from persgp_core.study.records import Measurements

FEWEST_REFERENCES = 3


@dataclass(frozen=True)
class Snapshot:
    """One value per subject and feature."""

    subjects: pd.Index  # cases first
    is_case: Bools
    values: Floats  # (subjects, features)
    notes: tuple[str, ...]


def snapshot_of(study: Measurements, start: float | None, end: float | None) -> Snapshot:
    if start is not None and not study.has_time:
        raise InputError("This study has no time axis, so no time can be chosen for PEEP. Leave the time out.")
    rows, between, absent = {}, [], []
    for subject, own in study.columns_of.items():
        times = study.times[own]
        inside = own if start is None else own[(times >= start) & (times <= (start if end is None else end))]
        if len(inside):
            rows[subject] = observed_mean(study.values.T[inside], axis=0)
        elif start is not None and end is None and times.min() < start < times.max():
            rows[subject] = interpolate(times, study.values.T[own], np.array([start]))[0]
            between.append(subject)
        else:
            absent.append(subject)
    cases = [subject for subject in study.subjects_in(CASE) if subject in rows]
    controls = [subject for subject in rows if subject not in cases]
    if not cases or len(controls) <= FEWEST_REFERENCES:
        remedy = " Choose a time at which more were sampled." if absent else ""
        raise InputError(
            f"PEEP needs a case and at least {FEWEST_REFERENCES + 1} controls, and has {counted(len(cases), 'case')} "
            f"and {counted(len(controls), 'control')}.{remedy}"
        )
    notes = []
    if between:
        notes.append(f"Not sampled at that time, so interpolated between visits: {listing(between, 20)}.")
    if absent:
        notes.append(f"Not sampled then, so left out: {listing(absent, 20)}.")
    if study.has_time and start is None:
        notes.append("No time was chosen, so each subject's visits are averaged.")
    subjects = pd.Index(cases + controls, name="subject")
    return Snapshot(subjects, subjects.isin(cases), np.array([rows[subject] for subject in subjects]), tuple(notes))


def z_scores(values: Floats, reference: Floats, leave_out: bool = False) -> tuple[Floats, np.ndarray]:
    """z = (x - mean) / sd over the `reference` rows, and how many of them each z rests on.

    With `leave_out`, `values` is the reference itself and each row is left out of its own.
    NaN where the reference has under 3 values or is constant.
    """
    centre = observed_mean(reference, axis=0)
    count = (~np.isnan(reference)).sum(axis=0)
    squares, difference = np.nansum((reference - centre) ** 2, axis=0), values - centre
    floor = 1e-10 * squares + 1e-20
    if leave_out:
        # Without x, the mean moves away by d / (n - 1), and the sum of squares loses d^2 n / (n - 1).
        stretch = count / np.maximum(count - 1, 1)
        squares, difference, count = squares - difference**2 * stretch, difference * stretch, count - 1
    usable = (count >= FEWEST_REFERENCES) & (squares > floor)
    return difference / np.sqrt(np.where(usable, squares, np.nan) / np.maximum(count - 1, 1)), count


def thresholds(settings: PeepSettings, references: np.ndarray) -> Floats:
    """The |z| with the nominal threshold's tail probability: z / sqrt(1 + 1/n) ~ t(n - 1) under the null."""
    if settings.as_published:
        return np.full(np.shape(references), settings.threshold)
    counts = np.arange(max(np.max(references), 0) + 1).clip(2)
    by_count = -stdtrit(counts - 1, ndtr(-settings.threshold)) * np.sqrt(1 + 1 / counts)
    return np.asarray(by_count[np.maximum(references, 0)])


def chance_tail(profiles: Bools, genes: int) -> Floats:
    """For k = 0 to n + 1: the genes expected in at least k of n profiles, were these drawn at random."""
    subjects = len(profiles)
    share = np.count_nonzero(profiles) / max(subjects * genes, 1)
    return np.asarray(genes * np.append(1, bdtrc(np.arange(subjects + 1), subjects, share)))


def disease_pool(case_profiles: Bools, genes: int) -> tuple[int, Bools]:
    """X = min{k: G P(K >= k) < 1}, and the genes that are in at least X profiles."""
    least = int(np.argmax(chance_tail(case_profiles, genes) < 1))
    return least, np.asarray(case_profiles.sum(axis=0, dtype=np.int16) >= max(least, 1))
