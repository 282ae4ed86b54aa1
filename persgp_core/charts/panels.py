"""Small multiples."""

from typing import Any

import altair as alt
import pandas as pd

from persgp_core.charts.figure import Figure, chart_of


def panels(
    title: str,
    caption: str,
    layers: list[Any],
    marks: pd.DataFrame,
    own_x: bool = False,
    own_y: bool = False,
    size: tuple[int, int] | None = None,
) -> Figure:
    """A panel for each value of the column `header`, in order of appearance."""
    order, headers = pd.factorize(marks["header"])
    columns = min(len(headers), 3 if len(headers) in (5, 6, 9) else 4)
    width, height = size or (760 // max(columns, 3), 150)
    columns = min(columns, 760 // width)
    header = alt.Header(labelExpr="split(datum.value, '\\n')")
    chart = (
        alt.layer(*layers, data=chart_of("marks").data)
        .properties(width=width, height=height)
        .facet(
            alt.Facet("header:N", title=None, sort=alt.EncodingSortField("panel", "min"), header=header),
            columns=columns,
            spacing=14,
        )
        .resolve_scale(x="independent" if own_x else "shared", y="independent" if own_y else "shared")
    )
    return Figure.of(title, caption, chart, marks=marks.assign(panel=order))
