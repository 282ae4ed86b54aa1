"""What is disturbed?"""

from dataclasses import replace

import pandas as pd
import streamlit as st

from pages.shared.background import PageEnds, needed
from pages.shared.controls import option
from pages.shared.display import show_figure, show_recipe, show_table
from pages.shared.frame import messages
from pages.shared.results import paired_analysis, pathway_results, show_caveats
from pages.shared.text import explain, headline, label, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts.figure import Recipe
from persgp_core.charts.pathways import ranked_pathways
from persgp_core.charts.themes import enrichment_map
from persgp_core.errors import counted
from persgp_core.pathways.search import matching
from persgp_core.sentences import hits_sentence, period
from persgp_core.views import by_theme, pathway_figure, themes_of

workspace = current_workspace()
view = workspace.view
analysis, window = paired_analysis()
COLUMNS = ["status", "size", "z", "p", "fdr", "specificity_p", "score", "genes"]
SCOPES = ["Themes", "Map", "Hits", "All sets"]


def choose(pathway: str) -> None:
    view["pathway"] = pathway


def filtered(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    collections = sorted(table["collection"].unique())
    with st.container(horizontal=True, vertical_alignment="center"):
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
    table = matching(table[table["collection"].isin(chosen or collections)], query)
    hits = table[table["fdr"] <= analysis.settings.fdr]
    if table.empty:
        explain("No tested set matches. Clear the search, or choose other collections.")
        raise PageEnds
    if hits.empty and scope != "All sets":
        remark("None of these sets is a hit, so all of them are shown.")
    return (table, "All sets") if hits.empty or scope == "All sets" else (hits, scope)


def overview(shown: pd.DataFrame, scope: str, selected: str) -> pd.DataFrame:
    """Draws the ranking or the map, and returns the rows for the table."""
    rows, leader, kind = shown[COLUMNS], selected, "ranked"
    if scope in ("Themes", "Map"):
        themes = needed("themes", (window, shown.index), lambda: themes_of(analysis, window, shown.index))
        leader, kind = themes.leaders[selected], "themes"
        rows = by_theme(shown, themes)[["sets", *COLUMNS]]
    if scope == "Map":
        figure, kind = enrichment_map(shown, themes, selected), "map"
    else:
        figure = ranked_pathways(
            rows.head(10), f"Top {'themes' if kind == 'themes' else 'pathways'}, {period(analysis, window)}", leader
        )
    # A filtered chart cannot be drawn again from a recipe.
    recipe = None if view.get("query") or view.get("collections") else Recipe(kind, window, rows=10)
    show_figure(replace(figure, recipe=recipe), "ranked", lambda point: choose(point["pathway"]))
    if kind != "ranked" and len(members := shown[themes.leaders == leader]) > 1:
        with st.expander(f"The {len(members)} hits of this theme"):
            show_table(members[COLUMNS], "theme", choose)
    return rows


def detail(pathway: str, table: pd.DataFrame) -> None:
    row = table.loc[[pathway]].iloc[0]
    recipe = Recipe("pathway", window, pathway, 400 if view.get("all_genes") else 20)
    figure = needed("grid", (recipe, row["status"]), lambda: pathway_figure(analysis, recipe, table))
    show_figure(figure, "grid", lambda point: workspace.show_gene(point["gene"]))
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Copy its DE genes", icon=":material/content_copy:"):
            genes = row["genes"].split(";") if row["genes"] else []
            label(f"{counted(len(genes), 'gene')}, those DE in most pairs first")
            st.code("\n".join(genes), language=None, height=260)
        if row["size"] > 20:
            option(st.toggle, "Show more genes", "all_genes", False)
    remark("Click a gene to see its curves.")


everything = pathway_results(analysis, window)
headline(hits_sentence(analysis, window, everything))
shown, scope = filtered(everything)
selected = view["pathway"] if view.get("pathway") in shown.index else shown.index[0]
left, right = st.columns(2, gap="large")
with left:
    rows = overview(shown, scope, selected)
with right, messages():
    detail(selected, everything)
if everything["specificity_p"].notna().any():
    with left, messages():
        show_recipe(Recipe("evidence", window, selected), "evidence")
show_table(rows, "pathways", choose)
show_caveats(analysis, window)
