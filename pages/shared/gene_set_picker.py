"""Choosing collections of gene sets, and how well they fit the study."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from pages.shared.controls import bound, guarded
from pages.shared.text import bullets, complain, remark
from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.reading.gene_set_files import BUNDLED, load_gene_sets, pasted_sets
from persgp_core.reading.gene_sets import GeneSets
from persgp_core.reading.source import File
from persgp_core.results.sentences import gene_set_notes, gene_set_sentence
from persgp_core.runtime.arrays import numbered


def gene_set_picker(gene_sets: GeneSets, key: str, change: Callable[[GeneSets], object]) -> None:
    chosen = sorted(gene_sets.collections.unique())
    bundled = {title: name for name, title in BUNDLED.items()}

    uploads = f"{key}-files-{st.session_state.get('uploads_taken', 0)}"

    def choose(titles: list[str], *added: GeneSets) -> None:
        if not titles and not added:
            raise InputError("Keep at least one collection of gene sets. Add the new one before you remove the last.")
        kept = [gene_sets.of_collections([title]) if title in chosen else bundled[title] for title in titles]
        names = unused([own.collections[0] for own in added])
        change(load_gene_sets(*kept, *(own.called(name) for own, name in zip(added, names, strict=True))))

    def add_files() -> None:
        # Another key empties the widget, so that a file is neither added twice nor left to block the next.
        st.session_state["uploads_taken"] = st.session_state.get("uploads_taken", 0) + 1
        choose(chosen, *(load_gene_sets(File(own.name, own.getvalue())) for own in st.session_state[uploads]))

    def add_list() -> None:
        (name,) = unused([st.session_state[f"{key}-name"].strip() or "My genes"])
        choose(chosen, pasted_sets(st.session_state[f"{key}-pasted"], name))

    def unused(names: list[str]) -> list[str]:
        taken = [*dict.fromkeys([*bundled, *chosen])]
        return list(numbered(pd.Series([*taken, *names], dtype="str"))[len(taken) :])

    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(st.multiselect, "Gene sets", f"{key}-collections", chosen, choose, options=sorted({*bundled, *chosen}))
        with st.popover("Add your own", icon=":material/add:"):
            with st.container(key=f"{key}-files"):
                title = "GMT, GMX or MSigDB JSON files"
                st.file_uploader(title, key=uploads, accept_multiple_files=True, on_change=guarded(add_files))
            with st.form(f"{key}-list", border=False):
                example = "STAT1, IRF7, MX1\nor a line per set:\nMy set: STAT1, IRF7, MX1"
                st.text_area("Or paste genes", placeholder=example, key=f"{key}-pasted")
                st.text_input("Name of the list", "My genes", key=f"{key}-name")
                st.form_submit_button("Add list", on_click=guarded(add_list))


def gene_set_fit(analysis: Analysis) -> None:
    try:
        remark(gene_set_sentence(analysis))
    except InputError as error:
        complain(error)
    bullets(gene_set_notes(analysis))
