"""What is wrong in this patient, and only in this one?"""

import streamlit as st

from pages.shared.background import PageEnds, needed
from pages.shared.controls import option, section
from pages.shared.display import show_recipe, show_table
from pages.shared.frame import messages
from pages.shared.new_subjects_view import new_subjects_view
from pages.shared.results import loaded_analysis
from pages.shared.text import headline, label, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts.figure import Recipe
from persgp_core.results import columns
from persgp_core.results.patients import patient_pathways, patient_profile
from persgp_core.results.sentences import patient_sentence

workspace = current_workspace()
analysis, window = loaded_analysis(), workspace.window
if section("personal_section", ["This study's people", "New subjects"]) == "New subjects":
    new_subjects_view(analysis)
    raise PageEnds
table = needed(patient_pathways, analysis, window)
groups = analysis.study.subjects["group"][list(analysis.people(window).names)].sort_values(kind="stable")

answer = st.container()
subject = option(
    st.selectbox,
    "Person",
    "person",
    groups.index[0],
    options=list(groups.index),
    width=360,
    format_func=lambda name: f"{name} ({groups[name]})",
    label_visibility="collapsed",
)
with messages():
    profile = needed(patient_profile, analysis, subject, window)
    with answer:
        headline(patient_sentence(subject, profile))
    left, right = st.columns(2, gap="large")
    if len(profile.pathways):
        with left:
            recipe = Recipe("patient pathways", window, subject, 10)
            show_recipe(analysis, recipe, "own-pathways", lambda point: workspace.show_pathway(point["pathway"]))
    if len(profile.genes):
        with right if len(profile.pathways) else left:
            recipe = Recipe("patient genes", window, subject, 16)
            show_recipe(analysis, recipe, "own-genes", lambda point: workspace.show_gene(point["gene"]))
        with st.expander("All its genes"):
            show_table(profile.genes, "own-genes", columns.PATIENTS, workspace.show_gene)

if len(table):
    with messages():
        show_recipe(
            analysis,
            Recipe("people", window, rows=22),
            "people",
            lambda point: workspace.view.update(person=str(point["column"])),
        )
        remark("Click a column to see that person.")
    label("Every pathway beyond the healthy range, in everyone")
    show_table(table, "patient_pathways", columns.PATIENTS, lambda row: workspace.view.update(person=row[0]))
