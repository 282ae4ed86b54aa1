"""What is disturbed, which way, and in whom?"""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from pages.shared.background import PageEnds, needed
from pages.shared.controls import option
from pages.shared.display import show_figure, show_recipe, show_table
from pages.shared.frame import messages
from pages.shared.results import both_tests, hit_list, show_caveats, show_warnings, testable_analysis
from pages.shared.text import explain, headline, label, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts.figure import Recipe
from persgp_core.charts.pathways import ranked_pathways
from persgp_core.charts.themes import enrichment_map
from persgp_core.charts.views import ranking_title
from persgp_core.controls.healthy_range import has_range
from persgp_core.errors import counted
from persgp_core.pathways.hits import CONTROLS, GENES_OF, PAPER, Test, passing
from persgp_core.results import columns
from persgp_core.results.search import matching
from persgp_core.results.sentences import hits_sentence
from persgp_core.results.themes import by_theme, themes_of

workspace = current_workspace()
view = workspace.view
analysis, window = testable_analysis()

LISTS = {CONTROLS: "Against controls", PAPER: "Paper's test"}
COLUMNS = {
    CONTROLS: [
        "status",
        "pattern",
        "log2_difference",
        "cases",
        "specificity_fdr",
        "specificity_p",
        "size",
        "leading_genes",
    ],
    PAPER: ["status", "size", "z", "p", "fdr", "specificity_fdr", "score", "genes"],
}
TABLES = {"Themes": "themes", "Map": "themes", "Hits": "hits", "All sets": "pathways"}  # by scope
SCOPES = list(TABLES)


def choose(pathway: str) -> None:
    view["pathway"] = pathway


def chosen_test() -> Test:
    if analysis.deciding_test(window) == PAPER or not analysis.study.pairs:
        return analysis.deciding_test(window)
    tip = "The paper's test compares each case with its control and shuffles genes. Ours shuffles people."
    chosen: Test = option(
        st.segmented_control,
        "List",
        "test",
        CONTROLS,
        options=list(LISTS),
        format_func=LISTS.get,
        required=True,
        help=tip,
        label_visibility="collapsed",
    )
    return chosen


def filtered(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    collections = sorted(table["collection"].unique())
    with toolbar:
        scope = option(
            st.segmented_control,
            "Scope",
            "scope",
            SCOPES[0],
            options=SCOPES,
            required=True,
            label_visibility="collapsed",
        )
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
    table = matching(analysis, table[table["collection"].isin(chosen or collections)], query)
    hits = table[passing(table, test, analysis.settings.fdr)]
    if table.empty:
        explain("No tested set matches. Clear the search, or choose other collections.")
        raise PageEnds
    if hits.empty and scope != "All sets":
        remark("None of these sets is a hit, so all of them are shown.")
    return (table, "All sets") if hits.empty or scope == "All sets" else (hits, scope)


def overview(shown: pd.DataFrame, scope: str, selected: str) -> pd.DataFrame:
    """Draws the ranking or the map, and returns the rows for the table."""
    rows, leader, kind = shown, selected, "ranked"
    if scope in ("Themes", "Map"):
        themes = needed(themes_of, analysis, window, test, shown.index)
        leader, kind = themes.leaders[selected], "themes"
        rows = by_theme(shown, themes)
    if scope == "Map":
        figure, kind = enrichment_map(shown, themes, test, selected), "map"
    else:
        title = ranking_title(analysis, window, test, "themes" if kind == "themes" else "pathways")
        figure = ranked_pathways(rows.head(10), test, title, leader)
    # A filtered chart cannot be drawn again from a recipe.
    recipe = None if view.get("query") or view.get("collections") else Recipe(kind, window, rows=10, test=test)
    show_figure(replace(figure, recipe=recipe), "ranked", lambda point: choose(point["pathway"]))
    if kind != "ranked" and len(members := shown[themes.leaders == leader]) > 1:
        with st.expander(f"The {len(members)} hits of this theme"):
            show_table(members[COLUMNS[test]], "theme", columns.HITS, choose)
    return rows.filter(["sets", *COLUMNS[test]])


def detail(pathway: str, row: "pd.Series[Any]") -> None:
    ranged = has_range(analysis.people(window))
    if ranged:
        with messages():
            show_recipe(analysis, Recipe("activity", window, pathway), "activity")
    recipe = Recipe("pathway", window, pathway, 400 if view.get("all_genes") else 20, test if ranged else PAPER)
    show_recipe(analysis, recipe, "grid", lambda point: workspace.show_gene(point["gene"]))
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Copy its genes", icon=":material/content_copy:"):
            genes = row[GENES_OF[test]].split(";") if row[GENES_OF[test]] else []
            label(f"{counted(len(genes), 'DE gene' if test == PAPER else 'leading gene')}, strongest first")
            st.code("\n".join(genes), language=None, height=260)
        if row["size"] > 20:
            option(st.toggle, "Show more genes", "all_genes", False)
    remark("Click a gene to see its course.")


answer, alerts = st.empty(), st.container()
toolbar = st.container(horizontal=True, vertical_alignment="center")
with toolbar:
    test = chosen_test()
ranking = hit_list(analysis, window, test)
with answer:
    headline(hits_sentence(analysis, window, ranking))
with alerts:
    show_warnings(analysis, window)
with messages():
    shown, scope = filtered(ranking)
    selected = view["pathway"] if view.get("pathway") in shown.index else shown.index[0]
    view["shown_pathway"] = selected
    left, right = st.columns(2, gap="large")
    with left:
        rows = overview(shown, scope, selected)
    with right, messages():
        detail(selected, ranking.loc[[selected]].iloc[0])
    show_table(rows, "pathways", columns.HITS, choose, file_name=TABLES[scope])
if (everything := both_tests(analysis, window)) is not None:
    with answer:
        headline(hits_sentence(analysis, window, everything))
    show_caveats(analysis, window)
