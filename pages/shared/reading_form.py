"""How a dataset is understood: the guesses, each of which the user can correct."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.shared.controls import bound, declared_widget, optional_choice
from pages.shared.text import facts, label, warn
from persgp_core.errors import InputError
from persgp_core.reading.groups import group_labels, guess_groups
from persgp_core.reading.records import Dataset
from persgp_core.reading.sheet_columns import guess_columns
from persgp_core.study.records import Study
from persgp_core.study.scale import guess_scale
from persgp_core.study.sheet import FIXED_COLUMNS, ROLE_TITLES

_NONE = "(none)"
_MOST_KINDS = 10


def reading_form(dataset: Dataset, study: Study | None, key: str, change: Callable[..., object]) -> None:
    """`change` takes fields of `Choices`. `study` is None while the choices do not yet make one."""
    shown = dataset.choices if study is None else study.settled
    columns = guess_columns(dataset.sheet, dataset.choices.columns)

    def choose(name: str, **options: Any) -> None:
        declared_widget(shown, name, f"{key}-{name}", lambda new: change(**{name: new}), **options)

    def pick(title: str, name: str, value: str | None, options: list[str], apply: Callable[[Any], object]) -> None:
        bound(st.selectbox, title, f"{key}-{name}", value, apply, options=options, placeholder="Please choose")

    def set_column(role: str) -> Callable[[str], object]:
        # Other people need other pairs. Another clock or event leaves them as they are.
        afresh: dict[str, object] = {"pairs": None} if role in ("subject", "group", "pair") else {}
        if role == "group":
            afresh |= {"case": None, "control": None}
        return lambda name: change(columns={**dataset.choices.columns, role: None if name == _NONE else name}, **afresh)

    label("How I read your files")
    facts({"Values": guess_scale(dataset.matrix)[1]} if study is None else study.readings)
    for place, role in zip(st.columns(5), list(columns)[1:], strict=True):
        with place:
            pick(ROLE_TITLES[role], role, columns[role] or _NONE, [_NONE, *dataset.sheet.columns], set_column(role))

    labels = sorted(set(group_labels(dataset.sheet[group])) - {""}) if (group := columns["group"]) else []
    case, control = guess_groups(labels, *(given if given in labels else None for given in (shown.case, shown.control)))
    cases, controls, unit, scale, genes = st.columns(5)
    with cases:
        pick(
            "Cases",
            "case",
            case,
            labels,
            lambda new: change(case=new, control=case if new == control else control, pairs=None),
        )
    with controls:
        pick(
            "Controls",
            "control",
            control,
            labels,
            lambda new: change(control=new, case=control if new == case else case, pairs=None),
        )
    with unit:
        choose("time_unit", placeholder="Please choose", disabled=not columns["time"])
    with scale:
        choose("scale")
    with genes:
        names = list(dataset.matrix.descriptions.columns)
        pick("Gene column", "genes", shown.gene_column, names, lambda new: change(gene_column=new, gene_ids=None))

    if study is not None:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            further = list(study.samples.columns.drop(FIXED_COLUMNS))
            declared_widget(
                shown,
                "adjust_for",
                f"{key}-adjust",
                lambda new: change(adjust_for=new, adjust_batches=False),
                options=further,
                width=480,
            )
            choose("genotype_genes")
    with st.expander("More ways to read them", expanded=study is None), st.container(horizontal=True):
        for name in ("gene_ids", "replicates", "shared_subjects", "hyphen", "date_order", "date_origin"):
            choose(name, width=200)
        _missing_codes(shown.missing_values, key, change)
        _only(dataset, key, change)
    if study and study.has_time and study.time_unit is None:
        warn("The sheet does not say what unit its times are in. Please choose it above.")


def _missing_codes(codes: tuple[float, ...] | None, key: str, change: Callable[..., object]) -> None:
    def apply(text: str) -> None:
        try:
            numbers = tuple(float(word) for word in text.replace(",", " ").split())
        except ValueError:
            raise InputError("Codes for missing values are numbers, such as 999.") from None
        change(missing_values=numbers)

    typed = ", ".join(f"{code:g}" for code in codes or ())
    bound(st.text_input, "Codes for missing", f"{key}-codes", typed, apply, placeholder="none", width=200)


def _only(dataset: Dataset, key: str, change: Callable[..., object]) -> None:
    kinds = {
        f"{column} = {value}": {str(column): value}
        for column, cells in dataset.sheet.items()
        if 1 < cells.nunique() <= _MOST_KINDS
        for value in sorted(set(cells) - {""})
    }
    chosen = next((title for title, only in kinds.items() if only == dataset.choices.only), None)
    bound(
        optional_choice,
        "Only samples with",
        f"{key}-only",
        chosen,
        lambda title: change(only=kinds.get(title, {})),
        options=list(kinds),
        placeholder="all samples",
        width=200,
    )
