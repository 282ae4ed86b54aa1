"""What does my gene do, DE or not?"""

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import bound, option
from pages.shared.display import show_recipe, show_table
from pages.shared.frame import messages
from pages.shared.navigation import link
from pages.shared.results import has_pairs, testable_analysis
from pages.shared.text import escaped
from pages.shared.workspace import current_workspace
from persgp_core.charts.figure import Recipe
from persgp_core.controls.healthy_range import has_range
from persgp_core.errors import InputError
from persgp_core.results import columns
from persgp_core.results.details import gene_ranking
from persgp_core.results.search import gene_suggestions, why_absent
from persgp_core.study.genes import features_named

view = current_workspace().view
analysis, window = testable_analysis()
ranking = needed(gene_ranking, analysis, window)

with st.container(horizontal=True, vertical_alignment="center"):
    typed = view.get("gene") or ranking.index[0]
    bound(
        st.text_input,
        "Gene",
        "gene",
        typed,
        lambda new: view.update(gene=new.strip()),
        icon=":material/search:",
        width=220,
        label_visibility="collapsed",
        placeholder="Gene or feature",
    )
    suggestions = gene_suggestions(ranking.index, typed)
    bound(
        st.pills,
        "Suggestions",
        "suggestion",
        None,
        lambda new: view.update(gene=new),
        options=suggestions,
        format_func=escaped,
        label_visibility="collapsed",
    )
    if view.get("shown_pathway"):
        link("pathways", "Back to the pathway", ":material/arrow_back:")

with messages():
    try:
        gene = analysis.gene_named(typed)
    except InputError:
        raise InputError(why_absent(analysis, typed)) from None
    features = list(analysis.study.features[features_named(gene, analysis.study, analysis.gene_map())])
    with messages():
        if has_range(analysis.people(window)):
            show_recipe(analysis, Recipe("band", window, gene), "band")
    if has_pairs(analysis, window):
        feature = best = "Each pair's highest scoring"
        if len(features) > 1:
            title = f"Feature ({len(features)} measure this gene)"
            feature = option(st.selectbox, title, "feature", best, options=[best, *features], width=300)
        show_recipe(analysis, Recipe("gene", window, gene if feature == best else feature), "curves")

st.subheader("All genes", anchor=False)
show_table(ranking, "genes", columns.GENES, lambda name: view.update(gene=name))
