"""Ranked pathways, and one pathway's genes in each pair."""

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.figure import Figure, chart_of, pick, shortened, tips
from persgp_core.charts.theme import ACCENT, CASE_COLOUR, CATEGORIES, CONTROL_COLOUR, FAINT, MUTED, coded
from persgp_core.details import COMBINED
from persgp_core.pathways.names import readable
from persgp_core.pathways.specificity import CONFIRMED, NO_HIT, UNCHECKED, UNCONFIRMED

STATUS_COLOURS = {CONFIRMED: ACCENT, UNCONFIRMED: CATEGORIES[1], UNCHECKED: CATEGORIES[4], NO_HIT: MUTED}


def ranked_bars(
    rows: pd.DataFrame, measure: str, colours: dict[str, str], tooltips: dict[str, str], selected: str | None = None
) -> tuple[alt.LayerChart, pd.DataFrame]:
    """A clickable bar per row (pathway, value, status), with its name above it so that long names fit."""
    names = rows["pathway"].map(readable) + rows.get("suffix", "")
    rows = rows.assign(name=names, label=[shortened(name, 68) for name in names], selected=rows["pathway"] == selected)
    present = {status: colour for status, colour in colours.items() if status in set(rows["status"])}
    base = chart_of("rows").encode(
        alt.Y("pathway:N", sort=None, axis=None), tooltip=tips(name="Pathway", status="Status", **tooltips)
    )
    shade = alt.Color("selected:N", scale=alt.Scale(domain=[True, False], range=[FAINT, "transparent"]), legend=None)
    bars = base.mark_bar(height=9, yOffset=8, cornerRadiusEnd=2, cursor="pointer").encode(
        alt.X("value:Q", title=measure, axis=alt.Axis(grid=False)),
        coded("status", present, legend=alt.Legend(orient="bottom")),
    )
    chart = alt.layer(
        bars,
        base.mark_text(align="left", x=2, dy=-6, cursor="pointer").encode(text="label:N"),
        base.mark_rect(cursor="pointer").encode(shade).add_params(pick("pathway")),
    )
    return chart.resolve_scale(color="independent").properties(width=560, height=alt.Step(33)), rows


def ranked_pathways(table: pd.DataFrame, title: str, selected: str | None = None) -> Figure:
    """`table` is the top of a pathway table, with a column `status`."""
    rows = table.drop(columns="genes").assign(value=table["z"]).reset_index()
    if "sets" in rows:
        rows["suffix"] = [f" + {count - 1} alike" * (count > 1) for count in rows["sets"]]
    tooltips = {
        "size": "Genes|,",
        "z": "z|.1f",
        "p": "p|.2~g",
        "fdr": "FDR|.2~g",
        "specificity_p": "Specificity p|.2~g",
    }
    chart, rows = ranked_bars(rows, "Enrichment (z)", STATUS_COLOURS, tooltips, selected)
    return Figure.of(title, "Ordered by p-value, then z: the score's distance from chance.", chart, rows=rows)


def gene_grid(grid: pd.DataFrame, title: str, score_name: str, most: int = 20) -> Figure:
    """`grid` as from `pathway_grid`."""
    genes, pairs = grid["gene"].unique(), grid["pair"].unique()
    cells = grid[grid["gene"].isin(genes[:most])]
    calls = {"up in the case": CASE_COLOUR, "down in the case": CONTROL_COLOUR, "not DE": MUTED, "untested": MUTED}
    kinds = [cells["de"] & (cells["difference"] >= 0), cells["de"], cells["score"].notna()]
    cells = cells.assign(call=np.select(kinds, list(calls)[:3], "untested"))
    shown = list(calls)[: 3 + cells["score"].isna().any()]
    narrow = len(pairs) < 10 and max(map(len, pairs[:-1])) < 6
    base = chart_of("cells").encode(
        alt.X(
            "pair:N",
            title=None,
            sort=None,
            axis=alt.Axis(
                orient="top",
                labelAngle=0 if narrow else -50,
                labelExpr=f"datum.value == '{COMBINED}' ? 'all' : datum.value",
            ),
        ),
        alt.Y("gene:N", title=None, sort=None),
        tooltip=tips(
            gene="Gene",
            feature="Feature",
            pair="Pair",
            call="Call",
            score=f"{score_name}|,.1f",
            difference="Mean difference (log2)|+.2f",
        ),
    )
    legend = alt.Legend(orient="bottom", symbolSize=110, columnPadding=6)
    marks = base.mark_point(filled=True, opacity=1).encode(
        coded("call", {call: calls[call] for call in shown}, legend=legend),
        alt.Shape(
            "call:N",
            title=None,
            legend=legend,
            scale=alt.Scale(domain=shown, range=["triangle-up", "triangle-down", "circle", "cross"]),
        ),
        size=alt.condition("datum.de", alt.value(170 if len(pairs) <= 20 else 50), alt.value(18)),
    )
    targets = base.mark_rect(color="transparent", stroke=FAINT, strokeWidth=0.5, cursor="pointer").add_params(
        pick("gene")
    )
    chart = alt.layer(marks, targets).properties(width=min(max(44 * len(pairs), 330), 800), height=alt.Step(19))
    with_call = grid.loc[grid["de"] & (grid["pair"] != COMBINED), "gene"].nunique()
    caption = f"{with_call} of its {len(genes)} genes are DE in at least one pair; “all” pools cases and controls."
    return Figure.of(title, caption + f" The top {most} are shown." * (len(genes) > most), chart, cells=cells)
