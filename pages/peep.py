"""Which genes does each person perturb, and do the cases draw them from one pool?"""

from dataclasses import replace

import streamlit as st

from pages.shared.controls import optional_number, section
from pages.shared.display import show_table
from pages.shared.frame import messages
from pages.shared.method_page import MethodPage
from pages.shared.results import loaded_analysis
from pages.shared.text import bullets, headline, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts import peep as charts
from persgp_core.errors import counted
from persgp_core.methods.peep.analysis import GROUPWISE_FDR, Peep
from persgp_core.methods.peep.classification import NEAREST, POOL
from persgp_core.results.sentences import pool_sentence

view, analysis = current_workspace().view, loaded_analysis()
page, peep = MethodPage("peep", analysis), Peep(analysis)
FAULT = "z is treated as normal, so with few controls far too many genes pass."


def controls() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        tip = "A gene is perturbed in a subject if it lies this many standard deviations from the controls."
        page.setting(
            st.slider, "z threshold", "threshold", min_value=0.5, max_value=8.0, step=0.1, format="%g", help=tip
        )
        if analysis.study.has_time:
            unit = f" ({analysis.study.time_unit})" if analysis.study.time_unit else ""
            page.setting(
                optional_number, f"At time{unit}", "start", step=1.0, format="%g", placeholder="all visits", width=160
            )
            page.setting(
                optional_number,
                "Until (optional)",
                "end",
                step=1.0,
                format="%g",
                width=160,
                disabled=page.settings.start is None,
            )
        page.published_switch(FAULT)


def profiles() -> None:
    headline(page.result("sentence", lambda: pool_sentence(peep)))
    shares = peep.threshold_summary()
    corrected = Peep(analysis.with_settings(peep=replace(page.settings, as_published=False))).threshold_summary()[
        "used"
    ]
    remark(
        "With these controls, "
        f"z {shares['nominal']:g} lets through {shares['nominal_share']:.1%} of unchanged genes, and z "
        f"{corrected:.2f} the intended {shares['intended_share']:.1%}. In use: {shares['used']:.3g}."
    )
    page.figure("barcode", lambda: charts.personal_profiles(peep))
    show_table(page.result("pool", peep.pool), "pool")


def heterogeneity() -> None:
    overlaps, subjects, genes = page.result("heterogeneity", lambda: (peep.overlaps(), peep.subjects(), peep.genes()))
    cases, groupwise = overlaps[overlaps["group"] == "case"], (genes["fdr"] <= GROUPWISE_FDR).sum()
    shown = subjects.loc[subjects["group"] == "case", "share_of_groupwise"].median()
    headline(
        f"Two cases share {cases['jaccard'].median():.0%} of their perturbed genes, "
        f"more than chance in {cases['significant'].mean():.0%} of comparisons. "
        * (len(cases) > 0)
        + (
            f"A typical case shows {shown:.0%} of the {counted(groupwise, 'group-wise DE gene')}."
            if groupwise
            else "No gene is DE group-wise."
        )
    )
    left, right = st.columns(2, gap="large")
    with left:
        page.figure("sharing", lambda: charts.sharing(peep.sharing(), peep.pool_threshold))
    with right:
        page.figure(
            "jaccard",
            lambda: charts.by_group(
                overlaps, "jaccard", "Overlap between two subjects", "Jaccard index", "Within each group."
            ),
        )
        caption = f"Moderated t, FDR {GROUPWISE_FDR:g}."
        page.figure(
            "groupwise",
            lambda: charts.by_group(
                subjects, "share_of_groupwise", "Group-wise DE genes that a person shows", "Share", caption
            ),
        )
    show_table(subjects, "subjects")
    with st.expander("All overlaps, and the group-wise test"):
        show_table(overlaps, "overlaps")
        show_table(genes.sort_values("p"), "groupwise")


def pathways() -> None:
    table = page.result("pathways", peep.pathways)
    hits = table[table["hit"]]
    overlap = (
        f" Those cases share only {hits['jaccard'].mean():.0%} of their genes within a pathway."
        if hits["jaccard"].mean() < 0.5
        else ""
    )
    headline(
        f"{counted(len(hits), 'pathway is', 'pathways are')} enriched in three or more cases (Bonferroni).{overlap}"
    )
    name = view["peep_pathway"] if view.get("peep_pathway") in table.index else table.index[0]
    page.figure("grid", lambda: charts.pathway_genes(peep, name), name)
    remark("Click a row for another pathway.")
    show_table(table.drop(columns="hit"), "peep-pathways", lambda chosen: view.update(peep_pathway=chosen))


def classification() -> None:
    result = page.result("classification", peep.classification)
    auc = result.auc.to_dict("index")
    headline(
        f"Overlap with the pool tells cases from controls with an AUC of {auc[POOL]['mean']:.2f} ± "
        f"{auc[POOL]['sd']:.2f}; "
        f"nearest neighbours reach {auc[NEAREST]['mean']:.2f}."
    )
    left, right = st.columns(2, gap="large")
    with left:
        page.figure("roc", lambda: charts.roc(result))
    with right:
        page.figure("cut-offs", lambda: charts.cut_offs(result))


SECTIONS = {
    "Profiles": profiles,
    "Heterogeneity": heterogeneity,
    "Pathways": pathways,
    "Classification": classification,
}
controls()
page.warn_if_published(FAULT)
chosen_section = section("peep_section", list(SECTIONS))
with messages():
    SECTIONS[chosen_section]()
    bullets(page.result("notes", peep.notes))
