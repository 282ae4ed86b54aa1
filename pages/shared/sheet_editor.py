"""Editing the sample sheet in the page, and leaving samples out."""

from collections.abc import Callable, Iterable
from functools import partial

import pandas as pd
import streamlit as st

from pages.shared.controls import bound, guarded
from pages.shared.display import download
from pages.shared.text import remark
from pages.shared.workspace import current_workspace
from persgp_core.reading.records import Dataset
from persgp_core.reading.sheet_columns import guess_columns
from persgp_core.runtime.digest import digest
from persgp_core.sharing.csv_files import csv_bytes
from persgp_core.study.records import Study


def sheet_editor(dataset: Dataset, key: str, change: Callable[[pd.DataFrame], object]) -> None:
    columns = guess_columns(dataset.sheet, dataset.choices.columns)
    blank = [role for role, column in columns.items() if column is None and role not in dataset.sheet]
    sheet = dataset.sheet.assign(**dict.fromkeys(blank, ""))
    shown = st.data_editor(
        sheet, key=f"{key}-{digest(sheet)}", hide_index=True, disabled=[str(columns["sample"])], placeholder=""
    )
    edited = shown.fillna("").astype("str").apply(lambda cells: cells.str.strip())
    edited = edited.drop(columns=[role for role in blank if (edited[role] == "").all()])
    with st.container(horizontal=True, vertical_alignment="center"):
        unchanged = digest(edited) == digest(dataset.sheet)
        st.button(
            "Apply changes",
            key=f"{key}-apply",
            type="primary",
            disabled=unchanged,
            on_click=guarded(partial(change, edited)),
        )
        download(
            "CSV", "samples.csv", partial(csv_bytes, edited), f"{key}-csv", type="tertiary", icon=":material/download:"
        )
        remark("Double-click a cell to change it, or paste a column from a spreadsheet.")


def drop_picker(study: Study) -> None:
    workspace = current_workspace()
    kinds: dict[str, Iterable[str]] = {
        "subject": study.columns_of,
        "sample": study.samples.index,
        "pair": [pair.name for pair in study.pairs],
    }
    names = dict.fromkeys(study.dropped)
    taken: set[str] = set()
    for kind, own in kinds.items():  # the kind is spelt out where the bare name would mean something else
        names |= dict.fromkeys(f"{kind} {name}" if name in taken else name for name in own)
        taken |= set(own)
    bound(
        st.multiselect,
        "Leave out",
        "dropped",
        list(study.dropped),
        lambda names: workspace.change_choices(dropped=tuple(names)),
        options=list(names),
        placeholder="Choose pairs, subjects or samples",
    )
