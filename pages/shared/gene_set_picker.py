"""Choosing collections of gene sets, and how well they fit the study."""

from collections.abc import Callable

import streamlit as st

from pages.shared.controls import bound, guarded
from pages.shared.text import bullets, complain, remark
from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.reading.gene_set_files import BUNDLED, SetSource, load_gene_sets, pasted_sets
from persgp_core.reading.gene_sets import GeneSets
from persgp_core.reading.source import File
from persgp_core.results.sentences import gene_set_notes, gene_set_sentence


def gene_set_picker(gene_sets: GeneSets, key: str, change: Callable[[GeneSets], object]) -> None:
    chosen = sorted(gene_sets.collections.unique())
    bundled = {title: name for name, title in BUNDLED.items()}

    def choose(titles: list[str], *added: SetSource) -> None:
        kept = [bundled.get(title) or gene_sets.of_collections([title]) for title in titles]
        if not kept and not added:
            raise InputError("Keep at least one collection of gene sets. Add the new one before you remove the last.")
        change(load_gene_sets(*kept, *added))

    def add_files() -> None:
        if uploads := st.session_state[f"{key}-files"]:
            files = [File(upload.name, upload.getvalue()) for upload in uploads]
            choose([title for title in chosen if title not in {file.stem for file in files}], *files)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(st.multiselect, "Gene sets", f"{key}-collections", chosen, choose, options=sorted({*bundled, *chosen}))
        with st.popover("Add your own", icon=":material/add:"):
            st.file_uploader(
                "GMT, GMX or MSigDB JSON files",
                key=f"{key}-files",
                accept_multiple_files=True,
                on_change=guarded(add_files),
            )
            text = st.text_area(
                "Or paste genes", placeholder="STAT1, IRF7, MX1\nor a line per set:\nMy set: STAT1, IRF7, MX1"
            )
            name = st.text_input("Name of the list", "My genes")
            others = [title for title in chosen if title != name]
            st.button(
                "Add list",
                disabled=not text.strip(),
                on_click=guarded(lambda: choose(others, pasted_sets(text, name or "My genes"))),
            )


def gene_set_fit(analysis: Analysis) -> None:
    try:
        remark(gene_set_sentence(analysis))
    except InputError as error:
        complain(error)
    bullets(gene_set_notes(analysis))
