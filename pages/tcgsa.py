"""Which gene sets change over time, or change differently between the groups?"""

import streamlit as st

from pages.shared.controls import option, optional_choice
from pages.shared.display import show_table
from pages.shared.frame import messages
from pages.shared.method_page import MethodPage
from pages.shared.results import loaded_analysis
from pages.shared.text import bullets, headline, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts import tcgsa as charts
from persgp_core.methods.tcgsa.analysis import LEVEL, Tcgsa
from persgp_core.results.sentences import tcgsa_sentence

view, analysis = current_workspace().view, loaded_analysis()
page, tcgsa = MethodPage("tcgsa", analysis), Tcgsa(analysis)
FAULT = "The chi-square p-values assume independent genes and one trend for all subjects, and are far too small."
MODELS = {"1": "1: per gene and subject", "1bis": "1bis: per gene, per subject"}
SETS_PER_PAGE, MOST_IN_OVERVIEW = 12, 200


def choose(pathway: str) -> None:
    view["tcgsa_pathway"] = pathway


def one_set(pathway: str) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        page.figure("trends", lambda: charts.set_trends(tcgsa, pathway), pathway)
    with right:
        genes = page.result("genes", lambda: tcgsa.genes_by_change(pathway), pathway)
        gene = option(st.selectbox, "Gene", "tcgsa_gene", genes[0], options=genes, label_visibility="collapsed")
        page.figure("subjects", lambda: charts.subject_profiles(tcgsa, pathway, gene), pathway, gene)


def results() -> None:
    table = page.result("pathways", tcgsa.pathways)
    headline(tcgsa_sentence(table, tcgsa.cohort.groups))
    hits = table.index[table["fdr"] <= LEVEL]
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
        lambda: charts.trend_map(tcgsa, ranked[ranges[shown]], title),
        shown,
        on_pick=lambda point: choose(point["pathway"]),
    )
    remark("Click a row of the map or the table to see a set's genes.")
    one_set(view["tcgsa_pathway"] if view.get("tcgsa_pathway") in table.index else ranked[0])
    show_table(table[["size", "lr", "p", "fdr", "converged", "p_mixture"]], "tcgsa-pathways", choose)
    bullets(page.result("notes", tcgsa.notes))


with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    page.group_picker()
    page.setting(st.selectbox, "Trend", "trend", options=["linear", "cubic", "spline"], width=130)
    tip = "Whose baselines may differ. With several groups, model 2 is built on this one."
    page.setting(
        optional_choice,
        "Baselines",
        "model",
        options=list(MODELS),
        format_func=MODELS.get,
        placeholder=MODELS[page.settings.chosen_model],
        help=tip,
        width=240,
    )
    page.published_switch(FAULT)
page.warn_if_published(FAULT)
with messages():
    results()
