"""Which method answers which question?"""

import streamlit as st

from pages.shared.navigation import link
from pages.shared.text import headline, label, remark

# Page, its question, what it needs, and what it cannot see.
METHODS = [
    (
        "pathways",
        "Which pathways does the disease disturb, even through different genes in each case?",
        "4 cases and 4 controls. The paper's test also needs pairs, each person sampled 3 or more times.",
        "It assumes that cases and controls were measured alike.",
    ),
    (
        "peep",
        "Which genes are unusual in each person, and do they tell cases from controls?",
        "One sample per person, and many controls.",
        "It sees one moment, not a course.",
    ),
    (
        "funnel",
        "Which pathways move over time within one person?",
        "5 or more times per person. No controls.",
        "It does not compare groups.",
    ),
    (
        "lmms",
        "Which single genes change over time or between groups, and which move together?",
        "3 or more times, and several people per group.",
        "It looks for what a group shares.",
    ),
    (
        "tcgsa",
        "Which gene sets change at all over time, or differently between groups?",
        "Repeated samples, and several people per group.",
        "A few changing genes are enough, so a strong response makes most sets significant.",
    ),
]

headline("The five methods ask different questions, so they need not agree. Start from your question.")
for page, question, needs, limit in METHODS:
    with st.container(border=True):
        left, right = st.columns([5, 1], vertical_alignment="center")
        with left, st.container(gap=None):
            label(question)
            remark(f"Needs: {needs}")
            remark(f"Keep in mind: {limit}")
        with right:
            link(page)
link("compare", "See where they agree")
