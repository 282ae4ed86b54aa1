"""The pages, by section."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from pages.shared.text import paragraph
from persgp_core.methods.catalogue import OTHER_METHODS

# Section -> file stem -> title. The stem is also the page's address.
SECTIONS = {
    "Study": {"data": "Data", "pairs": "Pairs and windows"},
    "Results": {
        "thresholds": "Thresholds",
        "pathways": "Pathways",
        "genes": "Genes",
        "personal": "Personal",
        "compare": "Compare",
        "robustness": "Robustness",
    },
    "Other methods": {key: method.title for key, method in OTHER_METHODS.items()} | {"guide": "Which method?"},
    "Share": {"report": "Report", "present": "Present"},
}
TITLES = {stem: title for pages in SECTIONS.values() for stem, title in pages.items()}


def path_of(stem: str) -> str:
    return f"pages/{stem}.py"


def all_pages() -> list[StreamlitPage]:
    # The default page has no address of its own, so the root only forwards to /data.
    home = st.Page(lambda: go_to("data"), title="PersGP", default=True)
    return [home, *(st.Page(path_of(stem), title=title, url_path=stem) for stem, title in TITLES.items())]


def link(stem: str, label: str | None = None, icon: str | None = ":material/arrow_forward:") -> None:
    st.page_link(path_of(stem), label=label or TITLES[stem], icon=icon, query_params=st.query_params.to_dict())


def go_to(stem: str) -> None:
    st.switch_page(path_of(stem), query_params=st.query_params.to_dict())


def menu(pins: int) -> None:
    for section, pages in SECTIONS.items():
        paragraph("section", f"{section} · {pins} pinned" if section == "Share" and pins else section)
        with st.container(horizontal=True, gap=None):
            for stem in pages:
                link(stem, icon=None)
