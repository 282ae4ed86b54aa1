"""What is disturbed in this one patient, and who is like them?"""

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import option
from pages.shared.display import show_recipe, show_table
from pages.shared.frame import messages
from pages.shared.results import gene_calls, paired_analysis
from pages.shared.text import headline, label, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts.figure import Recipe
from persgp_core.pathways.names import readable
from persgp_core.personal import pair_profile

workspace = current_workspace()
analysis, window = paired_analysis()
pairs = {pair.name: pair for pair in analysis.pairs_in(window)}
counts = gene_calls(analysis, window).counts

answer = st.container()
name = option(
    st.selectbox,
    "Pair",
    "pair",
    next(iter(pairs)),
    options=list(pairs),
    width=360,
    format_func=lambda own: f"{own} (case {pairs[own].case})",
    label_visibility="collapsed",
)
with messages():
    profile = needed("profile", (window, name), lambda: pair_profile(analysis, name, window))
    closest = profile.resemblance["pathway_correlation"].dropna()
    with answer:
        likeness = f" It most resembles {closest.index[0]}." if len(closest) and closest.iloc[0] > 0 else ""
        headline(
            f"{name} has {counts[name]:,} DE genes, "
            f"and its leading pathway is {readable(profile.pathways.index[0])}.{likeness}"
        )
    left, right = st.columns(2, gap="large")
    with left:
        show_recipe(
            Recipe("own pathways", window, name, 10),
            "own-pathways",
            lambda point: workspace.show_pathway(point["pathway"]),
        )
    with right:
        show_recipe(
            Recipe("own genes", window, name, 16), "own-genes", lambda point: workspace.show_gene(point["gene"])
        )
    if len(profile.resemblance):
        label(f"Who resembles {name}")
        show_table(profile.resemblance, "resemblance", lambda other: workspace.view.update(pair=other))
    with st.expander("All its pathways and its top genes"):
        show_table(profile.pathways, "own-pathways", workspace.show_pathway)
        show_table(profile.genes, "own-genes", workspace.show_gene)
with messages():
    show_recipe(
        Recipe("side by side", window, rows=22),
        "side-by-side",
        lambda point: workspace.view.update(pair=str(point["column"])),
    )
    remark("Click a column to see that pair.")
