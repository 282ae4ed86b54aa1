"""Which genes does each person perturb, and do the cases draw them from one pool?"""

from dataclasses import replace

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import section
from pages.shared.display import show_figure, show_table
from pages.shared.frame import messages
from pages.shared.method_page import MethodPage
from pages.shared.results import loaded_analysis
from pages.shared.text import bullets, headline, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts import peep as charts
from persgp_core.errors import counted
from persgp_core.methods.peep.analysis import FEWEST_ENRICHED, GROUPWISE_FDR, Peep
from persgp_core.methods.peep.classification import NEAREST, POOL
from persgp_core.methods.peep.output import sentence
from persgp_core.reading.choices import CASE
from persgp_core.results import columns

view, analysis = current_workspace().view, loaded_analysis()
peep = Peep(analysis)
page = MethodPage(peep)


def controls() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        page.setting("threshold")
        if analysis.study.has_time:
            page.setting("start", unit=analysis.study.time_unit, width=160)
            page.setting("end", width=160, disabled=page.settings.start is None)
        page.setting("as_published")


def profiles() -> None:
    headline(needed(sentence, peep))
    shares = peep.threshold_summary()
    corrected = Peep(analysis.with_settings(peep=replace(page.settings, as_published=False))).threshold_summary()[
        "used"
    ]
    remark(
        "With these controls, "
        f"z {shares['nominal']:g} lets through {shares['nominal_share']:.1%} of unchanged genes, and z "
        f"{corrected:.2f} the intended {shares['intended_share']:.1%}. In use: {shares['used']:.3g}."
    )
    page.figure("barcode", charts.personal_profiles, peep)
    show_table(needed(peep.pool), "pool", columns.PEEP)


def heterogeneity() -> None:
    overlaps, subjects, genes = needed(peep.overlaps), needed(peep.subjects), needed(peep.genes)
    cases, groupwise = overlaps[overlaps["group"] == "case"], (genes["fdr"] <= GROUPWISE_FDR).sum()
    shown = subjects.loc[subjects["group"] == "case", "share_of_groupwise"].median()
    sentences = []
    if len(cases):
        sentences.append(
            f"Two cases share {cases['jaccard'].median():.0%} of their perturbed genes, "
            f"more than chance in {cases['significant'].mean():.0%} of comparisons."
        )
    if groupwise:
        sentences.append(f"A typical case shows {shown:.0%} of the {counted(groupwise, 'group-wise DE gene')}.")
    else:
        sentences.append("No gene is DE group-wise.")
    headline(" ".join(sentences))
    left, right = st.columns(2, gap="large")
    with left:
        page.figure("sharing", charts.sharing, peep.sharing(), peep.pool_threshold)
    with right:
        words = "Overlap between two subjects", "Jaccard index", "Within each group."
        show_figure(charts.by_group(overlaps, "jaccard", *words), "jaccard", scope=peep.key)
        words = "Group-wise DE genes that a person shows", "Share", f"Moderated t, FDR {GROUPWISE_FDR:g}."
        show_figure(charts.by_group(subjects, "share_of_groupwise", *words), "groupwise", scope=peep.key)
    show_table(subjects, "subjects", columns.PEEP)
    with st.expander("All overlaps, and the group-wise test"):
        show_table(overlaps, "overlaps", columns.PEEP)
        show_table(genes.sort_values("p"), "groupwise", columns.PEEP)


def pathways() -> None:
    table = needed(peep.pathways)
    hits = table[table["hit"]]
    overlap = (
        f" Those cases share only {hits['jaccard'].mean():.0%} of their genes within a pathway."
        if hits["jaccard"].mean() < 0.5
        else ""
    )
    headline(
        f"{counted(len(hits), 'pathway is', 'pathways are')} enriched in "
        f"{min(FEWEST_ENRICHED, len(analysis.study.subjects_in(CASE)))} or more cases (Bonferroni).{overlap}"
    )
    name = view["peep_pathway"] if view.get("peep_pathway") in table.index else table.index[0]
    page.figure("grid", charts.pathway_genes, peep, name)
    remark("Click a row for another pathway.")
    show_table(
        table.drop(columns="hit"), "peep-pathways", columns.PEEP, lambda chosen: view.update(peep_pathway=chosen)
    )


def classification() -> None:
    result = needed(peep.classification)
    auc = result.auc.to_dict("index")
    headline(
        f"Overlap with the pool tells cases from controls with an AUC of {auc[POOL]['mean']:.2f} ± "
        f"{auc[POOL]['sd']:.2f}; "
        f"nearest neighbours reach {auc[NEAREST]['mean']:.2f}."
    )
    left, right = st.columns(2, gap="large")
    with left:
        page.figure("roc", charts.roc, result)
    with right:
        page.figure("cut-offs", charts.cut_offs, result)


SECTIONS = {
    "Profiles": profiles,
    "Heterogeneity": heterogeneity,
    "Pathways": pathways,
    "Classification": classification,
}
controls()
page.warn_if_published()
chosen_section = section("peep_section", list(SECTIONS))
with messages():
    SECTIONS[chosen_section]()
    bullets(needed(peep.notes))
