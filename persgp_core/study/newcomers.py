"""New subjects' files -> the study's controls with the new subjects as cases, all on the study's scale."""

from dataclasses import replace

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading.choices import CASE, CONTROL, Choices
from persgp_core.reading.datasets import Input, Inputs, read_dataset
from persgp_core.reading.records import Dataset, Matrix
from persgp_core.runtime.arrays import Floats, Ints, observed_mean
from persgp_core.study.records import Study
from persgp_core.study.replicates import merged_samples, merged_values, replicate_sets
from persgp_core.study.scale import guess_scale, to_log2
from persgp_core.study.sheet import read_visits
from persgp_core.study.values import without_codes

NEW = "\x01"  # before a new subject's name, which a control may have too
_GROUP = "group of the new"
_LEAST_SHARED = 0.5
_MARGIN = 2  # times what 19 in 20 of the study's own samples stay within
_LEAST_SHIFT = 0.25


def with_newcomers(study: Study, features: Ints, expression: Inputs, samples: Input) -> Study:
    """Of the study's `features` only. Its readings and notes are about the new files."""
    dataset = _read(study, expression, samples)
    notes = list(dataset.matrix.notes)
    visits = read_visits(dataset, notes)
    runs = _on_the_studys_clock(study, visits.samples, dataset.sheet_name, notes)
    sets = replicate_sets(runs, study.dataset.choices.replicates, notes)
    new = merged_samples(runs, sets)
    values = _log2(study, dataset.matrix, runs.index, sets, notes)
    if unknown := study.adjustment.unknown_in(new):
        notes.append(
            f"Not adjusted for {listing(unknown)}: the new sheet lacks it, or has a label that the study never saw. "
            "A difference between batches can look like disease."
        )
    values = study.adjustment.applied(values, new)[features]
    _refuse_unlike(study.values[features], values, new["subject"])

    is_control = (study.samples["group"] == CONTROL).to_numpy()
    new = new.assign(subject=NEW + new["subject"], group=CASE).set_axis(NEW + new.index)
    return replace(
        study,
        features=study.features[features],
        genes=study.genes[features],
        descriptions=study.descriptions.iloc[features],
        values=np.asfortranarray(np.hstack([values, study.values[features][:, is_control]])),
        samples=pd.concat([new, study.samples[is_control]], join="inner"),
        pairs=(),
        adjusted_for=(),
        readings={
            title: text for title, text in visits.readings.items() if title.startswith(("Sample", "Subject", "Time"))
        },
        notes=tuple(notes),
    )


def _read(study: Study, expression: Inputs, samples: Input) -> Dataset:
    """Columns are sought under the study's own names first. The sheet needs no group."""
    dataset = read_dataset(expression, samples, None, Choices())
    known = {role: name for role, name in study.settled.columns.items() if name in dataset.sheet}
    columns = known | dict(dataset.choices.columns) | {"group": _GROUP, "pair": None, "event_time": None}
    if not study.has_time:
        columns["time"] = None
    as_in_study = {name: getattr(study.dataset.choices, name) for name in ("hyphen", "date_order", "date_origin")}
    choices = Choices(columns, case=CASE, time_unit=study.time_unit, **as_in_study)
    return replace(dataset, sheet=dataset.sheet.assign(**{_GROUP: CASE}), choices=choices)


def _on_the_studys_clock(study: Study, runs: pd.DataFrame, sheet_name: str, notes: list[str]) -> pd.DataFrame:
    if not study.has_time:
        return runs
    if runs["time"].isna().any():
        raise InputError(f"{sheet_name} has no times, and the study's healthy range moves with time. Add them.")
    first, last = study.times.min(), study.times.max()
    if len(outside := runs.index[~runs["time"].between(first, last)]):
        notes.append(
            f"Taken outside the study's times ({first:.4g} to {last:.4g}), where little is known: {listing(outside)}."
        )
    return runs


def _log2(study: Study, matrix: Matrix, runs: pd.Index, sets: Ints, notes: list[str]) -> Floats:
    """Transformed together with the study's own samples, so that every rule is applied alike."""
    own = study.dataset.matrix
    rows = matrix.features.get_indexer(study.features)
    if (rows >= 0).mean() < _LEAST_SHARED:
        raise InputError(
            f"The new samples have only {(rows >= 0).sum():,} of the study's {len(rows):,} features, so they seem to "
            f"be from another platform. The study has {listing(study.features, 3)}; they have "
            f"{listing(matrix.features, 3)}."
        )
    if lacking := int((rows < 0).sum()):
        notes.append(f"{counted(lacking, 'feature')} of the study could not be scored: the new samples lack them.")
    codes = study.settled.missing_values or ()
    new = without_codes(matrix.values, codes, notes)
    scale, reason = guess_scale(replace(matrix, values=new))
    if (scale == "log2") != (guess_scale(replace(own, values=without_codes(own.values, codes, [])))[0] == "log2"):
        raise InputError(f"The new samples are on another scale than the study's, {study.scale}: {reason}.")
    new = np.where(rows[:, None] >= 0, new[rows][:, matrix.samples.get_indexer(runs)], np.nan)
    is_counts = study.scale == "counts"
    new = merged_values(new, sets, summed=True) if is_counts else new
    old = without_codes(own.values[own.features.get_indexer(study.features)], codes, [])
    joint = np.full((len(rows), old.shape[1] + new.shape[1]), np.nan)
    # Each sample a group of its own, so that the filter of counts keeps what the study kept.
    names = pd.Index([*own.samples, *runs[: new.shape[1]]])
    logs, kept = to_log2(np.hstack([old, new]), study.scale, pd.Series(range(len(names)), names).astype("str"), [])
    joint[kept] = logs
    old, new = joint[:, : old.shape[1]], joint[:, old.shape[1] :]
    if not is_counts:
        return merged_values(new, sets, summed=False)
    # TMM's factors multiply to 1, so more samples move them all a little.
    return np.asarray(new + np.nanmedian(observed_mean(study.values, axis=1) - observed_mean(old, axis=1)))


def _refuse_unlike(study_values: Floats, values: Floats, subjects: "pd.Series[str]") -> None:
    """Disease moves a minority of genes. Another normalisation or platform moves most."""
    typical = observed_mean(study_values, axis=1)[:, None]

    def shift_and_scatter(own: Floats) -> tuple["pd.Series[float]", "pd.Series[float]"]:
        differences = pd.DataFrame(own - typical)
        return differences.median(), (differences - differences.median()).abs().median()

    most_shift, most_scatter = (own.abs().quantile(0.95) for own in shift_and_scatter(study_values))
    shift, scatter = (own.groupby(subjects.to_numpy()).median() for own in shift_and_scatter(values))
    names = shift.index
    if (far := shift.abs() > max(_MARGIN * most_shift, _LEAST_SHIFT)).any():
        raise InputError(
            f"{listing(names[far], 3)}: the median gene lies {shift[far].iloc[0]:+.2f} log2 from the study's, where "
            f"most of its samples stay within {most_shift:.2f}. Bring them to the study's scale first."
        )
    if (far := ~(scatter <= _MARGIN * most_scatter)).any():
        raise InputError(
            f"{listing(names[far], 3)}: genes scatter by {scatter[far].iloc[0]:.2f} log2 about the study's levels, "
            f"where most of its samples stay within {most_scatter:.2f}. Are they from another platform?"
        )
