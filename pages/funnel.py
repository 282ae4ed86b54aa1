"""Which pathways move over time within each person, once shared genes are divided among them?"""

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import option, section
from pages.shared.display import show_table
from pages.shared.frame import messages
from pages.shared.method_page import MethodPage
from pages.shared.results import loaded_analysis
from pages.shared.text import bullets, headline, label, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts import funnel as charts
from persgp_core.charts.figure import time_title
from persgp_core.methods.funnel.analysis import Funnel
from persgp_core.methods.funnel.output import sentence
from persgp_core.pathways.names import readable
from persgp_core.results import columns

workspace, analysis = current_workspace(), loaded_analysis()
view = workspace.view
funnel = Funnel(analysis)
page = MethodPage(funnel)


def pathways() -> None:
    table = needed(funnel.pathways)
    answer = st.container()
    tests = {"weighted": "p", "unweighted (CAMERA)": "p_unweighted"}
    test = option(
        st.segmented_control,
        "Test",
        "funnel_test",
        "weighted",
        options=list(tests),
        required=True,
        label_visibility="collapsed",
    )
    with answer:
        headline(sentence(table, tests[test]))
    leading = table.sort_values(tests[test]).index.get_level_values("pathway").unique()[:18]
    groups = analysis.study.subjects["group"]
    page.figure("subjects", charts.subject_map, funnel.p_values(tests[test]).loc[leading], groups, test)
    show_table(
        table.sort_values(tests[test]),
        "funnel-pathways",
        columns.FUNNEL,
        lambda row: view.update(funnel_pathway=row[1]),
    )
    chosen = view["funnel_pathway"] if view.get("funnel_pathway") in table.index.unique("pathway") else leading[0]
    label(f"Genes of {readable(chosen)}")
    remark("Click a pathway above to see its genes, and a gene to see its course.")
    show_table(needed(funnel.genes_of, chosen), "funnel-genes", {}, workspace.show_gene)
    with st.expander("Every subject's p-values"):
        show_table(needed(funnel.subjects).sort_values("p"), "funnel-subjects", columns.FUNNEL)


def shared_gene() -> None:
    answer = st.container()
    with st.container(horizontal=True):
        usual = needed(funnel.example_gene)
        gene = option(st.text_input, "Gene", "funnel_gene", usual, icon=":material/search:", width=240).strip() or usual
        subjects = list(funnel.p_values().columns)
        subject = option(st.selectbox, "Subject", "funnel_subject", subjects[0], options=subjects, width=240)
    weights = needed(funnel.weights_of, gene)
    with answer:
        headline(f"{gene} is in {len(weights)} of the tested sets, and weighs most in {readable(weights.index[0])}.")
    page.figure("weights", charts.weights_map, weights, gene)
    axis = time_title(analysis.study.time_unit)
    page.figure("shapes", charts.gene_among_sets, needed(funnel.gene_among_sets, subject, gene), gene, subject, axis)


with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    page.setting("subjects", options=sorted({*analysis.study.columns_of, *page.settings.subjects}))
    page.setting("smallest_iqr", width=150)
    page.setting("as_published")
page.warn_if_published()
SECTIONS = {"Pathways": pathways, "A shared gene": shared_gene}
chosen_section = section("funnel_section", list(SECTIONS))
with messages():
    notes = needed(funnel.notes)
    SECTIONS[chosen_section]()
    bullets(notes)
