"""The dashboard: `streamlit run app.py`, or `persgp`."""

import streamlit as st
from starlette.middleware import Middleware

from pages.shared.browser import BrowserCookie
from pages.shared.frame import page_frame, warm_up
from pages.shared.navigation import all_pages

# Streamlit would fetch a named icon from the internet.
ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="none" stroke-width="2.5">
<path d="M1 12C8 12 7 3 15 3" stroke="#D55E00"/><path d="M1 12C7 10 9 14 15 12" stroke="#2B8CCB"/></svg>"""


def main() -> None:
    st.set_page_config(page_icon=ICON, layout="wide", initial_sidebar_state=290)
    page = st.navigation(all_pages(), position="hidden")
    with page_frame(page.title):
        page.run()


# A function as the entry point keeps Streamlit from running pages/ on its own at a cold deep link.
app = st.App(main, middleware=[Middleware(BrowserCookie)], lifespan=warm_up)
