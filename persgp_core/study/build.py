"""Dataset + choices -> Study."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading.choices import CASE, CONTROL, Choices, Pair
from persgp_core.reading.datasets import Input, read_dataset
from persgp_core.reading.records import Dataset
from persgp_core.study.matching import chosen_covariates, proposed_pairs
from persgp_core.study.pairing import checked_pairs, pairing_notes, pairs_of_labels
from persgp_core.study.records import Study
from persgp_core.study.scale import guess_scale, to_log2
from persgp_core.study.sheet import read_visits


def load_study(
    expression: Input,
    samples: Input | None = None,
    annotation: Input | None = None,
    *,
    name: str | None = None,
    **choices: Any,
) -> Study:
    """Read a study from paths or data frames.

    Args:
        expression: Features x samples.
        samples: The sample sheet. Without it, one is drafted from the sample names.
        annotation: Maps features to genes.
        name: What reports call the study.
        choices: case, control, time_unit, scale, pairs and the others in docs/python.md.

    Returns:
        The study, with a note on each guess.
    """
    dataset = read_dataset(expression, samples, annotation, Choices(**choices))
    study = build_study(replace(dataset, name=name or dataset.name))
    check_dropped(study, dataset.choices.dropped)
    return study


def check_dropped(study: Study, names: Sequence[str]) -> None:
    if unknown := sorted(set(names) - set(study.dropped)):
        raise InputError(f"Cannot drop {listing(unknown)}: no sample, subject or pair has that name. Check it.")


def build_study(dataset: Dataset) -> Study:
    choices, matrix = dataset.choices, dataset.matrix
    notes = list(matrix.notes)
    visits = read_visits(dataset, notes)
    dropped = set(choices.dropped)
    samples = visits.samples[~(visits.samples.index.isin(dropped) | visits.samples["subject"].isin(dropped))]
    if samples.empty:
        raise InputError("Every sample was dropped. Keep at least one subject.")
    gone = dropped | (set(visits.samples["subject"]) - set(samples["subject"]))
    groups = samples.groupby("subject")["group"].first()

    about_pairs: list[str] = []
    proposed, matched_on = _pairs(choices, samples, visits.pair_labels, about_pairs)
    pairs = checked_pairs(proposed, groups, gone)
    if dropped := dropped & {*visits.samples.index, *visits.samples["subject"], *(pair.name for pair in proposed)}:
        notes.append(f"Dropped on request: {listing(sorted(dropped), 30)}.")
    if samples["time"].notna().any():
        about_pairs += pairing_notes(pairs, samples.groupby("subject").size())
    notes += about_pairs

    scale, reason = guess_scale(matrix) if choices.scale == "auto" else (choices.scale, "you chose it")
    columns = matrix.samples.get_indexer(samples.index)
    in_place = np.array_equal(columns, np.arange(len(matrix.samples)))
    values, kept = to_log2(matrix.values if in_place else matrix.values.T[columns].T, scale, samples["group"], notes)
    if missing := sum(np.count_nonzero(np.isnan(sample)) for sample in values.T):
        notes.append(
            f"{counted(missing, 'value')} ({missing / values.size:.1%}) missing: left out of fits, never imputed."
        )
    if scale != "log2":
        notes.append(
            f"The values were taken as {'read counts' if scale == 'counts' else 'linear'} and turned into "
            f"log2: {reason}."
        )
    if samples["time"].notna().any() and visits.time_unit is None:
        notes.append(
            "The time unit is unknown, so the length scale is a quarter of the usual span. Give it (--time-unit)."
        )
    values.flags.writeable = False
    return Study(
        dataset=dataset,
        features=matrix.features[kept],
        genes=matrix.genes[kept],
        values=values,
        samples=samples,
        pairs=pairs,
        matched_on=matched_on,
        dropped=tuple(sorted(dropped)),
        labels=visits.labels,
        time_unit=visits.time_unit,
        scale=scale,
        scale_reason=reason,
        notes=tuple(notes),
        pairing_notes=tuple(about_pairs),
    )


def revise(study: Study, **choices: Any) -> Study:
    """The same data under other choices.

    Args:
        study: It is left as it is.
        choices: As for `load_study`, such as `pairs=...`, `dropped=...` or `scale=...`.

    Returns:
        Another study.
    """
    return build_study(replace(study.dataset, choices=replace(study.dataset.choices, **choices)))


def _pairs(
    choices: Choices, samples: pd.DataFrame, labels: dict[str, tuple[str, ...]], notes: list[str]
) -> tuple[Sequence[Pair], tuple[str, ...] | None]:
    """The pairs, and the covariates if they had to be matched."""
    groups = samples.groupby("subject")["group"].first()
    if choices.all_groups or samples["time"].isna().all():
        return (), None
    if choices.pairs is not None:
        return choices.pairs, None
    if choices.design == "all-controls":
        return [Pair(case, case, tuple(groups.index[groups == CONTROL])) for case in groups.index[groups == CASE]], None
    if labels:
        return pairs_of_labels(labels, groups), None
    covariates = chosen_covariates(samples, choices.match_on)
    if pairs := proposed_pairs(samples, covariates, choices.controls_per_case):
        notes.append(
            "The sheet names no pairs, "
            f"so cases were matched to controls on {listing([*covariates, 'sampling times'])}."
        )
    return pairs, tuple(covariates)
