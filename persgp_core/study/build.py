"""Dataset + choices -> Study."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from persgp_core.errors import InputError, counted, listing
from persgp_core.study.pairing import checked_pairs, pairing_notes, pairs_of_labels
from persgp_core.study.records import Choices, Dataset, Design, Scale, Study, TimeUnit
from persgp_core.study.scale import guess_scale, to_log2
from persgp_core.study.sheet import read_visits


def build_study(dataset: Dataset) -> Study:
    choices, matrix = dataset.choices, dataset.matrix
    _check(choices)
    notes = list(matrix.notes)
    visits = read_visits(dataset, notes)
    dropped = set(choices.dropped)
    samples = visits.samples[~(visits.samples.index.isin(dropped) | visits.samples["subject"].isin(dropped))]
    if samples.empty:
        raise InputError("Every sample was dropped. Keep at least one subject.")
    gone = dropped | (set(visits.samples["subject"]) - set(samples["subject"]))
    groups = samples.groupby("subject")["group"].first()

    proposed = choices.pairs
    if proposed is None:
        proposed = tuple(pairs_of_labels(visits.pair_labels, groups))
    pairs = checked_pairs(proposed, groups, gone)
    known = {*visits.samples.index, *visits.samples["subject"], *(pair.name for pair in proposed)}
    if unknown := sorted(dropped - known - {label for own in visits.pair_labels.values() for label in own}):
        raise InputError(f"Cannot drop {listing(unknown)}: no sample, subject or pair has that name. Check it.")
    if dropped:
        notes.append(f"Dropped on request: {listing(sorted(dropped), 30)}.")
    if samples["time"].notna().any():
        notes += pairing_notes(pairs, samples.groupby("subject").size())

    scale, reason = guess_scale(matrix) if choices.scale == "auto" else (choices.scale, "you chose it")
    columns = matrix.samples.get_indexer(samples.index)
    in_place = np.array_equal(columns, np.arange(len(matrix.samples)))
    values, kept = to_log2(matrix.values if in_place else matrix.values.T[columns].T, scale, samples["group"], notes)
    if missing := int(np.isnan(values).sum()):
        notes.append(
            f"{counted(missing, 'value')} ({missing / values.size:.1%}) missing: left out of fits, never imputed."
        )
    values.flags.writeable = False
    return Study(
        dataset=dataset,
        features=matrix.features[kept],
        genes=matrix.genes[kept],
        values=values,
        samples=samples,
        pairs=pairs,
        labels=visits.labels,
        time_unit=visits.time_unit,
        scale=scale,
        scale_reason=reason,
        notes=tuple(notes),
    )


def revise(study: Study, **choices: Any) -> Study:
    """The same data under other `Choices`, such as `pairs=...`, `dropped=...` or `scale=...`."""
    return build_study(replace(study.dataset, choices=replace(study.dataset.choices, **choices)))


def _check(choices: Choices) -> None:
    for what, value, allowed in (
        ("time unit", choices.time_unit or "days", get_args(TimeUnit)),
        ("scale", choices.scale, get_args(Scale)),
        ("design", choices.design, get_args(Design)),
    ):
        if value not in allowed:
            raise InputError(f"The {what} {value!r} is unknown. Choose one of {listing(allowed)}.")
