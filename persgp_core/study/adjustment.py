"""Taking batches and other covariates out of the values, without looking at the groups.

The effects are the generalised least squares estimate b = (X' C^-1 X)^-1 X' C^-1 y under the covariance of the test
against controls, C = I + [same subject](2 + K/2) + 3K + 100. An estimate that used the labels would inflate the hits.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, listing
from persgp_core.reading.choices import Choices, TimeUnit
from persgp_core.reading.table import simplified
from persgp_core.runtime.arrays import Floats, observed_mean
from persgp_core.study.batches import batch_columns, confounding_columns, follows_time, is_batch, labels_in
from persgp_core.study.length_scale import length_scale_of
from persgp_core.study.sheet import FIXED_COLUMNS

_FILLING_ROUNDS = 25


@dataclass(frozen=True)
class Adjustment:
    levels: Mapping[str, tuple[str, ...]]  # by column; none for a number
    centre: Floats  # (terms): so that each gene keeps its mean
    effects: Floats  # (features, terms)

    def applied(self, values: Floats, samples: pd.DataFrame) -> Floats:
        """What is unknown of a sample, or was never seen in the study, is left as it is."""
        if not self.levels:
            return values
        terms = np.nan_to_num(_terms(samples, self.levels) - self.centre)
        adjusted: Floats = (values.T - terms @ self.effects.T).T
        return adjusted

    def unknown_in(self, samples: pd.DataFrame) -> list[str]:
        return [name for name, own in self.levels.items() if np.isnan(_terms(samples, {name: own})).any()]


def chosen_columns(samples: pd.DataFrame, choices: Choices, notes: list[str]) -> tuple[str, ...]:
    """Those that were asked for, and the batches unless that is turned off."""
    available = {simplified(str(name)): str(name) for name in samples.columns.drop(FIXED_COLUMNS)}
    if unknown := [name for name in choices.adjust_for if simplified(name) not in available]:
        raise InputError(
            f"Cannot adjust for {listing(unknown)}. The sheet's further columns are: "
            f"{listing(available.values(), 20) or 'none'}."
        )
    chosen = [name if name in samples else available[simplified(name)] for name in choices.adjust_for]
    if chosen:
        notes.append(f"Adjusted for {listing(chosen, 20)}, without using the groups.")
    batches = batch_columns(samples) if choices.adjust_batches else []
    for name in [name for name in batches if name not in (*chosen, *confounding_columns(samples))]:
        if follows_time(samples, name):
            notes.append(f"Not adjusted for {name}: each time was measured in one batch, so its course would go too.")
        else:
            chosen.append(name)
            notes.append(f"Adjusted for {name}, which names a batch. You can turn that off (--no-adjust-batches).")
    return tuple(dict.fromkeys(chosen))


def fit_adjustment(
    values: Floats, samples: pd.DataFrame, columns: tuple[str, ...], time_unit: TimeUnit | None
) -> Adjustment:
    if not columns:
        return Adjustment({}, np.empty(0), np.empty((len(values), 0)))
    levels = {name: _levels(name, samples[name]) for name in columns}
    terms = _terms(samples, levels)
    centre = observed_mean(terms, axis=0)
    terms = np.nan_to_num(terms - centre)
    sizes = np.maximum(np.abs(terms).max(axis=0), 1e-12)  # so that days and fractions are equally well conditioned
    precision = np.linalg.inv(_covariance(samples, time_unit))
    weighted = precision @ (terms / sizes)
    estimator = weighted @ np.linalg.pinv((terms / sizes).T @ weighted, rcond=1e-10, hermitian=True) / sizes
    centred = values - observed_mean(values, axis=1)[:, None]
    _fill(centred, precision - precision @ terms @ estimator.T)
    return Adjustment(levels, centre, centred @ estimator)


def _covariance(samples: pd.DataFrame, time_unit: TimeUnit | None) -> Floats:
    times = np.nan_to_num(samples["time"].to_numpy(float)) / length_scale_of(samples, time_unit)[0]
    kernel, subjects = np.exp(-0.5 * np.subtract.outer(times, times) ** 2), pd.factorize(samples["subject"])[0]
    return np.asarray(np.eye(len(times)) + np.equal.outer(subjects, subjects) * (2 + kernel / 2) + 3 * kernel + 100)


def _fill(centred: Floats, form: Floats) -> None:
    """Give the missing values those that minimise y' form y, so that the estimate rests on the observed alone.

    Conjugate gradients, for all incomplete features at once.
    """
    rows = np.flatnonzero(np.isnan(centred).any(axis=1))
    missing, filled = np.isnan(centred[rows]), np.nan_to_num(centred[rows])
    residual = -(filled @ form) * missing
    direction, size = residual.copy(), (residual**2).sum(axis=1, keepdims=True)
    for _ in range(_FILLING_ROUNDS):
        turned = (direction @ form) * missing
        step = np.where(size > 1e-14, size / np.maximum((direction * turned).sum(axis=1, keepdims=True), 1e-30), 0)
        filled += step * direction
        residual -= step * turned
        previous, size = size, (residual**2).sum(axis=1, keepdims=True)
        direction = residual + size / np.maximum(previous, 1e-30) * direction
    centred[rows] = filled


def _numbers(cells: "pd.Series[str]") -> "pd.Series[float]":
    return pd.to_numeric(cells.str.replace(",", ".").str.removesuffix("%"), errors="coerce")


def _levels(name: str, cells: "pd.Series[str]") -> tuple[str, ...]:
    labels = labels_in(cells)
    words = labels[(labels != "") & _numbers(labels).isna()]
    if not is_batch(name) and labels.nunique() > 2 and len(words) < (labels != "").sum() / 2:
        if len(words):
            raise InputError(f"The column {name} holds numbers, but also {listing(words.unique(), 3)}. Correct those.")
        return ()
    if labels.nunique() > len(labels) / 2:
        raise InputError(f"Cannot adjust for {name}: its {labels.nunique():,} labels would leave too little to test.")
    return tuple(sorted(set(labels)))


def _terms(samples: pd.DataFrame, levels: Mapping[str, tuple[str, ...]]) -> Floats:
    """(samples, terms): a number as it is, and a column of 0 and 1 per label. NaN where unknown."""
    parts = []
    for name, own in levels.items():
        labels = labels_in(samples[name]) if name in samples else pd.Series("?", samples.index, dtype="str")
        if own:
            parts += [(labels == level).astype(float).where(labels.isin(own)) for level in own]
        else:
            parts.append(_numbers(labels))
    return np.array(parts, dtype=float).T
