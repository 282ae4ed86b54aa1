"""Subtypes of patients, for the Personal page."""

import streamlit as st

from pages.shared.background import needed
from pages.shared.display import show_recipe, show_table
from pages.shared.text import headline, remark
from pages.shared.workspace import current_workspace
from persgp_core.analysis import Analysis
from persgp_core.charts.figure import Recipe
from persgp_core.results import columns
from persgp_core.results.subtypes import patient_subtypes
from persgp_core.settings import Window

PEOPLE = "This study's people"


def subtypes_view(analysis: Analysis, window: Window | None) -> None:
    workspace, subtypes = current_workspace(), needed(patient_subtypes, analysis, window)

    def show_person(subject: str) -> None:
        workspace.view.update(person=subject, personal_section=PEOPLE)

    headline(subtypes.sentence)
    left, right = st.columns([3, 2], gap="large")
    with left:
        recipe = Recipe("subtypes", window, rows=15)
        show_recipe(analysis, recipe, "subtypes", lambda point: workspace.show_pathway(point["pathway"]))
        show_table(subtypes.groups, "subtype-groups", columns.SUBTYPES)
    with right:
        show_recipe(analysis, Recipe("patient map", window), "patient-map", lambda point: show_person(point["subject"]))
        remark("Click a dot or a row to see that patient.")
        show_table(
            subtypes.patients[["subtype"]].sort_values("subtype"), "subtypes", columns.SUBTYPES, show_person, height=250
        )
