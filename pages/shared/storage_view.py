"""What is kept on this computer, for the Data page."""

from functools import partial

import streamlit as st

from pages.shared.caches import clear_caches, disk_cache
from pages.shared.controls import guarded
from pages.shared.tabs import forget, kept_studies, replace_project, shelf
from pages.shared.text import remark
from pages.shared.workspace import Workspace
from persgp_core.errors import counted


def storage_view(workspace: Workspace) -> None:
    box = st.expander("What is kept on this computer", key="storage", on_change="rerun")
    if not box.open:
        return
    with box:
        _kept_studies(workspace)
        cache = disk_cache()
        remark(
            f"Scores are cached in {cache.folder} ({cache.disk_bytes() / 1e6:,.1f} MB), "
            "so that nothing is computed twice."
        )
        with st.container(horizontal=True):
            st.button("Clear the cache", icon=":material/mop:", on_click=clear_caches)
            with st.popover("Delete everything", icon=":material/delete:"):
                remark(
                    "This closes your studies, and deletes them, their pins and the cache. Files that you saved stay."
                )
                st.button("Yes, delete it all", type="primary", on_click=_delete_everything)


def _delete_everything() -> None:
    forget()
    clear_caches()


def _kept_studies(workspace: Workspace) -> None:
    own_shelf = shelf()
    everything = kept_studies()
    remark(f"This browser's studies are kept in {own_shelf.folder}. No other browser sees them.")

    def reopen(tab: str) -> None:
        replace_project(workspace, *own_shelf.load(tab))

    for state in dict.fromkeys(kept.state for kept in everything):
        alike = [kept for kept in everything if kept.state == state]
        with st.container(horizontal=True, vertical_alignment="center"):
            mark = " (open here)" if st.session_state["tab"] in [kept.tab for kept in alike] else ""
            remark(f"{alike[0].name}, {counted(alike[0].pins, 'pin')}, {alike[0].saved:%Y-%m-%d %H:%M}{mark}")
            st.button("Open", key=f"open-{state}", type="tertiary", on_click=guarded(partial(reopen, alike[0].tab)))
            with st.popover("Delete", type="tertiary", key=f"delete-{state}"):
                st.button(
                    "Yes, delete it", key=f"really-{state}", on_click=partial(forget, [kept.tab for kept in alike])
                )
