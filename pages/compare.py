"""Do the windows, the methods, and another study agree?"""

import pandas as pd
import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import option, section
from pages.shared.display import show_figure, show_table
from pages.shared.navigation import link
from pages.shared.results import loaded_analysis, testable_analysis
from pages.shared.text import bullets, explain, headline, label, remark
from pages.shared.upload import kept_upload
from pages.shared.workspace import current_workspace
from persgp_core.charts import comparison as charts
from persgp_core.errors import counted, listing
from persgp_core.methods.catalogue import MAIN_METHODS, METHODS, PAPER_METHODS, PERSONALISED
from persgp_core.pathways.names import readable
from persgp_core.reading.choices import CONTROL
from persgp_core.results import columns
from persgp_core.results.agreement import compare_methods, compare_whole_course, memberships
from persgp_core.results.groups import against_reference, groups_sentence, other_groups
from persgp_core.results.replication import read_pathway_table, replication
from persgp_core.results.sentences import period
from persgp_core.results.themes import pathway_themes
from persgp_core.settings import TIME_COURSE

workspace, analysis = current_workspace(), loaded_analysis()
view = workspace.view


def shared_hits(hits: pd.DataFrame, title: str, key: str) -> None:
    """An UpSet plot whose bars filter the table beneath it."""
    patterns = memberships(hits)
    if patterns.empty:
        return
    selected = view.get(key) if view.get(key) in set(patterns) else None
    figure = charts.upset(patterns, list(hits.columns), title, selected)
    show_figure(figure, key, lambda point: view.update({key: point["pattern"].removeprefix("in")}))
    shown = patterns.index[patterns == selected] if selected else patterns.index
    with st.container(horizontal=True, vertical_alignment="center"):
        remark(
            counted(len(shown), "pathway")
            + (" in the chosen bar." if selected else ". Click a bar to see only its own.")
        )
        if selected:
            st.button("Show all", on_click=view.pop, args=(key, None), type="tertiary")
    rows = hits.loc[shown].iloc[(-hits.loc[shown].sum(axis=1)).argsort(kind="stable")]
    table = rows.map({1: "hit", 0: ""}.get).fillna("not tested")
    show_table(table, key, {})


def methods() -> None:
    answer = st.container()
    chosen = option(
        st.pills,
        "Methods",
        "methods",
        [method.title for method in PAPER_METHODS] if analysis.study.pairs else [PERSONALISED.title, "PEEP"],
        options=list(METHODS),
        selection_mode="multi",
    )
    agreement = needed(compare_methods, analysis, [name for name in METHODS if name in chosen])
    counts = agreement.counts()
    name = here if (here := analysis.name_of(workspace.window)) in counts.index else counts.index[0]
    hits = agreement.hits_by("method", analysis=name)
    with answer:
        finders = hits.sum(axis=1)
        shared = ""
        if hits.shape[1] > 2:
            shared += f", {(finders > 1).sum():,} by two or more"
        if hits.shape[1] > 1:
            shared += f", {(finders == hits.shape[1]).sum():,} by all {hits.shape[1]}"
        headline(
            f"{counted(int((finders > 0).sum()), 'pathway')} found by any method{shared} "
            f"({period(analysis, analysis.windows[name])})."
        )
    bullets(agreement.notes)
    show_figure(charts.hit_counts(counts), "counts")
    shared_hits(hits, "Which methods find which pathways", "by_method")
    if hits.shape[1] > 1:
        label("Overlap of the methods' hits")
        remark("p is Fisher's one-sided test. Gene sets overlap each other, so read it as a guide.")
        show_table(agreement.overlaps(), "overlaps", columns.OVERLAPS)


def all_five() -> None:
    agreement = needed(compare_whole_course, analysis, [method.title for method in MAIN_METHODS])
    hits = agreement.hits_by("method", analysis=TIME_COURSE)
    agreed = hits.index[hits.sum(axis=1) == hits.shape[1]]
    who = "All five methods" if hits.shape[1] == 5 else f"The methods that apply ({listing(hits.columns)})"
    headline(
        f"{who} agree on {counted(len(agreed), 'pathway')}"
        + (f": {listing(map(readable, agreed), 3)}." if len(agreed) else ".")
    )
    bullets(agreement.notes)
    if workspace.window is not None:
        remark("Not all of them can use a window, so this is the whole time course.")
    link("guide", "They ask different questions")
    shared_hits(hits, "Where the five methods agree", "by_five")


def windows() -> None:
    testable_analysis()
    if not analysis.settings.windows:
        explain("There is no window to compare with the time course yet.")
        link("pairs", "Add a window")
        return
    agreement = needed(compare_methods, analysis, [PERSONALISED.title], slot="windows")
    hits = agreement.hits_by("analysis", method=PERSONALISED.title)
    everywhere, unique = (int((hits.sum(axis=1) == count).sum()) for count in (hits.shape[1], 1))
    headline(
        f"{counted(everywhere, 'pathway is a hit', 'pathways are hits')} in all {hits.shape[1]} analyses, "
        f"and {unique:,} in only one."
    )
    bullets(agreement.notes)
    shared_hits(hits, "Hits shared between the time course and the windows", "by_window")


def another_study() -> None:
    _, window = testable_analysis()
    answer = st.container()
    tip = "The pathways.csv of another PersGP run, or any table with the columns pathway and p."
    file = kept_upload(workspace.draft, "other_study", "Pathway table of another study", tip)
    if file is None:
        with answer:
            headline("Load another study's pathway table to see whether this study's hits pass there.")
        return
    others = needed(read_pathway_table, file)
    name = next((name for name in (analysis.name_of(window), TIME_COURSE) if name in others), next(iter(others)))
    if len(others) > 1:
        name = option(st.selectbox, "Its analysis", "other_analysis", name, options=list(others), width=300)
    themes = needed(pathway_themes, analysis, window)["theme"]
    result = replication(needed(analysis.pathways, window), others[name], themes, analysis.settings.fdr)
    with answer:
        headline(result.sentence)
    show_table(result.themes, "replication", columns.REPLICATION)
    show_figure(charts.replication_scatter(result), "replication")


def groups() -> None:
    table = needed(against_reference, analysis, workspace.window)
    headline(groups_sentence(analysis, table))
    show_figure(charts.groups_map(table, analysis.study.labels[CONTROL]), "groups")
    link("data", "Choose other cases or controls")
    show_table(table.sort_values("specificity_fdr", kind="stable"), "groups", columns.HITS)


SECTIONS = {"Methods": methods, "All five": all_five, "Windows": windows, "Another study": another_study}
if other_groups(analysis.study):
    SECTIONS["Groups"] = groups
SECTIONS[section("compare_section", list(SECTIONS))]()
