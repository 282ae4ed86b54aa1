"""What is disturbed?"""

import pandas as pd
import streamlit as st

from pages.shared.background import PageEnds, needed
from pages.shared.controls import option
from pages.shared.display import show_figure, show_table
from pages.shared.frame import messages
from pages.shared.navigation import go_to
from pages.shared.results import paired_analysis, pathway_results, show_caveats
from pages.shared.text import explain, headline, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts.pathways import ranked_pathways
from persgp_core.charts.robustness import control_evidence
from persgp_core.pathways.search import matching
from persgp_core.report.sentences import hits_sentence, period
from persgp_core.views import pathway_figure

view = current_workspace().view
analysis, window = paired_analysis()


def filtered(table: pd.DataFrame) -> pd.DataFrame:
    hits = table["fdr"] <= analysis.settings.fdr
    collections = sorted(table["collection"].unique())
    with st.container(horizontal=True, vertical_alignment="center"):
        query = option(
            st.text_input,
            "Search",
            "query",
            "",
            placeholder="Search for a pathway or a gene",
            icon=":material/search:",
            label_visibility="collapsed",
        )
        chosen: list[str] = option(
            st.multiselect,
            "Collections",
            "collections",
            [],
            options=collections,
            placeholder="All collections",
            label_visibility="collapsed",
        )
        scope = option(
            st.segmented_control,
            "Scope",
            "scope",
            "Hits",
            options=["Hits", "All sets"],
            required=True,
            label_visibility="collapsed",
        )
    table = table[hits] if scope == "Hits" and hits.any() else table
    return matching(table[table["collection"].isin(chosen or collections)], query)


def detail(pathway: str, row: "pd.Series[float]") -> None:
    most = 400 if view.get("all_genes") else 20
    figure = needed("grid", (window, pathway, most), lambda: pathway_figure(analysis, window, pathway, most))
    show_figure(figure, "grid", lambda point: view.update(gene=point["gene"], next_page="genes"))
    floor = 1 / (1 + analysis.settings.permutation_budget(len(everything)))
    limit = " (the smallest possible)" if row["p"] <= floor else ""
    remark(f"z {row['z']:.1f}, p {row['p']:.2g}{limit}, FDR {row['fdr']:.2g}. Click a gene to see its curves.")
    if row["size"] > 20:
        option(st.toggle, "Show more genes", "all_genes", False)


if page := view.pop("next_page", None):
    go_to(page)
everything = pathway_results(analysis, window)
headline(hits_sentence(analysis, window, everything))
shown = filtered(everything)
if shown.empty:
    explain("Nothing matches. Clear the search, or show all sets.")
    raise PageEnds
selected = view["pathway"] if view.get("pathway") in shown.index else shown.index[0]
left, right = st.columns(2, gap="large")
with left:
    figure = ranked_pathways(shown.head(10), f"Top pathways, {period(analysis, window)}", selected)
    show_figure(figure, "ranked", lambda point: view.update(pathway=point["pathway"]))
    if pd.notna(everything.loc[selected, "specificity_p"]):
        show_figure(control_evidence(analysis.specificity(window), selected), "evidence")
with right, messages():
    detail(selected, everything.loc[selected])
show_table(
    shown[["status", "size", "z", "p", "fdr", "specificity_p", "score", "genes"]],
    "pathways",
    lambda name: view.update(pathway=name),
)
show_caveats(analysis, window)
