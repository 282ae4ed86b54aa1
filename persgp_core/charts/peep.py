"""PEEP's pictures."""

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.figure import MOST_PEOPLE, Figure, chart_of, tips
from persgp_core.charts.theme import (
    ACCENT,
    CASE_COLOUR,
    CATEGORIES,
    CONTROL_COLOUR,
    FAINT,
    INK,
    MUTED,
    coded,
    group_colour,
)
from persgp_core.methods.peep.analysis import Peep
from persgp_core.methods.peep.classification import Classification
from persgp_core.pathways.names import readable

_NAMED_GENES = 45


def barcode(peep: Peep, genes: pd.Index, title: str, caption: str) -> Figure:
    """Subjects x `genes`, with a bar where the gene is perturbed."""
    perturbed, rows = peep.gene_z().loc[genes].where(peep.profiles().loc[genes]), peep.groups.reset_index()
    if (every := -(-len(rows) // (2 * MOST_PEOPLE))) > 1:
        ranked = rows.assign(genes=rows["subject"].map(perturbed.count())).sort_values(
            ["group", "genes"], ascending=[True, False]
        )
        rows, caption = (
            ranked[::every],
            f"{caption} One person in {every} is shown, from the most perturbed to the least.",
        )
    cells = perturbed[rows["subject"]].melt(value_name="z", ignore_index=False).dropna().reset_index()
    colours = {"up": CASE_COLOUR, "down": CONTROL_COLOUR}
    cells["direction"] = np.where(cells["z"] > 0, *colours)
    step = int(np.clip(400 // len(rows), 2, 20))
    named = len(genes) <= _NAMED_GENES
    x = alt.X(
        "gene:N",
        title=None if named else f"{len(genes)} genes",
        scale=alt.Scale(domain=list(genes)),
        axis=alt.Axis(labels=named, labelAngle=-90),
    )
    axis = alt.Axis(labels=step >= 12, labelFontSize=min(step, 13))
    y = alt.Y(
        "subject:N", title="Cases above, controls shaded", scale=alt.Scale(domain=list(rows["subject"])), axis=axis
    )
    chart = alt.layer(
        chart_of("rows").mark_rect(color=FAINT).encode(y).transform_filter("datum.group == 'control'"),
        chart_of("cells")
        .mark_rect()
        .encode(x, y, coded("direction", colours), tooltip=tips(gene="Gene", subject="Subject", z="z|.1f")),
    ).properties(width=min(720, max(24 * len(genes), 240)), height=alt.Step(step))
    return Figure.of(title, caption, chart, cells=cells, rows=rows)


def personal_profiles(peep: Peep) -> Figure:
    caption = "The genes that differ most between the groups, strongest first. A bar means perturbed in that person."
    return barcode(peep, peep.genes()["p"].nsmallest(100).index, "Personal profiles", caption)


def pathway_genes(peep: Peep, pathway: str) -> Figure:
    background, ranked = peep.background(), peep.genes().index
    genes = ranked[ranked.isin(background.genes.names[background.genes_in(pathway)])]
    return barcode(peep, genes[:_NAMED_GENES], readable(pathway), "Its genes, those that most cases perturb first.")


def by_group(table: pd.DataFrame, column: str, title: str, measure: str, caption: str) -> Figure:
    """A box per group."""
    rows = table[["group", column]].set_axis(["group", "value"], axis=1)
    boxes = (
        rows.groupby("group")["value"]
        .describe(percentiles=[0.25, 0.5, 0.75])
        .iloc[:, 3:]
        .set_axis(["low", "q1", "median", "q3", "high"], axis=1)
        .reset_index()
    )
    base = chart_of("boxes").encode(
        alt.Y("group:N", title=None), tooltip=tips(median="Median|.1%", low="Lowest|.1%", high="Highest|.1%")
    )
    chart = alt.layer(
        base.mark_rule(color=INK).encode(alt.X("low:Q", title=measure, axis=alt.Axis(format=".1~%")), x2="high:Q"),
        base.mark_bar(height=26).encode(group_colour().legend(None), x="q1:Q", x2="q3:Q"),
        base.mark_tick(color=INK, thickness=3, size=30, opacity=1).encode(x="median:Q"),
    ).properties(width=460, height=alt.Step(48))
    return Figure.of(title, f"{caption} Range, quartiles and median.", chart, boxes=boxes)


def sharing(table: pd.DataFrame, pool_threshold: int) -> Figure:
    rows = table.melt(["group", "subjects"], var_name="kind", value_name="genes").query("genes >= 0.1 and subjects > 0")
    base = chart_of("rows").encode(
        alt.X("subjects:Q", title="Subjects who perturb the gene", axis=alt.Axis(tickMinStep=1)),
        alt.Y(
            "genes:Q", title="Genes (log axis)", scale=alt.Scale(type="log"), axis=alt.Axis(format="~g", tickCount=4)
        ),
        group_colour(),
    )
    chart = alt.layer(
        base.mark_line(strokeDash=[4, 3]).transform_filter("datum.kind == 'expected'"),
        base.mark_circle(size=70, opacity=1)
        .encode(tooltip=tips(subjects="Subjects|d", genes="Genes|,"))
        .transform_filter("datum.kind == 'observed'"),
        chart_of("marker").mark_rule(color=INK).encode(x="at:Q"),
    ).properties(width=480, height=280)
    caption = f"Dots are observed, dashes are chance. The pool starts at the line, X = {pool_threshold}."
    return Figure.of(
        "How many subjects share each gene", caption, chart, rows=rows, marker=pd.DataFrame({"at": [pool_threshold]})
    )


def roc(result: Classification) -> Figure:
    names = {name: f"{name} (AUC {row['mean']:.2f})" for name, row in result.auc.iterrows()}
    rows = result.roc.assign(classifier=result.roc["classifier"].map(names), place=np.arange(len(result.roc)))
    curves = (
        chart_of("rows")
        .mark_line(strokeWidth=2.5)
        .encode(
            alt.X("false_positive_rate:Q", title="1 − specificity"),
            alt.Y("sensitivity:Q", title="Sensitivity"),
            coded("classifier", dict(zip(names.values(), (ACCENT, CATEGORIES[1]), strict=True))),
            order="place:Q",
        )
    )
    diagonal = chart_of("diagonal").mark_line(color=MUTED, strokeDash=[4, 3]).encode(x="at:Q", y="at:Q")
    chart = alt.layer(diagonal, curves).properties(width=420, height=300)
    return Figure.of(
        "Telling cases from controls",
        "Held-out subjects, in 100 repeats of 5-fold cross-validation.",
        chart,
        rows=rows,
        diagonal=pd.DataFrame({"at": [0, 1]}),
    )


def cut_offs(result: Classification) -> Figure:
    rows = result.cut_offs.melt(var_name="rate", ignore_index=False).reset_index()
    chart = (
        chart_of("rows")
        .mark_line(strokeWidth=2.5)
        .encode(
            alt.X("share_of_pool:Q", title="Called a case above this share of the pool", axis=alt.Axis(format="%")),
            alt.Y("value:Q", title=None, axis=alt.Axis(format="%")),
            coded("rate", {"sensitivity": CASE_COLOUR, "specificity": CONTROL_COLOUR}),
        )
        .properties(width=420, height=300)
    )
    return Figure.of(
        "Sensitivity and specificity",
        "A cut-off read from this chart needs new subjects to confirm it.",
        chart,
        rows=rows,
    )
