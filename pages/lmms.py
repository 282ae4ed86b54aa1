"""Which features change over time, differ between groups, and move together?"""

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import option, section
from pages.shared.display import show_figure, show_table
from pages.shared.frame import messages
from pages.shared.method_page import MethodPage
from pages.shared.results import loaded_analysis
from pages.shared.text import bullets, headline, label
from pages.shared.workspace import current_workspace
from persgp_core.charts import lmms as charts
from persgp_core.errors import counted
from persgp_core.methods.lmms.analysis import Lmms
from persgp_core.methods.lmms.output import sentence
from persgp_core.results import columns

view, analysis = current_workspace().view, loaded_analysis()
lmms = Lmms(analysis)
page = MethodPage(lmms)


def tests() -> None:
    table = needed(lmms.tests)
    table = table.sort_values("p_group_time" if len(lmms.cohort.groups) > 1 else "p_time")
    headline(sentence(table))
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
        page.figure("curves", charts.feature_curves, lmms, feature, title)
    shown = table[["gene", "direction", *table.filter(like="log2_"), *table.filter(regex="^(p|fdr)_"), "converged"]]
    shown = shown.dropna(axis=1, how="all")
    show_table(shown, "lmms-tests", columns.LMMS, lambda name: view.update(lmms_gene=name))


def pathways() -> None:
    answer = st.container()
    page.setting("pathway_test", width=280)
    table, cut_off = needed(lmms.pathways), analysis.settings.fdr
    with answer:
        hits = int((table["fdr"] <= cut_off).sum())
        headline(f"{counted(hits, 'pathway is', 'pathways are')} rich in those genes (FDR {cut_off:g}).")
    show_table(table, "lmms-pathways", columns.LMMS)


def noise_filter() -> None:
    answer = st.container()
    with st.container(horizontal=True, gap="medium"):
        page.setting("filter", widget=st.segmented_control, required=True)
        if page.settings.filter == "cut-offs":
            page.setting("most_r_t")
            page.setting("most_r_i")
    table = needed(lmms.filter)
    kept = table["kept"].groupby("feature").first()
    with answer:
        headline(
            f"{kept.sum():,} of {counted(len(kept), 'feature')} are informative in some group, and go on to clustering."
        )
    page.figure("filter", charts.filter_scatter, lmms)
    show_table(table, "lmms-filter", columns.LMMS)


def clusters() -> None:
    answer, groups = st.container(), list(lmms.cohort.groups)
    with st.container(horizontal=True):
        group = option(st.selectbox, "Group", "lmms_group", groups[0], options=groups)
        for name in ("cluster_on", "algorithm", "clusters"):
            page.setting(name)
    found = needed(lmms.clustering, group)
    with answer:
        headline(
            f"{counted(len(found.labels), 'feature')} fall into {counted(found.labels.max(), 'cluster')} "
            f"({found.algorithm})."
        )
    profiles = charts.cluster_profiles(found, group, page.settings.cluster_on, analysis.study.time_unit)
    show_figure(profiles, "clusters", scope=lmms.key)
    with messages():
        table = needed(lmms.cluster_pathways, group).query("overlap > 0").sort_values("p")
        label("Pathways enriched in each cluster")
        show_table(table, "lmms-cluster-pathways", columns.LMMS)
    page.figure("dunn", charts.dunn_indices, needed(lmms.dunn_table, group).reset_index())
    with st.expander("Each feature's cluster"):
        show_table(found.labels.to_frame(), "lmms-clusters", columns.LMMS)


with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    page.group_picker()
    page.setting("subject_terms", width=220)
    page.setting("as_published")
page.warn_if_published()
SECTIONS = {"Tests and curves": tests, "Pathways": pathways, "Filter": noise_filter, "Clusters": clusters}
chosen_section = section("lmms_section", list(SECTIONS))
with messages():
    SECTIONS[chosen_section]()
    bullets(needed(lmms.notes))
