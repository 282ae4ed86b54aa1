"""Pathways down the side, anything along the top."""

from typing import Any

import altair as alt
import pandas as pd

from persgp_core.charts.figure import MOST_NAMED_ROWS, MOST_PEOPLE, Figure, chart_of, pick, shortened, tips
from persgp_core.charts.theme import CASE_COLOUR, CONTROL_COLOUR
from persgp_core.pathways.names import readable
from persgp_core.runtime.arrays import numbered


def pathway_labels(pathways: pd.Index, width: int = 58) -> "pd.Series[str]":
    """Readable, short and distinct."""
    return numbered(pd.Series([shortened(readable(name), width) for name in pathways], dtype="str")).set_axis(pathways)


def pathway_heat_map(
    values: pd.DataFrame,
    title: str,
    caption: str,
    *,
    measure: str,
    columns: str,
    scale: alt.Scale,
    marked: pd.DataFrame | None = None,
    legend: dict[str, Any] | None = None,
    labels: list[str] | None = None,
    clickable: bool = False,
    controls_from: int | None = None,
    written: str = "",
) -> Figure:
    """`values` is pathways x columns, in the order to be drawn. `marked` cells get a dot.

    The columns from position `controls_from` on are named in the controls' colour. With a number format,
    values are `written` in their cells.
    """
    names = [str(column) for column in values.columns]
    cells = pd.DataFrame(
        {
            "pathway": values.index.repeat(len(names)),
            "label": (pathway_labels(values.index) if labels is None else numbered(pd.Series(labels)))
            .repeat(len(names))
            .to_numpy(),
            "column": names * len(values),
            "value": values.to_numpy(dtype=float).ravel(),
            "marked": False if marked is None else marked.to_numpy().ravel(),
        }
    )
    named = len(values) <= MOST_NAMED_ROWS
    step = max(min(440 // len(names), 84 if written else 44), 9)
    upright = bool(written) or 8 * max(map(len, names)) <= step + 4
    axis = alt.Axis(labelAngle=0 if upright else -90, labelOverlap="greedy", labelSeparation=3 * upright)
    if written:
        axis.labelExpr, axis.labelOverlap = "split(replace(datum.value, ' (', '|('), '|')", False
    if controls_from is not None:
        is_control = f"indexof(domain('x'), datum.value) >= {controls_from}"
        axis.labelColor = alt.ExprRef(f"{is_control} ? '{CONTROL_COLOUR}' : '{CASE_COLOUR}'")
    base = chart_of("cells").encode(
        alt.X("column:N", title=columns, sort=None, axis=axis),
        alt.Y("label:N", title=None, sort=None, axis=alt.Axis(labels=named)),
        tooltip=tips(label="Pathway", column=columns, value=f"{measure}|.3~g"),
    )
    colour = alt.Color(
        "value:Q", title=measure, scale=scale, legend=alt.Legend(orient="right", gradientLength=110, **legend or {})
    )
    tiles = (
        base.mark_rect(
            stroke="rgba(128,128,128,0.25)",
            strokeWidth=0.5 if named else 0,
            cursor="pointer" if clickable else "default",
        )
        .encode(colour)
        .transform_filter("isValid(datum.value)")
    )
    dots = base.mark_circle(size=22, color="white", stroke="black", strokeWidth=0.7, opacity=1).transform_filter(
        "datum.marked"
    )
    layers = [tiles, dots]
    if written:
        ink = alt.condition("datum.value > 0.6", alt.value("white"), alt.value("black"))
        layers = [
            tiles.encode(colour.legend(None)),
            base.mark_text().encode(text=alt.Text("value:Q", format=written), color=ink),
        ]
    if clickable:
        layers.append(base.mark_rect(color="transparent", cursor="pointer").add_params(pick("pathway", "column")))
    chart = alt.layer(*layers).properties(width=step * len(names), height=alt.Step(19) if named else 480)
    return Figure.of(title, caption, chart, cells=cells)


def share_map(shares: pd.DataFrame, title: str, columns: str = "") -> Figure:
    """Pathways x groups of people."""
    return pathway_heat_map(
        shares,
        title,
        "The share of people in whom the pathway is beyond the healthy range.",
        measure="Share",
        columns=columns,
        scale=alt.Scale(domain=[0, 1]),
        legend={"format": ".0%"},
        clickable=True,
        written=".0%",
    )


def most_telling(values: pd.DataFrame, strength: "pd.Series[float]", caption: str) -> tuple[pd.DataFrame, str]:
    """Of too many columns of people, those with most `strength`, in their order; and a caption that says so."""
    if values.shape[1] <= MOST_PEOPLE:
        return values, caption
    kept = values.columns.isin(strength.nlargest(MOST_PEOPLE).index)
    return values.loc[:, kept], f"{caption} Shown: the {MOST_PEOPLE} of {len(kept)} that stand out most."


def p_value_map(
    p: pd.DataFrame, title: str, caption: str, measure: str, columns: str, cut_off: float, **options: Any
) -> Figure:
    """Darker is smaller; a dot marks what passes `cut_off`."""
    floor = min(max(float(p.min(axis=None)), 1e-8), cut_off / 10)  # type: ignore[arg-type]
    scale = alt.Scale(type="log", domain=[floor, 1], reverse=True, clamp=True, nice=False)
    return pathway_heat_map(
        p,
        title,
        caption,
        measure=measure,
        columns=columns,
        scale=scale,
        marked=p <= cut_off,
        legend={"format": ".1~g"},
        **options,
    )
