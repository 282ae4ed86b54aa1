"""From uploaded files to a study. The open study is replaced only by one that loads."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import bound, optional_choice
from pages.shared.frame import messages
from pages.shared.gene_set_picker import gene_set_fit, gene_set_picker
from pages.shared.reading_form import reading_form
from pages.shared.sheet_editor import sheet_editor
from pages.shared.tabs import replace_project
from pages.shared.text import bullets, complain, label, remark
from pages.shared.workspace import Workspace
from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.reading.choices import Choices
from persgp_core.reading.datasets import read_dataset
from persgp_core.reading.formats.excel import is_workbook, sheet_names
from persgp_core.reading.gene_set_files import load_gene_sets
from persgp_core.reading.source import File
from persgp_core.results.sentences import study_sentence
from persgp_core.sharing.project_contents import Project
from persgp_core.study.build import build_study

_FILES = {
    "expression": (
        "Expression matrix",
        "Text, Excel, Parquet, GCT, GEO, h5ad, or a proteomics table. Or one count file per sample.",
    ),
    "samples": ("Sample sheet", "One row per sample, with its subject, group and time. Without one, a draft is made."),
    "annotation": (
        "Annotation (optional)",
        "Needed if the features are probes: feature and gene, or a GEO platform table.",
    ),
}
_ONE_FILE = "One table"
_FORMS: dict[str, Literal[False, True, "directory"]] = {
    _ONE_FILE: False,
    "A file per sample": True,
    "A folder": "directory",
}


def upload_form(workspace: Workspace) -> None:
    draft = workspace.draft
    for place, (role, (title, tip)) in zip(st.columns(3), _FILES.items(), strict=True):
        with place:
            _uploader(draft, role, title, tip)
    if "expression" not in draft:
        remark("Your files stay on this computer.")
        return

    read = needed(read_dataset, draft["expression"], draft.get("samples"), draft.get("annotation"), Choices())
    changes: dict[str, Any] = draft.setdefault("choices", {})
    dataset = replace(
        read.with_sheet(draft.get("sheet", read.sheet)),
        name=draft.get("name") or read.name,
        choices=replace(read.choices, **changes),
    )
    study, refusal = None, None
    try:
        study = needed(build_study, dataset)
    except InputError as error:
        refusal = error

    if refusal is not None:
        complain(refusal)
    reading_form(dataset, study, "draft", changes.update)
    drafted = "samples" not in draft
    with st.expander(
        "Check this draft of the sample sheet, or upload your own" if drafted else "Edit the sample sheet", drafted
    ):
        sheet_editor(dataset, "draft-sheet", lambda edited: draft.update(sheet=edited))
    if "gene_sets" not in draft:
        draft["gene_sets"] = load_gene_sets()
    gene_set_picker(draft["gene_sets"], "draft", lambda chosen: draft.update(gene_sets=chosen))
    if study is None:
        return
    analysis = Analysis(study, draft["gene_sets"])
    gene_set_fit(analysis)
    with st.container(border=True):
        label(study_sentence(study))
        bullets(study.notes)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(st.text_input, "Name of the study", "name", dataset.name, lambda new: draft.update(name=new), width=300)
        if st.button("Load study", type="primary", icon=":material/check:"):
            replace_project(workspace, Project(analysis))
            st.rerun()


def kept_upload(
    draft: dict[str, Any],
    role: str,
    title: str,
    tip: str,
    changed: Callable[[], None] = lambda: None,
    several: Literal[False, True, "directory"] = False,
) -> Any:
    """The widget forgets its file on a change of page; the draft does not."""
    key = f"upload-{role}-{several}" if several else f"upload-{role}"

    def keep(uploads: Any) -> None:
        draft.pop(role, None)
        changed()
        if uploads:
            files = [File(own.name, own.getvalue()) for own in (uploads if several else [uploads])]
            draft[role] = files if len(files) > 1 else files[0]

    shown = st.file_uploader(
        title, key=key, help=tip, accept_multiple_files=several, on_change=lambda: keep(st.session_state[key])
    )
    if not shown and role in draft:
        with st.container(horizontal=True, vertical_alignment="center"):
            remark(draft[role].name if isinstance(draft[role], File) else f"{len(draft[role])} files")
            st.button("Remove", key=f"remove-{role}", type="tertiary", on_click=keep, args=(None,))
    return draft.get(role)


def _uploader(draft: dict[str, Any], role: str, title: str, tip: str) -> None:
    def forget_corrections() -> None:
        if role == "samples" or (role == "expression" and "samples" not in draft):
            draft.pop("choices", None)
            draft.pop("sheet", None)
        elif role == "expression":
            draft.get("choices", {}).pop("scale", None)

    place, several = st.container(), _ONE_FILE
    if role == "expression":
        several = st.pills(
            "Its form", list(_FORMS), default=_ONE_FILE, required=True, label_visibility="collapsed", wrap=True
        )
    with place:
        file = kept_upload(draft, role, title, tip, forget_corrections, _FORMS[several])
    if isinstance(file, File) and is_workbook(file):
        with messages():
            sheets = needed(sheet_names, file, slot=role)
            if len(sheets) > 1:
                bound(
                    optional_choice,
                    "Sheet",
                    f"sheet-{role}",
                    file.sheet,
                    lambda name: draft.update({role: replace(file, sheet=name)}),
                    options=sheets,
                    placeholder="Find it for me",
                )
