"""Which features change over time, differ between groups, and move together?"""

import streamlit as st

from pages.shared.controls import option, optional_choice, section
from pages.shared.display import show_table
from pages.shared.frame import messages
from pages.shared.method_page import MethodPage
from pages.shared.results import loaded_analysis
from pages.shared.text import bullets, headline, label
from pages.shared.workspace import current_workspace
from persgp_core.charts import lmms as charts
from persgp_core.errors import counted
from persgp_core.methods.lmms.analysis import PROFILES, Lmms
from persgp_core.methods.lmms.clustering import ALGORITHMS, COUNTS
from persgp_core.results.sentences import lmms_sentence

view, analysis = current_workspace().view, loaded_analysis()
page, lmms = MethodPage("lmms", analysis), Lmms(analysis)
FAULT = "The group tests compare models that are not nested, and curves get subject effects only after a bend."
SUBJECT_TERMS = {"slope": "levels and slopes", "intercept": "levels", "none": "none", "auto": "chosen per feature"}


def tests() -> None:
    table = page.result("tests", lmms.tests)
    table = table.sort_values("p_group_time" if len(lmms.cohort.groups) > 1 else "p_time")
    headline(lmms_sentence(table))
    typed = option(
        st.text_input,
        "Gene",
        "lmms_gene",
        "",
        placeholder="Show a gene or feature",
        icon=":material/search:",
        width=280,
        label_visibility="collapsed",
    )
    with messages():
        feature = lmms.feature_named(typed.strip(), table.index) if typed.strip() else table.index[0]
        title = " ".join(dict.fromkeys([table["gene"][feature], feature])).strip()
        page.figure("curves", lambda: charts.feature_curves(lmms, feature, title), feature)
    shown = table[["gene", *table.columns[table.columns.str.match("p_|fdr_")], "converged"]].dropna(axis=1, how="all")
    show_table(shown, "lmms-tests", lambda name: view.update(lmms_gene=name))


def noise_filter() -> None:
    answer = st.container()
    with st.container(horizontal=True, gap="medium"):
        rules = {"mixture": "Two clusters", "cut-offs": "Cut-offs", "none": "No filter"}
        page.setting(st.segmented_control, "Rule", "filter", options=list(rules), format_func=rules.get, required=True)
        if page.settings.filter == "cut-offs":
            page.setting(st.slider, "Highest R_T", "most_r_t", min_value=0.0, max_value=1.2, step=0.01)
            page.setting(st.slider, "Highest R_I", "most_r_i", min_value=0.0, max_value=1.0, step=0.01)
    table = page.result("filter", lmms.filter)
    kept = table["kept"].groupby("feature").first()
    with answer:
        headline(
            f"{kept.sum():,} of {counted(len(kept), 'feature')} are informative in some group, and go on to clustering."
        )
    page.figure("filter", lambda: charts.filter_scatter(lmms))
    show_table(table, "lmms-filter")


def clusters() -> None:
    answer, groups = st.container(), list(lmms.cohort.groups)
    with st.container(horizontal=True):
        group = option(st.selectbox, "Group", "lmms_group", groups[0], options=groups)
        page.setting(st.selectbox, "Cluster", "cluster_on", options=PROFILES)
        page.setting(optional_choice, "Algorithm", "algorithm", options=list(ALGORITHMS), placeholder="best Dunn index")
        page.setting(
            optional_choice, "Number of clusters", "clusters", options=list(COUNTS), placeholder="best Dunn index"
        )
    found = page.result("clusters", lambda: lmms.clustering(group), group)
    with answer:
        headline(
            f"{counted(len(found.labels), 'feature')} fall into {counted(found.labels.max(), 'cluster')} "
            f"({found.algorithm})."
        )
    page.figure(
        "clusters",
        lambda: charts.cluster_profiles(found, group, page.settings.cluster_on, analysis.study.time_unit),
        group,
    )
    with messages():
        table = page.result(
            "enrichment", lambda: lmms.cluster_pathways(group).query("overlap > 0").sort_values("p"), group
        )
        label("Pathways enriched in each cluster")
        show_table(table, "lmms-cluster-pathways")
    page.figure("dunn", lambda: charts.dunn_indices(lmms.dunn_table(group).reset_index()), group)
    with st.expander("Each feature's cluster"):
        show_table(found.labels.to_frame(), "lmms-clusters")


with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    page.group_picker()
    tip = "What the tests allow to differ between subjects. Without them, repeated samples count as independent."
    page.setting(
        st.selectbox,
        "Subject effects",
        "subject_terms",
        options=list(SUBJECT_TERMS),
        format_func=SUBJECT_TERMS.get,
        help=tip,
        width=220,
    )
    page.published_switch(FAULT)
page.warn_if_published(FAULT)
SECTIONS = {"Tests and curves": tests, "Filter": noise_filter, "Clusters": clusters}
chosen_section = section("lmms_section", list(SECTIONS))
with messages():
    SECTIONS[chosen_section]()
    bullets(page.result("notes", lmms.notes))
