"""Which workspace belongs to which browser tab, and keeping each one on disk."""

import os
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from weakref import WeakValueDictionary

import streamlit as st
from streamlit.runtime import get_instance
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages.shared.browser import browser_token, is_token
from pages.shared.workspace import Workspace
from persgp_core.commands.dashboard import PROJECT_TO_OPEN
from persgp_core.errors import InputError
from persgp_core.sharing.autosave import Kept, Shelf
from persgp_core.sharing.project_contents import Project
from persgp_core.sharing.project_files import open_project

# A workspace lives as long as a session holds it; after that it comes back from the shelf.
_workspaces: WeakValueDictionary[tuple[str, str], Workspace] = WeakValueDictionary()
_lock = threading.Lock()
_writer = ThreadPoolExecutor(1, thread_name_prefix="persgp-autosave")


def shelf() -> Shelf:
    return Shelf(browser_token())


def kept_studies() -> list[Kept]:
    """Once the saves that wait are written."""
    _writer.submit(lambda: None).result()
    return shelf().kept()


def attach_workspace() -> Workspace:
    """Find this tab's workspace through the token in its address."""
    if "tab" not in st.session_state:
        asked = st.query_params.get("tab")
        st.session_state["tab"] = asked if is_token(asked) else secrets.token_hex(4)
    browser, tab = browser_token(), st.session_state["tab"]
    workspace, context = _workspaces.get((browser, tab)), get_script_run_ctx()
    session = context.session_id if context else ""
    if workspace is not None and workspace.session != session and get_instance().is_active_session(workspace.session):
        # The address was opened a second time, so this tab goes on with a copy.
        st.session_state["tab"] = tab = secrets.token_hex(4)
        workspace = _workspaces[browser, tab] = Workspace(workspace.analysis, workspace.pins, deepcopy(workspace.view))
    if st.query_params.get("tab") != tab:
        st.query_params["tab"] = tab
    if workspace is None:
        restored = _restored(tab)
        with _lock:
            workspace = _workspaces.setdefault((browser, tab), restored)
    st.session_state["workspace"], workspace.session = workspace, session
    return workspace


def _restored(tab: str) -> Workspace:
    """What this tab had. A new tab opens the project named on the command line, or else the browser's latest."""
    workspace, tabs = Workspace(), [kept.tab for kept in kept_studies()]
    if shelf().set_aside_damaged():
        workspace.complaint = "A study that was kept on this computer is damaged, and was set aside. Load it again."
    try:
        if tab not in tabs and (path := os.environ.pop(PROJECT_TO_OPEN, None)):
            workspace.open(open_project(path))
        elif tabs:
            workspace.open(*shelf().load(tab if tab in tabs else tabs[0]))
    except InputError as error:
        workspace.complaint = str(error)
    return workspace


def autosave(workspace: Workspace, tab: str | None = None) -> None:
    """In the background. Of several saves that wait, only the last is written."""
    if workspace.analysis is None:
        return
    state = (workspace.analysis, workspace.pins, deepcopy(workspace.view))
    if state == workspace.saved and tab is None:
        return
    project, own_shelf, own_tab = workspace.project, shelf(), st.session_state["tab"]
    workspace.saved = state

    def write() -> None:
        if tab is not None or workspace.saved is state:
            try:
                own_shelf.save(tab or own_tab, project, state[2])
            except InputError as error:
                workspace.complaint = f"Your work could not be kept for a restart, so save the project. {error}"

    _writer.submit(write)


def replace_project(workspace: Workspace, project: Project, view: dict[str, object] | None = None) -> None:
    """What was open stays among the kept studies, with its pins."""
    autosave(workspace, tab=secrets.token_hex(4))
    workspace.open(project, view)
    get_instance().uploaded_file_mgr.remove_session_files(workspace.session)  # or they stay until the tab is closed


def forget(tabs: list[str] | None = None) -> None:
    """Delete these tabs' studies, or all of this browser's, from memory and disk."""
    browser, own_shelf = browser_token(), shelf()
    for (owner, tab), workspace in list(_workspaces.items()):
        if owner == browser and (tabs is None or tab in tabs):
            workspace.close()
    _writer.submit(own_shelf.delete, tabs).result()
