"""A finished chart with its data, ready to be shown or exported."""

import json
import textwrap
from dataclasses import dataclass, replace
from typing import Any, Literal

import altair as alt
import pandas as pd
from altair.utils.schemapi import disable_debug_mode

from persgp_core.charts.renderer import Call, rendered
from persgp_core.charts.theme import CONFIG, LARGE_CONFIG
from persgp_core.errors import printable
from persgp_core.pathways.hits import PAPER, Test
from persgp_core.settings import Window

ImageFormat = Literal["svg", "png", "pdf"]
MOST_NAMED_ROWS = 50  # a taller heat map is an overview, with no names
MOST_PEOPLE = 24  # side by side, or twice as many in lines or rows; more are summarised
_ROWS_PER_SLIDE = 22
PICK = "pick"  # the name of a chart's click selection

# Validating each part as it is built costs more than drawing; the tests validate whole charts.
disable_debug_mode()


@dataclass(frozen=True)
class Recipe:
    """What a figure shows, so that it can be drawn again under other settings."""

    kind: str
    window: Window | None = None
    subject: str = ""  # a pathway, gene or person
    rows: int = 20
    test: Test = PAPER  # whose list or calls; projects that name none are from when there was only the paper's
    people: tuple[str, ...] = ()  # who is shown one by one, in a cohort that is otherwise summarised


@dataclass(frozen=True, eq=False)
class Figure:
    """Data stay outside Altair: its global data transformer is not safe across threads."""

    title: str
    caption: str
    spec: dict[str, Any]  # Vega-Lite, referring to `tables` by name
    tables: dict[str, pd.DataFrame]
    recipe: Recipe | None = None

    @classmethod
    def of(cls, title: str, caption: str, chart: Any, **tables: pd.DataFrame) -> "Figure":
        spec = chart.to_dict(validate=False) | {"config": CONFIG}
        return cls(title, caption, spec, {name: table.reset_index(drop=True) for name, table in tables.items()})

    def enlarged(self) -> "Figure":
        """With larger type, for the back of a room."""
        return replace(self, spec=self.spec | {"config": LARGE_CONFIG})

    def pages(self) -> list["Figure"]:
        """A grid with more rows than a slide can show is cut into several."""
        cells = self.tables.get("cells", pd.DataFrame())
        if (rows := next((name for name in ("gene", "label") if name in cells), None)) is None:
            return [self]
        position, names = pd.factorize(cells[rows])
        count = -(-len(names) // _ROWS_PER_SLIDE)
        if count == 1 or (rows == "label" and len(names) > MOST_NAMED_ROWS):
            return [self]
        parts = (cells[position * count // len(names) == page] for page in range(count))
        return [replace(self, tables=self.tables | {"cells": part.reset_index(drop=True)}) for part in parts]

    def standalone(self, titled: bool = True) -> dict[str, Any]:
        """A complete Vega-Lite specification on a white background."""
        data = {
            name: json.loads(table.to_json(orient="records", double_precision=15))
            for name, table in self.tables.items()
        }
        title = {"text": textwrap.wrap(self.title, 75), "subtitle": textwrap.wrap(self.caption, 105)}
        return self.spec | {"datasets": data, "background": "white"} | ({"title": title} if titled else {})

    def image(self, kind: ImageFormat, titled: bool = True, ppi: int = 300) -> bytes:
        return rendered([self.rendering(kind, titled, ppi)])[0]

    def rendering(self, kind: ImageFormat, titled: bool = True, ppi: int = 300) -> Call:
        """For `rendered`, which is quicker with several at once."""
        options: dict[str, Any] = {"allowed_base_urls": []} | ({"ppi": ppi} if kind == "png" else {})
        return f"vegalite_to_{kind}", [_printable_throughout(self.standalone(titled))], options


def _printable_throughout(part: Any) -> Any:
    if isinstance(part, dict):
        return {key: _printable_throughout(value) for key, value in part.items()}
    if isinstance(part, list):
        return list(map(_printable_throughout, part))
    return printable(part) if isinstance(part, str) else part


def chart_of(table: str) -> alt.Chart:
    return alt.Chart(alt.NamedData(table))


def pick(*fields: str) -> alt.Parameter:
    """A click that tells the page these fields of the clicked mark."""
    return alt.selection_point(name=PICK, fields=list(fields), toggle=False)


def tips(**titles: str) -> list[alt.Tooltip]:
    """Tooltips as field='Title', or field='Title|number format'."""
    return [
        alt.Tooltip(f"{field}:Q", title=title.partition("|")[0], format=title.partition("|")[2])
        if "|" in title
        else alt.Tooltip(f"{field}:N", title=title)
        for field, title in titles.items()
    ]


def shortened(text: str, width: int) -> str:
    """Keeps both ends, which is where pathway names differ."""
    if len(text) <= width:
        return text
    head, tail = text[: width // 2], text[-(width - width // 2 - 3) :]
    return f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"


def time_title(unit: str | None) -> str:
    return f"Time ({unit})" if unit else "Time"
