"""Dataset + choices -> Study."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading.choices import CASE, CONTROL, Choices, Pair, Scale
from persgp_core.reading.datasets import Input, Inputs, read_dataset
from persgp_core.reading.gene_names import species_of
from persgp_core.reading.identifiers import Genes, identify_genes
from persgp_core.reading.records import Dataset
from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.declarations import declarations
from persgp_core.study.adjustment import chosen_columns, fit_adjustment
from persgp_core.study.genotype_genes import KINDS, are_genotype_genes
from persgp_core.study.matching import chosen_covariates, matching_doubts, proposed_pairs
from persgp_core.study.pairing import checked_pairs, pairing_notes, pairs_of_labels
from persgp_core.study.records import Study
from persgp_core.study.replicates import JOINER, merged_samples, merged_values, replicate_sets
from persgp_core.study.scale import guess_scale, to_log2
from persgp_core.study.sheet import read_visits
from persgp_core.study.values import copies_note, missing_codes, without_codes


def load_study(
    expression: Inputs,
    samples: Input | None = None,
    annotation: Input | None = None,
    *,
    name: str | None = None,
    **choices: Any,
) -> Study:
    """Read a study from paths or data frames.

    Args:
        expression: Features x samples; or a folder, or a list, of one count file per sample.
        samples: The sample sheet. Without it, one is drafted from the sample names.
        annotation: Maps features to genes.
        name: What reports call the study.
        choices: case, control, time_unit, scale, pairs and the others in docs/python.md.

    Returns:
        The study, with its `readings` of the files and a note on whatever was changed.
    """
    dataset = read_dataset(expression, samples, annotation, Choices(**choices))
    study = build_study(replace(dataset, name=name or dataset.name))
    check_dropped(study, dataset.choices.dropped)
    return study


def revise(study: Study, **choices: Any) -> Study:
    """The same data under other choices.

    Args:
        study: It is left as it is.
        choices: As for `load_study`, such as `pairs=...`, `dropped=...` or `scale=...`.

    Returns:
        Another study.
    """
    return build_study(replace(study.dataset, choices=replace(study.dataset.choices, **choices)))


def check_dropped(study: Study, names: Sequence[str]) -> None:
    if unknown := sorted(set(names) - set(study.dropped)):
        raise InputError(f"Cannot drop {listing(unknown)}: no sample, subject or pair has that name. Check it.")


def build_study(dataset: Dataset) -> Study:
    choices, matrix = dataset.choices, dataset.matrix
    notes = list(matrix.notes)
    visits = read_visits(dataset, notes)
    dropped = {*choices.dropped, *(run for name in choices.dropped for run in name.split(JOINER))}
    is_dropped = visits.samples["subject"].isin(_meant(dropped, "subject"))
    runs = visits.samples[
        ~(is_dropped | visits.samples.index.isin(_meant(dropped, "sample", visits.samples["subject"])))
    ]
    if runs.empty:
        raise InputError("Every sample was dropped. Keep at least one subject.")
    sets = replicate_sets(runs, choices.replicates, notes)
    samples = merged_samples(runs, sets)

    about_pairs: list[str] = []
    proposed, matched_on = _pairs(choices, samples, visits.pair_labels, about_pairs)
    gone = _meant(dropped, "subject") | (set(visits.samples["subject"]) - set(samples["subject"]))
    unpaired = _meant(dropped, "pair", [*visits.samples["subject"], *visits.samples.index])
    pairs = checked_pairs(proposed, samples.groupby("subject")["group"].first(), gone, unpaired)
    kinds: dict[str, Iterable[str]] = {
        "sample": visits.samples.index,
        "subject": visits.samples["subject"],
        "pair": [pair.name for pair in proposed],
    }
    known = {spelling for kind, names in kinds.items() for name in names for spelling in (name, f"{kind} {name}")}
    if found := sorted({name for name in choices.dropped if {name, *name.split(JOINER)} & known}):
        notes.append(f"Dropped on request: {listing(found, 30)}.")
    if samples["time"].notna().any():
        about_pairs += pairing_notes(pairs, samples.groupby("subject").size())
    notes += about_pairs

    codes = choices.missing_values
    if codes is None:
        codes = () if choices.scale == "counts" else missing_codes(matrix.values)
    measured = replace(matrix, values=without_codes(matrix.values, codes, notes))
    scale, reason = guess_scale(measured) if choices.scale == "auto" else (choices.scale, "you chose it")
    if scale == "auto":
        raise InputError(f"The scale is unclear: {reason}. Say which it is (--scale counts or --scale linear).")
    columns = matrix.samples.get_indexer(runs.index)
    in_place = np.array_equal(columns, np.arange(len(matrix.samples)))
    values = measured.values if in_place else measured.values.T[columns].T
    notes += copies_note(values, runs.index)
    values, kept = _log2(values, scale, sets, samples["group"], notes)
    if scale != "log2":
        notes.append(f"The values were taken as {_title('scale', scale)} and turned into log2: {reason}.")
    if samples["time"].notna().any() and visits.time_unit is None:
        notes.append(
            "The time unit is unknown, so the length scale is a quarter of the usual span. Give it (--time-unit)."
        )
    genes = identify_genes(matrix, choices.gene_column, choices.gene_ids)
    if not choices.genotype_genes:
        usual = ~are_genotype_genes(genes.names[kept])
        notes.append(f"Left out {counted((~usual).sum(), 'feature')} of {KINDS}.")
        values, kept = np.asfortranarray(values[usual]), np.arange(len(matrix.features))[kept][usual]
    adjusted_for = chosen_columns(samples, choices, notes)
    adjustment = fit_adjustment(values, samples, adjusted_for, visits.time_unit)
    values = adjustment.applied(values, samples)
    values.flags.writeable = False
    readings = visits.readings | {"Values": f"{_title('scale', scale)}: {reason}", "Genes": _gene_reading(genes)}
    if codes:
        readings["Missing values"] = f"empty cells, and {listing(f'{code:g}' for code in codes)}"
    if adjusted_for:
        readings["Adjusted for"] = listing(adjusted_for, 20)
    return Study(
        dataset=dataset,
        features=matrix.features[kept],
        genes=genes.names[kept],
        current_symbols=genes.current,
        descriptions=matrix.descriptions.iloc[kept],
        values=values,
        samples=samples,
        pairs=pairs,
        matched_on=matched_on,
        dropped=tuple(found),
        labels=visits.labels,
        time_unit=visits.time_unit,
        adjusted_for=adjusted_for,
        adjustment=adjustment,
        settled=replace(
            visits.settled,
            scale=scale,
            missing_values=codes,
            gene_column=genes.column,
            gene_ids=genes.kind,
            adjust_for=adjusted_for,
            adjust_batches=False,
        ),
        scale_reason=reason,
        readings=readings,
        notes=(*notes, *genes.notes),
        pairing_notes=tuple(about_pairs),
    )


def _meant(names: set[str], kind: str, taken: Iterable[str] = ()) -> set[str]:
    """'pair 4' is a pair. A bare '4' is the subject if there is one, else the sample, else the pair."""
    return (names - set(taken)) | {name.removeprefix(f"{kind} ") for name in names if name.startswith(f"{kind} ")}


def _log2(
    values: Floats, scale: Scale, sets: Ints, groups: "pd.Series[str]", notes: list[str]
) -> tuple[Floats, Ints | slice]:
    """Replicates' counts are summed before the transformation, and other values averaged after it."""
    if scale == "counts":
        values, kept = to_log2(merged_values(values, sets, summed=True), scale, groups, notes)
    else:
        values, kept = to_log2(values, scale, groups, notes)
        values = merged_values(values, sets, summed=False)
    if missing := sum(np.count_nonzero(np.isnan(sample)) for sample in values.T):
        notes.append(
            f"{counted(missing, 'value')} ({missing / values.size:.1%}) missing: left out of fits, never imputed."
        )
    return values, kept


def _title(choice: str, value: str) -> str:
    return declarations(Choices)[choice].titles[value]


def _gene_reading(genes: Genes) -> str:
    reading = f"column {genes.column.removeprefix('column ')}, read as {_title('gene_ids', genes.kind)}"
    if genes.kind == "typed":
        return reading
    if (species := species_of(pd.Series(genes.names[genes.names != ""][::5]))) != "human":
        return f"{reading}; {species} genes, which reach human sets through their orthologues"
    return f"{reading}; {genes.known:.0%} of the features name a known gene"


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
        notes += matching_doubts(samples, pairs, covariates, choices.controls_per_case)
    return pairs, tuple(covariates)
