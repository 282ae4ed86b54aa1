"""Prediction, noise and the scan."""

import altair as alt
import pandas as pd

from persgp_core.charts.figure import Figure, chart_of, tips
from persgp_core.charts.heat_map import pathway_heat_map, pathway_labels
from persgp_core.charts.theme import ACCENT, CATEGORIES, INK, MUTED, coded


def prediction_errors(visits: pd.DataFrame) -> Figure:
    rows = visits.reset_index()
    limit = float(rows[["gp_error", "linear_error"]].to_numpy().max() * 1.05)
    scale = alt.Scale(domain=[0, limit], nice=False)
    points = (
        chart_of("visits")
        .mark_circle(size=45, opacity=0.75)
        .encode(
            alt.X("linear_error:Q", title="Error of a straight line (log2)", scale=scale),
            alt.Y("gp_error:Q", title="Error of the curve (log2)", scale=scale),
            coded("position", {"between visits": ACCENT, "first or last": CATEGORIES[1]}),
            tooltip=tips(
                sample="Sample", subject="Subject", time="Time|~g", gp_error="Curve|.3f", linear_error="Line|.3f"
            ),
        )
    )
    diagonal = chart_of("diagonal").mark_line(color=MUTED, strokeDash=[4, 3]).encode(x="at:Q", y="at:Q")
    chart = alt.layer(diagonal, points).properties(width=440, height=300)
    caption = "A dot per left-out visit: root mean square over features. Below the diagonal, the curve wins."
    return Figure.of("Prediction error", caption, chart, visits=rows, diagonal=pd.DataFrame({"at": [0, limit]}))


def band_coverage(visits: pd.DataFrame) -> Figure:
    bars = (
        chart_of("visits")
        .mark_bar(color=ACCENT)
        .encode(
            alt.X(
                "coverage:Q", title="Values inside the 90% band", bin=alt.Bin(step=0.02), axis=alt.Axis(format=".0%")
            ),
            alt.Y("count():Q", title="Visits"),
        )
    )
    target = chart_of("target").mark_rule(color=INK, strokeWidth=2).encode(x="at:Q")
    chart = alt.layer(bars, target).properties(width=440, height=300)
    caption = "The band for a new sample, noise included. The line is the 90% that it should hold."
    return Figure.of("Band coverage", caption, chart, visits=visits.reset_index(), target=pd.DataFrame({"at": [0.9]}))


def noise_levels(table: pd.DataFrame, original_hits: int) -> Figure:
    shares = pd.DataFrame({"rank correlation of all sets": table["spearman"]})
    if original_hits:
        shares["share of the hits kept"] = table["kept"] / original_hits
    shares.loc[0.0] = 1.0
    rows = shares.sort_index().melt(var_name="measure", ignore_index=False).reset_index()
    chart = (
        chart_of("rows")
        .mark_line(point=alt.OverlayMarkDef(size=70), strokeWidth=2.5)
        .encode(
            alt.X("level:Q", title="Added noise, as a multiple of the study's own"),
            alt.Y("value:Q", title="Agreement with the original", scale=alt.Scale(domainMax=1)),
            alt.Color("measure:N", title=None),
            tooltip=tips(level="Noise|~g", value="Agreement|.2f"),
        )
        .properties(width=560, height=260)
    )
    return Figure.of("Results under added noise", "", chart, rows=rows)


def scan_map(scan: pd.DataFrame, fdr: float, axis_title: str, most: int = 22) -> Figure:
    """The leading pathways of a `window_scan`, ordered by their onset."""
    leading = scan.sort_values(["p", "z"], ascending=[True, False])["pathway"].drop_duplicates().head(most)
    rows = scan[scan["pathway"].isin(leading)]
    z, passed = (rows.pivot_table(column, "pathway", "start") for column in ("z", "fdr"))
    onsets = rows.groupby("pathway")["onset"].first()
    order = pd.DataFrame({"onset": onsets, "height": -z.max(axis=1)}).sort_values(["onset", "height"]).index
    labels = [
        label if pd.isna(onset) else f"{label} · by {onset:.3g}"
        for label, onset in zip(pathway_labels(order, 50), onsets[order], strict=True)
    ]
    caption = (
        f"Dots mark FDR {fdr:g} over all {z.shape[1]} windows and all sets together. "
        "“By” is the onset: the last sample of the first window with a dot."
    )
    return pathway_heat_map(
        z.loc[order].rename(columns="{:g}".format),
        "When pathways are disturbed",
        caption,
        measure="z",
        columns=axis_title,
        scale=alt.Scale(domain=[0, max(float(z.max(axis=None)), 1)], clamp=True),  # type: ignore[arg-type]
        marked=passed.loc[order] <= fdr,
        labels=labels,
        clickable=True,
    )
