"""Score distributions with their thresholds, and the DE genes that follow."""

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.cohorts import de_count_spread, overlap_spread
from persgp_core.charts.figure import MOST_PEOPLE, Figure, chart_of, tips
from persgp_core.charts.theme import ACCENT, INK, MUTED, coded
from persgp_core.gp.threshold import DerivedThreshold
from persgp_core.pathways.calls import GeneCalls
from persgp_core.runtime.arrays import Floats

_BF_RANGE = (-10, 30)


def marker(label: str) -> list[alt.Chart]:
    """A labelled vertical line at the table `marker`'s column `at`."""
    line = chart_of("marker").encode(x="at:Q")
    return [
        line.mark_rule(color=INK, strokeWidth=2),
        line.mark_text(align="left", baseline="top", dx=6, y=0, fontWeight="bold").encode(text=alt.value(label)),
    ]


def bf_distribution(bf: Floats, threshold: float) -> Figure:
    scores = bf[~np.isnan(bf)]
    low, high = _BF_RANGE
    counts = np.bincount(((scores.clip(low, high - 0.25) - low) * 2).astype(int), minlength=2 * (high - low))
    starts = low + np.arange(len(counts)) / 2
    bins = pd.DataFrame({"start": starts, "end": starts + 0.5, "scores": counts})
    bins["call"] = np.where(starts + 0.25 > threshold, "DE", "not DE")
    bars = (
        chart_of("bins")
        .mark_bar()
        .encode(
            alt.X("start:Q", title="BF-score (log Bayes factor)", bin="binned", axis=alt.Axis(tickCount=8)),
            alt.X2("end:Q"),
            alt.Y("scores:Q", title="Scores", axis=alt.Axis(format=",d")),
            coded("call", {"not DE": MUTED, "DE": ACCENT}, legend=None),
            tooltip=tips(start="From|.1f", end="To|.1f", scores="Scores|,"),
        )
    )
    chart = alt.layer(bars, *marker(f"BF {threshold:g}")).properties(width=520, height=190)
    caption = (
        f"One score per feature and pair; {np.mean(scores > threshold):.1%} pass. The end bars hold all beyond them."
    )
    return Figure.of(
        "Evidence that case and control differ", caption, chart, bins=bins, marker=pd.DataFrame({"at": [threshold]})
    )


def kl_density(derived: DerivedThreshold, threshold: float, window_name: str) -> Figure:
    curve = pd.DataFrame({"kl": derived.grid[::12], "density": derived.density[::12]})
    area = (
        chart_of("curve")
        .mark_area(color=MUTED, opacity=0.7)
        .encode(
            alt.X(
                "kl:Q", title="KL-score (log axis)", scale=alt.Scale(type="log", nice=False), axis=alt.Axis(grid=False)
            ),
            alt.Y("density:Q", title="Density"),
        )
    )
    chart = alt.layer(area, *marker(f"KL {threshold:,.0f}")).properties(width=520, height=190)
    caption = (
        f"KL-scores of the {derived.count:,} borderline scores (BF within {derived.bf_margin:.2g} of its threshold). "
        f"Their peak, {derived.value:,.0f}, is the derived threshold."
    )
    return Figure.of(
        f"KL threshold, {window_name}", caption, chart, curve=curve, marker=pd.DataFrame({"at": [threshold]})
    )


def de_counts(counts: "pd.Series[int]", between_controls: "pd.Series[int] | None" = None) -> Figure:
    colours = {"case vs control": ACCENT, "two controls": MUTED}
    both = pd.DataFrame(dict(zip(colours, (counts, between_controls), strict=True)), counts.index)
    table = both.astype(float).melt(var_name="kind", value_name="genes", ignore_index=False).dropna().reset_index()
    shown = {kind: colours[kind] for kind in table["kind"].unique()}
    caption = "Grey: the pair's control against the next pair's. That many differ without the disease."
    if between_controls is None:
        caption = ""
    if len(counts) > MOST_PEOPLE:
        return de_count_spread(table, shown, caption)
    bars = chart_of("counts").encode(
        alt.X(
            "genes:Q", title="DE genes", scale=alt.Scale(domain=[0, int(table["genes"].max() * 1.15) + 1], nice=False)
        ),
        alt.Y("pair:N", title=None, sort=None),
        alt.YOffset("kind:N", sort=None),
    )
    chart = alt.layer(
        bars.mark_bar().encode(coded("kind", shown)),
        bars.mark_text(align="left", dx=4, fontSize=12).encode(text=alt.Text("genes:Q", format=",")),
    ).properties(width=520, height=len(counts) * (10 + 15 * len(shown)))
    return Figure.of("DE genes in each pair", caption, chart, counts=table)


def de_overlap(calls: GeneCalls) -> Figure:
    de, pairs = calls.de, calls.pairs
    shared = de.T.astype(np.float32) @ de.astype(np.float32)
    either = np.add.outer(shared.diagonal(), shared.diagonal()) - shared
    rows, columns = np.tril_indices(len(pairs), -1)
    table = pd.DataFrame(
        {
            "one": pairs[rows],
            "other": pairs[columns],
            "genes": shared[rows, columns],
            "share": (shared / np.maximum(either, 1))[rows, columns],
        }
    )
    caption = "Of the genes DE in either pair, the share DE in both. Low overlap is what heterogeneity looks like."
    if len(pairs) > MOST_PEOPLE:
        return overlap_spread(table["share"].to_numpy(), caption)
    cells = chart_of("overlap").encode(
        alt.X(
            "other:N",
            title=None,
            sort=None,
            axis=alt.Axis(labelAngle=0 if len(pairs) < 12 and pairs.str.len().max() < 6 else -90),
        ),
        alt.Y("one:N", title=None, sort=None),
        tooltip=tips(one="Pair", other="Pair ", genes="Shared DE genes|,", share="Share|.0%"),
    )
    few = len(pairs) <= 12
    legend = None if few else alt.Legend(format=".0%")
    layers = [
        cells.mark_rect().encode(alt.Color("share:Q", title="Shared", scale=alt.Scale(domain=[0, 1]), legend=legend))
    ]
    if few:
        layers.append(cells.mark_text(color="black").encode(text=alt.Text("share:Q", format=".0%")))
    chart = alt.layer(*layers).properties(width=520, height=alt.Step(28 if few else 14))
    return Figure.of("Overlap between pairs", caption, chart, overlap=table)
