"""The enrichment map: hits as nodes, shared genes as edges."""

import textwrap

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.figure import Figure, chart_of, pick, shortened, tips
from persgp_core.charts.pathways import coloured_by
from persgp_core.charts.theme import INK, JOINT_COLOUR, coded
from persgp_core.pathways.hits import FDR_OF, Test
from persgp_core.pathways.names import readable
from persgp_core.pathways.themes import MAPPED_HITS, MAPPED_THEMES, Themes

_COLUMNS = 3
_CELL = (165, 142)  # pixels
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def enrichment_map(hits: pd.DataFrame, themes: Themes, test: Test, selected: str | None = None) -> Figure:
    """Each theme is a spiral around its leader, in a cell of its own, so that no label ever overlaps another."""
    theme, leaders = pd.factorize(themes.leaders)
    status, colours = coloured_by(hits, test)
    nodes = hits[["size"]].assign(
        fdr=hits[FDR_OF[test]], status=status, theme=theme, place=themes.leaders.groupby(theme).cumcount()
    )
    nodes = nodes[(nodes["theme"] < MAPPED_THEMES) & (nodes["place"] < MAPPED_HITS)].reset_index()
    radius = np.where(nodes["place"] > 0, 9.5 * np.sqrt(nodes["place"] + 2.5), 0)
    nodes["x"] = (nodes["theme"] % _COLUMNS + 0.5) * _CELL[0] + 1.5 * radius * np.cos(nodes["place"] * _GOLDEN_ANGLE)
    nodes["y"] = nodes["theme"] // _COLUMNS * _CELL[1] + 94 + 0.9 * radius * np.sin(nodes["place"] * _GOLDEN_ANGLE)
    nodes["name"], nodes["selected"] = nodes["pathway"].map(readable), nodes["pathway"] == selected
    nodes["label"] = [
        "\n".join(textwrap.wrap(shortened(name.rsplit(" (", 1)[0], 60), 25)[:3]) for name in nodes["name"]
    ]
    nodes["label_y"] = nodes.groupby("theme")["y"].transform("min") - 18 - 14 * nodes["label"].str.count("\n")
    at = nodes.set_index("pathway")[["x", "y", "theme"]]
    edges = themes.links.join(at, on="one").join(at.add_suffix("2"), on="other")

    size = (_COLUMNS * _CELL[0], -(-min(len(leaders), MAPPED_THEMES) // _COLUMNS) * _CELL[1])
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, size[0]], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[size[1], 0], nice=False))
    present = {status: colour for status, colour in colours.items() if status in set(nodes["status"])}
    faded = alt.condition("datum.theme == datum.theme2", alt.value(0.25), alt.value(0.07))
    points = chart_of("nodes").encode(x, y)
    chart = alt.layer(
        chart_of("edges").mark_rule(color=JOINT_COLOUR).encode(x, y, x2="x2:Q", y2="y2:Q", opacity=faded),
        points.mark_circle(opacity=1, stroke=INK, cursor="pointer")
        .encode(
            coded("status", present, legend=alt.Legend(orient="bottom")),
            alt.Size("size:Q", legend=None, scale=alt.Scale(type="log", range=[40, 260])),
            strokeWidth=alt.condition("datum.selected", alt.value(2.5), alt.value(0)),
            tooltip=tips(name="Pathway", status="Finding", size="Genes|,", fdr="FDR|.2~g"),
        )
        .add_params(pick("pathway")),
        points.mark_text(lineBreak="\n", fontSize=12)
        .encode(alt.Y("label_y:Q", axis=None), text="label:N")
        .transform_filter("datum.place == 0"),
    ).properties(width=size[0], height=size[1])
    caption = "Dots are hits, around their theme's best set. Lines join hits that rest on the same genes."
    if len(nodes) < len(hits):
        caption += f" Shown: {len(nodes)} of {len(hits):,} hits."
    return Figure.of("Enrichment map", caption, chart, nodes=nodes, edges=edges)
