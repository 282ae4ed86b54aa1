"""Which gene sets change over time, or change differently between the groups?"""

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import option
from pages.shared.display import show_table
from pages.shared.frame import messages
from pages.shared.method_page import MethodPage
from pages.shared.results import loaded_analysis
from pages.shared.text import bullets, headline, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts import tcgsa as charts
from persgp_core.methods.tcgsa.analysis import Tcgsa
from persgp_core.methods.tcgsa.output import sentence
from persgp_core.results import columns

view, analysis = current_workspace().view, loaded_analysis()
tcgsa = Tcgsa(analysis)
page = MethodPage(tcgsa)
SETS_PER_PAGE, MOST_IN_OVERVIEW = 12, 200


def choose(pathway: str) -> None:
    view["tcgsa_pathway"] = pathway


def one_set(pathway: str) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        page.figure("trends", charts.set_trends, tcgsa, pathway)
    with right:
        genes = needed(tcgsa.genes_by_change, pathway)
        gene = option(st.selectbox, "Gene", "tcgsa_gene", genes[0], options=genes, label_visibility="collapsed")
        page.figure("subjects", charts.subject_profiles, tcgsa, pathway, gene)


def results() -> None:
    table = needed(tcgsa.pathways)
    headline(sentence(tcgsa))
    hits = tcgsa.hits().index
    ranked = hits if len(hits) else table.index[:SETS_PER_PAGE]
    ranges = {
        f"Sets {at + 1} to {min(at + SETS_PER_PAGE, len(ranked))}": slice(at, at + SETS_PER_PAGE)
        for at in range(0, len(ranked), SETS_PER_PAGE)
    }
    shown = next(iter(ranges))
    if len(ranges) > 1:
        overview = "All sets" if len(ranked) <= MOST_IN_OVERVIEW else f"The first {MOST_IN_OVERVIEW} sets"
        ranges = {overview: slice(MOST_IN_OVERVIEW)} | ranges
        shown = option(
            st.selectbox,
            "Sets shown",
            "tcgsa_shown",
            shown,
            options=list(ranges),
            width=220,
            label_visibility="collapsed",
        )
    title = "Trends of the significant sets" if len(hits) else "Trends of the leading sets, none significant"
    page.figure(
        "map",
        charts.trend_map,
        tcgsa,
        ranked[ranges[shown]],
        title,
        on_pick=lambda point: choose(point["pathway"]),
    )
    remark("Click a row of the map or the table to see a set's genes.")
    one_set(view["tcgsa_pathway"] if view.get("tcgsa_pathway") in table.index else ranked[0])
    show_table(table[["size", "lr", "p", "fdr", "converged", "p_mixture"]], "tcgsa-pathways", columns.TCGSA, choose)
    bullets(needed(tcgsa.notes))


with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    page.group_picker()
    page.setting("trend", width=130)
    page.setting("model", options=["1", "1bis"], placeholder=page.settings.chosen_model, width=240)
    page.setting("as_published")
page.warn_if_published()
with messages():
    results()
