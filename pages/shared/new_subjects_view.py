"""New subjects against the open study's controls, for the Personal page."""

from functools import partial

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import option
from pages.shared.display import download, show_figure, show_table
from pages.shared.text import bullets, facts, headline, remark
from pages.shared.upload import kept_upload
from pages.shared.workspace import current_workspace
from persgp_core.analysis import Analysis
from persgp_core.charts.personal import profile_figures
from persgp_core.results import columns
from persgp_core.results.new_subjects import FOR_RESEARCH, score_subjects
from persgp_core.results.sentences import patient_sentence
from persgp_core.sharing.subject_page import subject_report


def new_subjects_view(analysis: Analysis) -> None:
    answer, draft, (left, right) = st.container(), current_workspace().draft, st.columns(2)
    with left:
        expression = kept_upload(draft, "new_expression", "New samples", "From the study's platform, on its scale.")
    with right:
        samples = kept_upload(draft, "new_samples", "Their sample sheet", "Sample, subject and time; no group.")
    if expression is None or samples is None:
        with answer:
            headline("Load new subjects to place them against this study's controls. The study does not change.")
        return
    scored = needed(score_subjects, analysis, expression, samples)
    names = list(scored.profiles)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        subject = option(st.selectbox, "New subject", "new_subject", names[0], options=names, width=300)
        report = partial(subject_report, analysis, scored, subject)
        download("One-page report", f"report-{subject}.html", report, "subject-report", icon=":material/download:")
    with answer:
        headline(patient_sentence(subject, scored.profiles[subject]))
        remark(FOR_RESEARCH)
    bullets(scored.notes)
    with st.expander("How I read your files"):
        facts(scored.readings)
    for at, (place, figure) in enumerate(
        zip(st.columns(2, gap="large"), profile_figures(scored.profiles[subject], subject), strict=False)
    ):
        with place:
            show_figure(figure, f"new-{at}")
    show_table(scored.pathways.sort_values("z", ascending=False), "patient_pathways", columns.PATIENTS)
    show_table(scored.genes, "patient_genes", columns.PATIENTS)
