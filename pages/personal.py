"""What is wrong in this patient, and only in this one?"""

from typing import Any

import streamlit as st

from pages.shared.background import PageEnds, needed
from pages.shared.controls import option, section
from pages.shared.display import show_recipe, show_table
from pages.shared.frame import messages
from pages.shared.new_subjects_view import new_subjects_view
from pages.shared.results import loaded_analysis
from pages.shared.subtypes_view import PEOPLE, subtypes_view
from pages.shared.text import headline, label, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts.figure import Recipe
from persgp_core.errors import counted
from persgp_core.results import columns
from persgp_core.results.patients import patient_pathways, patient_profile
from persgp_core.results.sentences import patient_sentence
from persgp_core.results.subtypes import FEWEST_CASES

workspace = current_workspace()
analysis, window = loaded_analysis(), workspace.window
has_subtypes = analysis.people(window).cases >= FEWEST_CASES
shown = section("personal_section", [PEOPLE, "Subtypes", "New subjects"] if has_subtypes else [PEOPLE, "New subjects"])
if shown == "New subjects":
    new_subjects_view(analysis)
    raise PageEnds
if shown == "Subtypes":
    subtypes_view(analysis, window)
    raise PageEnds
table = needed(patient_pathways, analysis, window)
people = analysis.study.subjects[["group"]].loc[list(analysis.people(window).names)]
people["pathways"] = table.groupby("subject").size().reindex(people.index, fill_value=0)
people = (
    people.sort_values(["group", "pathways"], ascending=[True, False])
    if workspace.is_cohort
    else people.sort_values("group", kind="stable")
)
names = {name: f"{name} ({group}, {counted(count, 'pathway')})" for name, group, count in people.itertuples()}


def open_cell(point: dict[str, Any]) -> None:
    if str(point["column"]) in names:
        workspace.view["person"] = str(point["column"])
    else:
        workspace.show_pathway(point["pathway"])


answer = st.container()
subject = option(
    st.selectbox,
    "Person",
    "person",
    people.index[0],
    options=list(names),
    width=360,
    format_func=names.get,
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
        show_recipe(analysis, Recipe("people", window, rows=22), "people", open_cell)
        remark(
            "Click a person's column to see them."
            if not workspace.is_cohort or workspace.people
            else "Pick patients in the sidebar to see them side by side."
        )
    label("Every pathway beyond the healthy range, in everyone")
    show_table(table, "patient_pathways", columns.PATIENTS, lambda row: workspace.view.update(person=row[0]))
