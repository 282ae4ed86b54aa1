"""Choosing collections of gene sets, and how well they fit the study."""

from collections.abc import Callable

import streamlit as st

from pages.shared.controls import bound, guarded
from pages.shared.text import bullets, complain, remark
from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.study.gene_set_files import BUNDLED, SetSource, load_gene_sets
from persgp_core.study.gene_sets import GeneSets
from persgp_core.study.source import File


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
                "Gene set files", key=f"{key}-files", accept_multiple_files=True, on_change=guarded(add_files)
            )


def gene_set_fit(analysis: Analysis) -> None:
    try:
        genes = analysis.gene_map()
        background = analysis.sets_within(genes)
    except InputError as error:
        complain(error)
        return
    matched = int(genes.keys.isin(analysis.gene_sets.genes).sum())
    remark(
        f"{matched / len(genes.names):.0%} of the study's {len(genes.names):,} genes are in the gene sets. "
        f"{len(background.sets):,} of {len(analysis.gene_sets):,} sets have at least "
        f"{analysis.settings.min_size} of them."
    )
    bullets(analysis.gene_sets.notes)
