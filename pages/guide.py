"""Which method answers which question?"""

import streamlit as st

from pages.shared.navigation import link
from pages.shared.text import headline, label, remark
from persgp_core.methods.catalogue import MAIN_METHODS

headline("The methods ask different questions, so they need not agree. Start from your question.")
for method in MAIN_METHODS:
    with st.container(border=True):
        left, right = st.columns([5, 1], vertical_alignment="center")
        with left, st.container(gap=None):
            label(method.question)
            remark(f"Needs: {method.needs}")
            remark(f"Keep in mind: {method.limit}")
        with right:
            link(method.key or "pathways")
link("compare", "See where they agree")
