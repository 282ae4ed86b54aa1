"""Which pathways move over time within each person, once shared genes are divided among them?"""

import streamlit as st

from pages.shared.controls import option, section
from pages.shared.display import show_table
from pages.shared.frame import messages
from pages.shared.method_page import MethodPage
from pages.shared.results import loaded_analysis
from pages.shared.text import bullets, headline
from persgp_core.charts import funnel as charts
from persgp_core.charts.figure import time_title
from persgp_core.methods.funnel.analysis import Funnel
from persgp_core.pathways.names import readable
from persgp_core.results.sentences import funnel_sentence

analysis = loaded_analysis()
page = MethodPage("funnel", analysis)
FAULT = "The test ignores that its weights come from the same data, and finds about four times too many sets."


def fitted() -> Funnel:
    funnel = Funnel(analysis)
    funnel.notes()
    return funnel


def pathways(funnel: Funnel) -> None:
    table = page.result("pathways", funnel.pathways)
    headline(funnel_sentence(table))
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
    leading = table.sort_values(tests[test]).index.get_level_values("pathway").unique()[:18]
    groups = analysis.study.subjects["group"]
    page.figure("subjects", lambda: charts.subject_map(funnel.p_values(tests[test]).loc[leading], groups, test), test)
    show_table(table.sort_values("p"), "funnel-pathways")
    with st.expander("Every subject's p-values"):
        show_table(page.result("subjects", lambda: funnel.subjects().sort_values("p")), "funnel-subjects")


def shared_gene(funnel: Funnel) -> None:
    answer = st.container()
    with st.container(horizontal=True):
        usual = page.result("example", funnel.example_gene)
        gene = option(st.text_input, "Gene", "funnel_gene", usual, icon=":material/search:", width=240).strip() or usual
        subjects = list(funnel.p_values().columns)
        subject = option(st.selectbox, "Subject", "funnel_subject", subjects[0], options=subjects, width=240)
    weights = page.result("weights", lambda: funnel.weights_of(gene), gene)
    with answer:
        headline(f"{gene} is in {len(weights)} of the tested sets, and weighs most in {readable(weights.index[0])}.")
    page.figure("weights", lambda: charts.weights_map(weights, gene), gene)
    axis = time_title(analysis.study.time_unit)
    page.figure(
        "shapes",
        lambda: charts.gene_among_sets(funnel.gene_among_sets(subject, gene), gene, subject, axis),
        gene,
        subject,
    )


with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    page.setting(
        st.multiselect,
        "Subjects",
        "subjects",
        options=sorted({*analysis.study.columns_of, *page.settings.subjects}),
        placeholder="All subjects",
    )
    tip = "Leaves out, per subject, genes whose interquartile range is smaller. The paper used 0.3."
    page.setting(
        st.number_input, "IQR filter", "smallest_iqr", min_value=0.0, step=0.1, format="%g", help=tip, width=150
    )
    page.published_switch(FAULT)
page.warn_if_published(FAULT)
SECTIONS = {"Pathways": pathways, "A shared gene": shared_gene}
chosen_section = section("funnel_section", list(SECTIONS))
with messages():
    result = page.result("fit", fitted)
    SECTIONS[chosen_section](result)
    bullets(result.notes())
