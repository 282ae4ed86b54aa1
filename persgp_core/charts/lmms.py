"""LMMS's pictures."""

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.figure import Figure, chart_of, time_title, tips
from persgp_core.charts.panels import panels
from persgp_core.charts.theme import ACCENT, CASE_COLOUR, CATEGORIES, CONTROL_COLOUR, INK, MUTED, coded
from persgp_core.methods.lmms.analysis import Clustering, Lmms
from persgp_core.methods.lmms.curves import MODEL_NAMES
from persgp_core.methods.mixed.cohort import Cohort
from persgp_core.reading.choices import CASE, CONTROL

_POINTS_PER_GROUP = 800


def cohort_colour(cohort: Cohort) -> alt.Color:
    """Case and control keep their colours under any labels."""
    fixed = {cohort.study.labels.get(CASE): CASE_COLOUR, cohort.study.labels.get(CONTROL): CONTROL_COLOUR}
    return coded("group", {group: fixed.get(group, CATEGORIES[1 + at % 3]) for at, group in enumerate(cohort.groups)})


def filter_scatter(lmms: Lmms) -> Figure:
    table, settings = lmms.filter().dropna(subset=["r_t", "r_i"]).reset_index(), lmms.settings
    shown = pd.concat(
        [own.iloc[:: 1 + len(own) // _POINTS_PER_GROUP] for _, own in table.groupby("group", sort=False)] or [table]
    )
    marks = shown.assign(header=shown["group"], verdict=np.where(shown["informative"], "informative", "noisy"))
    layers = [
        alt.Chart()
        .mark_circle(size=16, opacity=0.6)
        .encode(
            alt.X("r_t:Q", title="R_T (noise at a time)", scale=alt.Scale(zero=False)),
            alt.Y("r_i:Q", title="R_I (differences between people)"),
            coded("verdict", {"informative": ACCENT, "noisy": MUTED}),
            tooltip=tips(feature="Feature", r_t="R_T|.2f", r_i="R_I|.2f", fold_change="Range of means (log2)|.2f"),
        )
    ]
    if settings.filter == "cut-offs":
        rule = alt.Chart().transform_aggregate(rows="count()").mark_rule(color=INK)
        layers += [rule.encode(x=alt.datum(settings.most_r_t)), rule.encode(y=alt.datum(settings.most_r_i))]
    caption = "Low in both ratios means a trend that subjects share."
    if len(shown) < len(table):
        caption += " An even sample of features is drawn."
    return panels("The filter", caption, layers, marks, size=(340, 260))


def feature_curves(lmms: Lmms, feature: str, title: str) -> Figure:
    cohort, models = lmms.cohort, lmms.models().xs(feature)["model"].dropna()
    values = cohort.values(cohort.study.features.get_indexer(pd.Index([feature])))[0]
    parts = [
        cohort.samples[["subject", "group", "time"]].assign(value=values, header="Level (log2)", kind="sample").dropna()
    ]
    for kind, header in (("curves", "Level (log2)"), ("derivatives", "Rate of change")):
        for group in models.index:
            line = lmms.profiles(group, kind).loc[[feature]].melt()
            parts.append(line.assign(group=group, header=header, kind="fit"))
    x = alt.X("time:Q", title=time_title(cohort.study.time_unit), scale=alt.Scale(zero=False, nice=False))
    base = alt.Chart().encode(x, alt.Y("value:Q", title=None, scale=alt.Scale(zero=False)), cohort_colour(cohort))
    layers = [
        base.mark_line(strokeWidth=0.7, opacity=0.45)
        .encode(detail="subject:N")
        .transform_filter("datum.kind == 'sample'"),
        base.mark_line(strokeWidth=3.5).transform_filter("datum.kind == 'fit'"),
    ]
    caption = (
        "Thin lines are subjects. "
        + "; ".join(f"{group}: {MODEL_NAMES[int(model)]}" for group, model in models.items())
        + "."
    )
    return panels(title, caption, layers, pd.concat(parts), own_y=True, size=(370, 230))


def cluster_profiles(clustering: Clustering, group: str, kind: str, unit: str | None) -> Figure:
    parts = []
    for cluster, own in clustering.profiles.groupby(clustering.labels):
        bands = own.quantile([0.05, 0.25, 0.5, 0.75, 0.95]).set_axis(["low", "q1", "median", "q3", "high"]).T
        parts.append(bands.reset_index().assign(header=f"Cluster {cluster!s}: {len(own):,}"))
    base = alt.Chart().encode(alt.X("time:Q", title=time_title(unit), scale=alt.Scale(zero=False, nice=False)))
    layers = [
        base.mark_area(color=ACCENT, opacity=0.2).encode(y=f"{low}:Q", y2=f"{high}:Q")
        for low, high in (("low", "high"), ("q1", "q3"))
    ]
    layers.append(base.mark_line(color=ACCENT, strokeWidth=2.5).encode(alt.Y("median:Q", title="Standardised")))
    return panels(
        f"Clusters of {kind} in the group {group}",
        "The median, the middle half and the middle 90% of each cluster.",
        layers,
        pd.concat(parts),
    )


def dunn_indices(table: pd.DataFrame) -> Figure:
    chart = (
        chart_of("rows")
        .mark_line(point=True)
        .encode(
            alt.X("clusters:O", title="Clusters", axis=alt.Axis(labelAngle=0)),
            alt.Y("dunn:Q", title="Dunn index"),
            alt.Color("algorithm:N", title=None, legend=alt.Legend(orient="right")),
            alt.StrokeDash(
                "profiles:N",
                title=None,
                sort=None,
                legend=alt.Legend(orient="right", symbolType="stroke", symbolStrokeColor=INK),
            ),
        )
        .properties(width=480, height=220)
    )
    return Figure.of(
        "How well the clusters separate",
        "Higher is better. The means at each time are the baseline.",
        chart,
        rows=table.dropna(),
    )
