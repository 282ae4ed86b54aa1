"""Did my files load as I meant them?"""

from dataclasses import replace

import streamlit as st

from pages.shared.caches import disk_cache
from pages.shared.controls import guarded, section
from pages.shared.frame import messages
from pages.shared.gene_set_picker import gene_set_fit, gene_set_picker
from pages.shared.navigation import go_to, link
from pages.shared.quality_view import quality_view
from pages.shared.reading_form import reading_form
from pages.shared.sheet_editor import drop_picker, sheet_editor
from pages.shared.storage_view import storage_view
from pages.shared.tabs import replace_project
from pages.shared.text import bullets, headline, label, remark
from pages.shared.upload import upload_form
from pages.shared.workspace import current_workspace
from persgp_core.analysis import Analysis
from persgp_core.reading.source import File
from persgp_core.results.sentences import study_sentence
from persgp_core.sharing.project_contents import Project
from persgp_core.sharing.project_files import open_project
from persgp_core.sharing.samples import SAMPLES, cached_sample

workspace = current_workspace()


def open_study(analysis: Analysis) -> None:
    study = analysis.study
    headline(f"{study.name}: {study_sentence(study)}")
    if study.dataset.credit:
        remark(study.dataset.credit)
    bullets(study.notes)
    with st.container(horizontal=True):
        link("pathways", "See the pathways")
        if study.has_time:
            link("pairs", "Check pairs and windows")
        else:
            link("peep", "See the personal profiles (PEEP)")
    reading_form(study.dataset, study, "open", workspace.change_choices)
    gene_set_picker(analysis.gene_sets, "open", lambda chosen: workspace.update(replace(analysis, gene_sets=chosen)))
    gene_set_fit(analysis)


def new_study() -> None:
    st.subheader("Try a sample", anchor=False)
    for place, (name, sample) in zip(st.columns(len(SAMPLES), border=True), SAMPLES.items(), strict=True):
        with place:
            label(sample.title)
            remark(sample.description)
            if st.button(f"Open {sample.title[0].lower() + sample.title[1:]}", key=f"sample-{name}", type="primary"):
                with st.spinner("Opening…"):
                    replace_project(workspace, Project(cached_sample(disk_cache(), name)))
                go_to("pathways")
    st.subheader("Or load your own study", anchor=False)
    with messages():
        upload_form(workspace)
    st.subheader("Or open a saved project", anchor=False)
    st.file_uploader(
        "Project file (.persgp)", key="project", on_change=guarded(open_uploaded_project), label_visibility="collapsed"
    )


def open_uploaded_project() -> None:
    if upload := st.session_state["project"]:
        replace_project(workspace, open_project(File(upload.name, upload.getvalue())))


if workspace.analysis is None:
    headline("Find the pathways that a disease disturbs in every patient, even when each disturbs different genes.")
    new_study()
else:
    shown = section("data_section", ["This study", "Quality", "Sample sheet", "Open another"])
    with messages():
        if shown == "This study":
            open_study(workspace.analysis)
        elif shown == "Quality":
            quality_view(workspace.analysis.study)
        elif shown == "Sample sheet":
            sheet_editor(workspace.analysis.study.dataset, "sheet", workspace.change_sheet)
            drop_picker(workspace.analysis.study)
        else:
            new_study()
storage_view(workspace)
