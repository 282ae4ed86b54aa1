"""Agreement between analyses, methods and studies."""

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.figure import Figure, chart_of, pick, tips
from persgp_core.charts.heat_map import pathway_heat_map
from persgp_core.charts.theme import ACCENT, FAINT, INK, MUTED, coded
from persgp_core.errors import listing
from persgp_core.methods.catalogue import METHODS
from persgp_core.pathways.hits import CONFIRMED, EXPLORATORY
from persgp_core.pathways.names import readable
from persgp_core.results.replication import Replication

_MOST_BARS = 16
_MOST_POINTS = 1500


def hit_counts(counts: pd.DataFrame) -> Figure:
    """`counts` is analyses x methods."""
    rows = counts.melt(value_name="hits", ignore_index=False).dropna().astype({"hits": int}).reset_index()
    bars = chart_of("counts").encode(
        alt.X(
            "hits:Q",
            title="Pathways found",
            scale=alt.Scale(domain=[0, int(rows["hits"].max() * 1.12) + 1], nice=False),
        ),
        alt.Y("analysis:N", title=None, sort=list(counts.index)),
        alt.YOffset("method:N", sort=list(counts.columns)),
    )
    chart = alt.layer(
        bars.mark_bar().encode(
            alt.Color("method:N", title=None, sort=list(counts.columns), legend=alt.Legend(columns=4))
        ),
        bars.mark_text(align="left", dx=4).encode(text=alt.Text("hits:Q", format=",")),
    ).properties(width=560, height=len(counts) * (17 * counts.shape[1] + 18))
    exploratory = [name for name in counts.columns if METHODS[name].exploratory]
    caption = f"What {listing(exploratory)} find is {EXPLORATORY}." if exploratory else ""
    return Figure.of("Hits of each method", caption, chart, counts=rows)


def upset(patterns: "pd.Series[str]", names: list[str], title: str, selected: str | None = None) -> Figure:
    """A bar for each combination of `names` in which pathways are hits; `patterns` as from `memberships`."""
    counts = patterns.value_counts().sort_index(ascending=False).sort_values(ascending=False, kind="stable")
    # The prefix keeps a pattern from being read as a number.
    rows = pd.DataFrame(
        [
            (f"in{p}", n, name, digit == "1", p == selected)
            for p, n in counts.head(_MOST_BARS).items()
            for name, digit in zip(names, str(p), strict=True)
        ],
        columns=["pattern", "pathways", "name", "member", "selected"],
    )
    width = 46 * max(min(len(counts), _MOST_BARS), 4)
    base = chart_of("rows").encode(alt.X("pattern:N", sort=None, axis=None))
    once = base.transform_aggregate(groupby=["pattern", "pathways", "selected"], rows="count()")
    heights = once.encode(alt.Y("pathways:Q", title="Pathways", axis=alt.Axis(tickMinStep=1, tickCount=3)))
    shade = alt.condition("datum.selected", alt.value(FAINT), alt.value("transparent"))
    bars = alt.layer(
        heights.mark_bar(color=ACCENT, width=30),
        heights.mark_text(dy=-8).encode(text=alt.Text("pathways:Q", format=",")),
        once.mark_rect(cursor="pointer").encode(color=shade).add_params(pick("pattern")),
    ).properties(width=width, height=150)
    dots = base.encode(alt.Y("name:N", title=None, scale=alt.Scale(domain=names)))
    matrix = alt.layer(
        dots.mark_circle(size=130, opacity=1).encode(
            color=alt.condition("datum.member", alt.value(INK), alt.value(FAINT))
        ),
        dots.mark_line(color=INK).encode(detail="pattern:N").transform_filter("datum.member"),
    ).properties(width=width, height=alt.Step(21))
    caption = "Each bar counts the pathways found in exactly the dotted rows."
    if len(counts) > _MOST_BARS:
        caption += f" The {_MOST_BARS} largest of {len(counts)} combinations are shown."
    return Figure.of(title, caption, alt.vconcat(bars, matrix, spacing=4), rows=rows)


def replication_scatter(result: Replication) -> Figure:
    logs = -np.log10(result.pathways.clip(lower=1e-30))
    points = pd.DataFrame(logs).set_axis(["here", "there"], axis=1)
    points = points.iloc[np.argsort(-points.max(axis=1).to_numpy())]
    # All of the leading pathways, and an even sample of the crowd near the origin.
    kept = np.unique(
        np.append(np.arange(min(len(points), 500)), np.linspace(0, len(points) - 1, _MOST_POINTS - 500).astype(int))
    )
    points = points.iloc[kept].reset_index()
    points = points.assign(
        pathway=points["pathway"].map(readable),
        kind=np.where(points[["here", "there"]].min(axis=1) >= 2, "p ≤ 0.01 in both", "other"),
    )
    chart = (
        chart_of("points")
        .mark_circle(size=40, opacity=0.7)
        .encode(
            alt.X("here:Q", title="This study (−log10 p)"),
            alt.Y("there:Q", title="The other study (−log10 p)"),
            coded("kind", {"p ≤ 0.01 in both": ACCENT, "other": MUTED}),
            tooltip=tips(pathway="Pathway", here="Here|.1f", there="There|.1f"),
        )
        .properties(width=480, height=340)
    )
    title = f"Spearman correlation {result.rho:.2f} over {len(result.pathways):,} pathways"
    caption = "Sets overlap, so even unrelated studies correlate: this is no test."
    if len(points) < len(logs):
        caption += " Weak ones are thinned."
    return Figure.of(title, caption, chart, points=points)


def groups_map(table: pd.DataFrame, reference: str, most: int = 24) -> Figure:
    """`table` as from `against_reference`. Each group's best sets are shown in turn."""
    ranks = table.groupby("group").cumcount().sort_values(kind="stable")
    shown, groups = ranks.index.get_level_values("pathway").unique()[:most], table.index.unique("group")
    difference, status = (table[name].unstack("group").loc[shown, groups] for name in ("log2_difference", "status"))
    reach = float(np.nanmax(np.abs(difference.to_numpy(float))))
    return pathway_heat_map(
        difference,
        f"Each group against {reference}",
        "Each group's leading pathways. A dot marks a hit.",
        measure="log2",
        columns="Group",
        scale=alt.Scale(domain=[-reach, reach], scheme="redblue", reverse=True),
        marked=status == CONFIRMED,
    )
